//! After a contained job, however it ended and whoever saw that: fetch its work, run `teardown`, remove it.

use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::process::Command;
use std::time::{Duration, Instant};

use fleetlane_core::config::Container;
use fleetlane_core::event::gist;
use fleetlane_core::outcome::Ending;

use super::channel::Channel;
use super::{CHECKPOINT, COURIER_BELL, COURSE, ContainerSpec, Course, RESULT, lost, platform, script};
use crate::folder::SPEC;
use crate::{Folder, Secrets, Spec, log};

const TRANSFER_PATIENCE: Duration = Duration::from_secs(900);
/// A platform takes a moment to record why a container has died.
const LOOKS: u32 = 10;
const LOOK_AGAIN: Duration = Duration::from_millis(500);

pub(super) enum Unfetched {
    /// Another try may get it.
    Cut(String),
    Refused(String),
}

/// Fails beyond its room.
struct Capped<W> {
    to: W,
    room: u64,
}

impl<W: Write> Write for Capped<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.room = self.room.checked_sub(bytes.len() as u64).ok_or(ErrorKind::QuotaExceeded)?;
        self.to.write_all(bytes).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.to.flush()
    }
}

/// Stores the job's work as the file `name`, whole and on the disk, or not at all.
pub(super) fn fetch(folder: &Folder, spec: &ContainerSpec, exec: Command, name: &str) -> Result<(), Unfetched> {
    let (draft, limit) = (folder.path().join("incoming"), spec.container.settings.max_result);
    let transfer = || {
        let script = script::pack(spec.pack.as_deref().unwrap_or_default(), name == RESULT);
        let file = File::create(&draft)?;
        let mut to = Capped { to: BufWriter::new(&file), room: limit.0 };
        let (mark, complaints) = Channel::open(exec, &script)?.finish(&mut to, TRANSFER_PATIENCE);
        let why = complaints.lines().last().unwrap_or("the connection broke").to_owned();
        match mark?.as_deref() {
            Some("0") => {
                to.flush().and(file.sync_all()).and_then(|()| fs::rename(&draft, folder.path().join(name))).map(Ok)
            }
            Some(status) if status.parse().is_ok_and(|status: u8| status <= 128) => {
                Ok(Err(Unfetched::Refused(format!("git cannot read its copy: {}", gist(&why)))))
            }
            _ => Ok(Err(Unfetched::Cut(why))),
        }
    };
    let fetched = transfer().unwrap_or_else(|error: io::Error| match error.kind() {
        ErrorKind::QuotaExceeded if error.raw_os_error().is_none() => {
            Err(Unfetched::Refused(format!("it is larger than {limit}, the role's `container.max_result`")))
        }
        _ => Err(Unfetched::Cut(error.to_string())),
    });
    drop(fs::remove_file(draft));
    fetched
}

/// Why a job was cut off.
pub(super) fn cause(container: &Container, instance: &str) -> Ending {
    for _ in 0..LOOKS {
        match platform(container).fate(container, instance) {
            Ok(Some(ending)) => return ending,
            Ok(None) => std::thread::sleep(LOOK_AGAIN),
            Err(why) => return lost("the connection to its container broke", &why),
        }
    }
    lost("the connection to its container broke", "")
}

/// Takes the ending that the host saw, and returns the true one. For a job on the host it does nothing.
pub(crate) fn wind_up(folder: &Folder, seen: Ending, secrets: &Secrets) -> Ending {
    let Some((course, mut spec)) =
        folder.read::<Course>(COURSE).and_then(|course| Some((course, folder.read::<Spec>(SPEC)?)))
    else {
        return seen;
    };
    let Some(container) = spec.container.take() else { return seen };
    let say = |text: &str| log::append(folder.path(), &secrets.redact(format!("[fleetlane: {text}]\n").as_bytes()));
    let (mut ending, platform) = (reconcile(seen, &course, &spec, folder), platform(&container.container));
    let mut may_remove = true;
    if let Some(instance) = course.instance.as_ref().filter(|_| course.has_begun) {
        if container.pack.is_some()
            && !folder.has(RESULT)
            && let Err((failure, is_settled)) = bring_back(folder, &container, instance)
        {
            let since = if folder.has(CHECKPOINT) { "since it was last saved " } else { "" };
            say(&format!("the job's work {since}did not come back: it {failure}"));
            may_remove = is_settled;
            // These already say that the work is not whole.
            if !matches!(ending, Ending::Stopped | Ending::Platform(_) | Ending::OutOfMemory(_)) {
                ending = failure;
            }
        }
        if let Some(command) = container.teardown.as_ref().filter(|_| may_remove) {
            let channel = Channel::open(
                platform.exec(&container.container, instance),
                &script::teardown(&spec, &container, command),
            );
            match channel.map(|channel| channel.finish(&mut io::sink(), spec.timeout)) {
                Ok((Ok(Some(status)), _)) if status == "0" => {}
                Ok((_, output)) => say(&format!("`teardown` failed: {output}")),
                Err(error) => say(&format!("`teardown` could not run: {error}")),
            }
        }
    }
    match may_remove.then(|| platform.remove(&container)) {
        Some(Ok(())) => {}
        Some(Err(why)) => say(&format!("{} could not be removed: {why}", container.name)),
        None => say(&format!("{} is left as it is, with that work in {}", container.name, super::WORK)),
    }
    for spent in container.parts.iter().map(String::as_str).chain([COURIER_BELL, "incoming"]) {
        drop(fs::remove_file(folder.path().join(spent)));
    }
    ending
}

/// The host saw only the courier, which knows better why it failed.
fn reconcile(seen: Ending, course: &Course, spec: &Spec, folder: &Folder) -> Ending {
    match (seen, course.ending.clone()) {
        (Ending::TimedOut, _) if course.instance.is_none() || (spec.agent.is_some() && !course.has_begun) => {
            Ending::NotLaunched(format!("its time ran out before it began\n{}", folder.tail(2048)))
        }
        (seen, Some(Ending::Exited(_))) => seen,
        (Ending::Exited(1..) | Ending::AgentFailed(_) | Ending::NotLaunched(_), Some(own)) => match own {
            Ending::NotLaunched(why) if course.instance.is_some() => {
                Ending::NotLaunched(format!("{why}\n{}", folder.tail(2048)).trim_end().to_owned())
            }
            own => own,
        },
        (Ending::Exited(1..), None) => lost("its courier on the host was killed", ""),
        (seen, _) => seen,
    }
}

/// With a failure comes whether it is certain that nothing more can be had.
fn bring_back(folder: &Folder, spec: &ContainerSpec, instance: &str) -> Result<(), (Ending, bool)> {
    let (container, platform, began, mut tries) = (&spec.container, platform(&spec.container), Instant::now(), 0);
    loop {
        let fetched = match fetch(folder, spec, platform.exec(container, instance), RESULT) {
            Err(Unfetched::Cut(_)) => fetch(folder, spec, platform.rescue(container, instance), RESULT),
            fetched => fetched,
        };
        let why = match fetched {
            Ok(()) => return Ok(()),
            Err(Unfetched::Refused(why)) => return Err((Ending::BadResult(why), true)),
            Err(Unfetched::Cut(why)) => why,
        };
        let is_over = match platform.fate(container, instance) {
            Ok(Some(ending)) if tries > 0 => return Err((ending, true)),
            Ok(_) => {
                tries += 1;
                tries > LOOKS
            }
            Err(_) => began.elapsed() > container.settings.start_timeout,
        };
        if is_over {
            return Err((lost("its container cannot be reached", &why), false));
        }
        std::thread::sleep(LOOK_AGAIN.max(began.elapsed() / 8));
    }
}
