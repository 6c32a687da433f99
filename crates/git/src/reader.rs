//! A `git cat-file` that stays, so that reading a ref or a file starts no process. Git reads refs anew for each question.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, Write};
use std::os::fd::OwnedFd;
use std::os::unix::fs::MetadataExt;
use std::os::unix::net::UnixStream;
use std::process::{Child, Output};
use std::sync::{Mutex, PoisonError};

use crate::command::{Call, Error, Git, Result};
use crate::deadline::PATIENCE;

/// Git keeps what it has parsed, and the packs that it has opened.
const QUESTIONS_A_PROCESS: u32 = 2000;

#[derive(Debug)]
pub(crate) struct Reader {
    options: &'static [&'static str],
    process: Mutex<Option<Process>>,
}

#[derive(Debug)]
struct Process {
    child: Child,
    line: BufReader<UnixStream>,
    errors: File,
    /// The inode of its folder. Another repository may take that folder's name.
    folder: u64,
    asked: u32,
}

/// An answer's first line, and the bytes that it announces.
pub(crate) type Answer = (String, Vec<u8>);

impl Reader {
    /// An answer whose format ends with a size is followed by so many bytes.
    pub const fn new(options: &'static [&'static str]) -> Self {
        Self { options, process: Mutex::new(None) }
    }

    /// Nothing, if there is no such object.
    pub fn ask(&self, git: &Git, name: &str) -> Result<Option<Answer>> {
        if name.contains(['\n', '\r']) {
            return Ok(None);
        }
        let mut slot = self.process.lock().unwrap_or_else(PoisonError::into_inner);
        let folder = git.folder.metadata().map_or(0, |found| found.ino());
        slot.take_if(|process| process.folder != folder || process.asked >= QUESTIONS_A_PROCESS);
        // One that has been there for a while may have been killed since.
        if let Some(Ok(answer)) = slot.as_mut().map(|process| process.ask(name)) {
            return Ok(answer);
        }
        let call = git.run(["cat-file"]).args(self.options);
        let process = slot.insert(Process::start(&call, folder).map_err(Error::NotRun)?);
        process.ask(name).map_err(|_| process.end().map_or_else(Error::NotRun, |output| call.failure(&output)))
    }
}

impl Process {
    fn start(call: &Call, folder: u64) -> io::Result<Self> {
        let ((ours, theirs), errors) = (UnixStream::pair()?, tempfile::tempfile()?);
        ours.set_read_timeout(Some(PATIENCE))?;
        let theirs = OwnedFd::from(theirs);
        let child = call.command().stdin(theirs.try_clone()?).stdout(theirs).stderr(errors.try_clone()?).spawn()?;
        Ok(Self { child, line: BufReader::new(ours), errors, folder, asked: 0 })
    }

    fn ask(&mut self, name: &str) -> io::Result<Option<Answer>> {
        self.asked += 1;
        self.line.get_mut().write_all(format!("{name}\n").as_bytes())?;
        let mut header = String::new();
        self.line.read_line(&mut header)?;
        let header = header.strip_suffix('\n').ok_or(io::ErrorKind::UnexpectedEof)?;
        let (first, size) = header.rsplit_once(' ').map_or((header, None), |(first, last)| (first, Some(last)));
        let bytes = match size.map(str::parse::<usize>) {
            None => Vec::new(),
            Some(Err(_)) => return Ok(None),
            Some(Ok(size)) => {
                let mut bytes = vec![0; size + 1];
                self.line.read_exact(&mut bytes)?;
                bytes.truncate(size);
                bytes
            }
        };
        Ok(Some((first.to_owned(), bytes)))
    }

    /// It only reads, so it may be killed at any moment.
    fn end(&mut self) -> io::Result<Output> {
        let (status, mut stderr) = (self.child.kill().and_then(|()| self.child.wait())?, Vec::new());
        self.errors.rewind().and_then(|()| self.errors.read_to_end(&mut stderr))?;
        Ok(Output { status, stdout: Vec::new(), stderr })
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        drop(self.end());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_sees_what_other_gits_have_done_since_and_outlives_its_process() {
        let world = fleetlane_testkit::World::bare("false");
        let git = Git { folder: world.repo.clone(), git_dir: None, tether: None };
        let reader = Reader::new(&["--batch-check=%(objectname)"]);
        let tip = || reader.ask(&git, "refs/heads/other^{commit}").unwrap().map(|(sha, _)| sha);
        assert_eq!(tip(), None);
        for tidy in ["true", "git pack-refs --all", "git gc -q --prune=now"] {
            world.sh(&format!("git commit -q --allow-empty -m more; git branch -f other; {tidy}"));
            assert_eq!(tip(), Some(world.git("rev-parse HEAD")));
        }
        reader.process.lock().unwrap().as_mut().unwrap().end().unwrap();
        assert!(tip().is_some());
        world.git("branch -D other");
        assert_eq!(tip(), None);

        world.sh("mv ../repo ../moved; mkdir ../repo; echo broken >../repo/.git");
        assert!(reader.ask(&git, "HEAD").unwrap_err().to_string().contains("gitfile"));
    }
}
