//! What the tests of pull requests do as CI and as people.

use serde_json::Value;

use crate::support::*;

pub const MERGES: &str = "until = 'merged'\n";

pub trait Forge {
    /// The pull request of a task's lane, once it is at the lane's head and only the forge's gate is left.
    fn awaited(&self, world: &World, id: &str) -> Value;
    fn report(&self, pull: &Value, context: &str, state: &str);
    /// Waits for the lane's pull request, and reports that `build` has passed on it.
    fn pass(&self, world: &World, id: &str) -> Value;
    fn again(&self, pull: &Value) -> Value;
    fn merge(&self, pull: &Value);
    fn review(&self, pull: &Value, event: &str, body: &str);
}

impl Forge for Gitea {
    #[track_caller]
    fn awaited(&self, world: &World, id: &str) -> Value {
        let mut pull = Value::Null;
        until(&format!("{id} to wait for the forge"), || {
            let task = world.json(&["show", id]);
            assert_ne!(task["lane"]["state"], "held", "{task:#}");
            if task["standing"]["stage"] == "forge" && task["lane"]["pull"].is_object() {
                pull = self.again(&task["lane"]["pull"]);
            }
            !pull.is_null() && pull["head"]["sha"] == task["lane"]["head_sha"]
        });
        pull
    }

    fn report(&self, pull: &Value, context: &str, state: &str) {
        let description = format!("SAID-{context}-{state}");
        let status = json!({"context": context, "state": state, "description": description, "target_url": "http://ci.invalid/1"});
        self.api("POST", &format!("statuses/{}", text(&pull["head"]["sha"])), status);
    }

    #[track_caller]
    fn pass(&self, world: &World, id: &str) -> Value {
        let pull = self.awaited(world, id);
        self.report(&pull, "build", "success");
        pull
    }

    fn again(&self, pull: &Value) -> Value {
        self.get(&format!("pulls/{}", pull["number"]))
    }

    fn merge(&self, pull: &Value) {
        let path = format!("pulls/{}/merge", pull["number"]);
        until("the merge to be taken", || self.try_api("POST", &path, json!({"Do": "squash"})).0 == 200);
    }

    fn review(&self, pull: &Value, event: &str, body: &str) {
        let comments = json!([{"path": "a.txt", "new_position": 1, "body": format!("{body} in this line")}]);
        let review = json!({"event": event, "body": body, "comments": comments});
        self.api("POST", &format!("pulls/{}/reviews", pull["number"]), review);
    }
}

/// A world whose base requires the check `build`, with the task `a` dispatched.
pub fn started(changes: &str, front: &str, script: &str) -> (World, Gitea) {
    let (world, gitea) = hosted(changes);
    gitea.protect(&["build"], json!({"enable_push": true}));
    world.task("a", front, script);
    world.start();
    (world, gitea)
}

/// Waits until the lane says that it waits for all of these.
#[track_caller]
pub fn waits_for(world: &World, id: &str, parts: &[&str]) {
    until(&format!("{id} to wait for {parts:?}"), || {
        let standing = world.json(&["show", id])["standing"].take();
        parts.iter().all(|part| text(&standing["detail"]).contains(part))
    });
}

/// Runs a script in a person's own clone, on this branch, and pushes what it has committed. Returns the commit.
#[track_caller]
pub fn push_as_a_person(world: &World, gitea: &Gitea, branch: &str, script: &str) -> String {
    let clone = format!("cd \"$(mktemp -d)\"; git clone -q -b {branch} {} .", gitea.remote());
    let commit = "git commit -qm 'by a person' --author 'A person <person@example.invalid>'";
    world.sh(&format!("{clone}; {script}; git add -A; {commit}; git push -q; git rev-parse HEAD"))
}

/// The ids in the trailers of the forge's main, oldest first.
pub fn landed(world: &World) -> Vec<String> {
    world.git("fetch -q origin");
    let trailers = world.git("log --first-parent --reverse '--format=%(trailers:key=Task,valueonly)' origin/main --");
    trailers.split_whitespace().map(str::to_owned).collect()
}
