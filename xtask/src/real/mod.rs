//! `cargo xtask real`: the test targets that need real programs.

mod containers;
mod gitea;
mod github;
pub mod install;
mod isolate;

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use serde_json::Value;

use self::isolate::User;
use crate::run::{Run, cargo};

/// Every user can read here, and unlike `/tmp` it is not writable from within Codex's sandbox.
const SCRATCH: &str = "/var/tmp";
const BUILD: [&str; 5] = ["build", "--workspace", "--all-features", "--bin=fleetlane", "--test"];

#[derive(Clone, Copy, ValueEnum)]
pub enum Part {
    /// The agents' CLIs, against a scripted model
    Agents,
    /// Podman, and Docker's client on its socket, installed with micromamba. Needs root and busybox
    Containers,
    /// Chromium, Bash, Zsh, Fish and man, which must be installed
    Desktop,
    /// A disk that fills up
    Disk,
    /// A real Gitea, installed with micromamba
    Gitea,
    /// A double of GitHub, held to its published specifications, and the real gh
    Github,
    /// Unoptimized builds of the archive, of `cargo install --git` and of the crates' packages
    Install,
    /// A cluster of one node, installed with micromamba. Also needs containerd and its network plugins
    Kubernetes,
    /// Git LFS, which must be installed
    Lfs,
    /// The agents in panes of tmux, which must be installed, and their steering
    Panes,
}

/// Those that mostly wait run beside those that mostly compute.
const SIDE_BY_SIDE: [&[Part]; 2] = [
    &[Part::Agents, Part::Containers, Part::Kubernetes, Part::Panes],
    &[Part::Lfs, Part::Desktop, Part::Disk, Part::Github, Part::Gitea],
];
/// Only these agents' tests are repeated as root, whom agents treat differently.
const AS_ROOT: [&str; 2] = ["bypass", "commits"];

pub fn install_all() -> Result<()> {
    install::agents().and(install::opencode())?;
    gitea::install().and(github::install())?;
    containers::install_engines().and(containers::install_cluster()).map(drop)
}

pub fn run(part: Option<Part>, arguments: &[String]) -> Result<()> {
    ensure!(cfg!(target_os = "linux"), "these tests need Linux's namespaces");
    if let Some(part) = part {
        return run_part(part, arguments);
    }
    install_all()?;
    cargo().args(BUILD).arg("real_*").run()?;
    let run_all = |parts: &[Part]| parts.iter().map(|part| run_apart(*part, arguments)).collect::<Vec<_>>();
    let [first, second] = SIDE_BY_SIDE;
    // Alone, as a build would starve the others.
    let installs = run_apart(Part::Install, arguments);
    std::thread::scope(|scope| {
        let second = scope.spawn(|| run_all(second));
        run_all(first)
            .into_iter()
            .chain(second.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .chain([installs])
            .collect()
    })
}

/// Its output is printed in one piece, when it has ended.
fn run_apart(part: Part, arguments: &[String]) -> Result<()> {
    let name = part.to_possible_value().context("a part has no name")?.get_name().to_owned();
    let (log, began) = (tempfile::NamedTempFile::new()?, Instant::now());
    let mut command = Command::new(std::env::current_exe()?);
    command
        .args(["real", &name, "--"])
        .args(arguments)
        .stdout(log.as_file().try_clone()?)
        .stderr(log.as_file().try_clone()?);
    let status = command.status()?;
    let output = String::from_utf8_lossy(&fs::read(log.path())?).into_owned();
    println!("{output}{name}: {status}, after {} s\n", began.elapsed().as_secs());
    ensure!(status.success(), "`cargo xtask real {name}` failed");
    Ok(())
}

fn run_part(part: Part, arguments: &[String]) -> Result<()> {
    match part {
        Part::Agents => {
            agents(&[User::ordinary()], "real_agents", arguments)?;
            let as_root = if arguments.is_empty() { &AS_ROOT.map(str::to_owned) } else { arguments };
            if User::Current.id() == 0 { agents(&[User::Current], "real_agents", as_root) } else { Ok(()) }
        }
        Part::Panes => {
            Command::new("tmux").arg("-V").run()?;
            agents(&[User::ordinary()], "real_panes", arguments)
        }
        Part::Disk => Stage::new()?.test(&[User::ordinary()], "real_disk", arguments, |test, scratch| {
            test.env("FLEETLANE_TEST_DISK", scratch.join(isolate::SMALL_DISK));
        }),
        Part::Desktop => Stage::new()?.test(&[User::ordinary()], "real_desktop", arguments, |_, _| {}),
        Part::Install => crate::package::try_installs(),
        Part::Containers => containers::engines(arguments),
        Part::Kubernetes => containers::cluster(arguments),
        Part::Gitea => gitea::run(arguments),
        Part::Github => github::run(arguments),
        Part::Lfs => {
            Command::new("git-lfs").arg("version").run()?;
            Stage::new()?.test(&User::available(), "real_lfs", arguments, |_, _| {})
        }
    }
}

fn agents(users: &[User], target: &str, arguments: &[String]) -> Result<()> {
    let (clis, stage) = (install::agents()?, Stage::new()?);
    let tools = open_folder(&stage.folder.path().join("tools"))?;
    let node = Command::new("node").args(["--print", "process.execPath"]).read()?;
    copy_program(Path::new(node.trim()), &tools)?;
    let path = std::env::join_paths([&clis, &install::opencode()?, &tools])?;
    stage.test(users, target, arguments, |test, _| {
        test.env("FLEETLANE_TEST_PATH", &path);
    })
}

/// The target folder and a version manager's node may be closed to the ordinary user, so all runs from copies here.
struct Stage {
    folder: tempfile::TempDir,
    /// Scripts that set something up, and then run their arguments.
    rig: Vec<PathBuf>,
}

impl Stage {
    fn new() -> Result<Self> {
        let folder = tempfile::Builder::new().prefix("fleetlane-real-").tempdir_in(SCRATCH)?;
        open_folder(folder.path())?;
        Ok(Self { folder, rig: Vec::new() })
    }

    fn under(self, rig: Vec<PathBuf>) -> Self {
        Self { rig, ..self }
    }

    /// Runs the tests of `target` as each user. `adjust` gets each command, and the folder that it runs in.
    fn test(
        &self,
        users: &[User],
        target: &str,
        arguments: &[String],
        adjust: impl Fn(&mut Command, &Path),
    ) -> Result<()> {
        let (built, stage) = (build(target)?, self.folder.path());
        let binary = copy_program(&built.binary, &open_folder(&stage.join("bin"))?)?;
        let tests = built.tests.iter().map(|test| copy_program(test, stage)).collect::<Result<Vec<_>>>()?;
        for &user in users {
            let scratch = stage.join(user.id().to_string());
            fs::create_dir_all(scratch.join(isolate::SMALL_DISK))?;
            std::os::unix::fs::chown(&scratch, Some(user.id()), None)?;
            for test in &tests {
                eprintln!("Running {} as user {}", test.display(), user.id());
                let mut command = isolate::command(user);
                command.args(&self.rig).arg(test).args(arguments).current_dir(&scratch);
                adjust(command.env("TMPDIR", &scratch).env("FLEETLANE_TEST_BINARY", &binary), &scratch);
                command.run()?;
            }
        }
        Ok(())
    }
}

struct Built {
    binary: PathBuf,
    tests: Vec<PathBuf>,
}

/// Builds the `fleetlane` binary, and every test target of this name.
fn build(target: &str) -> Result<Built> {
    let messages = cargo().args(BUILD).arg(target).arg("--message-format=json-render-diagnostics").read()?;
    let messages: Vec<Value> = messages.lines().filter_map(|line| serde_json::from_str(line).ok()).collect();
    let executables = |name: &str| -> Vec<PathBuf> {
        let artifacts = messages.iter().filter(|message| message["target"]["name"] == name);
        artifacts.filter_map(|artifact| artifact["executable"].as_str().map(PathBuf::from)).collect()
    };
    let tests = executables(target);
    ensure!(!tests.is_empty(), "cargo built no test target named {target}");
    Ok(Built { binary: executables("fleetlane").pop().context("cargo built no fleetlane binary")?, tests })
}

/// A folder that every user can read, whatever the umask.
fn open_folder(path: &Path) -> Result<PathBuf> {
    fs::create_dir_all(path)?;
    fs::set_permissions(path, Permissions::from_mode(0o755))?;
    Ok(path.to_owned())
}

fn copy_program(program: &Path, folder: &Path) -> Result<PathBuf> {
    let copy = folder.join(program.file_name().context("a program has no name")?);
    fs::copy(program, &copy).with_context(|| format!("cannot copy {}", program.display()))?;
    fs::set_permissions(&copy, Permissions::from_mode(0o755))?;
    Ok(copy)
}
