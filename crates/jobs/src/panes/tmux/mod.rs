//! tmux, on a server of Fleetlane's own, so that no pane of the user's is at risk. Each job has a session.

mod closing;

use std::io;
use std::process::{Command, Stdio};

use fleetlane_core::guard::Word;

use super::{Multiplexer, Opening, Pane, kills_by_name};
use crate::Unfit;
use crate::brief_run::output_within;
use crate::secrets::is_secret;

const SERVER: &str = "fleetlane";
/// A server that has just lost its last session turns a new one away as it exits.
const TRIES: usize = 3;
/// They hold even on a server that the user has started by hand, with their own configuration.
const OPTIONS: [(&str, &str, &str); 8] = [
    ("-g", "detach-on-destroy", "on"),
    ("-s", "exit-unattached", "off"),
    ("-g", "destroy-unattached", "off"),
    ("-gw", "remain-on-exit", "off"),
    ("-gw", "allow-rename", "off"),
    // Escape interrupts an agent, and would be held back for half a second.
    ("-s", "escape-time", "10"),
    ("-g", "status-left-length", "60"),
    ("-g", "status-right", "#{prefix} d leaves the job running "),
];

pub(super) struct Tmux;

/// The server outlives the command that starts it, and keeps that one's environment.
fn tmux() -> Command {
    let mut command = Command::new("tmux");
    for (name, _) in std::env::vars_os() {
        let text = name.to_string_lossy();
        if is_secret(&text) || text.starts_with("FLEETLANE_") || text == "TMUX" || text == "TMUX_PANE" {
            command.env_remove(&name);
        }
    }
    command.current_dir("/");
    command
}

fn ask(command: &mut Command) -> io::Result<String> {
    let output = output_within(command.stdin(Stdio::null()))?;
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).trim().to_owned();
    if output.status.success() {
        Ok(text(&output.stdout))
    } else {
        Err(io::Error::other(format!("tmux: {}", text(&output.stderr))))
    }
}

/// The path of the server's socket, from the value of `TMUX`.
fn socket(variable: &str) -> Option<&str> {
    variable.rsplitn(3, ',').nth(2)
}

impl Tmux {
    fn arguments(&self, pane: &Pane, action: &str) -> Option<[String; 5]> {
        Some(["-S", socket(pane.env.get("TMUX")?)?, action, "-t", self.id(pane)?].map(str::to_owned))
    }
}

impl Multiplexer for Tmux {
    fn probe(&self) -> Result<(), Unfit> {
        let missing = |_| ("tmux is not installed".to_owned(), "install tmux".to_owned());
        which::which("tmux").map(drop).map_err(missing)
    }

    fn open(&self, Opening { label, argv, .. }: &Opening) -> io::Result<()> {
        let session = format!("{}-{}", label.replace([':', '.'], "-"), std::process::id());
        let mut command = tmux();
        // The user's configuration could start sessions here, or have a plugin save these over their own.
        command.args(["-L", SERVER, "-f", "/dev/null", "start-server"]);
        for (scope, name, value) in OPTIONS {
            command.args([";", "set-option", scope, name, value]);
        }
        command.args([";", "new-session", "-d", "-x", "160", "-y", "48", "-s", &session, "-n", label]).args(*argv);
        (1..TRIES).fold(ask(&mut command), |opened, _| opened.or_else(|_| ask(&mut command))).map(drop)
    }

    fn id<'p>(&self, pane: &'p Pane) -> Option<&'p String> {
        pane.env.get("TMUX_PANE")
    }

    fn is_watched(&self, pane: &Pane) -> Option<bool> {
        ask(tmux().args(self.arguments(pane, "list-clients")?)).ok().map(|clients| !clients.is_empty())
    }

    fn closed_by(&self, command: &[Word], panes: &[&Pane]) -> Option<usize> {
        match command {
            [program, arguments @ ..] if program.name() == "tmux" => closing::closed_by(arguments, panes),
            _ => kills_by_name(command, "tmux").then_some(0),
        }
    }

    fn attach_command(&self, pane: &Pane) -> Option<Vec<String>> {
        Some(["tmux".to_owned()].into_iter().chain(self.arguments(pane, "attach-session")?).collect())
    }
}
