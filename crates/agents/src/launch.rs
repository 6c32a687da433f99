//! What every agent reads from a launch in the same way.

use std::path::Path;

use fleetlane_core::config::Permissions;
use fleetlane_core::usage::Conversation;
use fleetlane_core::verdict::Verdict;

use crate::{Account, Duty, Launch, Unsupported};

impl Duty {
    pub(crate) fn resumes(&self) -> Option<&Conversation> {
        match self {
            Self::Work { resume } => resume.as_ref(),
            Self::Review | Self::Shape => None,
        }
    }

    /// The form of its answer. OpenAI's strict mode demands that every key is required, so optional ones are nullable.
    pub(crate) fn schema(&self) -> Option<&'static str> {
        match self {
            Self::Work { .. } => None,
            Self::Review => Some(include_str!("verdict.schema.json")),
            Self::Shape => Some(include_str!("plan.schema.json")),
        }
    }
}

impl Account {
    /// Takes the agent's structured answer, or forgets it.
    pub(crate) fn take_answer(&mut self, duty: &Duty, json: Option<&str>) {
        self.verdict = json.filter(|_| *duty == Duty::Review).and_then(Verdict::parse);
        self.answer = json.filter(|_| *duty == Duty::Shape).map(str::to_owned);
    }
}

impl Launch<'_> {
    pub(crate) fn permissions(&self) -> Permissions {
        match self.duty {
            Duty::Work { .. } => self.role.permissions.unwrap_or(Permissions::Work),
            Duty::Review | Duty::Shape => Permissions::ReadOnly,
        }
    }

    /// The role's own `command`, with the checkout's path filled in.
    pub(crate) fn command(&self, agent: &str, example: &str) -> Result<Vec<String>, Unsupported> {
        if self.role.command.first().is_none_or(|program| program.trim().is_empty()) {
            return Err(Unsupported(format!("the {agent} agent needs a program, as in command = {example}")));
        }
        let root = utf8(self.root)?;
        Ok(self.role.command.iter().map(|argument| argument.replace("{root}", root)).collect())
    }

    pub(crate) fn refuse_command(&self, agent: &str) -> Result<(), Unsupported> {
        if self.role.command.is_empty() {
            return Ok(());
        }
        Err(Unsupported(format!("the {agent} agent takes no `command`: remove it, or set agent = \"command\"")))
    }
}

/// A lossy conversion would name another file, and so grant or confine the wrong one.
pub(crate) fn utf8(path: &Path) -> Result<&str, Unsupported> {
    path.to_str().ok_or_else(|| Unsupported(format!("the path {} is not valid UTF-8", path.display())))
}
