//! Whether each role could be launched, and who would pay.

use std::path::Path;

use fleetlane_core::config::{Config, DEFAULT_ROLE, Role};
use fleetlane_core::diagnosis::Finding;
use fleetlane_core::lane::NamedRole;

use super::{stop, warning};
use crate::billing;
use crate::verify::{verify_container, verify_role};

/// For another repository, it leaves out what has been said of `home`.
pub fn examine(root: &Path, config: &Config, home: Option<&Config>) -> Vec<Finding> {
    let said = home.map(|home| examine(root, home, None)).unwrap_or_default();
    let mut findings: Vec<_> = config.roles.keys().filter_map(|name| role(root, config, name)).collect();
    if !config.roles.contains_key(DEFAULT_ROLE) {
        let (subject, text) =
            (format!("role {DEFAULT_ROLE}"), "there is none, so a task that names no role cannot start");
        findings.push(Finding::stop(&subject, text, format!("add a [roles.{DEFAULT_ROLE}] table to fleetlane.toml")));
    }
    findings.extend(billing::warnings(config).into_iter().map(|error| warning("billing", error)));
    findings.retain(|finding| !said.contains(finding));
    findings
}

fn role(root: &Path, config: &Config, name: &str) -> Option<Finding> {
    let confined = |name: &str, reviews: bool| {
        let mut role = NamedRole { name: name.to_owned(), role: config.roles.get(name)?.clone() };
        let builders = config.roles.get(DEFAULT_ROLE).filter(|_| reviews).and_then(Role::container);
        builders.iter().for_each(|container| role.role.confine_to(container));
        Some(role)
    };
    let verify = |name: &str, reviews| {
        let role = confined(name, reviews)?;
        Some(verify_container(&role).and_then(|()| verify_role(root, &role, reviews)))
    };
    let (role, subject) = (config.roles.get(name)?, format!("role {name}"));
    let reviews = config.reviewers().iter().any(|reviewer| reviewer == name);
    let stand_in = role.fallback.as_ref().filter(|it| !reviews && matches!(verify(it, false), Some(Ok(Ok(())))));
    Some(match (verify(name, reviews)?, stand_in) {
        (Ok(Ok(())), _) => {
            let model = role.model.as_ref().map(|model| format!(" ({model})")).unwrap_or_default();
            let image = confined(name, reviews)?.role.image.map(|image| format!(", in {image}")).unwrap_or_default();
            Finding::ok(&subject, format!("{}{model}{image}", role.agent))
        }
        (Ok(Err(missing)), Some(other)) => {
            Finding::warning(&subject, format!("{missing}; {other} stands in"), missing.hint)
        }
        (Ok(Err(error)) | Err(error), _) if reviews || name == DEFAULT_ROLE => stop(&subject, error),
        // Only the tasks that name it would wait.
        (Ok(Err(error)) | Err(error), _) => warning(&subject, error),
    })
}
