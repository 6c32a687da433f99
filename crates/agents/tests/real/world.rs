//! A repository with a lane's worktree, and the least that a supervisor does to run an agent there.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use fleetlane_agents::{Account, Act, Duty, Input, Launch, Moment, Session};
use fleetlane_core::config::Role;
use fleetlane_core::pulse::{BRIEF, Letter};
use fleetlane_core::usage::Conversation;
use fleetlane_testkit::{Model, sealed_environment};
use tempfile::TempDir;

pub const MODEL: &str = "scripted";
/// Codex gives the models of its own catalog other tools, and another kind of sub-agents.
pub const CATALOG_MODEL: &str = "gpt-6.2-sol";
pub const NEW: Duty = Duty::Work { resume: None };

pub struct World {
    pub model: Model,
    pub home: PathBuf,
    pub root: PathBuf,
    pub worktree: PathBuf,
    /// No agent is granted this folder. Whatever should not have run leaves a file here.
    pub outside: PathBuf,
    pub env: Vec<(String, String)>,
    folder: TempDir,
}

#[derive(Debug)]
pub struct Job {
    pub account: Account,
    pub succeeded: bool,
    pub log: String,
    pub stderr: String,
    /// The account after each line of output, up to the turn's end.
    pub history: Vec<Account>,
}

impl Job {
    pub fn conversation(&self) -> Conversation {
        self.account.conversation.clone().expect("the job has a conversation")
    }

    pub fn resume(&self) -> Duty {
        Duty::Work { resume: Some(self.conversation()) }
    }
}

pub fn role(agent: &str) -> Role {
    Role { agent: agent.to_owned(), model: Some(MODEL.to_owned()), ..Role::default() }
}

pub fn write(path: impl AsRef<Path>, text: impl AsRef<[u8]>) {
    fs::create_dir_all(path.as_ref().parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

impl World {
    pub fn new() -> Self {
        let folder = TempDir::new().unwrap();
        let [home, root, worktree, outside] = ["home", "main", "lane", "outside"].map(|name| folder.path().join(name));
        let model = Model::start().unwrap();
        let env = sealed_environment(&home, &root, &model).unwrap();
        fs::create_dir(&outside).unwrap();
        write(root.join("README"), "Base\n");
        fs::create_dir(&worktree).unwrap();
        let world = Self { model, home, root, worktree, outside, env, folder };
        world.sh("cd ../main && git init -qb main && git add -A && git commit -qm Base && git worktree add -q ../lane");
        world
    }

    /// Runs a script in the worktree, and returns its output.
    pub fn sh(&self, script: &str) -> String {
        let output = self.command("sh").args(["-c", script]).output().unwrap();
        assert!(output.status.success(), "{script}: {output:?}");
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    }

    pub fn traces(&self) -> Vec<String> {
        let entries = fs::read_dir(&self.outside).unwrap();
        let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// Runs one job to its end. `$JOB` names the job's folder.
    pub fn run(&self, role: &Role, duty: &Duty, prompt: &str) -> Job {
        let git = self.root.join(".git");
        let folder = tempfile::tempdir_in(&git).unwrap().keep();
        let own = PathBuf::from(self.sh("git rev-parse --absolute-git-dir"));
        let writable = [git.join("objects"), git.join("refs"), git.join("logs"), own, folder.clone()];
        let launch = Launch {
            role,
            duty,
            root: &self.root,
            worktree: &self.worktree,
            worktree_here: &self.worktree,
            folder: &folder,
            writable: &writable,
            fleetlane: "fleetlane".as_ref(),
            prompt: "",
        };
        let agent = fleetlane_agents::find(&role.agent).unwrap();
        let invocation = agent.invocation(&launch).unwrap();
        for (name, contents) in &invocation.files {
            write(folder.join(name), contents);
        }

        let stderr = self.folder.path().join("stderr");
        let mut command = self.command(&invocation.argv[0]);
        command.args(&invocation.argv[1..]).envs(invocation.env).env("JOB", &folder);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(fs::File::create(&stderr).unwrap());
        let mut child = command.spawn().unwrap();
        let (mut stdin, stdout) = (child.stdin.take(), BufReader::new(child.stdout.take().unwrap()));
        let mut protocol = match invocation.input {
            Input::Prompt => {
                let (mut stdin, prompt) = (stdin.take().unwrap(), prompt.to_owned());
                // An agent that refuses to start reads no prompt.
                std::thread::spawn(move || stdin.write_all(prompt.as_bytes()));
                agent.protocol(duty)
            }
            input => agent.session(&Session { role, duty, input, worktree: &self.worktree }),
        };

        let (mut lines, mut log, mut history) = (stdout.lines(), String::new(), Vec::new());
        let mut brief = Some(Letter { id: BRIEF, text: prompt.to_owned() });
        loop {
            brief.take_if(|brief| protocol.send(brief, Moment { is_mid_turn: false, has_draft: false }));
            for act in protocol.acts() {
                match (act, &mut stdin) {
                    (Act::Write(text), Some(stdin)) => drop(stdin.write_all(text.as_bytes())),
                    (Act::TurnEnded { .. }, _) => stdin = None,
                    _ => {}
                }
            }
            let Some(line) = lines.next() else { break };
            log.extend(protocol.read(&line.unwrap()).map(|text| text + "\n"));
            if invocation.input == Input::Prompt || stdin.is_some() {
                history.push(protocol.account().clone());
            }
        }
        let status = child.wait().unwrap();
        let (account, stderr) = (protocol.account().clone(), fs::read_to_string(stderr).unwrap());
        // Shown when the test fails.
        println!("--- {} {duty:?}: {status}\n{log}{stderr}", role.agent);
        Job { account, succeeded: status.success(), log, stderr, history }
    }

    fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(self.env.iter().cloned()).env("OUTSIDE", &self.outside).current_dir(&self.worktree);
        command
    }
}
