//! What happens on the forge without Fleetlane: CI, the merge queue, people and outages.

use anyhow::Result;
use fleetlane_core::forge::{CheckState, Objection, Protection, PullState};
use jiff::SignedDuration;

use super::Run;

impl Run {
    fn any_open_pull(&mut self) -> Option<usize> {
        let index = self.rng.usize(..self.forge.pulls.len().max(1));
        self.forge.pulls.get(index).filter(|(_, pull)| pull.state == PullState::Open).map(|_| index)
    }

    /// One step of CI, or of the queue.
    pub(super) fn work_the_forge(&mut self) {
        let Some(index) = self.any_open_pull().filter(|_| self.rng.u32(..4) == 0) else { return };
        self.catch_up(index);
        let pull = self.forge.pulls[index].1.clone();
        let state = match pull.checks.iter().find(|check| check.name == "build").map(|check| &check.state) {
            None if pull.is_draft && self.forge.skips_drafts => CheckState::Skipped,
            Some(CheckState::Skipped) if pull.is_draft => return,
            None | Some(CheckState::Skipped) => CheckState::Pending,
            Some(CheckState::Pending) if self.strikes("CI fails", 80) => CheckState::Failed,
            Some(CheckState::Pending) if self.strikes("CI is cancelled", 80) => CheckState::Other("cancelled".into()),
            Some(CheckState::Pending) => CheckState::Passed,
            Some(_) if self.strikes("CI runs again", 20) => CheckState::Pending,
            Some(_) if !pull.is_enqueued => return,
            Some(_) if self.strikes("the queue ejects it", 200) => {
                return self.forge.pulls[index].1.is_enqueued = false;
            }
            Some(_) => return self.land(index),
        };
        self.forge.report(index, "build", state, Some(self.now));
    }

    pub(super) fn meddle(&mut self) -> Result<()> {
        self.work_the_forge();
        if self.strikes("the base moves", 10) {
            self.git.base = self.git.commit(&[self.git.base], true);
        }
        if self.strikes("an outage", 1) {
            self.forge.down_until = self.now.checked_add(SignedDuration::from_secs(100))?;
        }
        self.forge.is_denied |= self.strikes("the token expires", 1);
        if self.strikes("the policy is hidden", 1) {
            self.forge.policy.protection = Protection::Unreadable("403".into());
        }
        self.forge.policy.has_queue ^= self.strikes("the queue is switched", 1);
        if let Some(index) = self.any_open_pull() {
            self.touch(index);
        }
        self.command()
    }

    fn touch(&mut self, index: usize) {
        let (task, mut pull) = self.forge.pulls[index].clone();
        if self.strikes("a person pushes", 3) {
            let commit = self.git.commit(&[self.git.remote[&task]], true);
            self.git.peoples.insert(commit);
            self.git.remote.insert(task, commit);
        } else if self.strikes("a person merges", 2) {
            self.catch_up(index);
            return self.land(index);
        } else if self.strikes("an optional check fails", 3) {
            return self.forge.report(index, "extra", CheckState::Failed, Some(self.now));
        } else if self.strikes("a person objects", 3) {
            pull.objections = vec![Objection { id: self.rng.u64(..), by: "a reviewer".into() }];
        } else if self.strikes("a person approves", 20) {
            (pull.approvals, pull.objections) = (1, Vec::new());
        } else if self.strikes("a person closes it", 2) {
            (pull.state, pull.is_enqueued) = (PullState::Closed, false);
        } else if self.strikes("a person retargets it", 2) {
            (pull.base, pull.is_enqueued) = ("other".into(), false);
        } else if self.strikes("a person makes it a draft", 2) {
            (pull.is_draft, pull.is_enqueued) = (true, false);
        } else if self.strikes("a person links an issue", 2) {
            pull.closes = vec!["#99".into()];
        } else if self.strikes("a person stacks it", 1) {
            pull.stacked_on = vec![99];
        }
        self.forge.pulls[index].1 = pull;
    }

    /// Whatever a way out asks of a person first.
    pub(super) fn put_right(&mut self, number: Option<u64>) {
        (self.forge.is_denied, self.forge.policy.protection) = (false, Protection::Known);
        let Some((_, pull)) = number.and_then(|number| self.forge.pulls.get_mut(number as usize - 1)) else { return };
        if !matches!(pull.state, PullState::Merged { .. }) {
            (pull.state, pull.base, pull.approvals) = (PullState::Open, "main".into(), 1);
            (pull.objections, pull.closes, pull.stacked_on) = Default::default();
            pull.checks.retain(|check| check.state == CheckState::Passed);
        }
    }
}
