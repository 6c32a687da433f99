//! What the gates leave behind: receipts and reviews.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::id::{IntentId, Sha};
use crate::verdict::{Finding, Severity, Verdict};

/// The status that `timeout(1)` gives a command that ran out of time.
pub(crate) const TIMED_OUT: i32 = 124;

/// One run of one check, by the conductor.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Receipt {
    pub command: String,
    pub sha: Sha,
    pub tree: Sha,
    pub exit_code: i32,
    pub timed_out: bool,
    pub duration_ms: u64,
    /// The end of its log.
    pub output: String,
    /// It passed on a rerun.
    pub flaky: bool,
    pub job: IntentId,
    pub at: Timestamp,
}

impl Receipt {
    pub fn passed(&self) -> bool {
        self.exit_code == 0
    }

    pub fn proves(&self, tree: &Sha, command: &str) -> bool {
        self.passed() && self.tree == *tree && self.command == command
    }

    /// Such as "`cargo test` failed with status 101".
    pub fn summary(&self) -> String {
        let command = crate::event::gist(&self.command);
        match self.exit_code {
            0 if self.flaky => format!("`{command}` passed on a rerun (flaky)"),
            0 => format!("`{command}` passed"),
            _ if self.timed_out => format!("`{command}` timed out"),
            code => format!("`{command}` failed with status {code}"),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Review {
    pub role: String,
    pub model: Option<String>,
    pub at: Timestamp,
    pub base_sha: Sha,
    pub head_sha: Sha,
    #[serde(flatten)]
    pub verdict: Verdict,
    /// It no longer counts, because the lane's diff has changed or the operator asked for a new one.
    pub void: bool,
    /// It failed the change, and the operator decided otherwise.
    #[serde(default)]
    pub overruled: bool,
    pub job: IntentId,
}

impl Review {
    pub fn passes(&self) -> bool {
        self.overruled || self.verdict.passes()
    }

    pub fn first_objection(&self) -> Option<&Finding> {
        let findings = &self.verdict.findings;
        findings.iter().find(|finding| finding.severity == Severity::Blocking).or(findings.first())
    }
}
