//! A world's processes, known by the variable that only it sets.

use std::fs;
use std::path::Path;

use fleetlane_conductor::SUPERVISE;
use fleetlane_testkit::{World, until};
use rustix::process::{Pid, Signal};

use crate::support::children;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Process(i32);

impl Process {
    pub fn new(id: impl ToString) -> Self {
        Self(id.to_string().trim().parse().unwrap())
    }

    fn read(self, file: &str) -> String {
        String::from_utf8_lossy(&fs::read(format!("/proc/{}/{file}", self.0)).unwrap_or_default()).into_owned()
    }

    fn status(self, field: &str) -> Option<String> {
        self.read("status").lines().find_map(|line| Some(line.strip_prefix(field)?.trim().to_owned()))
    }

    pub fn is_alive(self) -> bool {
        self.status("State:").is_some_and(|state| !state.starts_with(['Z', 'X']))
    }

    pub fn parent(self) -> Option<Self> {
        self.status("PPid:").map(Self::new)
    }

    /// The most memory that it has had, in KiB.
    pub fn peak_memory(self) -> u64 {
        self.status("VmHWM:").unwrap().trim_end_matches(" kB").parse().unwrap()
    }

    pub fn command_line(self) -> String {
        self.read("cmdline")
    }

    pub fn is_supervisor(self) -> bool {
        self.command_line().split('\0').nth(1) == Some(SUPERVISE)
    }

    /// Says whether it was still there.
    pub fn signal(self, signal: Signal) -> bool {
        rustix::process::kill_process(Pid::from_raw(self.0).unwrap(), signal).is_ok()
    }

    pub fn signal_group(self, signal: Signal) {
        rustix::process::kill_process_group(Pid::from_raw(self.0).unwrap(), signal).unwrap();
    }
}

/// Those with the world's variable, and their descendants: in the middle of an `exec`, a process shows no variables.
pub fn all(world: &World) -> Vec<Process> {
    let mark = format!("W={}", world.root.display());
    let ids = children(Path::new("/proc")).into_iter().filter_map(|path| path.file_name()?.to_str()?.parse().ok());
    let (mut found, mut rest): (Vec<_>, Vec<_>) =
        ids.map(Process).partition(|process| process.read("environ").split('\0').any(|variable| variable == mark));
    while let Some(child) = rest.iter().position(|process| process.parent().is_some_and(|up| found.contains(&up))) {
        found.push(rest.swap_remove(child));
    }
    found.retain(|process| process.is_alive());
    found.sort();
    found
}

/// The latest worker of a task.
pub fn worker(world: &World, task: &str) -> Process {
    Process::new(&world.log("worker").iter().rfind(|(id, _)| id == task).unwrap().1)
}

/// Like a power cut: all are frozen first, so that none sees another die.
pub fn kill_everything(world: &World) {
    let mut frozen = Vec::new();
    loop {
        let running: Vec<_> = all(world).into_iter().filter(|process| !frozen.contains(process)).collect();
        if running.is_empty() {
            break;
        }
        frozen.extend(running.into_iter().filter(|process| process.signal(Signal::STOP)));
    }
    // Children first: the system wakes a frozen group that loses its parent.
    frozen.sort();
    for process in frozen.iter().rev() {
        process.signal(Signal::KILL);
    }
    until("the killed to die", || !frozen.iter().any(|process| process.is_alive()));
}

#[track_caller]
pub fn assert_none_left(world: &World) {
    until("the world's last process to end", || all(world).is_empty());
}
