//! `mcp`, as a client speaks to it.

use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use crate::support::*;

struct Client {
    server: Child,
    lines: Lines<BufReader<ChildStdout>>,
    calls: u32,
}

impl Client {
    fn start(w: &World, options: &[&str]) -> Self {
        let mut command = w.command(&w.binary);
        let mut server = command.arg("mcp").args(options).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut client = Self { lines: BufReader::new(server.stdout.take().unwrap()).lines(), server, calls: 0 };
        let hello =
            json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}});
        assert_eq!(client.ask("initialize", hello)["result"]["serverInfo"]["name"], "fleetlane");
        client.write(json!({"method": "notifications/initialized"}));
        client
    }

    fn write(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        writeln!(self.server.stdin.as_ref().unwrap(), "{message}").unwrap();
    }

    fn ask(&mut self, method: &str, params: Value) -> Value {
        self.calls += 1;
        self.write(json!({"id": self.calls, "method": method, "params": params}));
        let mut replies = self.lines.by_ref().map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
        replies.find(|reply| reply["id"] == self.calls).unwrap()
    }

    #[track_caller]
    fn call(&mut self, tool: &str, arguments: Value, is_error: bool) -> String {
        let reply = self.ask("tools/call", json!({"name": tool, "arguments": arguments}));
        assert_eq!(reply["result"]["isError"], is_error, "{reply}");
        text(&reply["result"]["content"][0]["text"]).to_owned()
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        drop(self.server.stdin.take());
        assert!(self.server.wait().unwrap().success() || std::thread::panicking());
    }
}

fn task(id: &str, front: &str) -> Value {
    json!({"id": id, "markdown": format!("---\n{front}\n---\n# Do {id}\n## Goal\nIt is done.\n## Acceptance\n- It works.")})
}

#[test]
fn an_agent_plans_dispatches_watches_and_steers() {
    let w = world(PLANNERS);
    w.worker("a", "[ $N != 1 ] || { signal started; await go; }; seq 100000 | tee a.txt");
    let mut agent = Client::start(&w, &[]);
    let tools = agent.ask("tools/list", json!({}))["result"]["tools"].take();
    assert_eq!(each(&tools, "name"), ["status", "show", "add", "plan", "dispatch", "wait", "steer"]);
    assert!(tools.to_string().len() < 5000, "{tools}");

    has(
        &agent.call("add", json!({"tasks": [task("b", "needs: a"), task("a", "priority: 1")]}), false),
        &["Do a", "Do b"],
    );
    has(&agent.call("plan", json!({"objective": "mend it all"}), false), &["repair"]);
    agent.call("dispatch", json!({"ids": ["a", "b", "repair"], "queue_drafts": true, "campaign": "Ship it"}), false);
    w.await_signal("started");
    // Others are answered while one call waits.
    agent.write(
        json!({"id": "long", "method": "tools/call", "params": {"name": "wait", "arguments": {"timeout": "1h"}}}),
    );
    has(&agent.call("status", json!({}), false), &["Ship it", "Running", "needs a"]);
    agent.write(json!({"method": "notifications/cancelled", "params": {"requestId": "long"}}));
    has(&agent.call("wait", json!({"ids": ["a"], "timeout": "1ms"}), false), &["Timed out"]);
    agent.call("steer", json!({"action": "send", "ids": ["a"], "text": "-"}), false);
    agent.call("steer", json!({"action": "send", "ids": ["a"], "text": "--mind the gap"}), false);
    w.signal("go");
    has(&agent.call("wait", json!({"timeout": "2m"}), false), &["merged"]);
    has(&w.prompt("a", 2), &["--mind the gap"]);
    assert_eq!(w.landed().len(), 3);

    for (part, words) in [("task", "Receipts"), ("log", "100000"), ("diff", "It is cut here"), ("files", "a.txt")] {
        let answer = agent.call("show", json!({"id": "a", "part": part}), false);
        has(&answer, &[words]);
        assert!(answer.len() < 25_000 && !answer.contains('\x1b'));
    }
}

#[test]
fn decisions_stay_the_operators_unless_they_are_allowed() {
    let mut w = world("limits.review_rounds = 1");
    w.task("a", "", "work");
    w.reviewer("first", "block wrong");
    w.run(3);
    let overrule = json!({"id": "a", "choice": "overrule", "why": "It is right"});
    let mut agent = Client::start(&w, &[]);
    has(&agent.call("status", json!({"decisions": true}), false), &["wrong", "decide a overrule"]);
    has(&agent.call("decide", overrule.clone(), true), &["not for an agent"]);
    for action in ["retry", "send", "cancel"] {
        has(&agent.call("steer", json!({"action": action, "ids": ["a"], "text": "Go"}), true), &["not for an agent"]);
    }
    w.env.insert("FLEETLANE_ALLOW".to_owned(), "steer".to_owned());
    Client::start(&w, &["--allow", "decide"]).call("decide", overrule.clone(), true);
    assert_eq!(w.lane("a")["state"], "held");

    w.env.remove("FLEETLANE_ALLOW");
    Client::start(&w, &["--connection", "codex"]).call("decide", overrule.clone(), true);
    w.say("connect codex --allow decide", 0);
    Client::start(&w, &["--connection", "codex"]).call("decide", overrule, false);
    w.say("wait a", 0);
    has(&w.say("decisions --all", 0), &["an agent of Test", "It is right"]);
}

#[test]
fn bad_calls_get_their_cause_and_change_nothing() {
    let w = bare_world();
    let mut agent = Client::start(&w, &[]);
    has(&agent.call("status", json!({}), true), &["fleetlane init"]);
    w.configure("");
    has(&agent.call("status", json!({"id": "a"}), true), &["unknown field `id`"]);
    has(&agent.call("show", json!({"id": "--help"}), true), &["there is no task --help"]);
    has(&agent.call("steer", json!({"action": "stop"}), true), &["required"]);
    has(&agent.call("add", json!({"tasks": [task("a", ""), task("b", "needs: c")]}), true), &["nothing was added"]);
    has(text(&agent.ask("tools/call", json!({"name": "merge"}))["error"]["message"]), &["no tool merge"]);
    has(&agent.call("status", json!({}), false), &["There are no tasks"]);
}
