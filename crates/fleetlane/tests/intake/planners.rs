//! A world with a scripted shaper and premise role.

use serde_json::{Value, json};

use crate::support::{World, each, text, world, write};

pub const OBJECTIVE: &str = "write some files";
/// The id that `OBJECTIVE` gives the parent of its tasks.
pub const PARENT: &str = "write-some-files";

/// The scripts run as reviewers' do: `World::reviewer("shaper", ..)` replaces one.
pub fn planners() -> World {
    let role = |name| {
        format!(
            r#"roles.{name} = {{ agent = "command", command = ["sh", "-c", '. "$W/reviewer.sh"', "sh", "{name}"] }}"#
        )
    };
    world(&format!("reviewers = []\nlimits.attempts = 1\n{}\n{}", role("shaper"), role("premise")))
}

/// A task that the default worker can do, with the keys of `changes` replaced.
pub fn shaped(id: &str, changes: Value) -> Value {
    let mut task = json!({"id": id, "title": format!("Write {id}"), "goal": format!("GOAL-{id}"),
                          "criteria": [format!("{id}.txt is there.")], "writes": [format!("{id}.txt")]});
    task.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    task
}

pub fn plain(id: &str) -> Value {
    shaped(id, json!({}))
}

pub fn plan_of(tasks: &[Value]) -> String {
    json!({"answer": null, "tasks": tasks}).to_string()
}

pub fn snapshot(name: &str, text: &str) {
    insta::with_settings!({ prepend_module_to_snapshot => false, omit_expression => true }, {
        insta::assert_snapshot!(name, text);
    });
}

pub trait Planning {
    /// The shaper runs `script`, and then gives the first answer, or the second if it is told of errors.
    fn answers(&self, script: &str, answers: [&str; 2]);
    fn shape(&self, tasks: &[Value]);
    fn shapers(&self) -> usize;
    fn show(&self, id: &str) -> Value;
    /// The ids of all tasks, sorted.
    fn ids(&self) -> Vec<String>;
    /// A task as `export` has it.
    fn exported(&self, id: &str) -> Value;
}

impl Planning for World {
    fn answers(&self, script: &str, [first, second]: [&str; 2]) {
        write(self.root.join("first"), format!("{first}\n"));
        write(self.root.join("second"), format!("{second}\n"));
        let answer =
            r#"if grep -q 'was not valid' "$W/prompts/$T.shaper"; then cat "$W/second"; else cat "$W/first"; fi"#;
        self.reviewer("shaper", &format!("{script}\n{answer}"));
    }

    fn shape(&self, tasks: &[Value]) {
        self.answers("", [plan_of(tasks).as_str(); 2]);
    }

    fn shapers(&self) -> usize {
        self.read("log").lines().filter(|line| line.starts_with("shaper")).count()
    }

    #[track_caller]
    fn show(&self, id: &str) -> Value {
        self.json(&["show", id])
    }

    fn ids(&self) -> Vec<String> {
        crate::support::sorted(
            each(&self.json(&["export"])["tasks"], "id").iter().map(|id| text(id).to_owned()).collect(),
        )
    }

    #[track_caller]
    fn exported(&self, id: &str) -> Value {
        self.json(&["export"])["tasks"].as_array().unwrap().iter().find(|task| task["id"] == id).unwrap().clone()
    }
}
