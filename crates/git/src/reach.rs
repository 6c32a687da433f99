//! Whether git can use a remote unattended. Nothing is changed on either side.

use std::io::ErrorKind;
use std::process::{Output, Stdio};
use std::time::Duration;

use crate::Repo;
use crate::command::{Call, Error, Result};
use crate::deadline::output_within;

const PATIENCE: Duration = Duration::from_secs(20);
/// Among lanes' branches, and no task's: an id does not begin so.
const TRIAL: &str = "HEAD:refs/heads/fleetlane/_trial";

impl Repo {
    /// Whether the remote has this branch. It fails if the remote cannot be read.
    pub fn try_fetch(&self, remote: &str, branch: &str) -> Result<bool> {
        let output = unattended(self.git.run(["ls-remote", "--", remote, &format!("refs/heads/{branch}")]))?;
        Ok(!output.stdout.is_empty())
    }

    /// It proves the login. Gitea checks the right to write only in a real push, and every server its rules for branches.
    pub fn try_push(&self, remote: &str) -> Result<()> {
        let flags = ["--dry-run", "--no-verify", "--no-follow-tags", "--no-signed", "--recurse-submodules=no"];
        unattended(self.git.run(["push"]).args(flags).args(["--", remote, TRIAL])).map(drop)
    }
}

fn unattended(call: Call) -> Result<Output> {
    let call = call.remote();
    let mut command = call.command();
    let child = command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
    let output = child.and_then(|child| output_within(child, PATIENCE)).map_err(|error| match error.kind() {
        ErrorKind::TimedOut => Error::Unexpected(format!("no answer in {} seconds", PATIENCE.as_secs())),
        _ => Error::NotRun(error),
    })?;
    if output.status.success() { Ok(output) } else { Err(call.failure(&output)) }
}
