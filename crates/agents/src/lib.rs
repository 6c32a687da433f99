//! One module per agent: how to start it, and its output as a state machine without I/O.

mod claude;
mod codex;
mod command;
mod launch;
mod meter;
mod text;
mod trouble;

use std::path::{Path, PathBuf};

use fleetlane_core::config::Role;
use fleetlane_core::usage::{Conversation, Usage};
use fleetlane_core::verdict::Verdict;
use serde::{Deserialize, Serialize};
pub use trouble::{Reset, Trouble};

const AGENTS: &[&dyn Agent] = &[&claude::Claude, &codex::Codex, &command::Command];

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

pub struct Billing {
    /// Variables that make it bill an API account, although it has a subscription.
    pub keys: &'static [&'static str],
    pub states_price: bool,
}

pub trait Agent: Sync {
    fn name(&self) -> &'static str;

    /// The command that installs it.
    fn install(&self) -> Option<&'static str>;

    /// Whether this variable is one of the agent's own credentials, which its jobs may keep.
    fn owns_variable(&self, name: &str) -> bool;

    /// Nothing, if its use is not billed.
    fn billing(&self) -> Option<Billing>;

    /// How to start it. The prompt always goes to its standard input, which is then closed.
    /// A review's worktree must already hold the head under review: an agent may look there for what to switch off.
    fn invocation(&self, launch: &Launch) -> Result<Invocation, Unsupported>;

    /// Whether its output has to be read. Otherwise it goes to the log as it is, which is far faster.
    fn has_protocol(&self, _duty: &Duty) -> bool {
        true
    }

    fn protocol(&self, duty: &Duty) -> Box<dyn Protocol>;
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
    /// The job's folder, where `Invocation::files` are written.
    pub folder: &'a Path,
    /// Folders outside the worktree that a sandboxed worker must be able to write, to commit and to report.
    pub writable: &'a [PathBuf],
}

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Invocation {
    pub argv: Vec<String>,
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
