//! An error has a kind, a cause and the next step. Only an interface renders it.

use std::io;
use std::path::Path;

use fleetlane_core::config::ConfigError;
use fleetlane_core::forge::Trouble;
use fleetlane_core::graph::Failure;
use fleetlane_core::id::TaskId;
use fleetlane_core::step::Refusal;
use serde::Serialize;

#[derive(Clone, Debug, Serialize, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub kind: Kind,
    pub message: String,
    pub hint: String,
    /// It is a hosted forge's.
    #[serde(skip)]
    pub trouble: Option<Trouble>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Fault,
    /// Bad usage, input or configuration. Nothing was changed.
    Usage,
    Refused,
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

const AFTER_A_FAULT: &str = "fix that, and run the command again; no work is lost";

impl Error {
    pub fn new(kind: Kind, message: impl ToString, hint: impl Into<String>) -> Self {
        Self { kind, message: message.to_string(), hint: hint.into(), trouble: None }
    }

    pub fn usage(message: impl ToString, hint: impl Into<String>) -> Self {
        Self::new(Kind::Usage, message, hint)
    }

    /// Says first what became of bad input.
    pub(crate) fn after(self, outcome: &str) -> Self {
        if self.kind == Kind::Usage { Self { message: format!("{outcome}: {}", self.message), ..self } } else { self }
    }

    pub(crate) fn fault(message: impl ToString) -> Self {
        Self::new(Kind::Fault, message, AFTER_A_FAULT)
    }

    pub(crate) fn file(path: &Path, error: io::Error) -> Self {
        Self::fault(format!("{}: {error}", path.display()))
    }

    pub(crate) fn no_such_task(id: impl std::fmt::Display) -> Self {
        Self::usage(format!("there is no task {id}"), "`fleetlane status` lists the tasks")
    }

    pub(crate) fn not_started(id: &TaskId) -> Self {
        Self::new(
            Kind::Refused,
            format!("{id} has not started"),
            format!("`fleetlane why {id}` tells what it waits for"),
        )
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::fault(error)
    }
}

impl From<fleetlane_git::Error> for Error {
    fn from(error: fleetlane_git::Error) -> Self {
        if let fleetlane_git::Error::Remote(trouble) = error { trouble.into() } else { Self::fault(error) }
    }
}

impl From<Trouble> for Error {
    fn from(trouble: Trouble) -> Self {
        let error = match &trouble {
            Trouble::Denied(_) => Self::usage(&trouble, "put that right; `fleetlane doctor` checks the token"),
            Trouble::Limited { .. } => Self::new(Kind::Fault, &trouble, "run the command again later"),
            Trouble::Unknown(_) => Self::new(Kind::Fault, &trouble, "check the network, and run the command again"),
        };
        Self { trouble: Some(trouble), ..error }
    }
}

impl From<fleetlane_store::Error> for Error {
    fn from(error: fleetlane_store::Error) -> Self {
        match error {
            fleetlane_store::Error::Newer(_) => Self::usage(error, "upgrade Fleetlane; the store was not changed"),
            _ => Self::fault(error),
        }
    }
}

impl From<ConfigError> for Error {
    fn from(error: ConfigError) -> Self {
        Self::usage(error, "correct fleetlane.toml; docs/reference/configuration.md lists every key")
    }
}

impl From<Failure<fleetlane_store::Error>> for Error {
    fn from(failure: Failure<fleetlane_store::Error>) -> Self {
        match failure {
            Failure::Rejected(rejection) => Self::usage(&rejection, rejection.hint()),
            Failure::Refused(refusal) => refusal.into(),
            Failure::Source(error) => error.into(),
        }
    }
}

impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Self {
        Self::new(Kind::Refused, refusal.message, refusal.hint)
    }
}
