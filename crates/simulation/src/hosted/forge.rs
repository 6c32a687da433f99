//! The simulated forge. Like an administrator's token it would allow any merge, so it audits each.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail, ensure};
use fleetlane_core::config::MergeMethod;
use fleetlane_core::effect::Effect;
use fleetlane_core::forge::{
    Call, Check, CheckState, MergeAnswer, Merging, Policy, Propose, Protection, Pull, PullState, Reply, Requirement,
    Spent, Trouble,
};
use fleetlane_core::id::TaskId;
use fleetlane_core::pulse::Progress;
use jiff::{SignedDuration, Timestamp};

use super::Run;
use super::git::{find, sha};

pub(super) struct Forge {
    pub policy: Policy,
    has_drafts: bool,
    pub skips_drafts: bool,
    /// By number, from 1. The checks of each are those of the head that it last showed.
    pub pulls: Vec<(TaskId, Pull)>,
    pub down_until: Timestamp,
    pub limited_until: Timestamp,
    pub is_denied: bool,
    pub points: u32,
    pub last_run: u32,
}

/// Whether it asks the forge for something that no command has just called for.
pub(super) fn is_unprompted(effect: &Effect) -> bool {
    matches!(effect, Effect::Call(_, call) if !matches!(call, Call::Dequeue(_) | Call::Withdraw { .. }))
}

impl Forge {
    pub fn plain() -> Self {
        let policy = Policy {
            protection: Protection::Known,
            required: vec![Requirement { name: "build".into(), is_glob: false, app: None }],
            approvals: 0,
            up_to_date: false,
            has_queue: false,
            methods: vec![MergeMethod::Squash],
            default_branch: "main".into(),
        };
        let (pulls, down_until, limited_until, is_denied, points, last_run) = Default::default();
        Self {
            policy,
            has_drafts: true,
            skips_drafts: false,
            pulls,
            down_until,
            limited_until,
            is_denied,
            points,
            last_run,
        }
    }

    pub fn new(rng: &mut fastrand::Rng) -> Self {
        let [approvals, up_to_date, has_queue, no_drafts, skips_drafts] = [(); 5].map(|()| rng.u32(..4) == 0);
        let policy = Policy { approvals: approvals.into(), up_to_date, has_queue, ..Self::plain().policy };
        Self { policy, has_drafts: !no_drafts, skips_drafts, ..Self::plain() }
    }

    pub fn has_merged(&self, task: &TaskId) -> bool {
        let is_merged = |pull: &Pull| pull.base == "main" && matches!(pull.state, PullState::Merged { .. });
        self.pulls.iter().any(|(of, pull)| of == task && is_merged(pull))
    }

    pub fn report(&mut self, index: usize, name: &str, state: CheckState, now: Option<Timestamp>) {
        self.last_run += 1;
        let (id, (app, url, summary, is_required)) = (self.last_run.to_string(), Default::default());
        let checks = &mut self.pulls[index].1.checks;
        checks.retain(|check| check.name != name);
        checks.push(Check { id, name: name.to_owned(), state, app, url, summary, asked_at: now, is_required });
    }

    pub fn churn(&mut self) {
        (0..self.pulls.len()).for_each(|index| self.report(index, "build", CheckState::Pending, None));
    }
}

impl Run {
    /// A pull request follows its branch and its base a moment later.
    pub(super) fn catch_up(&mut self, index: usize) {
        let (task, pull) = &mut self.forge.pulls[index];
        let (head, base_tip) = (self.git.remote[task], Some(sha(self.git.base)));
        if pull.state == PullState::Open {
            if pull.head != sha(head) {
                (pull.head, pull.checks, pull.is_enqueued) = (sha(head), Vec::new(), false);
            }
            pull.may_conflict = std::mem::replace(&mut pull.base_tip, base_tip) != pull.base_tip;
        }
    }

    fn read(&mut self, number: u64) -> Pull {
        let index = number as usize - 1;
        if !self.strikes("a read lags", 100) {
            self.catch_up(index);
        }
        let mut pull = self.forge.pulls[index].1.clone();
        if let PullState::Merged { commit, .. } = &mut pull.state {
            commit.take_if(|_| self.strikes("a merge shows no commit", 250));
        }
        pull
    }

    pub(super) fn call(&mut self, call: &Call) -> Result<Result<Reply, Trouble>> {
        if self.forge.is_denied {
            return Ok(Err(Trouble::Denied("a bad token".into())));
        }
        if self.strikes("a rate limit", 10) {
            self.forge.limited_until = self.now.checked_add(SignedDuration::from_secs(30))?;
        }
        if self.now < self.forge.limited_until {
            return Ok(Err(Trouble::Limited { why: "a limit".into(), until: Some(self.forge.limited_until) }));
        }
        Ok(Ok(match call {
            Call::Poll { numbers, bases } => {
                let points = (2 * numbers.len().div_ceil(25) + 4 * bases.len()) as u32;
                self.forge.points += points;
                let policies = bases.iter().map(|base| (base.clone(), self.forge.policy.clone())).collect();
                let mut pulls = BTreeMap::new();
                for &number in numbers {
                    pulls.insert(
                        number,
                        if self.strikes("a null node", 30) { Err("null".into()) } else { Ok(self.read(number)) },
                    );
                }
                Reply::Polled { pulls, policies, spent: Spent { points, hourly: Some(5000) } }
            }
            Call::Propose(propose) => self.propose(propose)?,
            Call::Merge(merging) => self.merge(merging)?,
            Call::ReadLogs(checks) => Reply::Logs(checks.iter().map(|check| (check.clone(), String::new())).collect()),
            Call::ReadRemarks { objections, .. } => {
                Reply::Remarks(objections.iter().map(|it| (it.clone(), String::new())).collect())
            }
            Call::Find(task) => {
                let is_ready = |pull: &Pull| pull.state == PullState::Open && !pull.is_draft;
                Reply::Found { is_ready: self.forge.pulls.iter().any(|(of, pull)| of == task && is_ready(pull)) }
            }
            Call::Dequeue(number) => {
                self.forge.pulls[*number as usize - 1].1.is_enqueued = false;
                Reply::Done
            }
            Call::Withdraw { task, number, .. } => {
                for (_, pull) in
                    self.forge.pulls.iter_mut().filter(|(of, it)| of == task && it.state == PullState::Open)
                {
                    (pull.state, pull.is_enqueued) = (PullState::Closed, false);
                }
                match number.map(|number| (number, self.read(number))) {
                    Some((number, pull)) if pull.state != PullState::Closed => {
                        Reply::Merged { number, pull: pull.into() }
                    }
                    _ => Reply::Done,
                }
            }
            other => bail!("no lane has a ticket, and one has asked for {other:?}"),
        }))
    }

    fn propose(&mut self, asked: &Propose) -> Result<Reply> {
        let Propose { task, head, number, as_draft, marks_ready, .. } = asked;
        let is_the_lanes = |index: &usize| {
            let pull = &self.forge.pulls[*index].1;
            asked.owns(*index as u64 + 1, &pull.state, &pull.head)
        };
        let index = match self.forge.pulls.iter().rposition(|(of, _)| of == task).filter(is_the_lanes) {
            Some(index) => index,
            None if *as_draft && !self.forge.has_drafts => return Ok(Reply::NoDrafts),
            None => {
                ensure!(number.is_none(), "{task} opens a second pull request");
                ensure!(*as_draft || self.git.is_proven(find(head)), "{task} is opened ready, and is unproven");
                let (url, ready_at, base_tip, checks, closes, objections, stacked_on) = Default::default();
                let (state, head, base, is_draft) = (PullState::Open, head.clone(), "main".into(), *as_draft);
                let (approvals, may_conflict, lacks_approval, is_enqueued) = Default::default();
                #[rustfmt::skip]
                self.forge.pulls.push((task.clone(), Pull {
                    url, state, is_draft, ready_at, head, base, base_tip, may_conflict, checks, closes, approvals,
                    lacks_approval, objections, is_enqueued, stacked_on,
                }));
                self.forge.pulls.len() - 1
            }
        };
        self.catch_up(index);
        let pull = &mut self.forge.pulls[index].1;
        if *marks_ready && pull.is_draft && pull.state == PullState::Open && pull.head == *head {
            ensure!(self.git.is_proven(find(head)), "{task} is marked ready, and is unproven");
            (pull.is_draft, pull.ready_at) = (false, Some(self.now));
        }
        Ok(Reply::Proposed { number: index as u64 + 1, url: String::new(), is_draft: pull.is_draft, closes: None })
    }

    fn merge(&mut self, merging: &Merging) -> Result<Reply> {
        let (index, task, policy) = (merging.number as usize - 1, &merging.task, self.forge.policy.clone());
        self.catch_up(index);
        let pull = self.forge.pulls[index].1.clone();
        if !merging.is_about(&pull, &policy) {
            return Ok(Reply::Merge { answer: None, pull: pull.into(), policy });
        }
        let build = pull.checks.iter().find(|check| check.name == "build").context("it merges with no build")?;
        let lane = self.fleet.lanes.get(task).context("it has no lane")?;
        ensure!(lane.messages.iter().all(|it| it.state > Progress::Stored), "{task} merges with a message unread");
        let is_waived = lane.decisions.iter().any(|decision| decision.choice.sets_a_gate_aside());
        ensure!(
            build.state == CheckState::Passed || (build.state == CheckState::Skipped && is_waived),
            "it merges {build:?}"
        );
        ensure!(self.git.is_proven(find(&pull.head)), "{task} merges, and is unproven");
        ensure!(pull.state == PullState::Open && !pull.is_draft && pull.base == "main", "it merges {pull:?}");
        ensure!(pull.approvals >= policy.approvals && pull.objections.is_empty(), "{task} merges without consent");
        ensure!(pull.stacked_on.is_empty() && (pull.closes.is_empty() || is_waived), "{task} takes more with it");
        let is_current = self.git.contains(find(&pull.head), self.git.base);
        ensure!(!policy.up_to_date || policy.has_queue || is_current, "{task} merges, and is behind");
        ensure!(self.fleet.orders_of(task).next().is_none(), "{task} merges while the operator holds it");
        let answer = if self.strikes("a merge is refused", 300) {
            MergeAnswer::Refused("try later".into())
        } else if policy.has_queue {
            self.forge.pulls[index].1.is_enqueued = true;
            MergeAnswer::Enqueued
        } else {
            if !self.strikes("a merge is taken, and not made", 60) {
                ensure!(
                    self.git.merges_with_the_others(find(&pull.head)),
                    "{task} was not checked with earlier merges"
                );
                self.land(index);
            }
            MergeAnswer::Accepted
        };
        Ok(Reply::Merge { answer: Some(answer), pull: self.read(merging.number).into(), policy })
    }

    pub(super) fn land(&mut self, index: usize) {
        let pull = &mut self.forge.pulls[index].1;
        let commit = self.git.squash(self.git.base, find(&pull.head));
        self.git.base = if pull.base == "main" { commit } else { self.git.base };
        (pull.state, pull.is_enqueued) = (PullState::Merged { commit: Some(sha(commit)), at: Some(self.now) }, false);
    }
}
