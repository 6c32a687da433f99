//! Bells between Fleetlane's processes. One says only that the store is worth reading again.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use fleetlane_jobs::fifo;
use rustix::event::{PollFd, PollFlags, Timespec};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

use crate::Result;
use crate::data::Data;

/// The status of a process that Ctrl-C has ended.
const INTERRUPTED: i32 = 130;

pub(crate) struct Bell {
    path: PathBuf,
    pipe: Arc<File>,
    interrupted: Arc<AtomicBool>,
}

/// A process id alone is not unique: containers may share the repository.
fn own_name() -> &'static str {
    static NAME: std::sync::LazyLock<String> =
        std::sync::LazyLock::new(|| format!("{}-{}", std::process::id(), jiff::Timestamp::now().subsec_nanosecond()));
    &NAME
}

pub(crate) fn ring_all(data: &Data) {
    fifo::ring_all(&data.join("bells"), None);
}

pub(crate) fn ring_others(data: &Data) {
    fifo::ring_all(&data.join("bells"), Some(own_name()));
}

impl Bell {
    /// Hang it before the first look at the store, so that no change falls in between.
    pub fn hang(data: &Data) -> Result<Self> {
        fs::create_dir_all(data.join("bells"))?;
        let path = data.join("bells").join(own_name());
        Ok(Self { pipe: Arc::new(fifo::listen(&path)?), path, interrupted: Arc::default() })
    }

    /// From now on Ctrl-C rings the bell, and only a second one ends the process.
    pub fn catch_interrupts(&self) -> Result<()> {
        for signal in [SIGINT, SIGTERM, SIGHUP] {
            // Under `nohup`, a closed terminal must go unnoticed.
            if signal == SIGHUP && !std::io::IsTerminal::is_terminal(&std::io::stdout()) {
                continue;
            }
            signal_hook::flag::register_conditional_shutdown(signal, INTERRUPTED, self.interrupted.clone())?;
            signal_hook::flag::register(signal, self.interrupted.clone())?;
            signal_hook::low_level::pipe::register(signal, self.pipe.try_clone()?)?;
        }
        Ok(())
    }

    pub fn is_interrupted(&self) -> bool {
        self.interrupted.load(Ordering::SeqCst)
    }

    /// Rings this bell from another thread.
    pub fn ringer(&self) -> impl Fn() + Clone + Send + 'static {
        let pipe = self.pipe.clone();
        move || drop((&*pipe).write(&[0]))
    }

    /// Sleeps until it rings, or for `at_most`.
    pub fn wait(&self, at_most: Duration) {
        // An interrupted poll is only an early look.
        let _ = rustix::event::poll(
            &mut [PollFd::new(&*self.pipe, PollFlags::IN)],
            Timespec::try_from(at_most).ok().as_ref(),
        );
        drop((&*self.pipe).read(&mut [0; 4096]));
    }
}

impl Drop for Bell {
    fn drop(&mut self) {
        drop(fs::remove_file(&self.path));
    }
}
