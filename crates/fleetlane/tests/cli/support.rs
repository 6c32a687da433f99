//! What many tests ask of a world.

use std::borrow::BorrowMut;
use std::fs;
use std::os::unix::fs::symlink;
use std::process::Child;

pub use fleetlane_testkit::{World, until, write, write_script};
use rustix::process::{Pid, Signal, kill_process_group, test_kill_process};
use serde_json::Value;

/// A lane is held at its first failed attempt.
pub const ONE_ATTEMPT: &str = "limits.attempts = 1";

/// For tests of the graph: a lane lands on its worker's change alone, which is quick.
pub const NO_GATES: &str = "checks = []\nreviewers = []\nlimits.attempts = 1\n";

/// What the worker of a QA or sign-off lane runs to pass a task with one criterion.
pub const REPORT: &str = "fleetlane tick 1 --evidence 'I saw it work' && fleetlane release done";

/// Roles for `plan`: a shaper whose plan is the one task `repair`, and a premise check that runs `$W/reviewers/premise`.
pub const PLANNERS: &str = r#"
roles.premise = { agent = "command", command = ["sh", "-c", 'sh "$W/reviewer.sh" premise'] }
[roles.shaper]
agent = "command"
command = ["sh", "-c", """cat >"$W/prompts/shaper"; echo '{"answer": null, "tasks": [{"id": "repair", \
    "title": "Repair it", "goal": "It is mended.", "criteria": ["It works."], "writes": ["repair.txt"], "needs": [], \
    "priority": null, "qa": false}]}'"""]
"#;

pub fn bare_world() -> World {
    World::bare(env!("CARGO_BIN_EXE_fleetlane"))
}

/// A configured repository. Keys in `changes` replace those of the scripted configuration.
pub fn world(changes: &str) -> World {
    let world = bare_world();
    world.configure(changes);
    world
}

#[track_caller]
pub fn has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is missing from:\n{text}");
    }
}

#[track_caller]
pub fn lacks(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(!text.contains(part), "{part:?} is in:\n{text}");
    }
}

#[track_caller]
pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("{value} is no string"))
}

/// One field of each object in a list.
#[track_caller]
pub fn each(list: &Value, field: &str) -> Vec<Value> {
    list.as_array().unwrap().iter().map(|item| item[field].clone()).collect()
}

pub fn sorted(mut items: Vec<String>) -> Vec<String> {
    items.sort();
    items
}

pub fn is_alive(pid: &str) -> bool {
    test_kill_process(Pid::from_raw(pid.trim().parse().unwrap()).unwrap()).is_ok()
}

#[track_caller]
pub fn exit_code(mut child: impl BorrowMut<Child>) -> Option<i32> {
    let child = child.borrow_mut();
    until("the command to end", || child.try_wait().unwrap().is_some());
    child.wait().unwrap().code()
}

/// Signals a spawned command's whole group, as a terminal does, and waits for its end.
#[track_caller]
pub fn end(child: Child, signal: Signal) -> Option<i32> {
    kill_process_group(Pid::from_child(&child), signal).unwrap();
    exit_code(child)
}

pub trait Steps {
    /// Adds every task file, and dispatches those that are ready.
    fn start(&self);
    /// Waits until nothing moves, and expects this exit status.
    fn settle(&self, code: i32);
    /// Retries one task with these flags, and waits for it.
    fn retry(&self, id: &str, flags: &[&str], code: i32);
    fn status(&self, id: &str) -> String;
    /// Waits until `status` shows the task at this stage.
    fn reach(&self, id: &str, stage: &str);
    /// The reason and evidence of a lane that must be held, with a trigger and a next action.
    fn held(&self, id: &str) -> String;
    /// How many workers the task has had.
    fn workers(&self, id: &str) -> usize;
    /// The commits that the repository's check ran on, for this task or for `train`.
    fn checked(&self, id: &str) -> Vec<String>;
    /// The folder that `PATH` now consists of. It has git and a shell's usual tools, and no agent.
    fn without_agents(&mut self) -> std::path::PathBuf;
    /// A file of the operator's checkout.
    fn local(&self, path: &str) -> String;
    /// Writes a task file with this title, and no criteria.
    fn vague(&self, id: &str, front: &str, title: &str);
    /// Runs `fleetlane` with arguments as a shell reads them, and returns all that it printed.
    fn say(&self, arguments: &str, code: i32) -> String;
    /// The ids of the ready tasks, in rank order.
    fn ready(&self) -> Vec<Value>;
}

impl Steps for World {
    #[track_caller]
    fn start(&self) {
        self.add();
        self.fleetlane(&["dispatch"], 0);
    }

    #[track_caller]
    fn settle(&self, code: i32) {
        self.fleetlane(&["wait"], code);
    }

    #[track_caller]
    fn retry(&self, id: &str, flags: &[&str], code: i32) {
        self.fleetlane(&[&["retry", id], flags].concat(), 0);
        self.fleetlane(&["wait", id], code);
    }

    #[track_caller]
    fn status(&self, id: &str) -> String {
        text(&self.json(&["show", id])["status"]).to_owned()
    }

    #[track_caller]
    fn reach(&self, id: &str, stage: &str) {
        until(&format!("{id} to reach {stage}"), || self.json(&["show", id])["standing"]["stage"] == stage);
    }

    #[track_caller]
    fn held(&self, id: &str) -> String {
        let lane = self.lane(id);
        assert_eq!(lane["state"], "held", "{lane:#}");
        let hold = lane["holds"].as_array().unwrap().last().unwrap();
        assert_eq!(hold["state"], "held");
        assert_ne!(hold["trigger"], "");
        has(text(&hold["next_action"]), &["fleetlane "]);
        format!("{}\n{}", text(&hold["reason"]), text(&hold["evidence"]))
    }

    fn workers(&self, id: &str) -> usize {
        self.started().iter().filter(|task| *task == id).count()
    }

    fn checked(&self, id: &str) -> Vec<String> {
        self.log("check").into_iter().filter(|(task, _)| task == id).map(|(_, head)| head).collect()
    }

    fn without_agents(&mut self) -> std::path::PathBuf {
        let folder = self.root.join("bin");
        fs::create_dir(&folder).unwrap();
        for tool in ["cat", "git", "grep", "sh", "sleep"] {
            let mut places = std::env::split_paths(&self.env["PATH"]).map(|place| place.join(tool));
            symlink(places.find(|place| place.is_file()).unwrap(), folder.join(tool)).unwrap();
        }
        self.env.insert("PATH".to_owned(), folder.to_str().unwrap().to_owned());
        folder
    }

    #[track_caller]
    fn local(&self, path: &str) -> String {
        fs::read_to_string(self.repo.join(path)).unwrap()
    }

    fn vague(&self, id: &str, front: &str, title: &str) {
        write(self.root.join(format!("tasks/{id}.md")), format!("---\n{front}\n---\n# {title}\n"));
    }

    #[track_caller]
    fn say(&self, arguments: &str, code: i32) -> String {
        let binary = self.binary.display();
        self.sh(&format!("code=0; '{binary}' {arguments} 2>&1 || code=$?; test $code = {code}"))
    }

    #[track_caller]
    fn ready(&self) -> Vec<Value> {
        each(&self.json(&["ready"])["tasks"], "id")
    }
}
