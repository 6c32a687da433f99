//! The other end's git directory: who commits, what is ignored, and the hooks.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use fleetlane_core::paths::Pattern;

use super::super::Worktree;
use super::super::fence::{default_excludes, runnable_hooks};
use super::super::syntax::{escape, ignore_rules, quote};
use super::{Content, Enclosure, State};
use crate::command::{At, Result, lossy};

/// Those that git calls in a repository which never pushes.
const HOOKS: &str = "applypatch-msg pre-applypatch post-applypatch pre-commit pre-merge-commit prepare-commit-msg \
                     commit-msg post-commit pre-rebase post-checkout post-merge post-rewrite";

impl Worktree<'_> {
    /// It learns nothing of the remotes or their logins.
    pub(super) fn git_files(
        &self,
        state: &State,
        shallow: &BTreeSet<String>,
        commits: bool,
        caches: &[Pattern],
        large: &[Enclosure],
    ) -> Result<Vec<Enclosure>> {
        let settings = self.git.settings(r"^(user\.(name|email)|core\.(hookspath|excludesfile))$")?;
        let setting = |key: &str| settings.get(key);

        let (name, email) = match setting("user.name").zip(setting("user.email")) {
            Some((name, email)) => (name.to_owned(), email.to_owned()),
            None => self.repo.committer()?,
        };
        let mut config = format!("[user]\nname = {}\nemail = {}\n", quote(&name), quote(&email));
        config += "[gc]\nauto = 0\n[maintenance]\nauto = false\n";
        // An image's own Git LFS would put contents where they do not come back from.
        config += "[filter \"lfs\"]\nprocess =\nclean =\nsmudge =\nrequired = false\n";
        let mut files = Vec::new();
        match setting("core.hookspath") {
            Some(folder) if Path::new(folder).is_relative() => {
                config += &format!("[core]\nhooksPath = {}\n", quote(folder))
            }
            folder if commits => {
                let folder = folder.map_or(self.repo.common_dir().join("hooks"), PathBuf::from);
                for (name, hook) in runnable_hooks(&folder).filter(|(name, _)| HOOKS.split(' ').any(|it| it == name)) {
                    // Git LFS's own would fail where it is not installed.
                    if !lossy(&fs::read(&hook).at(&hook)?).contains("git lfs post-") {
                        files.push((format!("hooks/{name}"), Content::Copy(hook.canonicalize().at(&hook)?)));
                    }
                }
            }
            _ => {}
        }
        if commits {
            let stand_in = "#!/bin/sh\nexec sh \"${0%/*}/../hook\" \"${0##*/}\" \"$@\"\n";
            files.extend(HOOKS.split(' ').map(|name| (format!("fence/{name}"), Content::Script(stand_in.into()))));
        }

        let lists = [setting("core.excludesfile").map(PathBuf::from).or_else(default_excludes)];
        let lists = lists.into_iter().flatten().chain([self.repo.common_dir().join("info/exclude")]);
        let mut excludes: Vec<String> = lists.filter_map(|list| fs::read(list).ok()).map(|it| lossy(&it)).collect();
        excludes.extend(ignore_rules(caches));
        let lines = |lines: &mut dyn Iterator<Item = &String>| lines.map(|line| format!("{line}\n")).collect();
        let filtered = |file: &Enclosure| {
            format!("{} filter=parcel\n", quote(&format!("/{}", escape(&file.path.to_string_lossy()))))
        };
        let mut texts = vec![
            ("info/attributes", large.iter().map(filtered).collect()),
            ("settings", config),
            ("info/exclude", lines(&mut excludes.iter())),
            ("boundary", lines(&mut shallow.iter())),
        ];
        texts.extend(state.merging.iter().map(|commit| ("merging", format!("{commit}\n"))));
        texts.extend((!state.conflicts.is_empty()).then(|| ("conflicts", state.unmerging())));
        files.extend(texts.into_iter().map(|(name, text)| (name.to_owned(), Content::Text(text))));
        Ok(files.into_iter().map(|(name, content)| Enclosure { path: Path::new("git").join(name), content }).collect())
    }
}
