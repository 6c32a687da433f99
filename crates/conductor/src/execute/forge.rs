//! Calls to a hosted forge. Each reads before it writes, so that a lost reply makes nothing happen twice.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use fleetlane_core::forge::{Address, Call, MergeAnswer, Merging, Propose, Pull, PullState, Reply, Trouble, linkage};
use fleetlane_core::id::TaskId;
use fleetlane_forges::{Answer, Host, Merge, NewPull, Proposal};

use super::{Executor, Known};
use crate::pull_body::Body;
use crate::{Error, Result};

/// One connection for each repository, made when a call first needs it.
#[derive(Default)]
pub(super) struct Hosts(Mutex<BTreeMap<Address, Arc<dyn Host>>>);

impl Hosts {
    /// After a refusal, the next call looks for a token again.
    pub fn with<T>(&self, address: &Address, call: impl FnOnce(&dyn Host) -> Result<T>) -> Result<T> {
        let hosts = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let known = hosts().get(address).cloned();
        let host = known.map_or_else(|| fleetlane_forges::connect(address).map(Arc::from), Ok)?;
        let host = hosts().entry(address.clone()).or_insert(host).clone();
        let result = call(&*host);
        if matches!(&result, Err(Error { trouble: Some(Trouble::Denied(_)), .. })) {
            hosts().remove(address);
        }
        result
    }
}

/// What cannot be read for good must not keep the rest from the worker.
fn or_why(text: Answer<String>) -> Answer<String> {
    match text {
        Err(Trouble::Denied(why)) => Ok(format!("(It could not be read: {why})")),
        text => text,
    }
}

fn read(host: &dyn Host, number: u64) -> Answer<Pull> {
    let pull = host.pulls(&[number])?.remove(&number);
    pull.unwrap_or_else(|| Err(format!("#{number} was not in the reply"))).map_err(Trouble::Unknown)
}

impl Executor {
    pub(super) fn call(&self, address: &Address, call: &Call, known: &Known) -> Result<Reply> {
        let done = |()| Reply::Done;
        let reply = self.hosts.with(address, |host| {
            Ok(match call {
                Call::Poll { numbers, bases } => {
                    let policies =
                        bases.iter().map(|base| Ok((base.clone(), host.policy(base)?))).collect::<Answer<_>>()?;
                    Reply::Polled { policies, pulls: host.pulls(numbers)?, spent: host.take_spent() }
                }
                Call::Find(task) => {
                    Reply::Found { is_ready: open_pull(host, task)?.is_some_and(|pull| !pull.is_draft) }
                }
                Call::Propose(asked) => propose(host, asked, known.body()?)?,
                Call::Merge(merging) => self.merge(host, merging)?,
                Call::ReadLogs(checks) => {
                    Reply::Logs(checks.iter().map(|it| Ok((it.clone(), or_why(host.log(it))?))).collect::<Answer<_>>()?)
                }
                Call::ReadRemarks { number, objections } => {
                    let remarks = objections.iter().map(|it| Ok((it.clone(), or_why(host.remarks(*number, it))?)));
                    Reply::Remarks(remarks.collect::<Answer<_>>()?)
                }
                Call::Dequeue(number) => host.dequeue(*number).map(done)?,
                Call::Withdraw { task, number, text } => withdraw(host, task, *number, text)?,
                Call::ReadIssue(number) => Reply::Issue(host.issue(*number)?),
                Call::ReadRivals(number) => match host.issue(*number) {
                    Err(Trouble::Denied(_)) => Reply::Rivals(Vec::new()),
                    issue => Reply::Rivals(issue?.pulls),
                },
                Call::ClaimIssue(number) => host.claim_issue(*number).map(done)?,
                Call::CloseIssue(number) => {
                    host.close_issue(*number).and_then(|()| host.release_issue(*number)).map(done)?
                }
                Call::Comment { number, text } => host.comment(*number, text).map(done)?,
            })
        })?;
        self.secrets.redact_record(&reply).map_err(Error::fault)
    }

    fn merge(&self, host: &dyn Host, merging: &Merging) -> Result<Reply> {
        let Merging { task, number, method, title, base, base_sha, .. } = merging;
        let tip = self.repo.fresh_tip(base)?.sha;
        if !self.repo.contains(&tip, base_sha)? {
            return Ok(Reply::Uprooted);
        }
        // A forge can fail after it has moved the base, and leave the pull request open.
        let mut answer = self.repo.landed_as(task, base_sha, &merging.pull.head, &tip)?.map(MergeAnswer::InBase);
        let (policy, mut pull) = (host.policy(&base.branch)?, read(host, *number)?);
        // It then also goes on showing the old tip.
        pull.base_tip
            .iter_mut()
            .filter(|it| self.repo.contains(&tip, it).unwrap_or(false))
            .for_each(|it| *it = tip.clone());
        // The gate has judged the facts with their secrets masked.
        let masked = self.secrets.redact_record(&(pull.clone(), policy.clone())).map_err(Error::fault)?;
        if answer.is_none() && merging.is_about(&masked.0, &masked.1) {
            let (message, enqueue) = (&self.merge_message(merging)?, policy.has_queue);
            answer = Some(host.merge(&Merge {
                number: *number,
                head: &pull.head,
                method: *method,
                title,
                message,
                enqueue,
            })?);
            pull = read(host, *number).unwrap_or(pull);
        }
        // The allowance for polls is not for this.
        host.take_spent();
        Ok(Reply::Merge { answer, pull: Box::new(pull), policy })
    }

    /// A squash would otherwise credit nobody who has pushed to the lane.
    fn merge_message(&self, Merging { task, base_sha, theirs, .. }: &Merging) -> Result<String> {
        let authors = theirs.as_ref().map(|theirs| self.repo.other_authors(base_sha, theirs)).transpose()?;
        let credits = authors.iter().flatten().map(|author| format!("Co-authored-by: {}\n", linkage::defuse(author)));
        Ok(format!("Task: {task}\n{}", credits.collect::<String>()))
    }
}

fn open_pull(host: &dyn Host, task: &TaskId) -> Answer<Option<Proposal>> {
    Ok(host.find_pull(&task.branch())?.filter(|pull| pull.state == PullState::Open))
}

fn withdraw(host: &dyn Host, task: &TaskId, number: Option<u64>, text: &str) -> Answer<Reply> {
    let number = if number.is_some() { number } else { open_pull(host, task)?.map(|pull| pull.number) };
    let Some(number) = number else { return Ok(Reply::Done) };
    host.close_pull(number)?;
    match read(host, number)? {
        pull @ Pull { state: PullState::Merged { .. }, .. } => Ok(Reply::Merged { number, pull: pull.into() }),
        _ => host.comment(number, text).map(|()| Reply::Done),
    }
}

fn propose(host: &dyn Host, asked: &Propose, body: &Body) -> Result<Reply> {
    let Propose { task, base, title, head, number, as_draft, marks_ready, .. } = asked;
    let is_the_lanes = |found: &Proposal| asked.owns(found.number, &found.state, &found.head);
    let mut pull = match (host.find_pull(&task.branch())?.filter(is_the_lanes), number) {
        (Some(found), _) => found,
        (None, Some(number)) if host.pulls(&[*number])?.values().all(|pull| pull.is_err()) => return Ok(Reply::Gone),
        (None, Some(number)) => return Err(Trouble::Unknown(format!("#{number} is not found by its branch")).into()),
        (None, None) => {
            let new = NewPull { branch: &task.branch(), base, title, body: &body.within(""), is_draft: *as_draft };
            let Some(opened) = host.open_pull(&new)? else { return Ok(Reply::NoDrafts) };
            opened
        }
    };
    let text = body.within(&pull.body);
    if pull.state == PullState::Open && text.trim() != pull.body.trim() {
        host.set_body(pull.number, &text)?;
    }
    // The gate has passed one head, and marking ready cannot be pinned to it.
    if *marks_ready && pull.state == PullState::Open && pull.head == *head {
        host.mark_ready(pull.number)?;
        pull.is_draft = false;
    }
    Ok(Reply::Proposed { number: pull.number, url: pull.url, is_draft: pull.is_draft, closes: body.closes.clone() })
}
