//! What this process may do, if it acts for an agent and not for the operator.

use std::sync::OnceLock;

use fleetlane_core::graph::Source;
use fleetlane_core::mandate::Mandate;
use fleetlane_core::task::{Status, Task};
use fleetlane_store::Txn;

use crate::data::Data;
use crate::find::find_families;
use crate::view::{Group, Viewer};
use crate::{Error, Kind, Result};

static ASSUMED: OnceLock<Mandate> = OnceLock::new();

/// From now on this process acts for an agent. Returns its mandate, which is never more than it had.
pub fn act_for_an_agent(granted: Option<Mandate>) -> Mandate {
    *ASSUMED.get_or_init(|| granted.into_iter().chain(inherited()).min().unwrap_or_default())
}

fn inherited() -> Option<Mandate> {
    std::env::var_os(Mandate::VARIABLE).map(|word| Mandate::named(&word.to_string_lossy()))
}

/// Nothing, for the operator.
pub(crate) fn current() -> Option<Mandate> {
    ASSUMED.get().copied().or_else(inherited)
}

pub(crate) fn has(needed: Mandate) -> bool {
    current().is_none_or(|mandate| mandate >= needed)
}

/// `what` is the act, as a phrase such as "retrying a lane".
pub(crate) fn require(needed: Mandate, what: &str) -> Result<()> {
    if has(needed) {
        return Ok(());
    }
    let hint = format!(
        "ask the operator to do it on the board or in a terminal of their own, or to allow it with `fleetlane connect AGENT --allow {}`",
        needed.as_str()
    );
    Err(Error::new(Kind::Refused, format!("{what} is for the operator, and not for an agent"), hint))
}

/// For an act that would answer a question to the operator, if one of these tasks, or one below them, has one.
pub(crate) fn require_if_asked(txn: &mut Txn, data: &Data, ids: &[String]) -> Result<()> {
    if has(Mandate::Retry) {
        return Ok(());
    }
    let nodes = find_families(txn, ids)?;
    let tasks = Viewer::new(txn.with_fleet()?, data)?.tasks(nodes.iter().map(|node| &node.id))?;
    let asked = tasks.iter().find(|task| task.standing.group == Group::NeedsYou);
    asked.map_or(Ok(()), |task| require(Mandate::Retry, &format!("settling what {} waits for", task.id)))
}

/// For a task's new text, if that would get round a gate or a question to the operator.
pub(crate) fn require_for_a_change(txn: &mut Txn, new: &Task) -> Result<()> {
    let Some(node) = (!has(Mandate::Decide)).then(|| txn.node(&new.id)).transpose()?.flatten() else { return Ok(()) };
    let mut is_the_operators = txn.fleet()?.lanes.get(&new.id).is_some() || node.doubt().is_some();
    is_the_operators |= node.status != Status::Draft && node.parent.is_some() && node.parent != new.parent;
    for need in node.needs.iter().filter(|need| !new.needs.contains(need)) {
        is_the_operators |=
            txn.node(need)?.is_some_and(|need| need.status != Status::Done && !need.status.is_unclaimed());
    }
    if is_the_operators && txn.task(&new.id)?.as_ref() != Some(new) {
        return require(Mandate::Decide, &format!("this change to {}", new.id));
    }
    Ok(())
}
