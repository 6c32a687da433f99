//! Workflows: templates that supply a task's Instructions, its Output and its release step.

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use crate::id::TaskId;
use crate::task::{Task, TaskFileError, parse_template};

/// Where a project keeps its own, as `NAME.md`.
pub const FOLDER: &str = ".fleetlane/workflows";
pub const CHANGE: &str = "change";
pub const QA: &str = "qa";
pub const SIGN_OFF: &str = "sign-off";

const BUILT_IN: [(&str, &str); 3] =
    [(CHANGE, include_str!("change.md")), (QA, include_str!("qa.md")), (SIGN_OFF, include_str!("sign-off.md"))];

/// What a workflow's file says.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Template {
    /// Its lanes change no code, and end `reported`.
    pub reports: Option<bool>,
    /// For tasks that name none.
    pub role: Option<String>,
    pub instructions: Option<String>,
    pub output: Option<String>,
    pub release: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Workflow {
    pub name: String,
    /// The project's own file. What that leaves out is built in.
    own: Option<Box<Template>>,
}

impl Default for Workflow {
    fn default() -> Self {
        Self { name: CHANGE.to_owned(), own: None }
    }
}

fn built_in(name: &str) -> Option<&'static Template> {
    static TEMPLATES: LazyLock<[Option<Template>; 3]> =
        LazyLock::new(|| BUILT_IN.map(|(_, text)| parse_template(text).ok()));
    TEMPLATES[BUILT_IN.iter().position(|(known, _)| *known == name)?].as_ref()
}

impl Workflow {
    /// A name becomes part of a path, so it is as plain as an id.
    pub fn is_name(name: &str) -> bool {
        name.parse::<TaskId>().is_ok()
    }

    pub fn built_in(name: &str) -> Option<Self> {
        BUILT_IN.iter().any(|(known, _)| *known == name).then(|| Self { name: name.to_owned(), own: None })
    }

    /// A project's own.
    pub fn parse(name: &str, text: &str) -> Result<Self, TaskFileError> {
        let workflow = Self { name: name.to_owned(), own: Some(parse_template(text)?.into()) };
        if matches!(name, QA | SIGN_OFF) && !workflow.reports() {
            return Err(TaskFileError { line: None, message: format!("{name} lanes change no code: remove `until`") });
        }
        Ok(workflow)
    }

    /// A task's workflow. A parent's children have done the work, so its own lane only reports.
    pub fn of<E>(task: &Task, is_parent: bool, mut load: impl FnMut(&str) -> Result<Self, E>) -> Result<Self, E> {
        let named = load(task.workflow.as_deref().unwrap_or(CHANGE))?;
        if is_parent && !named.reports() { load(SIGN_OFF) } else { Ok(named) }
    }

    pub fn reports(&self) -> bool {
        let own = self.own.as_ref().and_then(|own| own.reports);
        own.unwrap_or(matches!(self.name.as_str(), QA | SIGN_OFF))
    }

    /// Nearest first.
    fn templates(&self) -> impl Iterator<Item = &Template> {
        let kind = if self.reports() { QA } else { CHANGE };
        let namesake = built_in(&self.name).filter(|namesake| namesake.reports.unwrap_or(false) == self.reports());
        [self.own.as_deref(), namesake, built_in(kind)].into_iter().flatten()
    }

    /// The role that the project's file names, which must exist.
    pub fn required_role(&self) -> Option<&str> {
        self.own.as_ref()?.role.as_deref()
    }

    /// The role to use, if the project defines it.
    pub fn preferred_role(&self) -> Option<&str> {
        self.templates().find_map(|template| template.role.as_deref())
    }

    /// The task's own, or else the workflow's, and always the release step last. `fleetlane` is how to run that.
    pub fn instructions(&self, task: &Task, fleetlane: &str) -> String {
        let part = |part: fn(&Template) -> &Option<String>| self.fill(part, task, fleetlane);
        let instructions = task.instructions.clone().unwrap_or_else(|| part(|template| &template.instructions));
        format!("{instructions}\n\n{}", part(|template| &template.release))
    }

    pub fn output(&self, task: &Task) -> String {
        task.output.clone().unwrap_or_else(|| self.fill(|template| &template.output, task, "fleetlane"))
    }

    fn fill(&self, part: fn(&Template) -> &Option<String>, task: &Task, fleetlane: &str) -> String {
        let text = self.templates().find_map(|template| part(template).as_deref()).unwrap_or_default();
        // The title goes in last, so that braces in it stay as they are.
        text.replace("{id}", task.id.as_str()).replace("{fleetlane}", fleetlane).replace("{title}", &task.title)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn task() -> Task {
        Task::titled("dates".parse().unwrap(), "Parse {id}")
    }

    #[test]
    fn every_built_in_workflow_ends_with_its_release_step() {
        for (name, _) in BUILT_IN {
            let workflow = Workflow::built_in(name).unwrap();
            let own = Task { instructions: Some("Use jiff.".into()), ..task() };
            let (supplied, written) = (workflow.instructions(&task(), "fl"), workflow.instructions(&own, "fl"));
            let release = written.strip_prefix("Use jiff.\n\n").unwrap();
            assert!(
                release.contains("`fl release done") && supplied.ends_with(release) && supplied != written,
                "{name}"
            );
            assert_eq!((workflow.reports(), release.contains("fl tick")), (name != CHANGE, name != CHANGE));
            assert!(!workflow.output(&task()).is_empty());
        }
    }

    #[test]
    fn a_project_overrides_only_the_parts_that_it_writes() {
        let workflow = Workflow::parse(QA, "\u{feff}Try {id}, \"{title}\", in a browser.\r\n").unwrap();
        let instructions = workflow.instructions(&task(), "fl");
        assert!(instructions.starts_with("Try dates, \"Parse {id}\", in a browser.\n\nLeave the worktree"));
        assert!(workflow.reports() && workflow.required_role().is_none() && workflow.preferred_role() == Some("qa"));

        let audit = Workflow::parse("audit", "---\nuntil: reported\n---\n# Audit\n## Release step\nSay so.").unwrap();
        assert!(audit.reports() && audit.instructions(&task(), "fl").ends_with("Mend nothing.\n\nSay so."));
        assert!(Workflow::parse(SIGN_OFF, "---\nuntil: merged\n---\nMend it.").is_err());
        assert_eq!(Workflow::parse("x", "---\n\nends: merged\n---").unwrap_err().line, Some(3));
    }
}
