//! A job's pane: opening it, and the traffic between its terminal and the program's own.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::OpenOptionsExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::fs::OFlags;
use rustix::pty::OpenptFlags;
use rustix::termios::{self, OptionalActions};

use super::outlet::Outlet;
use crate::PaneSpec;
use crate::door::{Door, Knock};
use crate::panes::{Multiplexer, Opening, PANE, Pane, multiplexer};

/// The first argument that makes the binary give a program its terminal.
pub const LEAD: &str = "__lead";

const PANE_PATIENCE: Duration = Duration::from_secs(60);
/// A pane that has stopped reading must not stop the job.
const MOST_UNSHOWN: usize = 1 << 20;

/// Becomes `argv`, in a session whose terminal is standard output. No safe code can do that between fork and exec.
pub fn lead(mut argv: impl Iterator<Item = OsString>) -> io::Result<()> {
    rustix::process::setsid()?;
    rustix::process::ioctl_tiocsctty(io::stdout())?;
    Err(Command::new(argv.next().unwrap_or_default()).args(argv).exec())
}

pub(super) struct Screen {
    pub multiplexer: &'static dyn Multiplexer,
    pub pane: Pane,
    /// Gone with the pane.
    outer: Option<Outlet>,
    /// Our end of the program's terminal, if it has one.
    inner: Option<Outlet>,
}

fn open_terminal(path: &Path) -> io::Result<File> {
    File::options().read(true).write(true).custom_flags(OFlags::NOCTTY.bits().cast_signed()).open(path)
}

/// Nothing, once the other side has gone.
fn read(outlet: &mut Option<Outlet>) -> Vec<u8> {
    let mut buffer = [0; 16 << 10];
    match outlet.as_mut().map(|outlet| outlet.file.read(&mut buffer)) {
        Some(Ok(read @ 1..)) => return buffer[..read].to_vec(),
        Some(Err(error)) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => {}
        _ => *outlet = None,
    }
    Vec::new()
}

/// `listen` returns at the first knock, or after the time that it is given.
fn await_pane(elapsed: impl Fn() -> Duration, mut listen: impl FnMut(Duration) -> Vec<Knock>) -> io::Result<Pane> {
    while let Some(left) = PANE_PATIENCE.checked_sub(elapsed()).filter(|left| !left.is_zero()) {
        if let Some(Knock::Pane(pane)) = listen(left).into_iter().find(|knock| matches!(knock, Knock::Pane(_))) {
            return Ok(pane);
        }
    }
    Err(io::Error::other(format!("its pane has not recorded itself in {} s", PANE_PATIENCE.as_secs())))
}

impl Screen {
    /// Returns once the pane has recorded itself. Nothing, for a runner without panes.
    pub fn open(spec: &PaneSpec, agent: &str, folder: &Path, door: &mut Door) -> io::Result<Option<Self>> {
        let Some(multiplexer) = multiplexer(spec.runner) else { return Ok(None) };
        let argv =
            [std::env::current_exe()?.as_path(), PANE.as_ref(), folder].map(|part| part.to_string_lossy().into_owned());
        multiplexer.open(&Opening { label: &spec.label, agent, argv: &argv })?;
        let began = Instant::now();
        let pane = await_pane(
            || began.elapsed(),
            |left| {
                let mut sources: Vec<_> =
                    door.sources().map(|fd| PollFd::from_borrowed_fd(fd, PollFlags::IN)).collect();
                let _ = rustix::event::poll(&mut sources, Timespec::try_from(left).ok().as_ref());
                door.answer()
            },
        )?;
        let outer = Some(Outlet::new(open_terminal(&pane.terminal)?)?);
        Ok(Some(Self { multiplexer, pane, outer, inner: None }))
    }

    /// Makes the program's terminal, and returns its end of that.
    pub fn connect(&mut self) -> io::Result<File> {
        let ours = rustix::pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY)?;
        rustix::io::fcntl_setfd(&ours, rustix::io::FdFlags::CLOEXEC)?;
        rustix::pty::grantpt(&ours).and_then(|()| rustix::pty::unlockpt(&ours))?;
        let theirs = open_terminal(OsString::from_vec(rustix::pty::ptsname(&ours, Vec::new())?.into_bytes()).as_ref())?;
        if let Some(outer) = &self.outer {
            let mut modes = termios::tcgetattr(&outer.file)?;
            termios::tcsetattr(&theirs, OptionalActions::Now, &modes)?;
            modes.make_raw();
            termios::tcsetattr(&outer.file, OptionalActions::Now, &modes)?;
        }
        self.inner = Some(Outlet::new(ours)?);
        self.resize();
        Ok(theirs)
    }

    pub fn resize(&self) {
        if let Some((outer, inner)) = self.outer.as_ref().zip(self.inner.as_ref()) {
            let _ = termios::tcgetwinsize(&outer.file).and_then(|size| termios::tcsetwinsize(&inner.file, size));
        }
    }

    pub fn sources(&self) -> impl Iterator<Item = BorrowedFd<'_>> {
        self.outer.iter().chain(&self.inner).map(|outlet| outlet.file.as_fd())
    }

    pub fn sinks(&self) -> impl Iterator<Item = BorrowedFd<'_>> {
        self.outer.iter().chain(&self.inner).filter_map(Outlet::sink)
    }

    /// Passes on, and returns, what has been typed and what has been drawn.
    pub fn relay(&mut self) -> (Vec<u8>, Vec<u8>) {
        let (typed, drawn) = (read(&mut self.outer), read(&mut self.inner));
        self.type_in(&typed);
        self.draw(&drawn);
        (typed, drawn)
    }

    pub fn type_in(&mut self, bytes: &[u8]) {
        self.inner.iter_mut().for_each(|inner| inner.put(bytes));
    }

    pub fn draw(&mut self, bytes: &[u8]) {
        self.outer.iter_mut().for_each(|outer| outer.put(if outer.backlog() < MOST_UNSHOWN { bytes } else { &[] }));
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;

    /// Someone else knocks every 25 seconds. Also returns when the wait has ended.
    fn launch(recorded_at: u64) -> (io::Result<Pane>, u64) {
        let (now, pane) = (Cell::new(0), Pane { terminal: "/no such".into(), env: [].into() });
        let listen = |left: Duration| {
            now.set(recorded_at.min(now.get() + left.as_secs().min(25)));
            vec![if now.get() == recorded_at { Knock::Pane(pane.clone()) } else { Knock::VisitorLeft }]
        };
        (await_pane(|| Duration::from_secs(now.get()), listen), now.get())
    }

    #[test]
    fn a_pane_has_a_minute_to_record_itself() {
        assert!(matches!(launch(59), (Ok(_), 59)));
        assert!(matches!(launch(61), (Err(error), 60) if error.to_string().contains("not recorded itself")));
    }
}
