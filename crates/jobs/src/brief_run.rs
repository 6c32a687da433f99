//! Running a program that should answer at once.

use std::io::{self, Read, Seek};
use std::process::{Command, Output};
use std::time::{Duration, Instant};

const PATIENCE: Duration = Duration::from_secs(20);

pub fn output_within(command: &mut Command) -> io::Result<Output> {
    output_for(command, PATIENCE)
}

/// Its output goes through files, as a server that it starts would keep a pipe open. It needs no thread or signal.
pub(crate) fn output_for(command: &mut Command, patience: Duration) -> io::Result<Output> {
    let ([stdout, stderr], began) = ([tempfile::tempfile()?, tempfile::tempfile()?], Instant::now());
    let mut child = command.stdout(stdout.try_clone()?).stderr(stderr.try_clone()?).spawn()?;
    let status = loop {
        match child.try_wait()? {
            Some(status) => break status,
            None if began.elapsed() < patience => {
                std::thread::sleep((began.elapsed() / 32).max(Duration::from_millis(1)))
            }
            None => {
                child.kill().and_then(|()| child.wait())?;
                let why = format!("{} gave no answer in {} s", command.get_program().display(), patience.as_secs());
                return Err(io::Error::new(io::ErrorKind::TimedOut, why));
            }
        }
    };
    let read = |mut file: std::fs::File| {
        let mut bytes = Vec::new();
        file.rewind().and_then(|()| file.take(1 << 20).read_to_end(&mut bytes)).map(|_| bytes)
    };
    Ok(Output { status, stdout: read(stdout)?, stderr: read(stderr)? })
}
