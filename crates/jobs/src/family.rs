//! Finding and ending a job's processes, by descent and by mark, never by name. All platform code is here.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use rustix::process::{Pid, Signal};
use serde::{Deserialize, Serialize};
use sysinfo::{Process, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System, UpdateKind};

use crate::FOLDER_VARIABLE;

/// Whether a process that detaches still ends up as the supervisor's child.
pub(crate) const ADOPTS_ORPHANS: bool = cfg!(target_os = "linux");

/// A process, told apart from any later one with the same id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Identity {
    pid: u32,
    started: u64,
}

fn look_up<T>(pid: u32, fact: impl FnOnce(&Process) -> T) -> Option<T> {
    let (mut system, id) = (System::new().ok()?, sysinfo::Pid::from_u32(pid));
    system.refresh_processes_specifics(
        ProcessesToUpdate::Some(&[id]),
        false,
        ProcessRefreshKind::nothing().without_tasks(),
    );
    system.process(id).map(fact)
}

impl Identity {
    pub fn of(pid: u32) -> Option<Self> {
        look_up(pid, |process| Self { pid, started: process.start_time() })
    }

    pub fn is_alive(self) -> bool {
        look_up(self.pid, |process| process.start_time() == self.started && process.status() != ProcessStatus::Zombie)
            == Some(true)
    }
}

/// Nothing, if there is no such process.
pub fn is_suspended(pid: u32) -> Option<bool> {
    look_up(pid, |process| process.status() == ProcessStatus::Stop)
}

/// Becomes the parent of whatever the job leaves behind.
pub(crate) fn adopt_orphans() -> std::io::Result<()> {
    #[cfg(target_os = "linux")]
    rustix::process::set_child_subreaper(Some(rustix::process::getpid()))?;
    Ok(())
}

/// How a job's processes are known. It is written down before the first of them starts.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Family {
    /// The job's folder as they know it. The repository may have been moved or copied since.
    pub mark: PathBuf,
    pub worktree: PathBuf,
    /// The supervisor's id, which is also that of its session.
    pub supervisor: u32,
    /// A living process of the job's session: the supervisor to itself, and the program to anyone else.
    pub head: Option<Identity>,
}

/// The live processes of a job: its session, all with its mark, and their descendants.
pub(crate) fn members(family: &Family) -> Vec<Pid> {
    let Ok(mut system) = System::new() else { return Vec::new() };
    let facts = ProcessRefreshKind::nothing().without_tasks();
    let facts = facts.with_environ(UpdateKind::Always).with_cwd(UpdateKind::Always);
    system.refresh_processes_specifics(ProcessesToUpdate::All, false, facts);
    let mut mark = OsString::from(format!("{FOLDER_VARIABLE}="));
    mark.push(&family.mark);

    let is_alive = |process: &Process| !matches!(process.status(), ProcessStatus::Zombie | ProcessStatus::Dead);
    let is_head = |process: &&Process| {
        family.head == Some(Identity { pid: process.pid().as_u32(), started: process.start_time() })
    };
    let session = sysinfo::Pid::from_u32(family.supervisor);
    // An id can be used again, so without its head, the session counts only while leaderless and in the worktree.
    let has_head = system.processes().values().any(|process| is_head(&process));
    let has_leader = system.process(session).is_some_and(is_alive);
    let is_orphan = |process: &Process| !has_leader && process.cwd().is_some_and(|at| at.starts_with(&family.worktree));
    let belongs = |process: &&Process| {
        is_head(process)
            || process.environ().contains(&mark)
            || (process.session_id() == Some(session) && (has_head || is_orphan(process)))
    };
    let mut found: BTreeSet<_> = system.processes().values().filter(belongs).map(Process::pid).collect();
    loop {
        let is_new_child = |process: &&Process| {
            !found.contains(&process.pid()) && process.parent().is_some_and(|parent| found.contains(&parent))
        };
        let children: Vec<_> = system.processes().values().filter(is_new_child).map(Process::pid).collect();
        if children.is_empty() {
            break;
        }
        found.extend(children);
    }
    let me = sysinfo::Pid::from_u32(std::process::id());
    let alive = |pid: &&sysinfo::Pid| **pid != me && system.process(**pid).is_some_and(is_alive);
    found.iter().filter(alive).filter_map(|pid| Pid::from_raw(pid.as_u32().cast_signed())).collect()
}

/// Signals them all, and says whether any could be signalled.
pub(crate) fn signal(members: &[Pid], signal: Signal) -> bool {
    members.iter().filter(|pid| rustix::process::kill_process(**pid, signal).is_ok()).count() > 0
}

/// Ends the processes of a job for certain.
pub(crate) fn kill_all(family: &Family) {
    // A listing is no snapshot: it misses a child whose parent starts it and exits while the list is being read.
    const EMPTY_LISTINGS: u32 = 3;
    let mut empty = 0;
    while empty < EMPTY_LISTINGS {
        empty = if signal(&members(family), Signal::KILL) { 0 } else { empty + 1 };
        std::thread::sleep(Duration::from_millis(10));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_later_process_with_the_same_id_is_another() {
        let own = Identity::of(std::process::id()).unwrap();
        assert!(own.is_alive());
        assert!(!Identity { started: own.started - 1, ..own }.is_alive());
    }
}
