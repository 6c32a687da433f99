//! Stands for a contained job on the host: it starts the container, sends the code, and relays input and output.
//!
//! It may be killed at any moment. Fetching the work and removing the container are left to `wind_up`.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::spawn;
use std::time::{Duration, Instant};

use fleetlane_core::config::Container;
use fleetlane_core::outcome::Ending;
use rustix::event::{PollFd, PollFlags};

use super::calls::{Call, Line};
use super::channel::{Channel, Client, Lenient};
use super::fetch::fetch;
use super::{
    CHECKPOINT, COURIER_BELL, COURSE, ContainerSpec, Course, LOOK_AGAIN, LOOKS, OUTGOING, Started, lost, out_of_memory,
    platform, script,
};
use crate::folder::SPEC;
use crate::{Folder, Spec, fifo};

/// The first argument that makes the binary a courier. The job's folder must be its working directory.
pub const CARRY: &str = "__carry";

/// The most uncommitted work that is lost with a container which vanishes.
const SAVE_EVERY: Duration = Duration::from_secs(120);

/// Returns the status to exit with.
pub fn carry() -> u8 {
    let (folder, mut course) = (Folder::new(".".into()), Course::default());
    let ending = match folder.read::<Spec>(SPEC).and_then(|mut spec| Some((spec.container.take()?, spec))) {
        Some((container, spec)) => deliver(&folder, &spec, Arc::from(container), &mut course),
        None => Err(io::Error::other("Fleetlane was replaced by another version")),
    };
    let ending = ending.unwrap_or_else(|error| Ending::NotLaunched(error.to_string()));
    let status = if let Ending::Exited(status) = ending { status.try_into().unwrap_or(1) } else { 1 };
    drop(folder.write(COURSE, &Course { ending: Some(ending), ..course }));
    status
}

fn say(text: &str) {
    drop(writeln!(io::stderr(), "[fleetlane: {text}]"));
}

fn deliver(folder: &Folder, spec: &Spec, container: Arc<ContainerSpec>, course: &mut Course) -> io::Result<Ending> {
    let platform = platform(&container.container);
    folder.write(COURSE, &course)?;
    let started = platform.start(&container, &script::keeper(&container, spec.timeout), &mut say);
    let Started { instance, shell, afterwards } = started.inspect_err(|why| say(why)).map_err(io::Error::other)?;
    course.instance = Some(instance.clone());
    folder.write(COURSE, &course)?;

    let Channel { client, mut input, mut output, mut errors } =
        Channel::open_then(shell, &script::job(spec, &container), &afterwards)?;
    let errors = spawn(move || drop(errors.copy_to_mark(&mut Lenient(io::stderr()))));
    let mut parts = container.parts.iter();
    let mut mark = output.copy_to_mark(&mut io::sink())?;
    course.has_answered = mark.is_some();
    while let Some(part) = parts.next().filter(|_| mark.as_deref() == Some("next")) {
        // If the other end has given up, its next mark says why.
        drop(io::copy(&mut File::open(part)?, &mut input));
        fs::remove_file(part)?;
        mark = output.copy_to_mark(&mut io::sink())?;
    }
    let mut calls = None;
    if let Some(version) = mark.as_deref().and_then(|mark| mark.strip_prefix("ready")) {
        refuse_old_agent(spec, &container, version)?;
        course.has_begun = true;
        folder.write(COURSE, &course)?;
        drop(input.write_all(b"go\n"));
        spawn(move || io::copy(&mut io::stdin(), &mut input));
        calls = spec.is_worker().then(|| serve(&container, &instance, spec.set_env.clone(), &client)).transpose()?;
        mark = output.copy_to_mark(&mut Lenient(io::stdout()))?;
    }
    drop((errors.join(), calls, client));
    Ok(match mark {
        Some(mark) => ending(&mark, spec, &container),
        None if !course.has_answered => unanswered(&container.container, &instance),
        None => cause(&container.container, &instance),
    })
}

/// Why a job was cut off.
fn cause(container: &Container, instance: &str) -> Ending {
    for _ in 0..LOOKS {
        match platform(container).fate(container, instance) {
            Ok(Some(fate)) => return fate.ending,
            Ok(None) => std::thread::sleep(LOOK_AGAIN),
            Err(why) => return lost("the connection to its container broke", &why),
        }
    }
    lost("the connection to its container broke", "")
}

/// A platform that is away is waited for, or the job's few tries would all fall within one restart of it.
fn unanswered(container: &Container, instance: &str) -> Ending {
    let (began, mut outage) = (Instant::now(), None::<String>);
    while began.elapsed() < container.settings.start_timeout {
        match (platform(container).fate(container, instance), &outage) {
            (Ok(_), Some(why)) => return lost("its platform was away", why),
            (Ok(_), None) => break,
            (Err(why), None) => say(outage.insert(why)),
            (Err(_), Some(_)) => std::thread::sleep(LOOK_AGAIN.max(began.elapsed() / 8)),
        }
    }
    Ending::NotLaunched("its container did not start".to_owned())
}

fn refuse_old_agent(spec: &Spec, container: &ContainerSpec, version: &str) -> io::Result<()> {
    let agent = fleetlane_agents::find(spec.agent_name());
    match agent.and_then(|agent| fleetlane_agents::outdated(agent, fleetlane_agents::read_version(version)?)) {
        Some(why) => Err(io::Error::other(format!("the image {} {why}", container.container.image))),
        None => Ok(()),
    }
}

fn ending(mark: &str, spec: &Spec, ContainerSpec { container, .. }: &ContainerSpec) -> Ending {
    let (word, rest) = mark.split_once(' ').unwrap_or((mark, ""));
    match (word, rest.parse().ok()) {
        ("exited", Some(status)) => Ending::Exited(status),
        // As on the host, a change that breaks `setup` has failed its checks.
        ("setup", Some(status @ 1..)) if spec.agent.is_none() => Ending::SetupFailed(status),
        ("setup", _) => Ending::NotLaunched(format!("`setup` exited with status {rest}")),
        ("memory", _) => out_of_memory(container),
        ("lacks", _) => Ending::NotLaunched(format!("the image {} has no {rest}: add it there", container.image)),
        _ => Ending::NotLaunched("its code could not be unpacked".to_owned()),
    }
}

/// Answers a worker's calls, and saves its work from time to time, for as long as the result is kept.
fn serve(
    container: &Arc<ContainerSpec>,
    instance: &str,
    env: Vec<(String, String)>,
    main: &Client,
) -> io::Result<Client> {
    let exec = platform(&container.container).exec(&container.container, instance);
    let Channel { client, input, mut output, mut errors } = Channel::open(exec, &script::calls())?;
    let (line, fleetlane) = (Arc::new(Line(Mutex::new(input))), std::env::current_exe()?);
    let (container, instance, one_at_a_time) = (container.clone(), instance.to_owned(), Mutex::new(()));
    let save = Arc::new(move || {
        let _turn = one_at_a_time.lock().unwrap_or_else(PoisonError::into_inner);
        let exec = platform(&container.container).exec(&container.container, &instance);
        // The last try, at the job's end, is the one that is reported.
        drop(fetch(&Folder::new(".".into()), &container, exec, CHECKPOINT));
    });
    let (answers, save_now, break_off) = (line.clone(), save.clone(), main.killer());
    spawn(move || errors.copy_to_mark(&mut io::sink()));
    spawn(move || {
        while let Some(call) = Call::read(&mut output.reader) {
            drop(answers.answer(&call, &call.perform(&fleetlane, &env, &*save_now)));
        }
        // Its commands would hang. If the job has just ended, its last output comes first.
        std::thread::sleep(Duration::from_secs(5));
        break_off();
    });
    spawn(move || {
        loop {
            std::thread::sleep(SAVE_EVERY);
            save();
        }
    });
    let mut bell = fifo::listen(COURIER_BELL.as_ref())?;
    fs::create_dir_all(OUTGOING)?;
    spawn(move || {
        while line.send_files().is_ok() {
            let _ = rustix::event::poll(&mut [PollFd::new(&bell, PollFlags::IN)], None);
            drop(bell.read(&mut [0; 64]));
        }
    });
    Ok(client)
}
