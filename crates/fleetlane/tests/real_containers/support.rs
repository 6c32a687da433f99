//! A world whose builder is contained. Its scripts are in the repository, as a container sees nothing else.
// Two test targets share this, and each uses a part.
#![allow(dead_code)]

use std::ops::{Deref, DerefMut};

use fleetlane_testkit::{World, fleetlane_binary, until, write};
use serde_json::Value;

const WORKER: &str = r#"T=$FLEETLANE_TASK N=$FLEETLANE_ATTEMPT
save() { git add -A && git commit -qm "work on $T"; }
work() { echo "$T" >"$T.txt"; save; }
pause() { echo "PAUSED-$N"; until [ -e /tmp/go ]; do sleep 0.05; done; }
prompt=$(cat)
. "./workers/$T"
"#;
pub const PASS: &str = r#"echo '{"verdict":"pass","findings":[]}'"#;
const OF_THE_RIG: [&str; 5] =
    ["CONTAINERS_CONF", "CONTAINERS_STORAGE_CONF", "PODMAN_IGNORE_CGROUPSV1_WARNING", "DOCKER_HOST", "KUBECONFIG"];

pub struct Contained(World);

/// `role` is the rest of the builder's table. Without `changes` there are no gates.
pub fn contained(role: &str, changes: &str) -> Contained {
    let mut world = World::bare(fleetlane_binary().unwrap());
    world.env.extend(OF_THE_RIG.iter().filter_map(|name| Some((name.to_string(), std::env::var(name).ok()?))));
    write(world.root.join("repo/worker.sh"), WORKER);
    world.sh("echo worker.sh >.git/info/exclude");
    let world = Contained(world);
    world.reconfigure(role, changes);
    world
}

impl Contained {
    pub fn reconfigure(&self, role: &str, changes: &str) {
        let none = ["checks", "reviewers"].iter().filter(|key| !changes.contains(&format!("{key} =")));
        let none: String = none.map(|key| format!("{key} = []\n")).collect();
        let command =
            if role.contains("agent =") { "" } else { "agent = 'command'\ncommand = ['sh', '{root}/worker.sh']" };
        self.configure(&format!("{none}{changes}\n[roles.builder]\n{command}\n{role}"));
    }

    pub fn task(&self, id: &str, script: &str) {
        self.0.task(id, "", "");
        self.commit(&format!("workers/{id}"), script);
    }

    #[track_caller]
    pub fn dispatch(&self) {
        self.add();
        self.fleetlane(&["dispatch"], 0);
    }

    pub fn logs(&self, id: &str) -> String {
        self.try_fleetlane(&["logs", id]).stdout
    }

    /// Waits for the `pause` of the worker with this number.
    #[track_caller]
    pub fn await_pause(&self, id: &str, number: u32) {
        until("the worker's pause", || {
            assert_ne!(self.lane(id)["state"], "held", "{:#}", self.lane(id));
            self.logs(id).contains(&format!("PAUSED-{number}"))
        });
    }

    pub fn kill_supervisor(&self) {
        self.sh(r#"kill -KILL $(sed 's/.*"supervisor":\([0-9]*\).*/\1/' .git/fleetlane/jobs/*/started.json)"#);
    }

    /// Selects this repository's containers and pods.
    pub fn label(&self) -> String {
        let pool = self.sh("basename \"$HOME\"/.local/state/fleetlane/repo-*");
        format!("fleetlane/repository={}", pool.to_lowercase())
    }

    pub fn show(&self, commit: &str, path: &str) -> String {
        self.git(&format!("show '{commit}:{path}'"))
    }

    pub fn events(&self) -> String {
        self.fleetlane(&["events"], 0).stdout
    }

    /// The lane is held for a reason with these words, and has this many attempts behind it.
    #[track_caller]
    pub fn assert_held(&self, id: &str, words: &str, attempts: u32) {
        let lane = self.lane(id);
        let reason = lane["holds"].as_array().and_then(|holds| holds.last()?["reason"].as_str()).unwrap_or_default();
        assert!(lane["state"] == "held" && reason.contains(words) && lane["attempts"] == attempts, "{lane:#}");
    }

    /// The lane lands in its first attempt, after a job that ended for a reason with these words.
    #[track_caller]
    pub fn assert_recovers(&self, id: &str, words: &str) {
        self.fleetlane(&["run"], 0);
        assert!(self.events().contains(words), "{}", self.events());
        assert_eq!((self.landed(), &self.lane(id)["attempts"]), (vec![id.to_owned()], &Value::from(1)));
    }
}

impl Deref for Contained {
    type Target = World;

    fn deref(&self) -> &World {
        &self.0
    }
}

impl DerefMut for Contained {
    fn deref_mut(&mut self) -> &mut World {
        &mut self.0
    }
}

/// The first worker commits one file, leaves another, and waits. The next must find those that `survivors` names.
pub fn interrupted(survivors: &str) -> String {
    format!("if [ $N = 1 ]; then work; echo draft >draft.txt; pause; else cat {survivors}; fi")
}

/// It needs far more than 64 MiB.
pub const GLUTTON: &str = "echo \"$N\" >>tries.txt; sh -c 'x=food; while :; do x=$x$x; done'";
