//! The `process` runner: a supervisor on this machine, started or adopted.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use fleetlane_core::outcome::{Ending, JobEnd};

use crate::family::{self, Family};
use crate::folder::{END, LOCK, SPEC, STARTED};
use crate::{Folder, Secrets, Spec};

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
            // Only to reap it. The lock tells when it has ended.
            drop(supervisor.wait());
            lock = self.lock()?;
        }
        let end = match self.read(END) {
            Some(end) => end,
            None => {
                match self.read::<Family>(STARTED) {
                    // Without its spec, nothing is done to its container either.
                    Some(family) if self.is_copy_of(&family.mark) => drop(fs::remove_file(self.path().join(SPEC))),
                    family => family.iter().for_each(family::kill_all),
                }
                self.finish(Ending::Lost, 0, self.account(), &Secrets::of_this_process())?
            }
        };
        drop(lock);
        Ok(end)
    }

    /// A job in a copied repository is still the original's, and so are its processes.
    fn is_copy_of(&self, original: &Path) -> bool {
        let lock = |folder: &Path| fs::metadata(folder.join(LOCK)).ok().map(|lock| (lock.dev(), lock.ino()));
        lock(original).is_some_and(|original| lock(self.path()) != Some(original))
    }

    /// While the job may be running this never fails, as an effect that has failed is taken to have no job.
    fn lock(&self) -> io::Result<File> {
        loop {
            let lock = File::options().read(true).append(true).create(true).open(self.path().join(LOCK));
            match lock.and_then(|lock| lock.lock().map(|()| lock)) {
                Err(_) if self.has_started() && !self.has_ended() => std::thread::sleep(Duration::from_secs(1)),
                locked => return locked,
            }
        }
    }
}
