//! herdr, through its socket. Each job has a tab, which closes with it.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::time::Duration;

use fleetlane_core::guard::Word;
use fleetlane_core::pulse::Activity;
use serde_json::{Value, json};

use super::{Multiplexer, Opening, Pane, kills_by_name};
use crate::Unfit;

const SOCKET: &str = "HERDR_SOCKET_PATH";
const OLDEST_PROTOCOL: u64 = 20;
const PATIENCE: Duration = Duration::from_secs(5);
const LONGEST_REPLY: u64 = 1 << 20;

pub(super) struct Herdr;

fn socket() -> PathBuf {
    let usual = || std::env::home_dir().unwrap_or_default().join(".config/herdr/herdr.sock");
    std::env::var_os(SOCKET).map_or_else(usual, PathBuf::from)
}

/// The result, or herdr's refusal.
fn ask(socket: &Path, method: &str, params: Value) -> io::Result<Result<Value, String>> {
    let mut stream = UnixStream::connect(socket)?;
    stream.set_read_timeout(Some(PATIENCE)).and(stream.set_write_timeout(Some(PATIENCE)))?;
    stream.write_all(format!("{}\n", json!({ "id": "fleetlane", "method": method, "params": params })).as_bytes())?;
    let mut line = String::new();
    BufReader::new(stream.take(LONGEST_REPLY)).read_line(&mut line)?;
    let mut reply: Value = serde_json::from_str(&line)?;
    let refusal = reply["error"]["message"].as_str().unwrap_or("no result");
    let refusal = format!("herdr refuses {method}: {refusal}");
    Ok(reply.get_mut("result").map(Value::take).ok_or(refusal))
}

/// Asks the server that the pane is in.
fn tell(pane: &Pane, method: &str, params: Value) -> io::Result<()> {
    let socket = pane.env.get(SOCKET).map_or_else(socket, PathBuf::from);
    ask(&socket, method, params)?.map(drop).map_err(io::Error::other)
}

impl Multiplexer for Herdr {
    fn probe(&self) -> Result<(), Unfit> {
        let socket = socket();
        let pong = ask(&socket, "ping", json!({})).unwrap_or_else(|error| Err(error.to_string())).map_err(|why| {
            (format!("herdr does not answer at {}: {why}", socket.display()), format!("start herdr or set {SOCKET}"))
        })?;
        if pong["protocol"].as_u64() >= Some(OLDEST_PROTOCOL) {
            return Ok(());
        }
        Err((
            format!("herdr has protocol {}, which is older than {OLDEST_PROTOCOL}", pong["protocol"]),
            "upgrade herdr".into(),
        ))
    }

    fn open(&self, Opening { label, agent, argv }: &Opening) -> io::Result<()> {
        let root = json!({ "type": "pane", "label": label, "command": argv, "env": { "HERDR_AGENT": agent } });
        let apply = |workspace: Option<String>| {
            let params = json!({ "workspace_id": workspace, "tab_label": label, "focus": false, "root": root });
            ask(&socket(), "layout.apply", params)
        };
        let own = std::env::var("HERDR_WORKSPACE_ID").ok();
        match apply(own.clone())? {
            // The workspace that the conductor was started in may have been closed since.
            Err(_) if own.is_some() => apply(None)?,
            opened => opened,
        }
        .map(drop)
        .map_err(io::Error::other)
    }

    fn id<'p>(&self, pane: &'p Pane) -> Option<&'p String> {
        pane.env.get("HERDR_PANE_ID")
    }

    fn show(&self, pane: &Pane, agent: &str, activity: &Activity) {
        let (state, message) = match activity {
            Activity::Working => ("working", None),
            Activity::Waiting(dialog) => ("blocked", Some(dialog)),
            Activity::Parked(why) => ("idle", Some(why)),
            Activity::Over => ("idle", None),
        };
        let params = json!({ "pane_id": self.id(pane), "source": "fleetlane", "agent": agent, "state": state, "message": message });
        // It is only a badge.
        drop(tell(pane, "pane.report_agent", params));
    }

    fn closed_by(&self, command: &[Word], panes: &[&Pane]) -> Option<usize> {
        if command.first()?.name() != "herdr" {
            return kills_by_name(command, "herdr").then_some(0);
        }
        (1..command.len() - 1).find_map(|at| {
            let variable = match (command[at].text.as_str(), command[at + 1].text.as_str()) {
                ("pane", "close") => "HERDR_PANE_ID",
                ("tab", "close") => "HERDR_TAB_ID",
                ("workspace", "close") | ("worktree", "remove") => "HERDR_WORKSPACE_ID",
                ("server" | "session", "stop") => return Some(0),
                _ => return None,
            };
            let ids = || command[at + 2..].iter().filter(|word| !word.text.starts_with('-'));
            let may_be = |id: &String| ids().next().is_none() || ids().any(|word| !word.is_literal || word.text == *id);
            panes.iter().position(|pane| pane.env.get(variable).is_none_or(may_be))
        })
    }

    fn focus(&self, pane: &Pane) -> io::Result<()> {
        tell(pane, "tab.focus", json!({ "tab_id": pane.env.get("HERDR_TAB_ID") }))
    }
}
