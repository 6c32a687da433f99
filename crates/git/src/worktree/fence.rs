//! Git settings for one job, which keep ordinary git commands from moving other refs or pushing.
//!
//! They reach git through the environment and apply to this repository alone, whose own configuration is not touched.
//! They stop accidents, and are no security boundary.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use fleetlane_core::paths::Pattern;

use super::Worktree;
use crate::command::{Result, fields, lossy};

const REF_GUARD: &str = include_str!("reference-transaction.sh");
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
    /// The fence for a job that may move `branch` alone. Its files belong in `folder`.
    pub fn fence(&self, folder: &Path, branch: Option<&str>, keep: &[Pattern]) -> Result<Fence> {
        let keys = r"^(core\.(hookspath|excludesfile)|remote\..*\.(url|pushurl))$";
        let (_, output) = self.git.run(["config", "-z", "--type=path", "--get-regexp", keys]).answer()?;
        let settings: Vec<String> = fields(&output).map(lossy).collect();
        let settings: Vec<(&str, &str)> = settings.iter().filter_map(|setting| setting.split_once('\n')).collect();
        let setting =
            |wanted: &str| settings.iter().rfind(|(key, _)| *key == wanted).map(|(_, path)| self.folder().join(path));

        let mut fence = Fence::default();
        fence.chain_hooks(&setting("core.hookspath").unwrap_or_else(|| self.repo.common_dir().join("hooks")), branch);

        let here = |name: &str| quote(&folder.join(name).to_string_lossy());
        let mut config = format!("[core]\n\thooksPath = {}\n\tfsync = committed,reference\n", here("hooks"));
        let furniture = self.untracked_furniture();
        if !(furniture.is_empty() && keep.is_empty()) {
            // So that a worker's `git add -A` leaves them out too.
            let own = setting("core.excludesfile").or_else(default_excludes).and_then(|file| fs::read(file).ok());
            let mut excludes = lossy(&own.unwrap_or_default());
            excludes.extend(furniture.iter().map(|path| format!("\n/{}", escape(&path.to_string_lossy()))));
            excludes.extend(keep.iter().map(|pattern| format!("\n/{pattern}")));
            fence.files.push(("git-excludes".into(), excludes));
            config += &format!("\texcludesFile = {}\n", here("git-excludes"));
        }
        // Jobs have no signing key, and packing refs would look like moving them all.
        config +=
            "[commit]\n\tgpgSign = false\n[gc]\n\tauto = 0\n[maintenance]\n\tauto = false\n[credential]\n\thelper =\n";
        config += NO_PUSH;
        for (key, url) in settings.iter().filter(|(key, _)| key.starts_with("remote.")) {
            // The longest match wins over the user's own rewrites, and an explicit push address ignores `pushInsteadOf`.
            config += &format!(
                "\t{} = {}\n",
                if key.ends_with(".pushurl") { "insteadOf" } else { "pushInsteadOf" },
                quote(url)
            );
        }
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
    fn chain_hooks(&mut self, own: &Path, branch: Option<&str>) {
        let mut own_guard = String::new();
        for hook in fs::read_dir(own).into_iter().flatten().flatten() {
            let (name, path) = (hook.file_name().to_string_lossy().into_owned(), hook.path());
            let runs = fs::metadata(&path).is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0);
            if runs && name == "reference-transaction" {
                own_guard = path.to_string_lossy().into_owned();
            } else if runs && !name.contains('.') {
                self.scripts.push((
                    format!("hooks/{name}"),
                    format!("#!/bin/sh\nexec {} \"$@\"\n", shell(&path.to_string_lossy())),
                ));
            }
        }
        let lane = branch.map(|branch| format!("refs/heads/{branch}")).unwrap_or_default();
        let guard = format!("#!/bin/sh\nlane={}\nown_hook={}\n{REF_GUARD}", shell(&lane), shell(&own_guard));
        self.scripts.push(("hooks/reference-transaction".into(), guard));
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

fn default_excludes() -> Option<PathBuf> {
    let set = std::env::var_os("XDG_CONFIG_HOME").filter(|folder| !folder.is_empty()).map(PathBuf::from);
    Some(set.or_else(|| Some(std::env::home_dir()?.join(".config")))?.join("git/ignore"))
}

/// A value in git's configuration syntax.
fn quote(value: &str) -> String {
    format!("\"{}\"", value.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"))
}

/// A path as a pattern that matches only itself.
fn escape(path: &str) -> String {
    path.chars()
        .flat_map(|c| matches!(c, '*' | '?' | '[' | '\\' | ' ').then_some('\\').into_iter().chain([c]))
        .collect()
}

fn shell(word: &str) -> String {
    shlex::try_quote(word).unwrap_or_default().into_owned()
}
