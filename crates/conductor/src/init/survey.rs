//! What a repository and this machine offer, found by reading files: nothing is run.

use std::collections::BTreeSet;
use std::path::Path;

use serde::Serialize;

use super::ecosystem;
use super::roles::{self, ProposedRole};

const NO_CHECKS: &str =
    "no test command was found, so only reviews will gate a merge: add one to `checks` in fleetlane.toml";
const SAME_MODEL: &str =
    "both reviewers would use one model: give each its own `model` in fleetlane.toml, from `opencode models`";
const NO_AGENT: &str = "none of claude, codex and opencode is on PATH; fleetlane.toml is set up for Claude Code: \
                        install it with `npm install -g @anthropic-ai/claude-code`";

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Survey {
    pub checks: Vec<String>,
    pub setup: Option<String>,
    pub keep: Vec<String>,
    pub shared: Vec<String>,
    /// The agents that are installed.
    pub agents: Vec<&'static str>,
    pub builder: ProposedRole,
    pub reviewers: Vec<ProposedRole>,
    pub warnings: Vec<String>,
}

/// Surveys the repository at `root`. `installed` tells whether a program is on `PATH`.
pub fn survey(root: &Path, installed: &dyn Fn(&str) -> bool) -> Survey {
    let projects = ecosystem::projects(root, installed);
    let checks: Vec<_> = projects.iter().filter_map(|project| project.check.clone()).collect();
    let setups: Vec<_> = projects.iter().filter_map(|project| project.setup.as_deref()).collect();
    let agents: Vec<_> = roles::AGENTS.into_iter().filter(|agent| installed(agent)).collect();
    let (builder, reviewers) = roles::propose(&agents);

    let missing: BTreeSet<_> = projects.iter().map(|project| project.program).filter(|name| !installed(name)).collect();
    let mut warnings: Vec<_> =
        missing.iter().map(|name| format!("this repository needs {name}, which is not on PATH: install it")).collect();
    warnings.extend(checks.is_empty().then(|| NO_CHECKS.to_owned()));
    warnings.extend(agents.is_empty().then(|| NO_AGENT.to_owned()));
    warnings.extend((agents == ["opencode"]).then(|| SAME_MODEL.to_owned()));

    Survey {
        checks,
        setup: (!setups.is_empty()).then(|| setups.join(" && ")),
        keep: projects.iter().flat_map(|project| project.keep.clone()).collect(),
        shared: projects.iter().flat_map(|project| project.shared.clone()).collect(),
        agents,
        builder,
        reviewers: reviewers.into(),
        warnings,
    }
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;

    /// Surveys a folder of these files, on a machine that has every program but the `missing` ones.
    pub fn survey_without(missing: &[&str], files: &[(&str, &str)]) -> Survey {
        let root = tempfile::tempdir().unwrap();
        for (path, text) in files {
            let path = root.path().join(path);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, text).unwrap();
        }
        survey(root.path(), &|program| !missing.contains(&program))
    }

    pub fn survey_of(files: &[(&str, &str)]) -> Survey {
        survey_without(&[], files)
    }

    #[test]
    fn whatever_is_missing_gets_a_warning() {
        assert!(survey_of(&[("go.mod", "")]).warnings.is_empty());
        assert_eq!(survey_of(&[]).warnings, [NO_CHECKS]);
        assert_eq!(survey_without(&roles::AGENTS, &[("go.mod", "")]).warnings, [NO_AGENT]);
        assert!(survey_without(&["go"], &[("go.mod", "")]).warnings[0].contains("needs go"));
    }

    #[test]
    fn opencode_alone_takes_every_role_and_its_user_is_asked_for_two_models() {
        let Survey { builder, reviewers, warnings, .. } = survey_without(&["claude", "codex"], &[("go.mod", "")]);
        assert_eq!([builder.agent, reviewers[0].agent, reviewers[1].agent], ["opencode"; 3]);
        assert_eq!(warnings, [SAME_MODEL]);
    }

    #[test]
    fn reviewers_differ_in_vendor_or_else_in_model() {
        let both = survey_of(&[]);
        assert_eq!(both.reviewers.iter().map(|role| role.agent).collect::<Vec<_>>(), ["claude", "codex"]);

        for (missing, agent) in [(&["codex"][..], "claude"), (&["claude"], "codex"), (&roles::AGENTS, "claude")] {
            let Survey { builder, reviewers, .. } = survey_without(missing, &[]);
            assert_eq!(builder.agent, agent);
            assert!(reviewers.iter().all(|role| role.agent == agent && role.model.is_some()));
            assert_ne!(reviewers[0].model, reviewers[1].model);
        }
    }
}
