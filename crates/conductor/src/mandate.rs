//! What this process may do, if it acts for an agent and not for the operator.

use std::sync::OnceLock;

use fleetlane_core::graph::Node;
use fleetlane_core::mandate::Mandate;
use fleetlane_store::Txn;

use crate::home::Data;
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
    let hint = format!(
        "ask the operator to do it on the board or in a terminal of their own, or to allow it with `fleetlane connect AGENT --allow {}`",
        needed.as_str()
    );
    let refusal = || Error::new(Kind::Refused, format!("{what} is for the operator, and not for an agent"), hint);
    if has(needed) { Ok(()) } else { Err(refusal()) }
}

/// For an act that would answer a question to the operator, if one of these tasks has one.
pub(crate) fn require_if_asked(txn: &mut Txn, data: &Data, nodes: &[Node]) -> Result<()> {
    if has(Mandate::Retry) {
        return Ok(());
    }
    let tasks = Viewer::new(txn.with_fleet()?, data)?.tasks(nodes.iter().map(|node| &node.id))?;
    let asked = tasks.iter().find(|task| task.standing.group == Group::NeedsYou);
    asked.map_or(Ok(()), |task| require(Mandate::Retry, &format!("settling what {} waits for", task.id)))
}
