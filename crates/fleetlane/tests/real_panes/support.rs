//! A sealed world with a tmux server of its own.

use std::ops::{Deref, DerefMut};

use fleetlane_testkit::{Model, World, fleetlane_binary, sealed_environment, until, write};

/// Its tmux server ends with it.
pub struct Panes(World);

/// `builder` is the inside of that role's table. Its model has the role's name, and the reviewers are scripts.
pub fn fleet(builder: &str) -> (Panes, Model) {
    let (mut world, model) = (World::bare(fleetlane_binary().unwrap()), Model::start().unwrap());
    world.env.extend(sealed_environment(&world.root.join("home"), &world.repo, &model).unwrap());
    let sockets = world.root.to_str().unwrap().to_owned();
    world.env.extend([("TMUX_TMPDIR".to_owned(), sockets), ("LANG".to_owned(), "C.UTF-8".to_owned())]);
    world.configure(&format!("roles.builder = {{ {builder} }}"));
    (Panes(world), model)
}

/// The builder is the task's own script.
pub fn scripted(runner: &str) -> Panes {
    fleet(&format!("agent = 'command', command = ['sh', '{{root}}/../worker.sh'], runner = '{runner}'")).0
}

impl Panes {
    #[track_caller]
    pub fn dispatch(&self, id: &str) {
        self.add();
        self.fleetlane(&["dispatch", id], 0);
    }

    /// Runs tmux on Fleetlane's server. The arguments are read by a shell.
    #[track_caller]
    pub fn tmux(&self, arguments: &str) -> String {
        self.sh(&format!("tmux -L fleetlane {arguments}"))
    }

    /// Waits until the task's running job has a pane, and returns its id.
    #[track_caller]
    pub fn pane(&self, id: &str) -> String {
        let mut pane = None;
        until("the pane", || {
            pane = self.lane(id)["pane"].as_str().map(str::to_owned);
            pane.is_some()
        });
        pane.unwrap()
    }

    #[track_caller]
    pub fn await_screen(&self, id: &str, text: &str) {
        let pane = self.pane(id);
        until(text, || self.tmux(&format!("capture-pane -p -t '{pane}'")).contains(text));
    }

    /// The keys are read by a shell.
    #[track_caller]
    pub fn press(&self, id: &str, keys: &str) {
        self.tmux(&format!("send-keys -t {} {keys}", self.pane(id)));
    }

    /// From another terminal. The job stays open between turns until they are detached.
    #[track_caller]
    pub fn attach(&self, id: &str) {
        self.sh(&format!("tmux -L person new-session -d -x 160 -y 48 '{}' attach {id}", self.binary.display()));
        until("the person", || !self.tmux("list-clients").is_empty());
    }

    /// Starts a shell command in the checkout, on a terminal of the person's own that outlasts it.
    #[track_caller]
    pub fn open(&self, size: (u16, u16), command: &str) {
        write(self.root.join("person.sh"), format!("{command}\necho \"ended with $?\"; read -r _"));
        self.person(&format!("-f /dev/null new-session -d -x {} -y {} sh \"$W/person.sh\"", size.0, size.1));
    }

    #[track_caller]
    pub fn person(&self, arguments: &str) -> String {
        self.sh(&format!("tmux -L person {arguments}"))
    }

    /// Waits until the person's terminal shows this, and returns all that it shows.
    #[track_caller]
    pub fn sees(&self, text: &str) -> String {
        let mut screen = String::new();
        until(text, || {
            screen = self.person("capture-pane -p");
            screen.contains(text)
        });
        screen
    }

    /// The person presses keys, which a shell reads, and then sees this.
    #[track_caller]
    pub fn keys(&self, keys: &str, then: &str) -> String {
        self.person(&format!("send-keys {keys}"));
        self.sees(then)
    }

    #[track_caller]
    pub fn await_output(&self, arguments: &[&str], words: &str) {
        until(words, || self.try_fleetlane(arguments).stdout.contains(words));
    }

    /// Unlike `wait`, this goes on through a dialog.
    #[track_caller]
    pub fn await_merge(&self, id: &str) {
        until("the lane's end", || matches!(self.lane(id)["state"].as_str(), Some("merged" | "held")));
        assert_eq!(self.landed(), [id], "{:#}", self.lane(id));
    }

    pub fn workers(&self, id: &str) -> Vec<serde_json::Value> {
        self.lane(id)["jobs"].as_array().unwrap().iter().filter(|job| job["kind"] == "worker").cloned().collect()
    }

    /// Waits until the message with this number has one of these states. The brief is number 0.
    #[track_caller]
    pub fn await_message(&self, id: &str, number: u32, states: &[&str]) {
        until(&format!("message {number} to be {states:?}"), || {
            let messages = self.lane(id)["messages"].as_array().cloned().unwrap_or_default();
            messages.iter().any(|it| it["number"] == number && states.iter().any(|state| it["state"] == *state))
        });
    }
}

impl Deref for Panes {
    type Target = World;

    fn deref(&self) -> &World {
        &self.0
    }
}

impl DerefMut for Panes {
    fn deref_mut(&mut self) -> &mut World {
        &mut self.0
    }
}

impl Drop for Panes {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("{}", self.person("capture-pane -p 2>/dev/null || true"));
        }
        self.person("kill-server 2>/dev/null || true");
        self.tmux("kill-server 2>/dev/null || true");
    }
}
