//! `cargo xtask package`, and a trial of each way to install.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::run::{Run, binary, cargo};

const VERSION: &str = env!("CARGO_PKG_VERSION");
const COMPLETIONS: [(&str, &str); 3] = [("bash", "fleetlane.bash"), ("fish", "fleetlane.fish"), ("zsh", "_fleetlane")];

/// The folder that cargo builds in.
fn target_of(binary: &Path) -> Result<&Path> {
    binary.ancestors().nth(2).context("the binary is in no target folder")
}

pub fn archive(profile: &str) -> Result<()> {
    let binary = binary(profile)?;
    // Only a release is left behind.
    let (stage, host) = (tempfile::tempdir()?, Command::new("rustc").args(["--print", "host-tuple"]).read()?);
    let dist = if profile == "release" { target_of(&binary)?.join("dist") } else { stage.path().join("dist") };
    let name = format!("fleetlane-{VERSION}-{}", host.trim());
    let (folder, archive) = (stage.path().join(&name), dist.join(format!("{name}.tar.gz")));
    fs::create_dir_all(folder.join("completions")).and(fs::create_dir_all(&dist))?;
    fs::copy(&binary, folder.join("fleetlane"))?;
    for file in ["README.md", "LICENSE-APACHE", "LICENSE-MIT"] {
        fs::copy(file, folder.join(file))?;
    }
    Command::new(&binary).arg("man").arg(folder.join("man/man1")).read()?;
    for (shell, file) in COMPLETIONS {
        fs::write(folder.join("completions").join(file), Command::new(&binary).args(["completions", shell]).read()?)?;
    }
    Command::new("tar").arg("-czf").arg(&archive).args(["--owner=0", "--group=0", &name]).current_dir(&stage).run()?;

    let elsewhere = tempfile::tempdir()?;
    Command::new("tar").arg("-xzf").arg(&archive).current_dir(&elsewhere).run()?;
    runs_the_demo(&elsewhere.path().join(name).join("fleetlane"))?;
    println!("{}", archive.display());
    Ok(())
}

fn runs_the_demo(binary: &Path) -> Result<()> {
    let home = tempfile::tempdir()?;
    let mut demo = Command::new(binary);
    demo.arg("demo").env_clear().env("PATH", std::env::var_os("PATH").unwrap_or_default());
    let output = demo.env("HOME", home.path()).env("TMPDIR", home.path()).current_dir(&home).read()?;
    ensure!(output.contains("8 merged"), "the demo of {} printed:\n{output}", binary.display());
    Ok(())
}

/// `cargo install` takes what is committed.
pub fn try_installs() -> Result<()> {
    archive("dev")?;
    let (root, target) = (tempfile::tempdir()?, target_of(&binary("dev")?)?.to_owned());
    let url = format!("file://{}", fs::canonicalize(".")?.display());
    let mut install = cargo();
    install.args(["install", "--quiet", "--debug", "--locked", "--git", &url, "fleetlane", "--root"]).arg(root.path());
    install.arg("--target-dir").arg(&target).current_dir(&root).run()?;
    runs_the_demo(&PathBuf::from_iter([root.path(), Path::new("bin/fleetlane")]))?;

    let mut package = cargo();
    package.args(["package", "--quiet", "--locked", "--allow-dirty", "--no-verify", "--workspace"]);
    package.args(
        ["xtask", "fleetlane-testkit", "fleetlane-simulation", "fleetlane-github-double"]
            .map(|it| format!("--exclude={it}")),
    );
    package.arg("--target-dir").arg(&target).run()
}
