//! Publishing a lane: its commits, its branch and its pull request, and the commits that people push there.

use super::Edition;
use crate::effect::{Effect, Push, Seal};
use crate::event::{EventKind, some_of};
use crate::forge::{Call, Propose, PullState, Reply, linkage};
use crate::gate::pull::Snag;
use crate::id::Sha;
use crate::lane::{Cause, Lane, Stage};
use crate::outcome::Outcome;
use crate::step::Step;

impl Lane {
    fn edition(&self) -> Edition {
        Edition {
            head: self.head_sha.clone(),
            is_proven: self.is_proven(),
            reviews: self.reviews.len(),
            hold: self.hold().map(|hold| hold.since),
        }
    }

    pub(super) fn subject(&self) -> String {
        linkage::defuse(&self.title.replace(char::is_control, " "))
    }

    fn push(&self) -> Option<Push> {
        let own = &self.publication;
        Some(Push {
            task: self.task.clone(),
            base: self.gates.source(),
            head: self.head_sha.clone()?,
            replaces: own.offered.clone(),
            delivered: own.delivered.clone(),
            theirs: own.theirs.clone(),
        })
    }
}

impl Step<'_> {
    /// A draft is published as soon as its scope has passed, so that the forge's checks run beside the other gates.
    pub(crate) fn publish(&mut self, lane: &mut Lane) {
        let (Some(push), Some(base_sha)) = (lane.push(), lane.base_sha.clone()) else { return };
        let (own, head, is_proven) = (&lane.publication, Some(push.head.clone()), lane.is_proven());
        if own.state() == Some(&PullState::Closed) {
            self.hold(lane, Cause::Pull(Snag::Closed), lane.publication.closed(), "");
        } else if own.sealed != head {
            let (task, theirs, method) = (push.task, own.theirs.clone(), lane.gates.merge);
            let seal = Seal { task, title: lane.subject(), base_sha, head: push.head, theirs, method };
            self.ask(lane, Effect::Seal(seal), None);
        } else if !is_proven && (own.is_ready || own.has_no_drafts) {
            // Anyone could merge what is not a draft, so it gets nothing unproven, and must not claim to be proven.
            if own.number.is_some() && own.described.as_ref().is_none_or(|edition| edition.is_proven) {
                self.propose(lane, false);
            } else {
                lane.stage = Stage::Checking;
            }
        } else if !is_proven && own.delivered.is_some() && own.delivered != head && !own.was_looked_at {
            self.ask_forge(lane, Call::Find(push.task));
        } else if own.delivered != head || own.is_in_doubt {
            // The reply may be lost.
            (lane.publication.is_in_doubt, lane.publication.was_looked_at) = (true, false);
            lane.publication.offer(&push.head);
            self.ask(lane, Effect::Push(push), None);
        } else if own.described != Some(lane.edition()) {
            self.propose(lane, false);
        } else if is_proven {
            self.await_forge(lane);
        } else {
            lane.stage = Stage::Checking;
        }
    }

    pub(super) fn propose(&mut self, lane: &mut Lane, marks_ready: bool) {
        let Some(head) = lane.head_sha.clone() else { return };
        let (task, base, title, own) = (lane.task.clone(), lane.gates.base.clone(), lane.subject(), &lane.publication);
        let propose = Propose {
            task,
            base,
            title,
            head,
            number: own.number,
            former: own.former,
            earlier: [own.offered.as_slice(), &own.superseded].concat(),
            as_draft: !own.has_no_drafts,
            marks_ready,
        };
        self.ask_forge(lane, Call::Propose(propose));
    }

    /// Whoever reads its pull request should know that it is not to be merged. It is tried once.
    pub(crate) fn describe_hold(&mut self, lane: &mut Lane) {
        let is_telling = |cause: &Cause| match cause {
            Cause::AttemptsSpent | Cause::RoundsSpent | Cause::ReturnsSpent | Cause::Reported(_) => true,
            Cause::Ordered(_) | Cause::Stopped | Cause::Pull(Snag::Uprooted) => lane.publication.is_ready,
            _ => false,
        };
        let is_due = lane.publication.number.is_some() && lane.hold().is_some_and(|hold| is_telling(&hold.cause));
        if is_due && lane.publication.described != Some(lane.edition()) && self.limit_of(lane).is_none() {
            lane.publication.described = Some(lane.edition());
            self.propose(lane, false);
        }
    }

    pub(crate) fn published(&mut self, lane: &mut Lane, outcome: Outcome) {
        let (own, branch) = (&mut lane.publication, lane.task.branch());
        match outcome {
            Outcome::Sealed(head) if Some(&head) == lane.head_sha.as_ref() => own.sealed = Some(head),
            Outcome::Sealed(_) => lane.stage = Stage::Inspecting,
            Outcome::Done => {
                if own.delivered != lane.head_sha {
                    // They were for another head.
                    own.waived.retain(|snag| !matches!(snag, Snag::Overdue | Snag::Linkage));
                    (own.waived_checks, own.draft_runs, own.refusals, own.delays, own.in_base) = Default::default();
                }
                (own.delivered, own.is_in_doubt) = (lane.head_sha.clone(), false);
                // From now on, an earlier head on the remote is a person's doing.
                own.superseded.extend(own.offered.extract_if(.., |head| Some(&*head) != lane.head_sha.as_ref()));
                self.wrote(lane);
            }
            Outcome::Overtaken => lane.stage = Stage::Adopting,
            Outcome::BranchTaken => self.yield_branch(lane),
            Outcome::Forge(Reply::Found { is_ready }) => (own.is_ready, own.was_looked_at) = (is_ready, !is_ready),
            Outcome::Forge(Reply::Gone) => self.lost_its_pull(lane),
            Outcome::Forge(Reply::NoDrafts) if !own.has_no_drafts => own.has_no_drafts = true,
            Outcome::Forge(Reply::Proposed { number, url, is_draft, closes }) => {
                self.proposed(lane, number, url, is_draft, closes);
            }
            Outcome::Adopted { head, theirs } => {
                let is_news = theirs.is_some() && theirs != own.theirs;
                theirs.iter().for_each(|theirs| own.offer(theirs));
                (own.is_in_doubt, own.theirs) = (true, theirs.or(own.theirs.take()));
                if is_news {
                    lane.void_reviews();
                    let commit = lane.publication.theirs.as_ref().map_or("", Sha::short);
                    let text = format!("someone has pushed {commit} to {branch}, so it goes through every gate again");
                    self.log(Some(&lane.task), EventKind::Pull, text);
                }
                lane.head_sha = Some(head);
                lane.stage = Stage::Inspecting;
            }
            Outcome::Diverged(paths) => {
                let reason =
                    format!("what someone has pushed to {branch} conflicts with its work in {}", some_of(&paths));
                self.hold(lane, Cause::Pull(Snag::Diverged), reason, &paths.join("\n"));
            }
            Outcome::BranchInUse(path) => {
                self.hold(lane, Cause::BranchInUse, format!("{branch} is checked out in {path}"), "");
            }
            other => self.stumble(lane, false, &other.complaint()),
        }
    }

    pub(super) fn lost_its_pull(&mut self, lane: &mut Lane) {
        let reason = format!("the forge no longer has {}", lane.publication.name());
        lane.publication.give_up();
        self.hold(lane, Cause::Pull(Snag::Gone), reason, "");
    }

    pub(super) fn proposed(
        &mut self,
        lane: &mut Lane,
        number: u64,
        url: String,
        is_draft: bool,
        closes: Option<String>,
    ) {
        let edition = lane.edition();
        let own = &mut lane.publication;
        if own.number.replace(number) != Some(number) {
            let what = if is_draft { "a draft" } else { "open" };
            self.log(Some(&lane.task), EventKind::Pull, format!("#{number} is {what}: {url}"));
        }
        (own.url, own.closes, own.described, own.is_ready) = (Some(url), closes, Some(edition), !is_draft);
        own.was_a_draft |= is_draft;
        self.wrote(lane);
    }

    /// Takes a person's commits into the lane's branch, which cannot move under a worktree.
    pub(crate) fn adopt_commits(&mut self, lane: &mut Lane) {
        if lane.is_seated() {
            self.give_worktree_back(lane);
        } else if let Some(push) = lane.push() {
            self.ask(lane, Effect::Adopt(push), None);
        }
    }
}
