//! One module per agent: how to start it, and its output as a state machine without I/O.

mod acp;
mod claude;
mod codex;
mod command;
mod dispatcher;
mod launch;
mod meter;
mod opencode;
mod session;
mod text;
mod trouble;

use std::path::{Path, PathBuf};

pub use dispatcher::{Dispatcher, HookCall, Setup};
use fleetlane_core::config::Role;
use fleetlane_core::pulse::Letter;
use fleetlane_core::usage::{Conversation, Usage};
use fleetlane_core::verdict::Verdict;
use serde::{Deserialize, Serialize};
pub use session::{Act, Cue, HOOK, Input, Moment, Session};
pub use trouble::{Reset, Trouble};

const AGENTS: &[&dyn Agent] = &[&claude::Claude, &codex::Codex, &opencode::OpenCode, &acp::Acp, &command::Command];

/// The agent that a role's `agent` key names.
pub fn find(name: &str) -> Option<&'static dyn Agent> {
    AGENTS.iter().copied().find(|agent| agent.name() == name)
}

pub fn names() -> impl Iterator<Item = &'static str> {
    AGENTS.iter().map(|agent| agent.name())
}

/// A protocol whose answer is the last line of the output.
pub fn last_line() -> Box<dyn Protocol> {
    command::Command.protocol(&Duty::Shape)
}

/// Major, minor and patch.
pub type Version = [u32; 3];

/// From what `--version` prints.
pub fn read_version(text: &str) -> Option<Version> {
    text.split_whitespace().find_map(|word| {
        let mut numbers = word.trim_start_matches('v').split(['.', '-', '+']).map(|part| part.parse().ok());
        Some([numbers.next()??, numbers.next()??, numbers.next()??])
    })
}

/// What to say of whoever has this version of the agent, if it is too old.
pub fn outdated(agent: &dyn Agent, version: Version) -> Option<String> {
    let oldest = agent.oldest_version().filter(|oldest| version < *oldest)?;
    let [version, oldest] = [version, oldest].map(|[major, minor, patch]| format!("{major}.{minor}.{patch}"));
    Some(format!("needs {} {oldest} or later, and {version} is too old", agent.name()))
}

pub struct Billing {
    /// Variables that make it bill an API account, although it has a subscription.
    pub keys: &'static [&'static str],
    pub states_price: bool,
}

pub trait Agent: Sync {
    fn name(&self) -> &'static str;

    /// The command that installs it.
    fn install(&self) -> Option<&'static str>;

    /// The variables with its own credentials, which its jobs may keep.
    fn credentials(&self) -> &'static [&'static str];

    /// Whether this variable is one of its credentials, of which some are known only by how their names begin.
    fn owns_variable(&self, name: &str) -> bool {
        self.credentials().contains(&name)
    }

    /// Nothing, if its use is not billed.
    fn billing(&self) -> Option<Billing>;

    /// The oldest that has all which it is started with, as `--version` states it.
    fn oldest_version(&self) -> Option<Version> {
        None
    }

    /// The paths in the repository, of which one must define this persona. None, if it has no personas.
    fn persona_files(&self, _persona: &str) -> Vec<String> {
        Vec::new()
    }

    /// Whether a worker in this role can be given a slash command after its brief.
    fn runs_commands(&self, _role: &Role) -> bool {
        false
    }

    /// Nothing, if `connect` has no place in it.
    fn dispatcher(&self) -> Option<&dyn Dispatcher> {
        None
    }

    /// How to start it.
    /// A review's worktree must already hold the head under review: an agent may look there for what to switch off.
    fn invocation(&self, launch: &Launch) -> Result<Invocation, Unsupported>;

    /// Whether its output has to be read. Otherwise it goes to the log as it is, which is far faster.
    fn has_protocol(&self, _duty: &Duty) -> bool {
        true
    }

    /// For `Input::Prompt`.
    fn protocol(&self, duty: &Duty) -> Box<dyn Protocol>;

    /// For any other input.
    fn session(&self, session: &Session) -> Box<dyn Protocol> {
        self.protocol(session.duty)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Duty {
    Work {
        resume: Option<Conversation>,
    },
    /// Fresh, read-only, without sub-agents, and deaf to the worktree's settings, hooks and instructions.
    Review,
    /// Like a review, with a plan for its answer.
    Shape,
}

pub struct Launch<'a> {
    pub role: &'a Role,
    pub duty: &'a Duty,
    /// The operator's checkout.
    pub root: &'a Path,
    pub worktree: &'a Path,
    /// Where its files can be read now. For a contained job, all other paths are those that hold inside.
    pub worktree_here: &'a Path,
    /// The job's folder, where `Invocation::files` are written.
    pub folder: &'a Path,
    /// Folders outside the worktree that a sandboxed worker must be able to write, to commit and to report.
    pub writable: &'a [PathBuf],
    /// Fleetlane's binary, for hooks.
    pub fleetlane: &'a Path,
    pub prompt: &'a str,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Invocation {
    pub argv: Vec<String>,
    pub input: Input,
    pub env: Vec<(String, String)>,
    /// Names and contents.
    pub files: Vec<(String, String)>,
}

/// The role asks for something that this agent cannot do.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Unsupported(pub String);

/// Reads an agent's standard output.
pub trait Protocol {
    /// Takes one line, without its ending, and returns the text that the job's log gets for it.
    fn read(&mut self, line: &str) -> Option<String>;

    /// What is known so far.
    fn account(&self) -> &Account;

    fn hear(&mut self, _cue: Cue) {}

    /// Takes the next letter, the brief first, or says that it cannot yet. It is offered again after every cue.
    fn send(&mut self, _letter: &Letter, _moment: Moment) -> bool {
        false
    }

    /// All that it has asked for since the last call.
    fn acts(&mut self) -> Vec<Act> {
        Vec::new()
    }
}

/// What an agent says of its own job.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Account {
    /// Known once the agent has begun or resumed one.
    pub conversation: Option<Conversation>,
    /// This job's own share.
    pub usage: Usage,
    pub model: Option<String>,
    pub last_words: Option<String>,
    pub verdict: Option<Verdict>,
    /// A shaper's answer, not read yet.
    #[serde(default)]
    pub answer: Option<String>,
    /// Final: once it is set, the supervisor need not wait for the agent to give up by itself.
    pub trouble: Option<Trouble>,
}
