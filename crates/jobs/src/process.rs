//! The `process` runner: a supervisor on this machine, started or adopted.

use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::process::{Command, Stdio};

use fleetlane_core::outcome::{Ending, JobEnd};

use crate::folder::{END, LOCK, SPEC, STARTED};
use crate::{Folder, Secrets, Spec, family};

/// The first argument that makes the binary a supervisor.
pub const SUPERVISE: &str = "__supervise";

impl Folder {
    /// Runs the job unless it has started before, and waits for its end. `binary` is Fleetlane itself.
    ///
    /// The supervisor's lock is the bell: it rings however the supervisor ends, and cannot be lost.
    pub fn run<E: From<io::Error>>(&self, binary: &Path, spec: impl FnOnce() -> Result<Spec, E>) -> Result<JobEnd, E> {
        fs::create_dir_all(self.path())?;
        let mut lock = self.lock()?;
        if !self.has_started() && !self.has_ended() {
            self.write(SPEC, &spec()?)?;
            // The supervisor inherits the lock, so there is no moment at which a second one could start.
            let mut command = Command::new(binary);
            command
                .arg(SUPERVISE)
                .arg(self.path())
                .current_dir("/")
                .stdin(lock)
                .stdout(Stdio::null())
                .stderr(Stdio::null());
            let mut supervisor = command.spawn()?;
            drop(command);
            supervisor.wait()?;
            lock = self.lock()?;
        }
        let end = match self.read(END) {
            Some(end) => end,
            None => {
                family::kill_all(self.path(), self.read(STARTED).flatten());
                self.finish(Ending::Lost, 0, self.account(), &Secrets::of_this_process())?
            }
        };
        drop(lock);
        Ok(end)
    }

    fn lock(&self) -> io::Result<File> {
        let lock = File::options().read(true).append(true).create(true).open(self.path().join(LOCK))?;
        lock.lock()?;
        Ok(lock)
    }
}
