//! A worker's turn: the worktree, the job, and what it left.

use super::{Assignment, Cause, JobKind, Lane, Setback, Stage};
use crate::effect::{BranchPlan, Effect, Prepare, Work};
use crate::event::{EventKind, gist};
use crate::faults::Faults;
use crate::id::Sha;
use crate::outcome::{Ending, JobEnd, Outcome, ReportKind, Saved, Uncommitted};
use crate::pulse::Activity;
use crate::step::Step;

/// Enough to steer by, without growing each brief with the size of the fleet.
const OTHER_LANES_SHOWN: usize = 100;

impl Step<'_> {
    pub(super) fn prepare(&mut self, lane: &mut Lane) {
        if !self.claim_ticket(lane) {
            return;
        }
        let minds_instructions = lane.is_new() && lane.excuse.is_none();
        let (Some(site), Some(seat)) = (lane.site(), &mut lane.worktree) else { return };
        let branch = match &lane.head_sha {
            // Even a lane without a head may have a branch: `setup` runs after that is created.
            _ if lane.assignment.restart => BranchPlan::Restart,
            None => BranchPlan::Create,
            Some(head) => BranchPlan::Continue { head: head.clone() },
        };
        // A restart that fails may have moved the branch from under the files all the same.
        seat.prepared &= branch != BranchPlan::Restart;
        let recycle = !seat.prepared;
        let prepare = Prepare {
            site,
            task: lane.task.clone(),
            base: lane.gates.source(),
            greets: lane.hosted().filter(|_| lane.is_new()).map(|hosted| hosted.address.clone()),
            is_unpublished: lane.hosted().is_some() && lane.publication.is_untried(),
            needs: lane.gates.needs.clone(),
            minds_instructions,
            recycle,
            branch,
            merge_base: lane.assignment.merge_base && lane.assignment.conflicts.is_none(),
        };
        let job = prepare.recycle.then_some(JobKind::Setup);
        self.ask(lane, Effect::Prepare(prepare), job);
    }

    pub(super) fn prepared(&mut self, lane: &mut Lane, outcome: Outcome) {
        let branch = lane.task.branch();
        let (started_at, head, merged) = match outcome {
            Outcome::Prepared { started_at, head, merged, unverified } => {
                if let Some(why) = unverified {
                    let text = format!("it is unverified that the agents' instructions are committed: {}", gist(&why));
                    self.log(Some(&lane.task), EventKind::Fault, text);
                }
                (started_at, head, merged)
            }
            Outcome::Uninstructed(paths) => {
                lane.stage = Stage::Queued;
                return self.instructions_read(&lane.repo().clone(), paths);
            }
            Outcome::BranchTaken => return self.yield_branch(lane),
            Outcome::NeedGone(need) => {
                let reason = format!("it needs {need}, which merged but is no longer on {}", lane.gates.base);
                return self.hold(lane, Cause::NeedGone, reason, "");
            }
            Outcome::BranchInUse(path) => {
                return self.hold(lane, Cause::BranchInUse, format!("{branch} is checked out in {path}"), "");
            }
            other => return self.stumble(lane, other.is_lost_job(), &other.complaint()),
        };
        if let Some(seat) = &mut lane.worktree {
            seat.prepared = true;
        }
        lane.head_sha = Some(head);
        lane.assignment.is_unbriefed |= std::mem::take(&mut lane.assignment.restart);
        if let Some(base) = started_at {
            lane.base_sha = Some(base);
        }
        if let Some(merged) = merged {
            if lane.base_sha.as_ref() == Some(&merged.base) {
                lane.publication.outdated_tip = lane.publication.base_tip().cloned();
            } else if lane.assignment.merge_only && !merged.conflicts.is_empty() {
                let conflict = Setback::Conflict { paths: merged.conflicts.clone() };
                self.log(Some(&lane.task), EventKind::SentBack, conflict.summary());
            }
            lane.base_sha = Some(merged.base);
            lane.conflicted.extend(merged.conflicts.iter().cloned());
            lane.assignment.conflicts = Some(merged.conflicts);
        }
        let Assignment { merge_only, was_cut_off, conflicts, .. } = &lane.assignment;
        // A worker that was cut off may have left conflicts half resolved, which git then no longer reports.
        let needs_worker = !merge_only
            || lane.unread().next().is_some()
            || *was_cut_off
            || conflicts.iter().flatten().next().is_some();
        lane.stage = if needs_worker { Stage::Working } else { Stage::Collecting(None) };
    }

    pub(super) fn yield_branch(&mut self, lane: &mut Lane) {
        let branch = lane.task.branch();
        self.collide_with_owner(lane, branch.clone());
        self.hold(lane, Cause::BranchTaken, format!("the branch {branch} exists, and Fleetlane did not create it"), "");
    }

    /// Last of all, so that nothing which the same step hears comes too late to stop a brief.
    pub(crate) fn send_briefs(&mut self) {
        for task in self.fleet.lanes.select(|lane| lane.stage == Stage::Working && !lane.is_busy()) {
            self.with_lane(&task, Self::work);
        }
    }

    fn work(&mut self, lane: &mut Lane) {
        // Preparing takes time, in which a budget can be reached or a provider can turn others away.
        lane.stage = Stage::Queued;
        if !self.fleet.may_start(lane) || lane.lacks_its_ticket() {
            return;
        }
        lane.stage = Stage::Working;
        self.fall_back(lane);
        let (Some(site), Some(base)) = (lane.site(), lane.base_sha.clone()) else { return };
        lane.counts.workers += 1;
        lane.assignment.is_unbriefed = false;
        let notes: Vec<_> = lane.assignment.note.clone().into_iter().chain(self.tell_choices(&lane.task)).collect();
        // Work that went to the gates by hand may come back before any attempt was made.
        lane.assignment.spends_attempt |= lane.counts.attempts == 0;
        lane.counts.attempts += u32::from(lane.assignment.spends_attempt);
        lane.report = None;
        // A worker that died was never inspected, and this one may undo a change that its evidence rests on.
        if lane.gates.reports() && !std::mem::take(&mut lane.assignment.keeps_ticks) {
            lane.ticks.clear();
        }
        let was_cut_off = std::mem::take(&mut lane.assignment.was_cut_off);
        let others = self
            .fleet
            .lanes
            .values()
            .filter(|other| other.keeps_its_write_set() && other.has_write_set() && other.repo() == lane.repo());
        let work = Work {
            site,
            task: lane.task.clone(),
            base,
            gates: lane.gates.clone(),
            attempt: lane.counts.attempts,
            attempts_allowed: lane.attempts_allowed(),
            resume: lane.conversation.clone(),
            setback: lane.assignment.setback.clone(),
            failed_reviews: lane.objections().cloned().collect(),
            conflicts: lane.assignment.conflicts.clone().unwrap_or_default(),
            note: (!notes.is_empty()).then(|| notes.join("\n\n")),
            messages: lane.unread().cloned().collect(),
            earlier_messages: lane.read_earlier().cloned().collect(),
            excuse: lane.excuse.clone(),
            was_cut_off,
            owed: lane.owed(),
            others: others
                .take(OTHER_LANES_SHOWN)
                .map(|other| (other.task.clone(), other.gates.scope.writes.clone()))
                .collect(),
        };
        let text = format!("{}, attempt {} of {}", lane.gates.builder.name, work.attempt, work.attempts_allowed);
        self.log(Some(&lane.task), EventKind::Started, text);
        self.ask(lane, Effect::Work(Box::new(work)), Some(JobKind::Worker { number: lane.counts.workers }));
    }

    pub(super) fn worked(&mut self, lane: &mut Lane, end: JobEnd) {
        let JobEnd { ending, output, conversation, report, ticks, pulse, aside, .. } = end;
        aside.into_iter().for_each(|reference| self.lane_saved(lane, Some(Saved::Aside { reference })));
        let why = format!("the worker {ending}");
        let last_words = output.lines().map(str::trim).rfind(|line| !line.is_empty());
        let text = last_words.map_or(gist(&why), |words| format!("{}: {}", gist(&why), gist(words)));
        // Its pulse has told of a last turn that ended well.
        if pulse.is_none_or(|pulse| pulse.activity != Activity::Over) {
            self.log(Some(&lane.task), EventKind::TurnEnd, text);
        }
        let could_not_resume = lane.conversation.is_some()
            && conversation.is_none()
            && matches!(ending, Ending::Exited(1..) | Ending::AgentFailed(_));
        if conversation.is_some() || could_not_resume {
            // One that was held in a container has gone with that.
            lane.conversation = conversation.filter(|_| lane.gates.upkeep.container.is_none());
        }
        let is_not_its_fault = matches!(
            ending,
            Ending::NotLaunched(_) | Ending::Provider(_) | Ending::Platform(_) | Ending::OutOfMemory(_)
        );
        if could_not_resume || is_not_its_fault {
            lane.counts.attempts -= u32::from(lane.assignment.spends_attempt);
        } else {
            lane.assignment.spends_attempt = false;
        }
        if matches!(ending, Ending::NotLaunched(_)) {
            lane.counts.workers -= 1;
        }
        lane.report = report;
        lane.ticks.extend(ticks.into_iter().filter(|(number, _)| (1..=lane.gates.criteria).contains(number)));

        match ending {
            _ if lane.gave_up().is_some() => lane.stage = Stage::Collecting(None),
            Ending::Provider(_) => {
                lane.assignment.was_cut_off = true;
                lane.stage = Stage::Queued;
            }
            Ending::Lost
            | Ending::PaneGone
            | Ending::Platform(_)
            | Ending::OutOfMemory(_)
            | Ending::Stopped
            | Ending::NotLaunched(_) => {
                lane.stage = Stage::Preparing;
                self.stumble(lane, ending.is_lost(), &why);
            }
            _ if could_not_resume => {
                self.log(
                    Some(&lane.task),
                    EventKind::Fault,
                    "the conversation could not be resumed, so a new one begins",
                );
            }
            Ending::SUCCESS => lane.stage = Stage::Collecting(None),
            ending => lane.stage = Stage::Collecting(Some(Box::new(Setback::Ended { ending, output }))),
        }
        if matches!(lane.stage, Stage::Collecting(_)) {
            lane.faults = Faults::default();
        }
    }

    /// How its job ended is not known. The same attempt is made again.
    pub(super) fn lost_sight_of_worker(&mut self, lane: &mut Lane, why: &str) {
        lane.assignment.spends_attempt = false;
        lane.stage = Stage::Preparing;
        match lane.gates.upkeep.container {
            // Its work has not reached the worktree, so the next worker would begin without it.
            Some(_) if lane.interrupt.is_none() => self.hold(lane, Cause::Fault, gist(why), why),
            _ => self.stumble(lane, false, why),
        }
    }

    pub(super) fn collect(&mut self, lane: &mut Lane) {
        let Some(site) = lane.site() else { return };
        self.ask(lane, Effect::Collect { site, task: lane.task.clone(), title: lane.title.clone() }, None);
    }

    pub(super) fn collected(&mut self, lane: &mut Lane, head: Sha, problem: Option<Uncommitted>) {
        lane.head_sha = Some(head);
        lane.faults = Faults::default();
        // A merge that is still unfinished has to be made again if the worktree is given up.
        let merge_base = lane.assignment.merge_base && problem.is_some();
        let note = lane.assignment.note.take();
        let conflicts = lane.assignment.conflicts.take().filter(|_| merge_base);
        lane.assignment = Assignment { merge_base, conflicts, note, ..Assignment::default() };
        let Stage::Collecting(ended) = std::mem::replace(&mut lane.stage, Stage::Inspecting) else { return };

        if let Some(kind) = lane.gave_up() {
            let note = lane.report.as_ref().and_then(|report| report.note.clone());
            let reason = format!("the worker reports {kind}: {}", note.as_deref().map_or("no note".to_owned(), gist));
            self.hold(lane, Cause::Reported(kind), reason, &note.unwrap_or_default());
        } else if lane.interrupt.is_some() && (ended.is_some() || problem.is_some()) {
            lane.stage = Stage::Queued;
        } else if let Some(setback) = problem.map(Setback::Uncommitted).or(ended.map(|setback| *setback)) {
            self.fail_attempt(lane, setback);
        }
    }
}

impl Lane {
    /// A worker's word is believed when it is bad news.
    fn gave_up(&self) -> Option<ReportKind> {
        self.report.as_ref().map(|report| report.result).filter(|kind| *kind != ReportKind::Done)
    }
}
