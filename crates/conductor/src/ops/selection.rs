//! Which tasks `run` and `dispatch` are asked for, and on what terms.

use super::add::{Add, from_words, words};
use crate::find::{find, find_with_follow_ups, is_open, named_or_open};
use crate::intake::admit;
use crate::{Error, Result, mandate};
use fleetlane_core::graph::{Entry, Node, Wanted};
use fleetlane_core::id::TaskId;
use fleetlane_core::mandate::Mandate;
use fleetlane_git::Repo;
use fleetlane_jobs::Secrets;
use fleetlane_store::Txn;
use std::collections::BTreeSet;

/// The tasks that a run is asked for. Words become a task.
pub(super) fn select(txn: &mut Txn, repo: &Repo, inputs: &[String]) -> Result<Vec<Node>> {
    if let Some(words) = words(inputs) {
        let entry = Entry::new(from_words(txn, words, &Add::default())?, Wanted::Queued);
        let id = entry.task.id.clone();
        admit(txn, repo, vec![entry], &[])?;
        return Ok(vec![find(txn, id.as_str())?]);
    }
    if inputs.is_empty() {
        return in_campaign(txn, txn.nodes()?.into_iter().filter(is_open).collect());
    }
    named_or_open(txn, inputs, find_with_follow_ups(txn, inputs).map_err(with_words_hint)?)
}

/// Those that no campaign shuts out. A lane that is open is conducted in any case.
pub(super) fn in_campaign(txn: &Txn, mut nodes: Vec<Node>) -> Result<Vec<Node>> {
    if let Some((number, _)) = txn.campaign()? {
        let members: BTreeSet<TaskId> = txn.members(number)?.into_iter().collect();
        nodes.retain(|node| members.contains(&node.id));
    }
    Ok(nodes)
}

/// The reason for `--allow-uncommitted`, which goes into briefs.
pub(super) fn excuse(why: &str) -> Result<String> {
    mandate::require(Mandate::Decide, "sending briefs without the uncommitted instructions")?;
    if why.trim().is_empty() {
        return Err(Error::usage("--allow-uncommitted needs its reason", "say why these tasks are unaffected"));
    }
    Ok(Secrets::of_this_process().redact_text(why))
}

fn with_words_hint(error: Error) -> Error {
    Error { hint: format!("{}; to describe a new one, put its words in quotes", error.hint), ..error }
}
