//! A bound on each run of git, which may be waiting for a dead server or for a passphrase that nobody will type.

use std::io;
use std::process::{Child, Output};
use std::sync::mpsc;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process, kill_process_group};

pub(crate) const PATIENCE: Duration = Duration::from_secs(30 * 60);
pub(crate) const NETWORK_PATIENCE: Duration = Duration::from_secs(10 * 60);

pub(crate) fn output_within(child: Child, patience: Duration) -> io::Result<Output> {
    let (pid, (report, reported)) = (Pid::from_child(&child), mpsc::channel());
    std::thread::Builder::new().spawn(move || report.send(child.wait_with_output()))?;
    reported.recv_timeout(patience).unwrap_or_else(|_| {
        // It has a group of its own unless it may need the terminal. On this signal git removes its locks.
        kill_process_group(pid, Signal::TERM).or_else(|_| kill_process(pid, Signal::TERM))?;
        Err(io::Error::new(io::ErrorKind::TimedOut, format!("no answer in {} minutes", patience.as_secs() / 60)))
    })
}

#[cfg(test)]
mod tests {
    use std::io::Read;
    use std::process::{Command, Stdio};

    use super::*;

    #[test]
    fn a_git_that_never_answers_is_ended() {
        let mut command = Command::new("git");
        let mut git =
            command.args(["hash-object", "--stdin"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (_endless_input, mut output) = (git.stdin.take(), git.stdout.take().unwrap());
        assert_eq!(output_within(git, Duration::ZERO).unwrap_err().kind(), io::ErrorKind::TimedOut);
        assert_eq!(output.read_to_end(&mut Vec::new()).unwrap(), 0);
    }
}
