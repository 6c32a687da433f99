//! The stored scope of `run`, which whichever conductor is alive serves.

use fleetlane_store::Txn;
use serde::{Deserialize, Serialize};

use crate::Result;

const KEY: &str = "watch";
const EMPTIED: &str = "emptied";

/// A detached run that stays when nothing can move.
#[derive(Serialize, Deserialize)]
struct Watch {
    excuse: Option<String>,
    /// It also wants the tasks that are queued later.
    everything: bool,
}

/// A watch of some tasks does not narrow a watch of all.
pub(crate) fn watch(txn: &Txn, excuse: Option<String>, everything: bool) -> Result<()> {
    if everything || !is_watched(txn)? {
        txn.set_meta(KEY, &Some(Watch { excuse, everything }))?;
    }
    Ok(())
}

pub(crate) fn is_watched(txn: &Txn) -> Result<bool> {
    Ok(txn.meta::<Option<Watch>>(KEY)?.flatten().is_some())
}

/// Says whether the scope is watched.
pub(crate) fn take_in_newcomers(txn: &Txn) -> Result<bool> {
    let Some(Watch { excuse, everything }) = txn.meta(KEY)?.flatten() else { return Ok(false) };
    if everything {
        txn.want(&txn.unwanted()?, excuse.as_deref())?;
    }
    Ok(true)
}

/// Also ends every `run` that would fill it again.
pub(crate) fn empty(txn: &Txn) -> Result<()> {
    txn.want_nothing()?;
    txn.set_meta(KEY, &None::<Watch>)?;
    Ok(txn.set_meta(EMPTIED, &(times_emptied(txn)? + 1))?)
}

pub(crate) fn times_emptied(txn: &Txn) -> Result<u64> {
    Ok(txn.meta(EMPTIED)?.unwrap_or(0))
}
