//! The MCP server, the guard and the board.

use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use fleetlane_testkit::write;
use serde_json::{Value, json};

use super::footprint::cpu_ms;
use super::{Timer, timed};

impl Timer<'_> {
    /// In an argument, `@` is the number of the run.
    pub(super) fn mcp(&self, calls: &[(&str, Value)], runs: usize) -> Result<()> {
        let mut command = self.world.command(&self.world.binary);
        let mut server = command.arg("mcp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let (mut input, output) = server.stdin.take().zip(server.stdout.take()).context("no pipes")?;
        let mut replies = BufReader::new(output).lines();
        let mut ask = |method: &str, params: &str| {
            let request = format!("{{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"{method}\",\"params\":{params}}}\n");
            input.write_all(request.as_bytes())?;
            let reply: Value = serde_json::from_str(&replies.next().context("the server has ended")??)?;
            ensure!(reply["result"].is_object() && reply["result"]["isError"] != true, "{reply}");
            Ok(())
        };
        let client = json!({"name": "bench", "version": "1"});
        ask(
            "initialize",
            &json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}).to_string(),
        )?;
        for (tool, arguments) in calls {
            let params = json!({"name": tool, "arguments": arguments}).to_string();
            self.print(
                timed(runs, |run| ask("tools/call", &params.replace('@', &run.to_string())))?,
                &format!("MCP {tool}"),
            );
        }
        drop(input);
        Ok(server.wait().map(drop)?)
    }

    pub(super) fn guard(&self) -> Result<()> {
        let payload = self.world.root.join("payload");
        for script in ["cd src && cargo test 2>&1 | tail -n 20", "rm -rf target"] {
            write(&payload, json!({"cwd": self.world.repo, "tool_input": {"command": script}}).to_string());
            let took = timed(41, |_| {
                let mut hook = self.world.command(&self.world.binary);
                ensure!(
                    hook.args(["hook", "guard"]).stdin(File::open(&payload)?).output()?.status.success(),
                    "refused"
                );
                Ok(())
            });
            self.print(took?, &format!("the guard on `{script}`"));
        }
        Ok(())
    }

    /// Each figure includes the `tmux` that reads the screen.
    pub(super) fn board(&self) -> Result<()> {
        let tmux = |arguments: &[&str]| {
            let mut command = self.world.command("tmux");
            command.arg("-S").arg(self.world.root.join("tmux")).args(["-f", "/dev/null"]).args(arguments);
            Ok::<_, anyhow::Error>(String::from_utf8(command.output().context("cannot start tmux")?.stdout)?)
        };
        let shows = |text: &str| {
            let began = std::time::Instant::now();
            while !tmux(&["capture-pane", "-p"])?.contains(text) {
                ensure!(began.elapsed().as_secs() < 60, "the board does not show {text}");
            }
            Ok(())
        };
        let binary = self.world.binary.to_string_lossy();
        self.print(
            timed(1, |_| tmux(&["new-session", "-d", &binary, "board"]).and_then(|_| shows("q quit")))?,
            "board: opening",
        );
        let settle = || std::thread::sleep(Duration::from_secs(3));
        settle();
        self.print(timed(1, |_| tmux(&["send-keys", "x"]).and_then(|_| shows("Enter do it")))?, "board: a key");
        self.world.fleetlane(&["pause"], 0);
        self.print(timed(1, |_| shows("paused"))?, "board: showing a change");
        settle();
        let process = PathBuf::from("/proc").join(tmux(&["display-message", "-p", "#{pane_pid}"])?.trim());
        let before = cpu_ms(&process);
        settle();
        self.print(cpu_ms(&process) - before, "board: CPU time in 3 idle seconds");
        tmux(&["kill-server"]).map(drop)
    }
}
