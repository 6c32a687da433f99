//! Where a ticket is kept: behind the operator's commands, or on the forge as an issue.

use serde::{Deserialize, Serialize};

use crate::config::Tracker;
use crate::control::reading::Reading;
use crate::effect::{Effect, Errand};
use crate::event::gist;
use crate::forge::{Address, Call, IssueState, Linked, Reply, linkage};
use crate::id::TaskId;
use crate::lane::Gates;
use crate::outcome::Outcome;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
pub(super) enum Desk {
    Commands(Tracker),
    Forge { address: Address, number: u64 },
}

pub(super) enum Request<'a> {
    Read,
    Claim,
    Close,
    Comment(&'a str),
}

impl Gates {
    /// The forge's issue that is its ticket. A `[tracker]` has all tickets.
    pub fn issue(&self) -> Option<(Address, u64)> {
        let (address, ticket) =
            (&self.hosted.as_ref().filter(|_| self.tracker.is_none())?.address, self.ticket.as_ref()?);
        address.locate(ticket).or_else(|| address.locate(&format!("#{ticket}")))
    }

    pub(super) fn desk(&self) -> Option<Desk> {
        self.tracker
            .clone()
            .map(Desk::Commands)
            .or_else(|| self.issue().map(|(address, number)| Desk::Forge { address, number }))
    }
}

fn issue_in(outcome: &Outcome) -> Option<&IssueState> {
    if let Outcome::Forge(Reply::Issue(issue)) = outcome { Some(issue) } else { None }
}

impl Desk {
    /// Nothing, if the tracker has no command for that.
    pub fn effect(&self, request: Request, id: &str, task: &TaskId) -> Option<Effect> {
        match self {
            Self::Commands(tracker) => {
                let (command, text) = match request {
                    Request::Read => (&tracker.state, None),
                    Request::Claim => (&tracker.claim, None),
                    Request::Close => (&tracker.close, None),
                    Request::Comment(text) => (&tracker.comment, Some(text)),
                };
                let argv = command.iter().map(String::as_str).chain(text).chain([id]).map(str::to_owned).collect();
                let errand = Errand { argv, task: Some(task.clone()), timeout: tracker.timeout };
                (!command.is_empty()).then_some(Effect::Errand(errand))
            }
            &Self::Forge { ref address, number } => {
                let call = match request {
                    Request::Read => Call::ReadIssue(number),
                    Request::Claim => Call::ClaimIssue(number),
                    Request::Close => Call::CloseIssue(number),
                    Request::Comment(text) => Call::Comment { number, text: linkage::defuse(text) },
                };
                Some(Effect::Call(address.clone(), call))
            }
        }
    }

    pub fn can_act(&self, closing: bool) -> bool {
        let Self::Commands(tracker) = self else { return true };
        !if closing { &tracker.close } else { &tracker.claim }.is_empty()
    }

    pub fn address(&self) -> Option<&Address> {
        if let Self::Forge { address, .. } = self { Some(address) } else { None }
    }

    /// What a read has said, and who we are there if that is known.
    pub fn read(&self, outcome: &Outcome) -> (Reading, Option<String>) {
        match (self, issue_in(outcome)) {
            (Self::Commands(tracker), _) => (Reading::of(tracker, outcome), tracker.assignee.clone()),
            (_, None) => (Reading::Unknown(gist(&outcome.clone().complaint())), None),
            (_, Some(IssueState { is_open, assignees, user, .. })) => {
                let reading = match assignees.iter().find(|who| who.eq_ignore_ascii_case(user)).or(assignees.first()) {
                    _ if !is_open => Reading::Closed("closed".to_owned()),
                    Some(who) => Reading::Claimed("open".to_owned(), who.clone()),
                    None => Reading::Unclaimed("open".to_owned()),
                };
                (reading, Some(user.clone()))
            }
        }
    }
}

/// The open pull requests that a read has found for an open ticket.
pub(super) fn pulls_in(outcome: &Outcome) -> &[Linked] {
    issue_in(outcome).filter(|issue| issue.is_open).map_or(&[], |issue| &issue.pulls)
}
