//! Workers and reviewers, good and bad. Once the faults have stopped, all are good.

use anyhow::Result;
use fleetlane_core::effect::{Assessment, Work};
use fleetlane_core::id::{IntentId, TaskId};
use fleetlane_core::outcome::{Ending, JobEnd, Report, ReportKind};
use fleetlane_core::usage::{Conversation, Usage};
use fleetlane_core::verdict::{Finding, Judgement, Severity, Verdict};

use super::World;
use super::git::{EditId, Flaw, Patch, Tree};
use crate::plan::CHECKS;
use crate::tally::Case;

/// Many lanes may write these, so this is where lanes conflict.
pub const COMMON_PATHS: [&str; 3] = ["common/a", "common/b", "lock"];
const STRAY_PATHS: [&str; 3] = ["elsewhere", "common/frozen", "fleetlane.toml"];

impl World {
    pub(super) fn work(&mut self, id: IntentId, work: &Work, fate: Option<Ending>) -> Result<JobEnd> {
        if fate.is_none() && work.resume.is_some() && self.dice.strikes(Case::CannotResume, 50) {
            return Ok(JobEnd::bare(Ending::Exited(1)));
        }
        let refusal = if fate.is_none() { self.refusal(&work.gates.builder.role) } else { None };
        if let Some(refusal) = refusal.clone().filter(|_| self.dice.one_in(2)) {
            self.truth.lane(&work.task)?.said_done = false;
            return Ok(refusal);
        }
        let mut report = self.dice.one_in(2).then_some(ReportKind::Done);
        let mut ticks = Default::default();
        if self.truth.lane(&work.task)?.terms.reports {
            (report, ticks) = self.examine(work)?;
        } else if self.dice.strikes(Case::Lie, 40) {
            report = Some(ReportKind::Done);
        } else {
            self.write_code(work)?;
        }
        if self.dice.strikes(Case::GivesUp, 20) {
            report = self.dice.pick(&[ReportKind::Partial, ReportKind::Failed, ReportKind::Blocked]);
        }
        let ending = match fate.or(refusal.as_ref().map(|end| end.ending.clone())) {
            Some(fate) => fate,
            None if !self.dice.strikes(Case::Dies, 40) => Ending::SUCCESS,
            None if self.dice.one_in(2) => Ending::Exited(137),
            None => Ending::AgentFailed("out of turns".into()),
        };
        let is_whole_turn = matches!(ending, Ending::Exited(_) | Ending::TimedOut | Ending::AgentFailed(_));
        self.truth.lane(&work.task)?.turns.extend(is_whole_turn.then_some(id));
        self.truth.lane(&work.task)?.said_done = report == Some(ReportKind::Done);
        let remembers = work.gates.builder.role.agent != "command";
        Ok(JobEnd {
            conversation: remembers.then(|| Conversation { id: id.to_string(), usage: Usage::default() }),
            report: report.map(|result| Report { result, note: None }),
            ticks,
            refusal: refusal.and_then(|end| end.refusal),
            ..JobEnd::bare(ending)
        })
    }

    fn write_code(&mut self, work: &Work) -> Result<()> {
        let (task, id) = (&work.task, work.site.worktree);
        let mut files = self.worktree(id)?.files.clone();
        let mut conflicts = Vec::new();
        if !self.dice.strikes(Case::Stubborn, 150) {
            self.mend(task, &mut files)?;
            let worktree = self.worktree(id)?;
            conflicts = std::mem::take(&mut worktree.conflicts);
            (worktree.astray, worktree.nested) = (false, false);
        }
        for path in conflicts {
            let flaw = self.dice.strikes(Case::Careless, 80).then_some(Flaw::Markers);
            files.insert(self.new_work(&path, task, flaw));
        }
        let has_work = files.iter().any(|edit| self.git.edits[*edit].lane.as_ref() == Some(task));
        if !has_work || !work.failed_reviews.is_empty() || self.dice.one_in(2) {
            files.insert(self.random_work(task));
        }
        let (astray, nested) = (self.dice.strikes(Case::Astray, 15), self.dice.strikes(Case::Nests, 15));
        let worktree = self.worktree(id)?;
        worktree.files = files;
        worktree.astray |= astray;
        worktree.nested |= nested;
        if !worktree.astray && worktree.conflicts.is_empty() && self.dice.one_in(2) {
            self.commit_files(id, task)?;
        }
        Ok(())
    }

    /// Takes out whatever is wrong with a lane's own work.
    fn mend(&mut self, task: &TaskId, files: &mut Tree) -> Result<()> {
        let clashes = self.git.clashes(files);
        let terms = self.truth.lane(task)?.terms.clone();
        files.retain(|id| {
            let edit = &self.git.edits[*id];
            let sound = terms.allows(&edit.path) && edit.flaw.is_none_or(|flaw| flaw == Flaw::Clashes && !clashes);
            let stays = sound || edit.lane.as_ref() != Some(task);
            if !stays {
                self.truth.work.remove(id);
            }
            stays
        });
        Ok(())
    }

    pub fn random_work(&mut self, task: &TaskId) -> EditId {
        let (dice, lane) = (&mut self.dice, self.truth.lanes.get(task));
        let is_allowed = |path: &&str| lane.is_none_or(|lane| lane.terms.allows(path));
        let path = match dice.roll(0..=5) {
            _ if dice.strikes(Case::Strays, 50) => dice.pick(&STRAY_PATHS),
            _ if dice.strikes(Case::Crowds, 200) => dice.pick(&COMMON_PATHS[..1]).filter(is_allowed),
            0 => dice.pick(&COMMON_PATHS).filter(is_allowed),
            _ => None,
        };
        let flaw = match dice.roll(0..=9) {
            _ if dice.strikes(Case::Leaks, 8) => Some(Flaw::Secret),
            _ if !dice.strikes(Case::Careless, 220) => None,
            0 | 1 => dice.pick(&CHECKS).map(Flaw::Breaks),
            2 => dice.pick(&[Flaw::BreaksSetup, Flaw::Unmet, Flaw::Markers]),
            3 | 4 => Some(Flaw::Ugly),
            _ => Some(Flaw::Clashes),
        };
        self.new_work(&path.map_or(format!("{task}/code"), str::to_owned), task, flaw)
    }

    fn new_work(&mut self, path: &str, task: &TaskId, flaw: Option<Flaw>) -> EditId {
        let edit = self.git.edit(path, Some(task), flaw);
        self.truth.work.insert(edit);
        edit
    }

    pub(super) fn review(&mut self, review: &Assessment, files: &Tree) -> Result<JobEnd> {
        let base = self.git.find(&review.base)?;
        let patch = Patch::between(self.git.tree(base), files);
        let verdict = |verdict, severity: Option<Severity>| {
            let finding = |severity| Finding { severity, file: None, line: None, text: "look here".into() };
            Some(Verdict { verdict, findings: severity.map(finding).into_iter().collect() })
        };
        if let Some(refusal) = self.refusal(&review.reviewer.role) {
            return Ok(refusal);
        }
        if self.dice.strikes(Case::SilentReviewer, 40) {
            // A verdict from a reviewer that then failed is no verdict either.
            let died = JobEnd { verdict: verdict(Judgement::Pass, None), ..JobEnd::bare(Ending::Exited(1)) };
            return Ok(if self.dice.one_in(2) { died } else { JobEnd::bare(Ending::SUCCESS) });
        }
        let is_ugly = self.git.has_flaw(&patch.added, Flaw::Ugly);
        if is_ugly {
            self.dice.count(Case::Objection);
        }
        let lane = self.truth.lane(&review.task)?;
        let verdict = if is_ugly || self.dice.strikes(Case::Whim, 40) {
            lane.objected = true;
            lane.objections.push((review.reviewer.clone(), patch, base));
            let blocking = verdict(Judgement::Pass, Some(Severity::Blocking));
            if self.dice.one_in(2) { blocking } else { verdict(Judgement::Fail, None) }
        } else {
            lane.approvals.push((review.reviewer.clone(), patch, base));
            verdict(Judgement::Pass, self.dice.one_in(3).then_some(Severity::Minor))
        };
        Ok(JobEnd { verdict, ..JobEnd::bare(Ending::SUCCESS) })
    }
}
