//! A scratch repository with scripted workers and reviewers, driven only through the `fleetlane` binary.
//!
//! It is for tests, so whatever goes wrong here panics.
#![allow(clippy::unwrap_used)]

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;

/// Only a test that has hung waits this long.
const PATIENCE: Duration = Duration::from_secs(120);

/// What every script may use. `await NAME` waits for `World::signal`, and gives up once the world is gone.
const HELPERS: &str = r#"T=${FLEETLANE_TASK-} N=${FLEETLANE_ATTEMPT-}
await() { until [ -e "$W/signals/$1" ]; do [ -d "$W/signals" ] || exit 1; sleep 0.02; done; }
signal() { : >"$W/signals/$1"; }
save() { git add -A && git commit -qm "work on $T"; }
work() { echo "$T" >"$T.txt"; save; }
pass() { echo '{"verdict":"pass","findings":[]}'; }
block() { echo '{"verdict":"fail","findings":[{"severity":"blocking","file":"a.txt","line":1,"text":"'"$1"'"}]}'; }
"#;

const WORKER: &str = r#". "$W/helpers.sh"
cat >"$W/prompts/$T.$N"
echo "worker $T $$" >>"$W/log"
if [ -f "$W/workers/$T" ]; then . "$W/workers/$T"; else work; fi
"#;

const REVIEWER: &str = r#". "$W/helpers.sh"
cat >"$W/prompts/$T.$1"
echo "$1 $T $FLEETLANE_HEAD" >>"$W/log"
if [ -f "$W/reviewers/$1" ]; then . "$W/reviewers/$1"; else pass; fi
"#;

const CHECK: &str = r#". "$W/helpers.sh"
echo "check ${T:-train} $FLEETLANE_HEAD" >>"$W/log"
[ ! -f "$W/check" ] || . "$W/check"
"#;

const CONFIG: &str = r#"base = "main"
checks = ['sh "$W/check.sh"']
reviewers = ["first", "second"]
roles.builder = { agent = "command", command = ["sh", "@W/worker.sh"] }
roles.first = { agent = "command", command = ["sh", "@W/reviewer.sh", "first"] }
roles.second = { agent = "command", command = ["sh", "@W/reviewer.sh", "second"] }
"#;

pub struct World {
    /// `$W` in scripts.
    pub root: PathBuf,
    /// The operator's checkout, where commands run.
    pub repo: PathBuf,
    /// The whole environment of every command.
    pub env: BTreeMap<String, String>,
    pub binary: PathBuf,
    folder: tempfile::TempDir,
}

#[derive(Debug)]
pub struct Ran {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

/// Returns once `condition` holds.
#[track_caller]
pub fn until(what: &str, mut condition: impl FnMut() -> bool) {
    let began = Instant::now();
    while !condition() {
        assert!(began.elapsed() < PATIENCE, "still waiting for {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

pub fn write(path: impl AsRef<Path>, text: impl AsRef<[u8]>) {
    fs::create_dir_all(path.as_ref().parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

pub fn write_script(path: impl AsRef<Path>, body: &str) {
    write(&path, format!("#!/bin/sh\n{body}\n"));
    fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
}

impl World {
    /// A repository on `main` with a README, and no configuration.
    pub fn bare(binary: impl Into<PathBuf>) -> Self {
        let folder = tempfile::Builder::new().prefix("fleetlane-test-").tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        for name in ["prompts", "signals", "tasks", "tmp", "repo"] {
            fs::create_dir(root.join(name)).unwrap();
        }
        let identity = "[user]\nname = Test\nemail = test@example.invalid\n[protocol \"file\"]\nallow = always\n";
        let files = [("helpers.sh", HELPERS), ("worker.sh", WORKER), ("reviewer.sh", REVIEWER), ("check.sh", CHECK)];
        for (name, text) in files.into_iter().chain([("log", ""), ("home/.gitconfig", identity)]) {
            write(root.join(name), text);
        }
        let at = |name: &str| root.join(name).to_str().unwrap().to_owned();
        let env = [
            ("W", root.to_str().unwrap().to_owned()),
            ("HOME", at("home")),
            ("TMPDIR", at("tmp")),
            ("PATH", std::env::var("PATH").unwrap()),
            ("GIT_CONFIG_NOSYSTEM", "1".to_owned()),
            ("GIT_CEILING_DIRECTORIES", root.parent().unwrap().to_str().unwrap().to_owned()),
            ("TZ", "UTC".to_owned()),
        ];
        let env = env.into_iter().map(|(name, value)| (name.to_owned(), value)).collect();
        let world = Self { repo: root.join("repo"), root, env, binary: binary.into(), folder };
        world.git("init -q -b main");
        world.commit("README.md", "one\ntwo\nthree\n");
        world
    }

    /// Commits a configuration: a scripted worker, check and two reviewers. Keys in `changes` replace theirs.
    pub fn configure(&self, changes: &str) {
        let mut config: toml::Table = CONFIG.replace("@W", self.root.to_str().unwrap()).parse().unwrap();
        for (key, value) in changes.parse::<toml::Table>().unwrap() {
            match (config.get_mut(&key), value) {
                (Some(toml::Value::Table(old)), toml::Value::Table(new)) => old.extend(new),
                (_, value) => drop(config.insert(key, value)),
            }
        }
        self.commit("fleetlane.toml", &config.to_string());
    }

    /// Writes a task file with this front matter, and the script that its worker runs in place of `work`.
    pub fn task(&self, id: &str, front: &str, script: &str) {
        let body = format!("# Do {id}\n\n## Goal\nGOAL-{id} is met.\n\n## Acceptance\n- [ ] It works.\n");
        write(self.root.join(format!("tasks/{id}.md")), format!("---\nid: {id}\n{front}\n---\n{body}"));
        self.worker(id, script);
    }

    pub fn worker(&self, id: &str, script: &str) {
        write(self.root.join("workers").join(id), script);
    }

    /// What `first` or `second` runs in place of `pass`.
    pub fn reviewer(&self, name: &str, script: &str) {
        write(self.root.join("reviewers").join(name), script);
    }

    /// What the repository's check runs. By default it passes.
    pub fn check(&self, script: &str) {
        write(self.root.join("check"), script);
    }

    /// Puts a script first on the `PATH`, under a program's name.
    pub fn stand_in(&mut self, program: &str, script: &str) {
        let folder = self.root.join("stand-ins");
        write_script(folder.join(program), script);
        self.env.insert("PATH".to_owned(), format!("{}:{}", folder.display(), self.env["PATH"]));
    }

    pub fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command.current_dir(&self.repo).env_clear().envs(&self.env).stdin(Stdio::null());
        command
    }

    /// Runs a shell script in the checkout, which must succeed, and returns its trimmed output.
    #[track_caller]
    pub fn sh(&self, script: &str) -> String {
        let ran = self.finish(self.command("sh").args(["-ec", script]));
        assert_eq!(ran.code, Some(0), "{script}\n{}{}", ran.stdout, ran.stderr);
        ran.stdout.trim().to_owned()
    }

    #[track_caller]
    pub fn git(&self, arguments: &str) -> String {
        self.sh(&format!("git {arguments}"))
    }

    /// A person's commit of one file.
    #[track_caller]
    pub fn commit(&self, path: &str, text: &str) {
        write(self.repo.join(path), text);
        self.sh(&format!("git add -- '{path}'; git commit -q --allow-empty -m 'by a person' -- '{path}'"));
    }

    pub fn try_fleetlane(&self, arguments: &[&str]) -> Ran {
        self.finish(self.command(&self.binary).args(arguments))
    }

    #[track_caller]
    pub fn fleetlane(&self, arguments: &[&str], code: i32) -> Ran {
        let ran = self.try_fleetlane(arguments);
        assert_eq!(ran.code, Some(code), "fleetlane {arguments:?}\n{}{}", ran.stdout, ran.stderr);
        ran
    }

    /// Calls a hook as an agent in the checkout does, with these fields beside `cwd`.
    pub fn hook(&self, arguments: &[&str], mut call: Value) -> Ran {
        call["cwd"] = self.repo.to_str().into();
        let mut payload = tempfile::NamedTempFile::new_in(self.root.join("tmp")).unwrap();
        serde_json::to_writer(&mut payload, &call).unwrap();
        self.finish(self.command(&self.binary).arg("hook").args(arguments).stdin(payload.reopen().unwrap()))
    }

    /// The guard's objection to a shell command, if it has one.
    #[track_caller]
    pub fn objection(&self, command: &str) -> Option<String> {
        let ran = self.hook(&["guard"], serde_json::json!({ "tool_input": { "command": command } }));
        assert!(matches!(ran.code, Some(0 | 2)), "{ran:?}");
        (ran.code == Some(2)).then_some(ran.stderr)
    }

    /// Starts `fleetlane` in a process group of its own. Its output goes to `$W/spawned`.
    pub fn spawn(&self, arguments: &[&str]) -> Child {
        let log = fs::File::options().append(true).create(true).open(self.root.join("spawned")).unwrap();
        let mut command = self.command(&self.binary);
        command.args(arguments).process_group(0).stdout(log.try_clone().unwrap()).stderr(log).spawn().unwrap()
    }

    /// Adds every task file.
    #[track_caller]
    pub fn add(&self) -> Ran {
        self.fleetlane(&["add", self.root.join("tasks").to_str().unwrap()], 0)
    }

    /// Adds every task file, and conducts until nothing can move.
    #[track_caller]
    pub fn run(&self, code: i32) -> Ran {
        self.add();
        self.fleetlane(&["run"], code)
    }

    #[track_caller]
    pub fn json(&self, arguments: &[&str]) -> Value {
        serde_json::from_str(&self.fleetlane(&[arguments, &["--json"]].concat(), 0).stdout).unwrap()
    }

    #[track_caller]
    pub fn lane(&self, id: &str) -> Value {
        self.json(&["show", id])["lane"].take()
    }

    /// For each run of `worker`, `check`, `first` or `second`, in order: the task, and the process id or the head.
    pub fn log(&self, kind: &str) -> Vec<(String, String)> {
        let entry = |line: &str| line.strip_prefix(kind)?.trim().split_once(' ').map(|(a, b)| (a.into(), b.into()));
        self.read("log").lines().filter_map(entry).collect()
    }

    /// The task of each worker that has started, in order.
    pub fn started(&self) -> Vec<String> {
        self.log("worker").into_iter().map(|(task, _)| task).collect()
    }

    /// The ids in the trailers of main's own history, oldest first.
    pub fn landed(&self) -> Vec<String> {
        let trailers = self.git("log --first-parent --reverse '--format=%(trailers:key=Task,valueonly)' main --");
        trailers.split_whitespace().map(str::to_owned).collect()
    }

    pub fn files(&self, commit: &str) -> Vec<String> {
        self.git(&format!("-c core.quotePath=false ls-tree -r --name-only {commit}"))
            .lines()
            .map(str::to_owned)
            .collect()
    }

    /// The prompt of a task's worker, by its number, or of its reviewer, by name.
    #[track_caller]
    pub fn prompt(&self, id: &str, which: impl std::fmt::Display) -> String {
        self.read(&format!("prompts/{id}.{which}"))
    }

    /// A file below `$W`.
    #[track_caller]
    pub fn read(&self, name: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.root.join(name)).unwrap()).into_owned()
    }

    /// Lets a script's `await NAME` go on.
    pub fn signal(&self, name: &str) {
        write(self.root.join("signals").join(name), "");
    }

    /// Waits for a script's `signal NAME`.
    #[track_caller]
    pub fn await_signal(&self, name: &str) {
        until(name, || self.root.join("signals").join(name).exists());
    }

    /// Output goes through files: a pipe would stay open for as long as any process that inherited it.
    fn finish(&self, command: &mut Command) -> Ran {
        let [stdout, stderr] = [(); 2].map(|()| tempfile::NamedTempFile::new_in(self.root.join("tmp")).unwrap());
        let mut child = command.stdout(stdout.reopen().unwrap()).stderr(stderr.reopen().unwrap()).spawn().unwrap();
        let began = Instant::now();
        while child.try_wait().unwrap().is_none() {
            if began.elapsed() > PATIENCE {
                child.kill().unwrap();
            }
            std::thread::sleep(Duration::from_millis(2));
        }
        let status = child.wait().unwrap();
        let text =
            |file: &tempfile::NamedTempFile| String::from_utf8_lossy(&fs::read(file.path()).unwrap()).into_owned();
        Ran { code: status.code(), stdout: text(&stdout), stderr: text(&stderr) }
    }
}

impl Drop for World {
    fn drop(&mut self) {
        if self.repo.exists() {
            self.try_fleetlane(&["stop", "--all"]);
        }
        if std::thread::panicking() {
            self.folder.disable_cleanup(true);
            eprintln!("the files are kept in {}", self.root.display());
        }
    }
}
