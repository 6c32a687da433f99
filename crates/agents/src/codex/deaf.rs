//! Keeps what is on the lane's branch from steering a Codex reviewer. Codex has no single switch for this.

use toml::{Table, Value};
use walkdir::WalkDir;

use super::setting;
use crate::launch::utf8;
use crate::{Launch, Unsupported};

const SKILL_FOLDERS: [&str; 2] = [".agents/skills", ".codex/skills"];
/// A link among the skills can lead anywhere.
const MOST_SKILL_FILES: usize = 20_000;

pub(super) fn flags(launch: &Launch) -> Result<Vec<String>, Unsupported> {
    // A worktree inherits the trust of its main checkout, and with it would load the branch's `.codex/`.
    let mut projects = Table::new();
    for folder in [launch.worktree, launch.root] {
        for path in [folder, folder.canonicalize().as_deref().unwrap_or(folder)] {
            projects.insert(utf8(path)?.to_owned(), toml::toml! { trust_level = "untrusted" }.into());
        }
    }
    let mut flags = vec![
        setting("projects", projects),
        setting("project_doc_max_bytes", 0),
        setting("skills.include_instructions", false),
        setting("skills.config", disabled_skills(launch)?),
        setting("agents.enabled", false),
    ];
    flags.extend(["apps", "hooks", "memories", "multi_agent_v2", "plugins"].map(|name| format!("--disable={name}")));
    Ok(flags)
}

/// Even an unlisted skill of an untrusted project loads when the prompt holds `$its-name`, and the branch chooses
/// the names. Only a skill's own path turns it off.
fn disabled_skills(launch: &Launch) -> Result<Vec<Value>, Unsupported> {
    let walk = |folder| WalkDir::new(launch.worktree_here.join(folder)).follow_links(true).sort_by_file_name();
    let mut skills = Vec::new();
    // What cannot be read here, Codex cannot load either.
    for (seen, entry) in SKILL_FOLDERS.into_iter().flat_map(walk).flatten().enumerate() {
        if seen == MOST_SKILL_FILES {
            let folders = SKILL_FOLDERS.join(" and ");
            return Err(Unsupported(format!("{folders} hold too many files to turn their skills off for a review")));
        }
        if entry.file_name().eq_ignore_ascii_case("SKILL.md") {
            let path = launch.worktree.join(entry.path().strip_prefix(launch.worktree_here).unwrap_or(entry.path()));
            let path = utf8(&path)?;
            skills.push(toml::toml! { path = path enabled = false }.into());
        }
    }
    Ok(skills)
}
