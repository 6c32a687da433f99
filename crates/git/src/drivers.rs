//! Filters and merge drivers: commands in git's configuration that run where a lane's files are checked out.

use crate::Repo;
use crate::command::Result;

/// They run nothing that is in the worktree.
const HARMLESS: &[&str] = &["", "cat", "true", "git-lfs", "git-crypt", "mergiraf"];

impl Repo {
    /// The key of one that may run a file of the lane's.
    pub fn risky_driver(&self) -> Result<Option<String>> {
        let drivers = self.git.settings(r"^(filter\..*\.(clean|smudge|process)|merge\..*\.driver)$")?;
        let is_harmless = |command: &str| {
            let program = command.split(' ').next().unwrap_or_default().trim_matches('"');
            let name = if program.starts_with('/') { program.rsplit('/').next() } else { Some(program) };
            name.is_some_and(|name| HARMLESS.contains(&name)) && !command.contains([';', '|', '&', '`'])
        };
        Ok(drivers.current().find(|(_, command)| !is_harmless(command)).map(|(key, _)| key.to_owned()))
    }
}
