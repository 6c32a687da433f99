//! The bound on job folders: the oldest go, but never those of an open lane.

use std::collections::BTreeSet;
use std::fs;

use fleetlane_core::fleet::Fleet;
use fleetlane_core::id::IntentId;
use fleetlane_store::Txn;

use crate::Result;
use crate::data::Data;

const KEY: &str = "pruned";
/// Effects between one look and the next.
const INTERVAL: u64 = 200;

#[derive(Clone, Copy)]
pub(crate) struct Allowance {
    pub jobs: usize,
    pub bytes: u64,
}

impl Allowance {
    pub const USUAL: Self = Self { jobs: 5000, bytes: 1 << 30 };
    pub const NONE: Self = Self { jobs: 0, bytes: 0 };
}

/// What may be pruned, as of one snapshot.
pub(crate) struct Pruning {
    in_use: BTreeSet<IntentId>,
    /// Later jobs were not in the snapshot.
    newest: IntentId,
}

impl Pruning {
    pub fn of(fleet: &Fleet) -> Self {
        let of_lanes = fleet.lanes.values().flat_map(|lane| &lane.jobs).map(|job| job.id);
        Self { in_use: of_lanes.chain(fleet.intents.iter().map(|(id, _)| *id)).collect(), newest: fleet.last_intent() }
    }

    /// One, if enough has happened since the last.
    pub fn due(txn: &mut Txn) -> Result<Option<Self>> {
        let (txn, fleet) = txn.with_fleet()?;
        if fleet.last_intent().0 < txn.meta(KEY)?.unwrap_or(0) + INTERVAL {
            return Ok(None);
        }
        txn.set_meta(KEY, &fleet.last_intent())?;
        Ok(Some(Self::of(fleet)))
    }

    /// Returns how many folders it removed.
    pub fn apply(&self, data: &Data, allowance: Allowance) -> usize {
        let folders = fs::read_dir(data.join("jobs")).into_iter().flatten().flatten();
        let jobs = folders.filter_map(|folder| folder.file_name().to_str()?.parse().ok().map(IntentId));
        let spare: BTreeSet<_> = jobs.filter(|id| *id <= self.newest && !self.in_use.contains(id)).collect();
        let (mut bytes, mut removed) = (0, 0);
        for (newer, id) in spare.into_iter().rev().enumerate() {
            let folder = data.job(id);
            let files = fs::read_dir(folder.path()).into_iter().flatten().flatten();
            bytes += files.filter_map(|file| file.metadata().ok()).map(|file| file.len()).sum::<u64>();
            if newer >= allowance.jobs || bytes > allowance.bytes {
                removed += usize::from(fs::remove_dir_all(folder.path()).is_ok());
            }
        }
        removed
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn left_by(allowance: Allowance) -> Vec<u64> {
        let common_dir = tempfile::tempdir().unwrap();
        let data = Data::of(common_dir.path());
        for id in (1..=12).map(IntentId) {
            fs::create_dir_all(data.job(id).path()).unwrap();
            fs::write(data.job(id).path().join("log"), [0; 100]).unwrap();
        }
        Pruning { in_use: [IntentId(2)].into(), newest: IntentId(11) }.apply(&data, allowance);
        (1..=12).filter(|id| data.job(IntentId(*id)).path().exists()).collect()
    }

    #[test]
    fn the_oldest_logs_go_and_those_in_use_stay() {
        assert_eq!(left_by(Allowance { jobs: 3, bytes: 1000 }), [2, 9, 10, 11, 12]);
        assert_eq!(left_by(Allowance { jobs: 100, bytes: 250 }), [2, 10, 11, 12]);
        assert_eq!(left_by(Allowance::NONE), [2, 12]);
    }
}
