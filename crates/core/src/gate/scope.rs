//! The scope gate: does the real diff stay inside the lane's bounds?

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::id::Sha;
use crate::outcome::Change;
use crate::paths::{Matcher, Pattern};

/// Files and folders at the root that configure Fleetlane, CI or an agent.
const PROTECTED_AT_ROOT: &[&str] = &[
    "fleetlane.toml",
    ".fleetlane",
    ".buildkite",
    ".ci",
    ".circleci",
    ".drone.yml",
    ".forgejo/workflows",
    ".gitea/workflows",
    ".github/actions",
    ".github/workflows",
    ".gitlab-ci.yml",
    ".gitlab/ci",
    ".travis.yml",
    ".woodpecker",
    ".woodpecker.yml",
    "Jenkinsfile",
    "azure-pipelines.yml",
    "bitbucket-pipelines.yml",
    ".github/copilot-instructions.md",
];

/// Names that agents read as settings or instructions in any folder.
pub const PROTECTED_ANYWHERE: &[&str] = &[
    "AGENTS.md",
    "AGENTS.override.md",
    "CLAUDE.md",
    "CLAUDE.local.md",
    "GEMINI.md",
    ".agents",
    ".claude",
    ".codex",
    ".cursor",
    ".cursorrules",
    ".gemini",
    ".mcp.json",
    ".opencode",
    "opencode.json",
    "opencode.jsonc",
];

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Scope {
    /// Empty means every path that is not protected.
    pub writes: Vec<Pattern>,
    pub shared: Vec<Pattern>,
    pub must_not_touch: Vec<Pattern>,
    /// The repository that these paths are in, unless that is home.
    #[serde(default)]
    pub repo: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Breach {
    Outside(String),
    Forbidden(String),
    Protected(String),
    ForeignCommit(Sha),
    UnpublishedSubmodule(String),
    ConflictMarkers(String),
    Unreadable(String),
}

impl Scope {
    /// In words.
    pub(crate) fn bounds(&self) -> String {
        let list = |patterns: &[Pattern]| patterns.iter().map(Pattern::as_str).collect::<Vec<_>>().join(", ");
        let writes = if self.writes.is_empty() { "any path".to_owned() } else { list(&self.writes) };
        if self.must_not_touch.is_empty() { writes } else { format!("{writes} except {}", list(&self.must_not_touch)) }
    }

    pub fn breaches(&self, change: &Change) -> Vec<Breach> {
        let mut breaches =
            self.stray_paths(&change.paths).unwrap_or_else(|why| vec![Breach::Unreadable(why.to_string())]);
        breaches.extend(change.marked.iter().cloned().map(Breach::ConflictMarkers));
        breaches.extend(change.unpublished.iter().cloned().map(Breach::UnpublishedSubmodule));
        breaches.extend(change.foreign_commits.iter().cloned().map(Breach::ForeignCommit));
        breaches
    }

    fn stray_paths(&self, paths: &[String]) -> Result<Vec<Breach>, globset::Error> {
        let (writes, shared) = (Matcher::new(&self.writes)?, Matcher::new(&self.shared)?);
        let forbidden = Matcher::new(&self.must_not_touch)?;
        let mut breaches = Vec::new();
        for path in paths {
            if forbidden.matches(path) {
                breaches.push(Breach::Forbidden(path.clone()));
            } else if let Some(protected) = protected_part(path) {
                if !self.names_literally(protected, path)? {
                    breaches.push(Breach::Protected(path.clone()));
                }
            } else if !(self.writes.is_empty() || writes.matches(path) || shared.matches(path)) {
                breaches.push(Breach::Outside(path.clone()));
            }
        }
        Ok(breaches)
    }

    /// Whether one pattern both matches `path` and spells out its protected part before any wildcard.
    fn names_literally(&self, protected: &str, path: &str) -> Result<bool, globset::Error> {
        let spells_it = |pattern: &&Pattern| {
            pattern.as_str().strip_prefix(protected).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        };
        let literal: Vec<Pattern> = self.writes.iter().filter(spells_it).cloned().collect();
        Ok(Matcher::new(&literal)?.matches(path))
    }
}

/// The protected file or folder that `path` is, or is inside.
fn protected_part(path: &str) -> Option<&str> {
    let ends = path.match_indices('/').map(|(at, _)| at).chain([path.len()]);
    ends.map(|end| &path[..end]).find(|part| {
        // Case is ignored, as macOS ignores it. But a page such as docs/agents.md is ordinary documentation.
        let is = |name: &str, protected: &str| name.eq_ignore_ascii_case(protected);
        PROTECTED_AT_ROOT.iter().any(|protected| is(part, protected))
            || PROTECTED_ANYWHERE.iter().any(|protected| match part.rsplit_once('/') {
                Some((_, name)) if protected.ends_with(".md") => name == *protected,
                Some((_, name)) => is(name, protected),
                None => is(part, protected),
            })
    })
}

impl fmt::Display for Breach {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Outside(path) => write!(f, "{path} is outside the write set"),
            Self::Forbidden(path) => write!(f, "{path} must not be touched"),
            Self::Protected(path) => write!(f, "{path} is protected, and the write set does not name it"),
            Self::ForeignCommit(sha) => write!(f, "commit {} belongs to another lane that has not landed", sha.short()),
            Self::UnpublishedSubmodule(path) => write!(f, "submodule {path} points at a commit that its remote lacks"),
            Self::ConflictMarkers(path) => write!(f, "{path} has conflict markers"),
            Self::Unreadable(why) => write!(f, "the lane's path patterns cannot be used: {why}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn patterns(texts: &[&str]) -> Vec<Pattern> {
        texts.iter().map(|text| text.parse().unwrap()).collect()
    }

    fn allows(writes: &[&str], path: &str) -> bool {
        let scope = Scope {
            writes: patterns(writes),
            shared: patterns(&["Cargo.lock", "CLAUDE.md"]),
            must_not_touch: patterns(&["src/frozen"]),
            repo: None,
        };
        scope.stray_paths(&[path.to_owned()]).unwrap().is_empty()
    }

    #[test]
    fn a_path_must_be_in_the_write_set_or_shared_and_not_forbidden() {
        assert!(allows(&["src/**"], "src/a.rs") && allows(&["src/**"], "Cargo.lock") && allows(&[], "anything"));
        assert!(!allows(&["src/**"], "README.md"));
        assert!(!allows(&["src/**"], "src/frozen/a.rs") && !allows(&[], "src/frozen/a.rs"));
    }

    #[test]
    fn settings_and_instructions_need_their_literal_name() {
        for path in [
            "fleetlane.toml",
            "Fleetlane.TOML",
            ".fleetlane/workflows/change.md",
            ".github/workflows/ci.yml",
            "CLAUDE.md",
            "docs/AGENTS.md",
            "web/.claude/settings.json",
            "web/.Claude/settings.json",
        ] {
            for wide in [&[][..], &["**"], &["**/*"], &["*", "*.*"], &["docs", "web", ".github/**"], &["CLAUDE.md*"]] {
                assert!(!allows(wide, path), "{wide:?} allows {path}");
            }
            assert!(allows(&[path], path), "{path}");
        }
        assert!(allows(&[".github/workflows/*.yml"], ".github/workflows/ci.yml"));
        assert!(!allows(&[".github/workflows/a.yml", "**"], ".github/workflows/b.yml"));
        assert!(allows(&[], "docs/agents.md") && allows(&[], ".github/ISSUE_TEMPLATE/bug.md"));
    }
}
