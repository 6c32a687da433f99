//! The lock that makes one process the conductor.

use std::fs::{self, File, TryLockError};
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use fleetlane_core::mandate::Mandate;

use crate::conduct::CONDUCT;
use crate::data::Data;
use crate::home::Home;
use crate::{Error, Kind, Result};

pub(crate) const LOG_FILE: &str = "conductor.log";
const LOCK_FILE: &str = "conductor.lock";
const WANTED_FILE: &str = "conductor.wanted";
const ORPHANED_GIT_PATIENCE: Duration = Duration::from_secs(60);

pub(crate) struct Lock(File);

/// This program. It is asked for early: once the file has been replaced, the system no longer knows its path.
pub fn binary() -> &'static Path {
    static BINARY: LazyLock<PathBuf> = LazyLock::new(|| std::env::current_exe().unwrap_or_else(|_| "fleetlane".into()));
    &BINARY
}

fn open(path: &Path) -> Result<File> {
    File::options().read(true).append(true).create(true).open(path).map_err(|error| Error::file(path, error))
}

fn got(attempt: Result<(), TryLockError>) -> Result<bool> {
    match attempt {
        Ok(()) => Ok(true),
        Err(TryLockError::WouldBlock) => Ok(false),
        Err(TryLockError::Error(error)) => Err(error.into()),
    }
}

/// Whether there is a conductor. Asking takes the lock shared, which is how it is told from conducting.
pub(crate) fn is_conducted(data: &Data) -> Result<bool> {
    Ok(!got(open(&data.join(LOCK_FILE))?.try_lock_shared())?)
}

impl Lock {
    /// Nothing, if another process conducts.
    pub fn take(data: &Data) -> Result<Option<Self>> {
        let file = open(&data.join(LOCK_FILE))?;
        while !got(file.try_lock())? {
            if is_conducted(data)? {
                return Ok(None);
            }
            std::thread::yield_now();
        }
        Ok(Some(Self(file)))
    }

    /// The lock that `hand_over` gave this process.
    pub fn inherited() -> Result<Self> {
        let lock = std::io::stdin().as_fd().try_clone_to_owned()?;
        rustix::stdio::dup2_stdin(File::open("/dev/null")?).map_err(std::io::Error::from)?;
        Ok(Self(lock.into()))
    }

    /// Gives the lock to a new conductor in the background.
    pub fn hand_over(self, home: &Home) -> Result<()> {
        let log = File::create(home.data.join(LOG_FILE))?;
        let mut command = Command::new(binary());
        command.arg(CONDUCT).current_dir(home.root()).stdin(self.0).stdout(Stdio::null()).stderr(log);
        command.env_remove(Mandate::VARIABLE);
        let mut conductor = command.spawn().map_err(|error| {
            let message = format!("no conductor could be started: {}: {error}", binary().display());
            Error::new(Kind::Fault, message, "what you asked for is stored: `fleetlane run` goes on from here")
        })?;
        std::thread::spawn(move || conductor.wait());
        Ok(())
    }

    /// Lets go at once, though a child that is being started may still have a copy of the file.
    pub fn release(self) -> Result<()> {
        Ok(self.0.unlock()?)
    }
}

/// Waits for the gits of a killed conductor, which would race with the repeat of their effects.
/// Returns the lock to tie this conductor's own gits to, and whether the old ones have all ended.
pub(crate) fn await_orphaned_gits(data: &Data) -> Result<(File, bool)> {
    let (path, began) = (data.join("git.lock"), Instant::now());
    let mut file = open(&path)?;
    let mut ended = true;
    while !got(file.try_lock())? {
        if began.elapsed() > ORPHANED_GIT_PATIENCE {
            fs::remove_file(&path)?;
            (file, ended) = (open(&path)?, false);
        }
        std::thread::sleep(Duration::from_millis(2));
    }
    // Gits read it as their input.
    file.set_len(0)?;
    Ok((file, ended))
}

/// Starts a conductor in the background, unless there is one. Says whether it did.
pub(crate) fn ensure_conductor(home: &Home) -> Result<bool> {
    let mut lock = Lock::take(&home.data)?;
    if lock.is_none() {
        // The one that is there may only be winding lanes down. It looks for this after it has let go.
        open(&home.data.join(WANTED_FILE))?;
        lock = Lock::take(&home.data)?;
    }
    lock.map(|lock| lock.hand_over(home)).transpose().map(|started| started.is_some())
}

/// Whether a command has wanted a conductor and found the lock taken, since this was last asked.
pub(crate) fn was_wanted(data: &Data) -> bool {
    fs::remove_file(data.join(WANTED_FILE)).is_ok()
}
