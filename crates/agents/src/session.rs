//! The terms of an agent that stays for more than one prompt: what it is told of, and what it asks its supervisor for.

use std::path::{Path, PathBuf};
use std::time::Duration;

use fleetlane_core::config::Role;
use fleetlane_core::pulse::Progress;
use serde::{Deserialize, Serialize};

use crate::Duty;

/// The first argument that makes Fleetlane's binary a hook. It hands its standard input to the job's protocol.
pub const HOOK: &str = "__hook";

/// What a program's standard input is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Input {
    /// The prompt, and then its end. The job lasts until the program exits.
    #[default]
    Prompt,
    /// A pipe for `Act::Write`. It is closed when the last turn has ended.
    Pipe,
    /// The pane's terminal, as are its outputs.
    Terminal,
}

/// A job whose input is not just its prompt.
pub struct Session<'a> {
    pub role: &'a Role,
    pub duty: &'a Duty,
    pub input: Input,
    pub worktree: &'a Path,
}

/// Secrets in these texts are masked already.
#[derive(Clone, Copy, Debug)]
pub enum Cue<'a> {
    Hook(&'a str),
    /// A new line of the file that is followed.
    Line(&'a str),
    /// The next piece of what the program draws, without its escape sequences. Spaces may be missing.
    Screen(&'a str),
    /// The same piece just before, as it was written and unmasked: for the escape sequences that report a state.
    Raw(&'a [u8]),
    /// A person has pressed a key in the pane.
    Key,
    /// The time of the last `Act::Wake` has come.
    Time,
}

/// When a letter is offered. None is while a dialog is open, but the brief.
#[derive(Clone, Copy, Debug)]
pub struct Moment {
    pub is_mid_turn: bool,
    /// A person may have typed something that they have not sent.
    pub has_draft: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Act {
    /// To the program's input, as it is.
    Write(String),
    /// A file in the job's folder, which appears whole.
    Save {
        name: String,
        contents: String,
    },
    /// From its beginning, in place of any other.
    Follow(PathBuf),
    Wake(Duration),
    Log(String),

    /// `Received`, `Working`, `UnknownCommand` or `Undelivered`. A job does not end while a letter is only `Received`.
    Letter(u32, Progress),
    /// Also one that a person, or the end of background work, has begun. A letter that is `Working` implies it.
    TurnBegan,
    /// `reason` follows "the worker's turn": "ended", "was interrupted".
    TurnEnded {
        reason: String,
        has_background_work: bool,
    },
    /// It waits for a person, at the dialog that this names; or no longer.
    Dialog(Option<String>),
}
