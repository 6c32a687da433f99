//! Git settings for one job, which keep ordinary git commands from moving other refs or pushing.
//!
//! They reach git through the environment and apply to this repository alone, whose own configuration is not touched.
//! They stop accidents, and are no security boundary.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use fleetlane_core::paths::Pattern;

use super::Worktree;
use super::syntax::{escape, ignore_rules, quote, shell};
use crate::command::{Result, lossy};
use crate::files::entries;
use crate::settings::Settings;

const REF_GUARD: &str = include_str!("reference-transaction.sh");
const GIT_GUARD: &str = include_str!("git.sh");
const LEAVE_OUT: &str = include_str!("pre-commit.sh");
const REFUSE_PUSH: &str = "echo 'fleetlane: a job may not push.' >&2\nexit 1\n";
const NO_PUSH: &str = "[url \"fleetlane-jobs-cannot-push://\"]\n\tpushInsteadOf = \"\"\n";

#[derive(Debug, Default)]
pub struct Fence {
    pub env: Vec<(String, String)>,
    /// Paths below the fence's folder, and contents.
    pub files: Vec<(String, String)>,
    /// The same, for files that must be executable.
    pub scripts: Vec<(String, String)>,
}

impl Worktree<'_> {
    /// The fence for a job that may move `branch` alone. Its files belong in `folder`, whose `bin` goes first on
    /// the job's `PATH`. `git` is the real program.
    pub fn fence(&self, folder: &Path, git: &Path, branch: Option<&str>, keep: &[Pattern]) -> Result<Fence> {
        let settings = self.git.settings(r"^(core\.(hookspath|excludesfile)|remote\..*\.(url|pushurl))$")?;
        let setting = |key: &str| settings.get(key).map(|path| self.folder().join(path));

        let (mut untracked, mut changed) = (Vec::new(), String::new());
        for (path, contents) in self.furniture() {
            let path = path.to_string_lossy();
            match contents {
                Some(contents) => changed += &format!("leave_out {contents} {}\n", shell(&path)),
                None => untracked.push(format!("/{}", escape(&path))),
            }
        }
        let keep = &if branch.is_some() { self.caches_among(keep)? } else { keep.to_vec() };
        let mut fence = Fence::default();
        let variables = format!("git={}\nbranch={}", shell(&git.to_string_lossy()), shell(branch.unwrap_or_default()));
        fence.scripts.push(("bin/git".into(), format!("#!/bin/sh\n{variables}\n{GIT_GUARD}")));
        let own_hooks = setting("core.hookspath").unwrap_or_else(|| self.repo.common_dir().join("hooks"));
        fence.chain_hooks(&own_hooks, branch, &changed);

        let here = |name: &str| quote(&folder.join(name).to_string_lossy());
        let mut config = format!("[core]\n\thooksPath = {}\n\tfsync = committed,reference\n", here("hooks"));
        if !(untracked.is_empty() && keep.is_empty()) {
            // So that a worker's `git add -A` leaves them out too.
            let own = setting("core.excludesfile").or_else(default_excludes).and_then(|file| fs::read(file).ok());
            let mut excludes = lossy(&own.unwrap_or_default());
            excludes.extend(untracked.into_iter().chain(ignore_rules(keep)).map(|rule| format!("\n{rule}")));
            fence.files.push(("git-excludes".into(), excludes));
            config += &format!("\texcludesFile = {}\n", here("git-excludes"));
        }
        // Jobs have no signing key, and packing refs would look like moving them all.
        config +=
            "[commit]\n\tgpgSign = false\n[gc]\n\tauto = 0\n[maintenance]\n\tauto = false\n[credential]\n\thelper =\n";
        config += "[fleetlane]\n\tfenced = true\n";
        config += &no_push(&settings);
        fence.files.extend([("git-config".into(), config), ("git-config-submodules".into(), NO_PUSH.into())]);

        let common = escape(&self.repo.common_dir().to_string_lossy());
        fence.include(
            folder,
            &[
                (common.clone(), "git-config"),
                (format!("{common}/worktrees/*"), "git-config"),
                (format!("{common}/**/modules/**"), "git-config-submodules"),
            ],
        );
        Ok(fence)
    }
}

impl Fence {
    /// Our folder of hooks replaces the repository's, so each of those gets a stand-in that calls it where it is.
    fn chain_hooks(&mut self, own: &Path, branch: Option<&str>, leave_out: &str) {
        let (mut hooks, mut own_guard) = (BTreeMap::new(), shell(""));
        for (name, path) in runnable_hooks(own) {
            if name == "reference-transaction" {
                own_guard = shell(&path.to_string_lossy());
            } else if !name.contains('.') {
                hooks.insert(name, format!("exec {} \"$@\"\n", shell(&path.to_string_lossy())));
            }
        }
        if !leave_out.is_empty() {
            hooks.entry("pre-commit".into()).or_default().insert_str(0, &format!("{LEAVE_OUT}{leave_out}"));
        }
        let lane = shell(&branch.map(|branch| format!("refs/heads/{branch}")).unwrap_or_default());
        hooks.insert("reference-transaction".into(), format!("lane={lane}\nown_hook={own_guard}\n{REF_GUARD}"));
        // For an address that one of the user's own rewrites reaches before ours.
        hooks.insert("pre-push".into(), REFUSE_PUSH.into());
        self.scripts.extend(hooks.iter().map(|(name, body)| (format!("hooks/{name}"), format!("#!/bin/sh\n{body}"))));
    }

    fn include(&mut self, folder: &Path, includes: &[(String, &str)]) {
        let inherited: usize = std::env::var("GIT_CONFIG_COUNT").ok().and_then(|count| count.parse().ok()).unwrap_or(0);
        for ((git_dir, file), number) in includes.iter().zip(inherited..) {
            self.env.push((format!("GIT_CONFIG_KEY_{number}"), format!("includeIf.gitdir:{git_dir}.path")));
            self.env.push((format!("GIT_CONFIG_VALUE_{number}"), folder.join(file).to_string_lossy().into_owned()));
        }
        self.env.push(("GIT_CONFIG_COUNT".into(), (inherited + includes.len()).to_string()));
    }
}

/// By name.
pub(super) fn runnable_hooks(folder: &Path) -> impl Iterator<Item = (String, PathBuf)> + use<> {
    let runs = |path: &PathBuf| fs::metadata(path).is_ok_and(|it| it.is_file() && it.permissions().mode() & 0o111 != 0);
    entries(folder).filter(runs).filter_map(|path| Some((path.file_name()?.to_string_lossy().into_owned(), path)))
}

/// Settings that send every push nowhere, and leave fetching alone.
fn no_push(Settings(settings): &Settings) -> String {
    let (mut rewrites, mut remotes) = (NO_PUSH.to_owned(), String::new());
    let is_fetched = |prefix: &str| settings.iter().any(|(key, url)| key.ends_with(".url") && url.starts_with(prefix));
    for (key, url) in settings {
        let Some((remote, kind)) = key.strip_prefix("remote.").and_then(|key| key.rsplit_once('.')) else { continue };
        // The longest match wins over the user's own rewrites, and an explicit push address ignores `pushInsteadOf`.
        let rewrite = if kind == "pushurl" && !is_fetched(url) { "insteadOf" } else { "pushInsteadOf" };
        rewrites += &format!("\t{rewrite} = {}\n", quote(url));
        if kind == "url" {
            remotes += &format!("[remote {}]\n\treceivePack = fleetlane-jobs-cannot-push\n", quote(remote));
            // A new tag would be refused, and the whole fetch with it.
            remotes += "\ttagOpt = --no-tags\n";
        }
    }
    rewrites + &remotes
}

/// The ignore rules that git reads when `core.excludesFile` is unset.
pub(super) fn default_excludes() -> Option<PathBuf> {
    let set = std::env::var_os("XDG_CONFIG_HOME").filter(|folder| !folder.is_empty()).map(PathBuf::from);
    Some(set.or_else(|| Some(std::env::home_dir()?.join(".config")))?.join("git/ignore"))
}
