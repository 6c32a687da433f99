//! After a contained job, however it ended and whoever saw that: fetch its work, run `teardown`, remove it.

use std::fs::{self, File};
use std::io;
use std::time::Instant;

use fleetlane_core::config::too_large;
use fleetlane_core::outcome::Ending;

use super::channel::Channel;
use super::fetch::{Unfetched, fetch};
use super::{
    CHECKPOINT, COURIER_BELL, COURSE, ContainerSpec, Course, Fate, INCOMING, LEFT, LOOK_AGAIN, LOOKS, RESULT, WORK,
    lost, platform, script,
};
use crate::folder::SPEC;
use crate::{Folder, Spec};

/// The spec of a container that could not be removed.
const LEFTOVER: &str = "leftover.json";

/// Work that did not come back.
enum Missing {
    ForGood(Ending),
    /// It may still be in the container.
    ForNow(Ending),
}

/// Takes the ending that the host saw. Returns the true one, and what the operator should know.
pub(crate) fn wind_up(folder: &Folder, seen: Ending) -> (Ending, Vec<String>) {
    let found = folder.read::<Course>(COURSE).and_then(|course| {
        let mut spec = folder.read::<Spec>(SPEC)?;
        Some((course, spec.container.take()?, spec))
    });
    let Some((course, container, spec)) = found else { return (seen, Vec::new()) };
    let (mut ending, mut remarks) = (reconcile(seen, &course, &spec, folder), Vec::new());
    let instance = course.instance.as_deref().filter(|_| course.has_begun);
    let owes_work = container.pack.is_some() && !folder.has(RESULT);
    let missing = instance.filter(|_| owes_work).and_then(|instance| bring_back(folder, &container, instance).err());
    if let Some(Missing::ForGood(failure) | Missing::ForNow(failure)) = &missing {
        let since = if folder.has(CHECKPOINT) { "since it was last saved " } else { "" };
        remarks.push(format!("the job's work {since}did not come back: it {failure}"));
        // These already say that the work is not whole.
        if !matches!(ending, Ending::Stopped | Ending::Platform(_) | Ending::OutOfMemory(_)) {
            ending = failure.clone();
        }
    }
    if let Some(Missing::ForNow(_)) = missing {
        drop(File::create(folder.path().join(LEFT)));
        remarks.push(format!("{} is left for you to empty and remove: that work is in {WORK}", container.name));
    } else {
        remarks.extend(instance.and_then(|instance| tear_down(&spec, &container, instance).err()));
        if let Err(why) = platform(&container.container).remove(&container) {
            drop(folder.write(LEFTOVER, &container));
            remarks.push(format!("{} could not be removed, and `fleetlane clean` tries again: {why}", container.name));
        }
    }
    for spent in container.parts.iter().map(String::as_str).chain([COURIER_BELL, INCOMING]) {
        drop(fs::remove_file(folder.path().join(spent)));
    }
    (ending, remarks)
}

/// Tries again to remove a job's container, if that has failed before.
pub fn remove_leftover(folder: &Folder) -> Result<(), String> {
    let Some(spec) = folder.read::<ContainerSpec>(LEFTOVER) else { return Ok(()) };
    platform(&spec.container).remove(&spec).map_err(|why| format!("{} could not be removed: {why}", spec.name))?;
    fs::remove_file(folder.path().join(LEFTOVER)).map_err(|error| error.to_string())
}

fn tear_down(spec: &Spec, container: &ContainerSpec, instance: &str) -> Result<(), String> {
    let Some(command) = &container.teardown else { return Ok(()) };
    let shell = platform(&container.container).exec(&container.container, instance);
    match Channel::open(shell, &script::teardown(spec, container, command))
        .map(|it| it.finish(&mut io::sink(), spec.timeout))
    {
        Ok((Ok(Some(status)), _)) if status == "0" => Ok(()),
        Ok((_, output)) => Err(format!("`teardown` failed: {output}")),
        Err(error) => Err(format!("`teardown` could not run: {error}")),
    }
}

/// The host saw only the courier, which knows better why it failed.
fn reconcile(seen: Ending, course: &Course, spec: &Spec, folder: &Folder) -> Ending {
    match (seen, course.ending.clone()) {
        (Ending::TimedOut, _) if course.instance.is_none() || (spec.agent.is_some() && !course.has_begun) => {
            Ending::NotLaunched(format!("its time ran out before it began\n{}", folder.tail(2048)))
        }
        (seen, Some(Ending::Exited(_))) => seen,
        (Ending::Exited(1..) | Ending::AgentFailed(_) | Ending::NotLaunched(_), Some(own)) => match own {
            Ending::NotLaunched(why) if course.instance.is_some() && !course.has_answered => {
                Ending::NotLaunched(folder.activity().map_or(why.clone(), |said| format!("{why}: {said}")))
            }
            Ending::NotLaunched(why) if course.instance.is_some() => {
                Ending::NotLaunched(format!("{why}\n{}", folder.tail(2048)).trim_end().to_owned())
            }
            own => own,
        },
        (Ending::Exited(1..), None) => lost("its courier on the host was killed", ""),
        (seen, _) => seen,
    }
}

fn bring_back(folder: &Folder, spec: &ContainerSpec, instance: &str) -> Result<(), Missing> {
    let (container, platform, began, mut tries) = (&spec.container, platform(&spec.container), Instant::now(), 0);
    loop {
        let fetched = match fetch(folder, spec, platform.exec(container, instance), RESULT) {
            Err(Unfetched::Cut(_)) => fetch(folder, spec, platform.rescue(container, instance), RESULT),
            fetched => fetched,
        };
        let why = match fetched {
            Ok(()) => return Ok(()),
            Err(Unfetched::TooLarge) => {
                return Err(Missing::ForGood(Ending::BadResult(too_large(container.settings.max_result))));
            }
            Err(Unfetched::Unreadable(why)) => return Err(Missing::ForNow(Ending::BadResult(why))),
            Err(Unfetched::Cut(why)) => why,
        };
        let is_over = match platform.fate(container, instance) {
            Ok(Some(Fate { ending, keeps_files: false })) if tries > 0 => return Err(Missing::ForGood(ending)),
            Ok(_) => {
                tries += 1;
                tries > LOOKS
            }
            Err(_) => began.elapsed() > container.settings.start_timeout,
        };
        if is_over {
            return Err(Missing::ForNow(lost("its container cannot be reached", &why)));
        }
        std::thread::sleep(LOOK_AGAIN.max(began.elapsed() / 8));
    }
}
