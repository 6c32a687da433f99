//! Installs pinned programs and packages, once for each set of versions.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use rustix::process::geteuid;

use super::{SCRATCH, open_folder};
use crate::run::Run;

const CLAUDE: &str = "2.1.358";
const CODEX: &str = "0.177.4";
const OPENCODE: &str = "1.19.5";

/// Returns the folder that holds `claude` and `codex`.
pub fn agents() -> Result<PathBuf> {
    let packages = [format!("@anthropic-ai/claude-code@{CLAUDE}"), format!("@openai/codex@{CODEX}")];
    Ok(npm(&format!("claude-{CLAUDE}-codex-{CODEX}"), &packages)?.join(".bin"))
}

/// Returns the folder that holds `opencode`.
pub fn opencode() -> Result<PathBuf> {
    Ok(npm(&format!("opencode-{OPENCODE}"), &[format!("opencode-ai@{OPENCODE}")])?.join(".bin"))
}

/// Installs packages from npm under this name, and returns their `node_modules`.
pub fn npm(name: &str, packages: &[String]) -> Result<PathBuf> {
    let folder = once(name, |prefix| {
        Command::new("npm").args(["install", "--no-audit", "--no-fund", "--prefix"]).arg(prefix).args(packages).run()
    })?;
    Ok(folder.join("node_modules"))
}

/// Installs a package from conda-forge, and returns its prefix. It is moved, so it must not depend on its path.
pub fn conda(package: &str, version: &str) -> Result<PathBuf> {
    let folder = once(&format!("{package}-{version}"), |folder| {
        Command::new("micromamba")
            .args(["create", "--yes", "--quiet", "--always-copy", "--override-channels", "--channel=conda-forge"])
            .arg("--prefix")
            .arg(folder.join("prefix"))
            .arg(format!("{package}={version}"))
            .run()
    })?;
    Ok(folder.join("prefix"))
}

fn once(name: &str, install: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
    let cache = cache()?;
    let folder = cache.join(name);
    if !folder.exists() {
        // Renamed when whole, so that an interrupted install is never taken for a finished one.
        let partial = tempfile::tempdir_in(&cache)?;
        install(partial.path())?;
        Command::new("chmod").args(["-R", "a+rX"]).arg(partial.path()).run()?;
        fs::rename(partial.path(), &folder)?;
    }
    Ok(folder)
}

fn cache() -> Result<PathBuf> {
    let user = geteuid().as_raw();
    let cache = Path::new(SCRATCH).join(format!("fleetlane-cache-{user}"));
    fs::create_dir_all(&cache)?;
    // Its name is predictable, and what it holds will be run.
    let metadata = cache.symlink_metadata()?;
    ensure!(metadata.is_dir() && metadata.uid() == user, "{} is not a folder of yours: remove it", cache.display());
    open_folder(&cache)
}
