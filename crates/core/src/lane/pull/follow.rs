//! Following a pull request: what a lane does about the facts that a poll brings.

use super::Route;
use crate::config::Until;
use crate::effect::{Couple, Effect};
use crate::event::{EventKind, gist, some_of};
use crate::forge::{Call, Check, Objection, Pull, Reply};
use crate::gate::pull::{Gate, Ruling, Snag};
use crate::id::IntentId;
use crate::lane::{Cause, Lane, Setback, Stage};
use crate::outcome::{Coupling, Outcome};
use crate::step::Step;

/// Enough to start on. The rest often fail for the same reason.
const LOGS_READ: usize = 5;

impl Step<'_> {
    pub(crate) fn await_forge(&mut self, lane: &mut Lane) {
        lane.stage = Stage::Awaiting;
        (lane.publication.waits_since, lane.publication.waits_for) = (Some(self.now), None);
        (lane.publication.is_unrivalled, lane.publication.has_marked_ready) = (false, false);
        self.expect_news(lane);
    }

    /// Takes in what the effect `read` has found. Says whether that is news.
    pub(crate) fn see(&mut self, lane: &mut Lane, read: IntentId, pull: Pull) -> bool {
        let own = &mut lane.publication;
        let may_be_outdated = own.written >= Some(read) || (lane.pending.is_some() && lane.stage.is_on_the_forge());
        if may_be_outdated && !pull.is_merged() {
            return false;
        }
        if pull.is_draft {
            own.draft_runs.extend(pull.checks.iter().map(|check| check.id.clone()));
        }
        if Some(&pull.head) == own.delivered.as_ref() {
            own.superseded.clear();
        }
        own.is_counted = false;
        own.was_a_draft |= pull.is_draft;
        own.was_seen_ready |= !pull.is_draft;
        (own.is_ready, own.is_fresh) = (!pull.is_draft, true);
        let is_news = own.seen.as_ref() != Some(&pull);
        own.seen = Some(pull);
        // Only the operator closes a pane in the middle of a turn.
        let has_pane = lane.pulses().any(|(_, pulse)| pulse.pane.is_some());
        if let Some(job) = lane.pending.filter(|_| is_news && lane.publication.is_merged() && !has_pane) {
            self.interrupt(job);
        }
        is_news
    }

    pub(super) fn gate<'l>(&'l self, lane: &'l Lane) -> Option<Gate<'l>> {
        let (hosted, pull) = (lane.hosted()?, lane.publication.seen.as_ref()?);
        Some(Gate { lane, hosted, pull, policy: self.fleet.policy_of(lane)? })
    }

    /// For a lane that awaits the forge, or that has passed its gate and may have to come back.
    pub(crate) fn follow(&mut self, lane: &mut Lane) {
        // A bar is about to hold it, and nothing may be marked ready meanwhile.
        if !lane.publication.is_fresh || self.fleet.own_bars(lane).next().is_some() {
            return;
        }
        let Some(ruling) = self.gate(lane).map(|gate| gate.rule()) else { return };
        let passes = matches!(ruling, Ruling::MarkReady | Ruling::Green);
        let is_at_the_gate = lane.stage != Stage::Ready;
        // A train asks git for itself.
        let is_for_people = ruling == Ruling::MarkReady || (passes && lane.gates.until == Until::PrOpenGreen);
        if (passes || matches!(ruling, Ruling::Wait(_))) && is_at_the_gate && self.test_merge(lane, is_for_people) {
            return;
        }
        if passes && is_at_the_gate && (self.recount(lane) || self.look_for_rivals(lane)) {
            return;
        }
        if is_for_people && lane.stage == Stage::Awaiting && self.read_policy_again(lane) {
            return lane.publication.is_fresh = false;
        }
        lane.publication.is_fresh = false;
        if ruling != Ruling::Green && lane.stage != Stage::Awaiting {
            self.await_forge(lane);
        }
        self.obey_ruling(lane, ruling);
    }

    pub(super) fn obey_ruling(&mut self, lane: &mut Lane, ruling: Ruling) {
        let Some(number) = lane.publication.number else { return };
        self.note_checks(lane);
        match ruling {
            Ruling::Wait(what) => self.wait_for(lane, what),
            Ruling::Overtaken => lane.stage = Stage::Adopting,
            Ruling::Failed(checks) => {
                self.ask_forge(lane, Call::ReadLogs(checks.into_iter().take(LOGS_READ).collect()))
            }
            Ruling::Objected(objections) => self.ask_forge(lane, Call::ReadRemarks { number, objections }),
            Ruling::Hold(snag, reason) => self.hold_pull(lane, snag, reason),
            Ruling::MarkReady if lane.publication.has_marked_ready && lane.is_overdue(self.now) => {
                let why = lane.outage.as_ref().map(|outage| format!(": {}", outage.why)).unwrap_or_default();
                self.wait_for(lane, format!("the forge to mark it ready{why}"));
            }
            Ruling::MarkReady => {
                lane.publication.has_marked_ready = true;
                self.propose(lane, true);
            }
            Ruling::Green => self.turn_green(lane),
        }
    }

    fn note_checks(&self, lane: &mut Lane) {
        if let Some(noted) = self.gate(lane).map(|gate| (gate.checks().names(), gate.checks().passed_over())) {
            (lane.publication.required, lane.publication.optional) = noted;
        }
    }

    fn wait_for(&mut self, lane: &mut Lane, what: String) {
        if lane.is_overdue(self.now) {
            self.hold_pull(lane, Snag::Overdue, format!("after {}, it still waits for {what}", lane.patience()));
        }
        (lane.publication.waits_for, lane.outage) = (Some(what), None);
    }

    pub(crate) fn hold_pull(&mut self, lane: &mut Lane, snag: Snag, reason: String) {
        let own = &lane.publication;
        let checks =
            own.seen.iter().flat_map(|pull| &pull.checks).filter(|_| matches!(snag, Snag::Optional | Snag::Overdue));
        let lines: Vec<_> = checks.map(Check::to_string).chain(own.url.clone()).collect();
        self.hold(lane, Cause::Pull(snag), reason, &lines.join("\n"));
    }

    fn turn_green(&mut self, lane: &mut Lane) {
        let own = &mut lane.publication;
        own.route = match self.fleet.common.controls.policy(lane.gates.hosted.as_ref(), &lane.gates.base) {
            Some(policy) if policy.has_queue => Route::Queue,
            Some(policy) if policy.up_to_date || own.route == Route::Alone => Route::Alone,
            _ => Route::Train,
        };
        if lane.stage != Stage::Awaiting {
            return;
        }
        for check in &own.optional {
            let text = format!("it goes on without {} ({}): {}", check.name, check.state, check.why);
            self.log(Some(&lane.task), EventKind::Checks, gist(&text));
        }
        let is_default = self.fleet.policy_of(lane).is_none_or(|policy| policy.default_branch == lane.gates.base);
        let own = &lane.publication;
        if let Some(issue) = own.closes.as_ref().filter(|_| !is_default) {
            let text = format!("{} is not the default branch, so Fleetlane closes {issue} itself", lane.gates.base);
            self.log(Some(&lane.task), EventKind::Pull, text);
        }
        let green = if own.required.is_empty() { "no check".to_owned() } else { some_of(&own.required) };
        let text = format!("{}; the forge requires {green}, and {} is green", lane.proof(), lane.publication.name());
        self.log(Some(&lane.task), EventKind::Ready, text);
        lane.stage = if lane.gates.until == Until::PrOpenGreen { Stage::Open } else { Stage::Ready };
        if let Some(url) = lane.publication.url.as_ref().filter(|_| lane.stage == Stage::Open) {
            self.raise(lane.task.as_str(), &format!("{url} is green, and waits for a person's merge"));
        }
    }

    /// A forge cannot tell a conflict from a doubt, and takes a rewritten base as any other. Says whether git is asked.
    fn test_merge(&mut self, lane: &mut Lane, always: bool) -> bool {
        let is_doubted = |pull: &&Pull| {
            (always || pull.may_conflict) && lane.is_behind() && lane.publication.fits != Some(pull.pair())
        };
        let Some(boarding) = lane.publication.seen.as_ref().filter(is_doubted).and_then(|_| lane.boarding()) else {
            return false;
        };
        let couple = Couple { base: lane.gates.source(), behind: None, lanes: vec![boarding] };
        self.ask(lane, Effect::Couple(couple), None);
        true
    }

    pub(crate) fn found_in_base(&mut self, lane: &mut Lane) {
        let Some(commit) = lane.publication.in_base.clone().or(lane.head_sha.clone()) else { return };
        let (base, name) = (&lane.gates.base, lane.publication.name());
        let reason = format!("{base} has its change, as {}, and {name} is still open", commit.short());
        lane.publication.in_base = Some(commit);
        self.hold_pull(lane, Snag::Bypassed, reason);
    }

    /// Its ticket may have gained or lost a task since its body was written. Says whether they are counted.
    fn recount(&mut self, lane: &mut Lane) -> bool {
        let is_due = !lane.publication.is_counted && lane.gates.issue().is_some();
        let Some(ticket) = lane.gates.ticket.clone().filter(|_| is_due) else { return false };
        self.ask(lane, Effect::CountTasks { ticket, apart_from: Some(lane.task.clone()) }, None);
        true
    }

    /// Someone may have opened one since its brief. Says whether the forge is asked.
    fn look_for_rivals(&mut self, lane: &mut Lane) -> bool {
        let own = &lane.publication;
        let is_due = lane.stage == Stage::Awaiting && !own.is_unrivalled && !own.waived.contains(&Snag::Rival);
        let Some((address, number)) = lane.gates.issue().filter(|_| is_due) else { return false };
        self.ask(lane, Effect::Call(address, Call::ReadRivals(number)), None);
        true
    }

    pub(crate) fn followed(&mut self, lane: &mut Lane, outcome: Outcome) {
        match outcome {
            Outcome::Coupled { mut lanes, .. } => match lanes.pop() {
                Some((_, Coupling::ConflictsWithBase(paths))) => {
                    self.return_with_base(lane, Setback::Conflict { paths })
                }
                Some((_, Coupling::BranchMoved)) => lane.stage = Stage::Inspecting,
                Some((_, Coupling::InBase)) => self.found_in_base(lane),
                _ => lane.publication.fits = lane.publication.seen.as_ref().map(Pull::pair),
            },
            Outcome::Forge(Reply::Proposed { number, url, is_draft, closes }) => {
                self.log(Some(&lane.task), EventKind::Pull, format!("#{number} is marked ready"));
                self.proposed(lane, number, url, is_draft, closes);
            }
            Outcome::Forge(Reply::Gone) => self.lost_its_pull(lane),
            Outcome::Counted { open } if (open == 0) == lane.publication.closes.is_some() => {
                lane.publication.is_counted = true;
            }
            Outcome::Counted { .. } => (lane.publication.described, lane.stage) = (None, Stage::Publishing),
            Outcome::Forge(Reply::Logs(logs)) => {
                let names = logs.iter().map(|(check, _)| check.name.clone()).collect();
                let output = logs.iter().map(|(check, log)| format!("{check}\n{log}\n")).collect();
                self.fail_attempt(lane, Setback::Required { names, output });
            }
            Outcome::Forge(Reply::Rivals(pulls)) => {
                let lanes = || self.fleet.lanes.values().chain([&*lane]);
                match pulls.iter().find(|pull| !lanes().any(|lane| lane.has_opened(pull))) {
                    Some(rival) => self.yield_to_rival(lane, rival),
                    None => lane.publication.is_unrivalled = true,
                }
            }
            Outcome::Forge(Reply::Remarks(remarks)) => self.pass_remarks_on(lane, &remarks),
            other => self.stumble(lane, false, &other.complaint()),
        }
    }

    /// It spends no attempt, and has a bound all the same: the person may be a bot.
    fn pass_remarks_on(&mut self, lane: &mut Lane, remarks: &[(Objection, String)]) {
        lane.publication.answered.extend(remarks.iter().map(|(objection, _)| objection.id));
        lane.counts.requests += 1;
        let by = remarks.iter().map(|(objection, _)| objection.by.clone()).collect();
        let remarks = remarks.iter().map(|(objection, text)| format!("{}:\n{text}\n", objection.by)).collect();
        let spent = (lane.counts.requests > lane.gates.review_rounds).then_some(Cause::RoundsSpent);
        self.send_back(lane, Setback::Requested { by, remarks }, spent);
    }

    /// Ends a hold that new facts no longer bear out.
    pub(crate) fn review_snag(&mut self, lane: &mut Lane) {
        let Some(&Cause::Pull(snag)) = lane.hold().map(|hold| &hold.cause) else { return };
        if !snag.is_watched() || !std::mem::take(&mut lane.publication.is_fresh) {
            return;
        }
        let stands = match self.gate(lane).map(|gate| gate.rule()) {
            Some(Ruling::Hold(found, _)) => found == snag,
            Some(Ruling::Wait(what)) if snag == Snag::Overdue => lane.publication.waits_for.replace(what).is_some(),
            Some(Ruling::MarkReady) => snag == Snag::Overdue && lane.publication.is_ready,
            found => found.is_none(),
        };
        if !stands {
            self.resume(lane, &format!("the forge's facts on {} have changed", lane.publication.name()));
        }
    }
}
