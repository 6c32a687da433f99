//! The text of a first `fleetlane.toml`.

use fleetlane_core::config::Until;
use fleetlane_core::forge::Kind;
use toml::Value;

use super::{Hosting, ProposedRole, Survey};

const HEADER: &str = "\
# Workers run with your own rights: they can read and change whatever you can.
# A worktree keeps their changes apart, but it is no security boundary.";

/// A short, commented configuration whose lanes land on the branch `base`.
pub fn render(base: &str, hosting: Option<&Hosting>, survey: &Survey) -> String {
    let about_checks = if survey.checks.is_empty() {
        "No test command was found, so only reviews gate a merge. Add yours, as in [\"make test\"]."
    } else {
        "Shell commands that must pass, on a clean checkout, before a change merges."
    };
    let reviewers: Vec<_> = survey.reviewers.iter().map(|role| role.name).collect();

    let mut parts = vec![
        HEADER.to_owned(),
        key("The branch that lanes start from and merge into.", "base", base),
        key(about_checks, "checks", survey.checks.clone()),
        key("Each of these roles reviews every change, fresh and read-only.", "reviewers", reviewers),
    ];
    parts.splice(2..2, hosting.into_iter().flat_map(forge));
    if let Some(setup) = &survey.setup {
        parts.push(key("Runs before a job uses a worktree.", "setup", setup.as_str()));
    }
    if !survey.keep.is_empty() {
        parts.push(key("Ignored paths that stay warm when a worktree is recycled.", "keep", survey.keep.clone()));
    }
    if !survey.shared.is_empty() {
        parts.push(key("Paths that any lane may write.", "shared", survey.shared.clone()));
    }
    parts.push(format!("# Works on every task that names no other role.\n{}", role(&survey.builder)));
    parts.extend(survey.reviewers.iter().map(role));
    parts.join("\n\n") + "\n"
}

fn forge(Hosting { address, until }: &Hosting) -> [String; 2] {
    let (name, token) = match address.kind {
        Kind::GitHub => ("github", "the environment or `gh auth login`"),
        Kind::Gitea => ("gitea", "GITEA_TOKEN"),
    };
    let (until, about) = match until {
        Until::Merged => ("merged", "Fleetlane merges each green pull request. With \"pr-open-green\", a person does."),
        _ => ("pr-open-green", "A person merges each green pull request. With \"merged\", Fleetlane does."),
    };
    let about_forge = format!("Lanes land by pull requests, where `origin` points. The token comes from {token}.");
    [key(&about_forge, "forge", name), key(about, "until", until)]
}

fn key(comment: &str, name: &str, value: impl Into<Value>) -> String {
    format!("# {comment}\n{name} = {}", value.into())
}

fn role(role: &ProposedRole) -> String {
    let model = role.model.map(|model| format!("\nmodel = {}", Value::from(model))).unwrap_or_default();
    format!("[roles.{}]\nagent = {}{model}", role.name, Value::from(role.agent))
}

#[cfg(test)]
mod tests {
    use fleetlane_core::config::{Config, DEFAULT_ROLE};
    use fleetlane_core::paths::Pattern;

    use super::*;
    use crate::init::survey::tests::{survey_of, survey_without};

    #[test]
    fn the_file_reads_back_as_the_survey() {
        let files = [("Cargo.toml", ""), ("it's \"web\"/package.json", r#"{"scripts": {"test": "jest"}}"#)];
        let files = [&files[..], &[("it's \"web\"/yarn.lock", "")]].concat();
        for missing in [&[][..], &["claude"], &["codex"], &["claude", "codex"]] {
            let survey = survey_without(missing, &files);
            let config = Config::parse(&render("release/\"1\"#2", None, &survey)).unwrap();
            assert_eq!(config.base, "release/\"1\"#2");
            assert_eq!((config.checks(), &config.setup), (&survey.checks[..], &survey.setup));
            assert_eq!(config.keep.iter().map(Pattern::as_str).collect::<Vec<_>>(), survey.keep);
            assert_eq!(config.shared.iter().map(Pattern::as_str).collect::<Vec<_>>(), survey.shared);
            assert_eq!(config.roles[DEFAULT_ROLE].agent, survey.builder.agent);
            assert_eq!(config.reviewers().len(), 2);
            for (name, proposed) in config.reviewers().iter().zip(&survey.reviewers) {
                let role = &config.roles[name];
                assert_eq!((role.agent.as_str(), role.model.as_deref()), (proposed.agent, proposed.model));
            }
        }
    }

    #[test]
    fn the_file_says_what_does_not_protect_you() {
        let text = render("main", None, &survey_of(&[]));
        assert!(Config::parse(&text).unwrap().checks().is_empty());
        assert!(text.contains("only reviews gate") && text.contains("no security boundary"), "{text}");
    }
}
