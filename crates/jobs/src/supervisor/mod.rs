//! The supervisor: owns one job's processes, writes its log and its end, and then exits. One thread, asleep in `poll`.

mod dialogue;
mod ending;
mod launch;
mod outlet;
mod person;
mod screen;
mod stream;
mod talk;

use std::fs::File;
use std::io::{self, Read};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anstream::adapter::StripBytes;
use dialogue::Dialogue;
use fleetlane_agents::{Account, Act, Input, Trouble};
use fleetlane_core::outcome::Ending;
use fleetlane_core::pulse::{Activity, BRIEF, Letter, Progress, Pulse};
use jiff::Timestamp;
use launch::Launched;
use outlet::Outlet;
use person::Person;
use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::process::{Signal, WaitOptions};
use screen::Screen;
pub use screen::{LEAD, lead};
use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGTERM};
use stream::{Follower, Reader, Stream};

use crate::door::Door;
use crate::family::{self, Family, Identity};
use crate::folder::{ACCOUNT, BELL, PANE, SPEC, STARTED, STOP};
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
        Ok(Some(supervisor)) => supervisor.see_through(),
        Ok(None) => (Ending::Stopped, Account::default()),
        Err(error) => (Ending::NotLaunched(error.to_string()), Account::default()),
    };
    folder.finish(ending, began.elapsed().as_millis().try_into().unwrap_or(u64::MAX), account, &secrets).map(drop)
}

struct Supervisor<'a> {
    folder: &'a Folder,
    secrets: &'a Secrets,
    spec: Spec,
    family: Family,
    program: u32,
    status: Option<i32>,
    streams: Vec<Stream>,
    protocol: Reader,
    input: Option<Outlet>,
    followed: Option<Follower>,
    wake_at: Option<Instant>,
    log: Writer,
    /// As last written to the folder.
    account: Account,
    dialogue: Dialogue,
    /// The pulse that was last written.
    told: Pulse,
    door: Option<Door>,
    screen: Option<Screen>,
    plain: StripBytes,
    is_pane_gone: bool,
    person: Person,
    /// When the multiplexer was last asked whether they are still there.
    looked_at: Option<Instant>,
    bell: File,
    signals: UnixStream,
    told_to_leave: Arc<AtomicBool>,
}

/// Takes the texts out of the spec, which is kept for as long as the job runs.
fn open_dialogue(spec: &mut Spec) -> Dialogue {
    let (now, mut letters, mut carried) = (Timestamp::now(), Vec::new(), Vec::new());
    spec.files = Vec::new();
    if let Some(job) = &mut spec.agent {
        let (brief, _) = (Letter { id: BRIEF, text: std::mem::take(&mut job.prompt) }, job.brief.take());
        letters.extend((job.input != Input::Prompt).then_some(brief).into_iter().chain(job.letters.drain(..)));
        carried.append(&mut job.carried);
    }
    let is_given = spec.input() == Input::Prompt && !carried.is_empty();
    let mut dialogue = Dialogue::new(letters, carried, spec.silence, now);
    // A program that has been started on its prompt gives no other receipt.
    if is_given {
        dialogue.note(Act::Letter(BRIEF, Progress::Working), &None, now);
    }
    dialogue
}

impl<'a> Supervisor<'a> {
    fn start(folder: &'a Folder, path: PathBuf, secrets: &'a Secrets) -> io::Result<Option<Self>> {
        rustix::process::setsid()?;
        let mut spec: Spec =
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
        let mut door = (spec.pane.is_some() || spec.input() != Input::Prompt).then(Door::open).transpose()?;
        // Before the job has a family: a multiplexer's server must not become part of it.
        let screen = spec
            .pane
            .as_ref()
            .zip(door.as_mut())
            .map(|(pane, door)| Screen::open(pane, spec.agent_name(), &path, door));
        let (mut screen, mut log) = (screen.transpose()?.flatten(), Writer::create(folder.path())?);
        // Nor must an engine's monitor, which has to outlast it.
        spec.container.is_none().then(family::adopt_orphans).transpose()?;
        let family = Family { mark: path, worktree: spec.worktree.clone(), supervisor: std::process::id(), head: None };
        folder.write(STARTED, &family)?;
        if let Some((pane, screen)) = spec.pane.as_ref().zip(screen.as_ref()) {
            folder.write(PANE, &(pane.runner, &screen.pane))?;
        }
        let Launched { program, streams, protocol, input, is_on_screen } =
            launch::launch(&family.mark, &spec, screen.as_mut())?;
        drop(folder.write(STARTED, &Family { head: Identity::of(program), ..family.clone() }));
        if screen.is_some() && !is_on_screen {
            log.keep_echo();
        }
        let mut dialogue = open_dialogue(&mut spec);
        dialogue.pulse.pane = screen.as_ref().and_then(|screen| screen.multiplexer.id(&screen.pane).cloned());
        let (status, followed, wake_at, account, told, plain, is_pane_gone, person, looked_at) = Default::default();
        #[rustfmt::skip]
        let supervisor = Self {
            folder, secrets, spec, family, program, status, streams, protocol, input, followed, wake_at, log,
            account, dialogue, told, door, screen, plain, is_pane_gone, person, looked_at, bell, signals, told_to_leave,
        };
        Ok(Some(supervisor))
    }

    fn see_through(mut self) -> (Ending, Account) {
        self.collect_letters();
        let cut_short = self.watch();
        if self.told.activity == Activity::Over {
            self.let_it_leave();
        }
        self.end_family();
        // A process that is beyond our reach could write for ever, and a pipe holds far less than this.
        (0..256).take_while(|_| self.pump() | self.relay()).for_each(drop);
        for (index, stream) in self.streams.iter_mut().enumerate() {
            let protocol = if index == 0 { &mut self.protocol } else { &mut None };
            stream.flush(protocol, &mut self.log, self.secrets);
        }
        self.last_word();
        self.note_account();
        let ending = cut_short.unwrap_or_else(|| self.ending());
        (ending, self.account)
    }

    /// Returns when the job is to be ended, with its ending unless the program or its protocol tells that.
    fn watch(&mut self) -> Option<Ending> {
        let mut left = self.spec.timeout;
        loop {
            self.reap();
            // The person may have interrupted its turn, so its work is not known to be whole.
            if self.is_pane_gone && self.dialogue.is_parked() {
                return Some(Ending::PaneGone);
            }
            self.converse();
            self.note_account();
            if self.told_to_leave.load(Ordering::SeqCst) {
                // The machine is going down, or someone ended us: no fault of the job's.
                return Some(Ending::Lost).filter(|_| self.status != Some(0));
            } else if let Some(why) = self.dialogue.refusal() {
                return Some(Ending::NotLaunched(why.into()));
            } else if self.status.is_some() || self.told.activity == Activity::Over || self.has_given_up() {
                return None;
            } else if self.is_pane_gone {
                return Some(Ending::PaneGone);
            } else if left.is_zero() {
                return Some(Ending::TimedOut);
            }
            // A person's time is not the job's.
            let has_person = self.has_visitor() || (self.dialogue.is_parked() && self.has_person());
            let (is_timed, asleep) = (!self.dialogue.is_in_a_dialog() && !has_person, Instant::now());
            if self.wait(self.patience().min(if is_timed { left } else { Duration::MAX })) {
                if self.folder.has(STOP) {
                    return Some(Ending::Stopped);
                }
                self.collect_letters();
            }
            left = left.saturating_sub(if is_timed { asleep.elapsed() } else { Duration::ZERO });
        }
    }

    fn has_given_up(&self) -> bool {
        // An agent that fails on a letter before its turn has begun would not exit by itself.
        let awaits_a_turn =
            self.spec.input() != Input::Prompt && !self.dialogue.is_mid_turn && self.told.activity == Activity::Working;
        let is_stuck = awaits_a_turn && !self.has_visitor();
        self.account.trouble.as_ref().is_some_and(|trouble| matches!(trouble, Trouble::Refused { .. }) || is_stuck)
    }

    /// An agent that exits by itself has saved its conversation.
    fn let_it_leave(&mut self) {
        let asked = Instant::now();
        if self.input.take().is_some() {
            while self.reap() && self.status.is_none() && asked.elapsed() < GRACE {
                self.wait(GRACE.saturating_sub(asked.elapsed()));
                self.act();
            }
        }
    }

    /// Sleeps until something happens, takes that in, and says whether the bell rang.
    fn wait(&mut self, at_most: Duration) -> bool {
        let pipes = self.streams.iter().filter_map(|stream| stream.pipe.as_ref().map(AsFd::as_fd));
        let others = self.door.iter().flat_map(Door::sources).chain(self.screen.iter().flat_map(Screen::sources));
        let sources = [self.bell.as_fd(), self.signals.as_fd()].into_iter().chain(pipes).chain(others);
        let sinks = self.input.iter().filter_map(Outlet::sink).chain(self.screen.iter().flat_map(Screen::sinks));
        let all = sources.map(|fd| (fd, PollFlags::IN)).chain(sinks.map(|fd| (fd, PollFlags::OUT)));
        let mut all: Vec<_> = all.map(|(fd, flags)| PollFd::from_borrowed_fd(fd, flags)).collect();
        // An interrupted poll is only an early look.
        let _ =
            rustix::event::poll(&mut all, Timespec::try_from(at_most.min(Duration::from_secs(86_400))).ok().as_ref());
        drop(self.signals.read(&mut [0; 64]));
        self.pump();
        self.listen();
        self.bell.read(&mut [0; 64]).is_ok()
    }

    /// Says whether there may be more output at once.
    fn pump(&mut self) -> bool {
        let mut has_more = false;
        for (index, stream) in self.streams.iter_mut().enumerate() {
            let protocol = if index == 0 { &mut self.protocol } else { &mut None };
            has_more |= stream.pump(protocol, &mut self.log, self.secrets);
        }
        has_more
    }

    /// Keeps the conversation and the cost in the folder, where they survive us.
    fn note_account(&mut self) {
        let Some(account) = self.protocol.as_ref().map(|protocol| protocol.account()) else { return };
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
