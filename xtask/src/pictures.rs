//! `cargo xtask pictures`: the board while the demo runs, and the demo's report.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use crate::run::{Run, binary};

pub fn run() -> Result<()> {
    let (binary, scratch) = (binary("dev")?, tempfile::tempdir()?);
    let sealed = |program: &Path| {
        let mut command = Command::new(program);
        command.env_clear().env("PATH", std::env::var_os("PATH").unwrap_or_default()).env("LANG", "C.UTF-8");
        command.envs(["HOME", "TMPDIR", "TMUX_TMPDIR"].map(|name| (name, scratch.path())));
        command
    };
    let mut demo = sealed(&binary).arg("demo").stdout(Stdio::null()).spawn()?;
    let repository = loop {
        ensure!(demo.try_wait()?.is_none(), "the demo has ended before its repository was found");
        let mut folders = fs::read_dir(&scratch)?.flatten().map(|entry| entry.path());
        if let Some(folder) = folders.find(|folder| folder.join(".git/fleetlane/conductor.lock").exists()) {
            break folder;
        }
    };
    let tmux = || sealed(Path::new("tmux"));
    let session = ["-f", "/dev/null", "new-session", "-d", "-x", "92", "-y", "22"];
    tmux().args(session).arg(&binary).arg("board").current_dir(&repository).run()?;
    let mut screen = None;
    while demo.try_wait()?.is_none() {
        let now = tmux().args(["capture-pane", "-p", "-e", "-N"]).read()?;
        screen = screen.or(["Running", "Waiting", "Merged"].iter().all(|group| now.contains(group)).then_some(now));
    }
    tmux().arg("kill-server").run()?;
    fs::create_dir_all("docs/pictures")?;
    let screen = screen.context("the board never showed a busy moment")?;
    let (page, picture) = (scratch.path().join("report.html"), scratch.path().join("board.svg"));
    fs::write(&picture, anstyle_svg::Term::new().palette(anstyle_svg::WIN10_CONSOLE).render_svg(screen.trim_end()))?;
    sealed(&binary).args(["report", "--html"]).arg(&page).current_dir(&repository).read()?;

    // As pixels, so that neither depends on the reader's fonts.
    for (source, name, size) in [(&picture, "board", "800,420"), (&page, "report", "1160,760")] {
        let mut chromium = sealed(Path::new("chromium"));
        chromium.args(["--headless", "--disable-gpu", "--disable-background-networking", "--hide-scrollbars"]);
        chromium.args(rustix::process::geteuid().is_root().then_some("--no-sandbox")).arg("--log-level=3");
        let target = fs::canonicalize("docs/pictures")?.join(format!("{name}.png"));
        chromium
            .arg(format!("--window-size={size}"))
            .arg(format!("--screenshot={}", target.display()))
            .arg(source)
            .run()?;
    }
    Ok(())
}
