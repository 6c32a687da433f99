//! `cargo xtask real containers` and `cargo xtask real kubernetes`.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::isolate::{PATH, User};
use super::{Stage, install};
use crate::run::Run;

const PODMAN: &str = "5.8.2";
const DOCKER: &str = "29.5.2";
const KUBERNETES: &str = "1.34.3";
const ETCD: &str = "3.4.16";

fn in_project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

pub fn install_engines() -> Result<Vec<PathBuf>> {
    Ok(vec![install::conda("podman", PODMAN)?, install::conda("docker-cli", DOCKER)?])
}

pub fn install_cluster() -> Result<Vec<PathBuf>> {
    let parts = ["kubernetes-server", "kubernetes-node", "kubernetes-client"].map(|part| (part, KUBERNETES));
    [("podman", PODMAN), ("etcd", ETCD)]
        .iter()
        .chain(&parts)
        .map(|(name, version)| install::conda(name, version))
        .collect()
}

pub fn engines(arguments: &[String]) -> Result<()> {
    let [clis, opencode] = [install::agents()?, install::opencode()?];
    // The image has no node for the script that would find this.
    let platform = format!("{}-unknown-linux-musl", std::env::consts::ARCH);
    let packages = clis.join("../@openai").read_dir()?.flatten();
    let codex = packages.map(|it| it.path().join("vendor").join(&platform).join("bin/codex")).find(|it| it.exists());
    let agents = [clis.join("claude"), codex.context("Codex has no native program")?, opencode.join("opencode")];
    let agents = agents.iter().map(|agent| Ok(agent.canonicalize()?.display().to_string()));
    test("real_containers", &install_engines()?, &[], &agents.collect::<Result<Vec<_>>>()?.join(" "), arguments)
}

pub fn cluster(arguments: &[String]) -> Result<()> {
    Command::new("containerd").arg("--version").run()?;
    let rig = [in_project("xtask/rigs/kubernetes.sh"), in_project("deploy/rbac.yaml")];
    test("real_kubernetes", &install_cluster()?, &rig, "", arguments)
}

fn test(target: &str, prefixes: &[PathBuf], rig: &[PathBuf], agents: &str, arguments: &[String]) -> Result<()> {
    ensure!(rustix::process::geteuid().is_root(), "only root can run an engine of its own for {target}");
    let folders = prefixes.iter().map(|prefix| prefix.join("bin")).chain(std::env::split_paths(PATH));
    let (path, rig) = (std::env::join_paths(folders)?, [&[in_project("xtask/rigs/podman.sh")], rig].concat());
    Stage::new()?.under(rig).test(&[User::Current], target, arguments, |test, _| {
        test.env("PATH", &path).env("FLEETLANE_TEST_PATH", &path).env("FLEETLANE_TEST_AGENTS", agents);
        test.env("RUST_TEST_THREADS", "3");
    })
}
