//! The supervisor: owns one job's processes, writes its log and its end, and then exits. One thread, asleep in `poll`.

mod launch;
mod stream;

use std::fs::File;
use std::io::{self, Read};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use fleetlane_agents::{Account, Trouble};
use fleetlane_core::outcome::Ending;
use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::process::{Signal, WaitOptions};
use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGTERM};
use stream::Stream;

use crate::family::{self, Family, Identity};
use crate::folder::{ACCOUNT, BELL, SPEC, STARTED, STOP};
use crate::log::Writer;
use crate::{Folder, Secrets, Spec, fifo};

/// The time between the request to end and the kill.
const GRACE: Duration = Duration::from_secs(3);
const LOOK_AGAIN: Duration = Duration::from_millis(20);

/// Runs the job in the folder at `path`. Standard input must be the folder's lock, held.
pub fn supervise(path: PathBuf) -> io::Result<()> {
    // A child has this copy until it is the job's program, so the job cannot seem over while one is being started.
    let _lock = io::stdin().as_fd().try_clone_to_owned()?;
    // From inside, the folder can still be reached after the repository has been moved.
    std::env::set_current_dir(&path)?;
    let (folder, secrets, began) = (Folder::new(".".into()), Secrets::of_this_process(), Instant::now());
    let (ending, account) = match Supervisor::start(&folder, path, &secrets) {
        Ok(Some(supervisor)) => supervisor.see_through(began),
        Ok(None) => (Ending::Stopped, Account::default()),
        Err(error) => (Ending::NotLaunched(error.to_string()), Account::default()),
    };
    folder.finish(ending, began.elapsed().as_millis().try_into().unwrap_or(u64::MAX), account, &secrets).map(drop)
}

struct Supervisor<'a> {
    folder: &'a Folder,
    secrets: &'a Secrets,
    timeout: Duration,
    family: Family,
    program: u32,
    status: Option<i32>,
    streams: Vec<Stream>,
    log: Writer,
    /// As last written to the folder.
    account: Account,
    bell: File,
    signals: UnixStream,
    told_to_leave: Arc<AtomicBool>,
}

impl<'a> Supervisor<'a> {
    fn start(folder: &'a Folder, path: PathBuf, secrets: &'a Secrets) -> io::Result<Option<Self>> {
        family::become_head()?;
        let spec: Spec =
            folder.read(SPEC).ok_or_else(|| io::Error::other("Fleetlane was replaced by another version"))?;
        let (signals, wake) = UnixStream::pair()?;
        signals.set_nonblocking(true)?;
        let told_to_leave = Arc::new(AtomicBool::new(false));
        for signal in [SIGTERM, SIGHUP, SIGINT] {
            signal_hook::flag::register(signal, told_to_leave.clone())?;
        }
        for signal in [SIGTERM, SIGHUP, SIGINT, SIGCHLD] {
            signal_hook::low_level::pipe::register(signal, wake.try_clone()?)?;
        }
        // The bell comes first, so that a stop is either seen here or heard later.
        let bell = fifo::listen(&folder.path().join(BELL))?;
        if folder.has(STOP) {
            return Ok(None);
        }
        let (log, timeout) = (Writer::create(folder.path())?, spec.timeout);
        let family = Family { mark: path, worktree: spec.worktree.clone(), supervisor: std::process::id(), head: None };
        folder.write(STARTED, &family)?;
        let (program, streams) = launch::launch(&Folder::new(family.mark.clone()), spec)?;
        drop(folder.write(STARTED, &Family { head: Identity::of(program), ..family.clone() }));
        let account = Account::default();
        Ok(Some(Self {
            folder,
            secrets,
            timeout,
            family,
            program,
            status: None,
            streams,
            log,
            account,
            bell,
            signals,
            told_to_leave,
        }))
    }

    fn see_through(mut self, began: Instant) -> (Ending, Account) {
        let cut_short = loop {
            self.reap();
            let left = self.timeout.saturating_sub(began.elapsed());
            if self.told_to_leave.load(Ordering::SeqCst) {
                // The machine is going down, or someone ended us: no fault of the job's.
                break Some(Ending::Lost).filter(|_| self.status != Some(0));
            } else if self.status.is_some() || matches!(self.account.trouble, Some(Trouble::Refused { .. })) {
                break None;
            } else if left.is_zero() {
                break Some(Ending::TimedOut);
            } else if self.wait(left) && self.folder.has(STOP) {
                break Some(Ending::Stopped);
            }
        };
        self.end_family();
        for stream in &mut self.streams {
            // A process that is beyond our reach could write for ever, and a pipe holds far less than this.
            (0..256).take_while(|_| stream.pump(&mut self.log, self.secrets)).for_each(drop);
            stream.flush(&mut self.log, self.secrets);
        }
        self.note_account();
        let ending = cut_short.unwrap_or_else(|| match self.account.trouble.clone() {
            Some(Trouble::Refused { why, .. }) => Ending::Provider(why),
            Some(Trouble::Failed(why)) => Ending::AgentFailed(why),
            None => self.status.map_or(Ending::Lost, Ending::Exited),
        });
        (ending, self.account)
    }

    /// Sleeps until something happens, passes on any output, and says whether the bell rang.
    fn wait(&mut self, at_most: Duration) -> bool {
        let pipes = self.streams.iter().filter_map(|stream| stream.pipe.as_ref().map(AsFd::as_fd));
        let sources = [self.bell.as_fd(), self.signals.as_fd()].into_iter().chain(pipes);
        let mut sources: Vec<_> = sources.map(|fd| PollFd::from_borrowed_fd(fd, PollFlags::IN)).collect();
        // An interrupted poll is only an early look.
        let _ = rustix::event::poll(
            &mut sources,
            Timespec::try_from(at_most.min(Duration::from_secs(86_400))).ok().as_ref(),
        );
        drop(self.signals.read(&mut [0; 64]));
        for stream in &mut self.streams {
            stream.pump(&mut self.log, self.secrets);
        }
        self.note_account();
        self.bell.read(&mut [0; 64]).is_ok()
    }

    /// Keeps the conversation and the cost in the folder, where they survive us.
    fn note_account(&mut self) {
        let Some(account) =
            self.streams.first().and_then(|stream| stream.protocol.as_ref()).map(|protocol| protocol.account())
        else {
            return;
        };
        if (&account.conversation, account.usage) != (&self.account.conversation, self.account.usage) {
            drop(self.folder.write(
                ACCOUNT,
                &Account { last_words: None, verdict: None, answer: None, trouble: None, ..account.clone() },
            ));
        }
        self.account.clone_from(account);
    }

    /// Collects the children that have ended, and says whether any is left.
    fn reap(&mut self) -> bool {
        loop {
            match rustix::process::wait(WaitOptions::NOHANG) {
                Ok(Some((pid, status))) if pid.as_raw_pid().cast_unsigned() == self.program => {
                    self.status = status.exit_status().or(status.terminating_signal().map(|signal| 128 + signal));
                }
                Ok(Some(_)) => {}
                Ok(None) => return true,
                Err(_) => return false,
            }
        }
    }

    /// Asks every process of the job to end, waits a little, and then kills those that are left.
    fn end_family(&mut self) {
        if !self.reap() && family::ADOPTS_ORPHANS {
            return;
        }
        let (all, asked) = (Family { head: Identity::of(std::process::id()), ..self.family.clone() }, Instant::now());
        let members = || family::members(&all);
        family::signal(&members(), Signal::TERM);
        while (self.reap() || !family::ADOPTS_ORPHANS) && asked.elapsed() < GRACE {
            if !family::ADOPTS_ORPHANS && members().is_empty() {
                break;
            }
            self.wait(LOOK_AGAIN);
        }
        if self.reap() || !family::ADOPTS_ORPHANS {
            family::kill_all(&all);
            self.reap();
        }
    }
}
