//! The forge's gate: what the facts of a pull request allow. What is unknown passes nothing.

mod checks;
mod snag;

pub use checks::Optional;
pub use snag::Snag;

use self::checks::Checks;
use crate::config::{Hosted, Until};
use crate::event::{count, gist, some_of};
use crate::forge::{Check, Objection, Policy, Protection, Pull, PullState};
use crate::lane::{Lane, Publication};

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Ruling {
    /// With what it waits for.
    Wait(String),
    /// The branch has a commit that the lane did not push.
    Overtaken,
    Failed(Vec<Check>),
    Objected(Vec<Objection>),
    Hold(Snag, String),
    MarkReady,
    Green,
}

pub(crate) struct Gate<'a> {
    pub lane: &'a Lane,
    pub hosted: &'a Hosted,
    pub pull: &'a Pull,
    pub policy: &'a Policy,
}

impl Gate<'_> {
    pub fn rule(&self) -> Ruling {
        let checks = self.checks();
        let rulings = self.identity().or_else(|| self.demands(&checks)).or_else(|| self.faults(&checks));
        rulings.or_else(|| self.readiness(&checks)).or_else(|| self.consent()).unwrap_or(Ruling::Green)
    }

    pub fn checks(&self) -> Checks<'_> {
        Checks::new(self.hosted, self.policy, self.pull, self.own())
    }

    fn own(&self) -> &Publication {
        &self.lane.publication
    }

    fn unless_waived(&self, snag: Snag, reason: String) -> Option<Ruling> {
        (!self.own().waived.contains(&snag)).then_some(Ruling::Hold(snag, reason))
    }

    /// Whether this is the change that passed the other gates, bound for the same base.
    fn identity(&self) -> Option<Ruling> {
        let (pull, base) = (self.pull, &self.lane.gates.base);
        if pull.state != PullState::Open {
            Some(Ruling::Hold(Snag::Closed, self.own().closed()))
        } else if pull.base != *base {
            Some(Ruling::Hold(Snag::Retargeted, format!("its pull request is now for {}, and not {base}", pull.base)))
        } else if Some(&pull.head) == self.lane.head_sha.as_ref() {
            None
        } else if self.own().knows(&pull.head) {
            Some(Ruling::Wait("the forge to show the last push".to_owned()))
        } else {
            Some(Ruling::Overtaken)
        }
    }

    /// Whether it is known what the base demands.
    fn demands(&self, checks: &Checks) -> Option<Ruling> {
        let gates = &self.lane.gates;
        if let Protection::Unreadable(why) = &self.policy.protection {
            return self
                .unless_waived(Snag::Policy, format!("what {} requires cannot be read: {}", gates.base, gist(why)));
        }
        let is_unchecked =
            checks.names().is_empty() && gates.checks().is_empty() && self.hosted.required_checks.is_none();
        is_unchecked
            .then(|| self.unless_waived(Snag::Unchecked, "no check is required, here or on the forge".to_owned()))?
    }

    fn faults(&self, checks: &Checks) -> Option<Ruling> {
        let (pull, own) = (self.pull, self.own());
        let objections: Vec<_> = pull.objections.iter().filter(|it| !own.answered.contains(&it.id)).cloned().collect();
        let is_ours = |issue: &&String| own.closes.as_ref().is_some_and(|ours| ours.eq_ignore_ascii_case(issue));
        let others: Vec<_> = pull.closes.iter().filter(|issue| !is_ours(issue)).collect();
        if let failed @ [_, ..] = &checks.failed()[..] {
            Some(Ruling::Failed(failed.to_vec()))
        } else if !objections.is_empty() {
            Some(Ruling::Objected(objections))
        } else if !pull.stacked_on.is_empty() {
            let below: Vec<_> = pull.stacked_on.iter().map(|number| format!("#{number}")).collect();
            Some(Ruling::Hold(Snag::Stacked, format!("it is in a stack, and would merge {} too", some_of(&below))))
        } else if !others.is_empty() {
            self.unless_waived(Snag::Linkage, format!("its pull request would also close {}", some_of(&others)))
        } else {
            None
        }
    }

    fn readiness(&self, checks: &Checks) -> Option<Ruling> {
        let (pull, own) = (self.pull, self.own());
        let is_linked = |issue: &&String| pull.closes.iter().any(|other| other.eq_ignore_ascii_case(issue));
        let can_link = pull.base == self.policy.default_branch && !own.waived.contains(&Snag::Overdue);
        if let awaited @ [_, ..] = &checks.awaited()[..] {
            Some(Ruling::Wait(some_of(awaited)))
        } else if let failed @ [_, ..] = &checks.failed_options()[..] {
            Some(Ruling::Hold(Snag::Optional, format!("an optional check has failed: {}", some_of(failed))))
        } else if let Some(issue) = own.closes.as_ref().filter(|issue| can_link && !is_linked(issue)) {
            Some(Ruling::Wait(format!("the forge to link it to {issue}")))
        } else if pull.is_draft && own.was_seen_ready {
            Some(Ruling::Hold(Snag::Drafted, "someone has made its pull request a draft again".to_owned()))
        } else {
            pull.is_draft.then_some(Ruling::MarkReady)
        }
    }

    /// What people and the repository's settings have to allow.
    fn consent(&self) -> Option<Ruling> {
        let (pull, policy) = (self.pull, self.policy);
        let missing = policy.approvals.saturating_sub(pull.approvals).max(pull.lacks_approval.into());
        if let Some(Objection { by, .. }) = pull.objections.first() {
            Some(Ruling::Hold(
                Snag::Approval,
                format!("its worker has answered {by}, whose request for changes stands"),
            ))
        } else if self.lane.gates.until == Until::PrOpenGreen {
            None
        } else if missing > 0 {
            Some(Ruling::Hold(
                Snag::Approval,
                format!("its pull request lacks {}", count(missing as usize, "approval")),
            ))
        } else if self.hosted.method(policy).is_none() {
            let allowed: Vec<_> = policy.methods.iter().map(|method| method.as_str()).collect();
            let allowed = if allowed.is_empty() { "none".to_owned() } else { allowed.join(", ") };
            let method = self.lane.gates.merge.as_str();
            Some(Ruling::Hold(
                Snag::Method,
                format!("the forge does not allow the method {method}; it allows {allowed}"),
            ))
        } else {
            (policy.up_to_date && pull.base_tip.is_none())
                .then(|| Ruling::Wait("the forge to name the base's tip".into()))
        }
    }
}
