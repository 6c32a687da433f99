//! Leaves the worktree as the job left its copy, so that all which follows is as for a job on the host.

use std::fs;
use std::path::Path;

use fleetlane_core::config::Size;
use fleetlane_core::id::{Sha, TaskId};
use fleetlane_core::paths::Pattern;

use super::super::Worktree;
use super::examine::Examined;
use super::{SENT, State};
use crate::branch::branch_ref;
use crate::command::{At, Error, Result};

/// As in git's own `transfer.unpackLimit`: a pack for every job would slow the repository down.
const FEW_OBJECTS: usize = 100;

pub enum Received {
    /// With the refs under which work was put aside.
    Taken(Vec<String>),
    /// Nothing has changed.
    Refused(String),
}

impl Worktree<'_> {
    /// Takes in a `result` that lies in the folder from which its parcel was sent. It is safe to repeat.
    pub fn receive(&self, result: &Path, task: &TaskId, keep: &[Pattern], limit: Size) -> Result<Received> {
        let record = result.with_file_name(SENT);
        let sent = State::read(&fs::read_to_string(&record).at(&record)?)
            .ok_or_else(|| Error::Unexpected(format!("{} is damaged", record.display())))?;
        let Examined { mut state, pack, objects } = match self.examine(result, &sent.files, limit)? {
            Ok(examined) => examined,
            Err(why) => return Ok(Received::Refused(why)),
        };
        let admit = if objects < FEW_OBJECTS { ["unpack-objects", "-q"] } else { ["index-pack", "--stdin"] };
        self.git.run(admit).read_from(pack).bytes()?;
        self.clear_locks(Some(&task.branch()))?;
        self.restore_pointers(&mut state, &sent, limit)?;

        let now = self.state(Some(&task.branch()), keep)?;
        // A person may have worked here meanwhile.
        let mut aside = state.aside.clone();
        aside.extend(
            [&now.tip, &now.head]
                .map(Sha::clone)
                .into_iter()
                .filter(|commit| !sent.commits().chain(state.commits()).any(|known| known == commit)),
        );
        if now.files != now.head {
            let [now_tree, known @ ..] = self.repo.resolve(
                [&now, &sent, &state].map(|it| format!("{}^{{tree}}", it.files)).each_ref().map(String::as_str),
            )?;
            aside.extend((!known.contains(&now_tree)).then(|| now.files.clone()));
        }
        aside.sort();
        aside.dedup();
        let aside = aside.iter().map(|commit| self.repo.keep(task.as_str(), commit)).collect::<Result<_>>()?;
        match self.restore(task, &state, &now) {
            Ok(()) => Ok(Received::Taken(aside)),
            Err(error) => self.repo.keep(task.as_str(), &state.files).and(Err(error)),
        }
    }

    fn restore(&self, task: &TaskId, state: &State, now: &State) -> Result<()> {
        if state.tip != now.tip {
            self.repo.update_own_refs(&[format!("update {} {} {}", branch_ref(task), state.tip, now.tip)])?;
        }
        match (state.is_attached, now.is_attached) {
            (true, true) => {}
            (true, false) => self.attach(task)?,
            (false, _) => self.git.run(["update-ref", "--no-deref", "HEAD", state.head.as_str()]).done()?,
        }
        // Git removes only the files that the index has.
        if now.files != now.head {
            self.git.run(["read-tree", "--reset", now.files.as_str()]).done()?;
        }
        self.git.run(["read-tree", "--reset", "-u", state.files.as_str()]).may_ask().done()?;
        if !state.conflicts.is_empty() {
            self.git.run(["update-index", "--index-info"]).input(state.unmerging()).done()?;
        }
        let merge_head = self.git_dir.join("MERGE_HEAD");
        match &state.merging {
            Some(commit) => fs::write(&merge_head, format!("{commit}\n")).at(&merge_head),
            None if now.merging.is_some() => self.git.run(["merge", "--quit"]).done(),
            None => Ok(()),
        }
    }
}
