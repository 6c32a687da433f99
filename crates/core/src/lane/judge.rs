//! A lane under the gates: scope, then checks, then reviews.

use std::collections::BTreeSet;

use jiff::Timestamp;

use super::{Cause, InScope, Lane, Setback, Stage};
use crate::effect::{Effect, Inspect};
use crate::event::{EventKind, count, gist};
use crate::faults::Faults;
use crate::gate::evidence::{Receipt, Review};
use crate::gate::pull::Snag;
use crate::gate::trial::{Answer, Subject, Test, Trial};
use crate::outcome::{Change, Commit};
use crate::step::Step;

pub(super) const BREACHES_KEPT: usize = 100;
const PATHS_KEPT: usize = 200;
const FOLDERS_KEPT: usize = 40;

impl Step<'_> {
    pub(super) fn inspect(&mut self, lane: &mut Lane) {
        let Some(base_sha) = lane.base_sha.clone() else { return };
        let inspect = Inspect {
            task: lane.task.clone(),
            base: lane.gates.source(),
            base_sha,
            worktree: lane.worktree.as_ref().map(|seat| seat.id),
            conflicted: lane.conflicted.clone(),
            leak: lane.leak.clone(),
            reviewed: lane.standing_reviews().next().map(|review| (review.base_sha.clone(), review.head_sha.clone())),
        };
        self.ask(lane, Effect::Inspect(inspect), None);
    }

    pub(super) fn inspected(&mut self, lane: &mut Lane, change: Change) {
        lane.faults = Faults::default();
        lane.in_scope = None;
        lane.head_sha = Some(change.head.sha.clone());
        if change.is_uprooted && lane.hosted().is_some() {
            let reason =
                format!("{} was rewritten, and its branch would bring back what was taken off", lane.gates.base);
            return self.hold_pull(lane, Snag::Uprooted, reason);
        }
        lane.base_sha = Some(change.base.sha.clone());
        if !change.same_patch {
            lane.void_reviews();
        }
        let mut breaches = lane.gates.scope.breaches(&change);
        if let Some(variable) = &change.secret {
            lane.leak = Some((variable.clone(), change.head.sha.clone()));
            self.hold(lane, Cause::Secret, format!("its commits hold the value of {variable}"), "");
        } else if lane.gates.reports() {
            self.judge_report(lane, change);
        } else if change.paths.is_empty() {
            self.fail_attempt(lane, Setback::Empty);
        } else if let total @ 1.. = breaches.len() {
            breaches.truncate(BREACHES_KEPT);
            self.fail_attempt(lane, Setback::Scope { breaches, total });
        } else {
            let above = change.paths.iter().flat_map(|path| path.match_indices('/').map(|(end, _)| &path[..end]));
            let folders = above.collect::<BTreeSet<_>>().into_iter().take(FOLDERS_KEPT).map(str::to_owned).collect();
            let (files, mut paths) = (change.paths.len(), change.paths);
            paths.sort();
            paths.truncate(PATHS_KEPT);
            lane.in_scope = Some(InScope { files, folders, paths, base: change.base, head: change.head });
            self.compare_diffs(lane);
            lane.stage = if lane.hosted().is_some() { Stage::Publishing } else { Stage::Checking };
        }
    }

    pub(super) fn check(&mut self, lane: &mut Lane) {
        let Some(head) = lane.in_scope.as_ref().map(|change| change.head.clone()) else { return };
        if let Some(receipts) = self.passes_or_trial(lane, &head, lane.gates.checks(), None) {
            lane.keep_receipts(&receipts);
            lane.stage = Stage::Reviewing { silent: Vec::new() };
        }
    }

    pub(super) fn compare(&mut self, lane: &mut Lane) {
        let Stage::Comparing { base, setback } = lane.stage.clone() else { return };
        // An older pass proves nothing here: a service that the checks need may have gone down since.
        let failed_at = lane.receipts.last().map(|failure| failure.at);
        if self.passes_or_trial(lane, &base, lane.gates.repository_checks.clone(), failed_at).is_some() {
            self.blame(lane, *setback);
        }
    }

    /// The receipts, if `commands` are known to pass on `commit`. Otherwise makes sure that they are being run.
    pub(super) fn passes_or_trial(
        &mut self,
        lane: &Lane,
        commit: &Commit,
        commands: Vec<String>,
        since: Option<Timestamp>,
    ) -> Option<Vec<Receipt>> {
        let passes = self.fleet.passes(&lane.receipts, &commit.tree, &commands);
        let passes = passes.filter(|receipts| receipts.iter().all(|receipt| Some(receipt.at) >= since));
        if passes.is_none() && self.trials_of(lane).next().is_none() {
            let test = Test::Checks { commands, retries: lane.gates.check_retries, receipts: Vec::new() };
            self.queue_lane_trial(lane, test, commit);
        }
        passes
    }

    pub(super) fn review(&mut self, lane: &mut Lane) {
        let (Stage::Reviewing { silent }, Some(change)) = (&lane.stage, &lane.in_scope) else { return };
        for reviewer in &lane.gates.reviewers {
            let name = reviewer.name.as_str();
            let asked = lane.review_by(name).is_some()
                || silent.iter().any(|(role, _)| role == name)
                || self.trials_of(lane).any(|trial| trial.reviewer() == Some(name));
            if !asked {
                let (checks, folders) = (lane.gates.checks(), change.folders.clone());
                self.queue_lane_trial(
                    lane,
                    Test::Review { reviewer: reviewer.clone().into(), checks, folders },
                    &change.head,
                );
            }
        }
        if self.trials_of(lane).next().is_some() {
            return;
        }
        let objection = lane.objections().next().map(summary);
        if let Some((role, why)) = silent.first().cloned() {
            self.hold(lane, Cause::NoVerdict, format!("no review from {role}: {}", gist(&why)), &why);
        } else if let Some(first) = objection {
            lane.counts.failed_rounds += 1;
            let spent = (lane.counts.failed_rounds >= lane.gates.review_rounds).then_some(Cause::RoundsSpent);
            self.send_back(lane, Setback::Review { first }, spent);
        } else if lane.is_proven() && lane.gates.reports() {
            self.reported(lane);
        } else if lane.is_proven() && lane.hosted().is_some() {
            lane.stage = Stage::Publishing;
        } else if lane.is_proven() {
            self.log(Some(&lane.task), EventKind::Ready, lane.proof());
            lane.stage = Stage::Ready;
        } else {
            lane.stage = Stage::Inspecting;
        }
    }

    pub(crate) fn lane_tried(&mut self, lane: &mut Lane, trial: &Trial, answer: Answer) {
        match (answer, &mut lane.stage) {
            (Answer::Reviewed(review), _) => {
                self.log(Some(&lane.task), EventKind::Review, gist(&summary(&review)));
                lane.reviews.push(review);
            }
            (Answer::Unknown(why), Stage::Reviewing { silent }) => {
                silent.push((trial.reviewer().unwrap_or_default().to_owned(), why));
            }
            (Answer::Unknown(_), Stage::Held) => lane.forget_red_base(),
            (Answer::Unknown(why), _) => {
                self.hold(lane, Cause::Fault, format!("the checks did not run: {}", gist(&why)), &why)
            }
            (Answer::Replied(_), _) => {}
            (Answer::Checked(receipts), Stage::Checking) => self.checked(lane, &receipts),
            (Answer::Checked(receipts), _) => self.base_checked(lane, trial.commit.clone(), &receipts),
        }
    }

    fn checked(&mut self, lane: &mut Lane, receipts: &[Receipt]) {
        lane.keep_receipts(receipts);
        for receipt in receipts {
            self.log(Some(&lane.task), EventKind::Checks, receipt.summary());
        }
        let failure = receipts.last().filter(|receipt| !receipt.passed());
        if let (Some(receipt), Some(change)) = (failure, &lane.in_scope) {
            self.check_failed(lane, change.base.clone(), receipt.command.clone(), Setback::Check(receipt.clone()));
        }
    }

    pub(crate) fn check_failed(&mut self, lane: &mut Lane, base: Commit, command: String, setback: Setback) {
        // A task's own check is expected to fail on the base.
        if lane.gates.task_checks.contains(&command) {
            self.blame(lane, setback);
        } else {
            lane.stage = Stage::Comparing { base, setback: Box::new(setback) };
        }
    }

    fn base_checked(&mut self, lane: &mut Lane, base: Commit, receipts: &[Receipt]) {
        self.fleet.remember(receipts);
        match (receipts.last().filter(|receipt| !receipt.passed()), lane.stage.clone()) {
            (None, Stage::Comparing { setback, .. }) => self.blame(lane, *setback),
            (None, _) => self.base_turned_green(lane, &base),
            (Some(receipt), Stage::Comparing { setback, .. }) => {
                lane.assignment.setback = Some(*setback);
                let reason = format!("{} on {} too ({})", receipt.summary(), lane.gates.base, base.sha.short());
                self.hold(lane, Cause::RedBase { red: Some(base.sha) }, reason, &receipt.output);
            }
            (Some(_), _) => {}
        }
    }

    pub(super) fn trials_of<'s>(&'s self, lane: &'s Lane) -> impl Iterator<Item = &'s Trial> {
        self.fleet.trials.values().filter(|trial| !trial.cancelled && trial.lane() == Some(&lane.task))
    }

    pub(super) fn cancel_trials(&mut self, lane: &Lane) {
        for trial in self.fleet.trials.select(|trial| trial.lane() == Some(&lane.task)) {
            self.cancel_trial(trial);
        }
    }

    fn queue_lane_trial(&mut self, lane: &Lane, test: Test, commit: &Commit) {
        let subject = Subject::Lane { task: lane.task.clone(), attempt: lane.counts.workers };
        let base = lane.base_sha.clone().unwrap_or_else(|| commit.sha.clone());
        self.queue_trial(Trial::new(subject, test, commit.clone(), base, lane.gates.upkeep.clone()));
    }
}

impl Lane {
    /// The gates that it has passed, in a line.
    pub(super) fn proof(&self) -> String {
        let reviews = match self.gates.reviewers.len() {
            0 => "unreviewed".to_owned(),
            reviewers => count(reviewers, "review"),
        };
        let files = count(self.in_scope.as_ref().map_or(0, |change| change.files), "file");
        format!("{files} in scope, {}, {reviews}", count(self.gates.checks().len(), "check"))
    }
}

fn summary(review: &Review) -> String {
    match (review.verdict.passes(), review.first_objection()) {
        (true, None) => format!("{} passes it", review.role),
        (true, Some(_)) => {
            format!("{} passes it, with {}", review.role, count(review.verdict.findings.len(), "minor finding"))
        }
        (false, None) => format!("{} fails it", review.role),
        (false, Some(finding)) => format!("{} fails it: {}", review.role, finding.text),
    }
}
