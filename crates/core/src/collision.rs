//! Collisions: recorded overlaps between lanes, each with its safe action.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::event::EventKind;
use crate::fleet::Fleet;
use crate::gate::scope::Scope;
use crate::id::TaskId;
use crate::lane::Lane;
use crate::paths::overlap;
use crate::step::Step;

/// A thousand lanes may wait behind one, whose own record must stay small.
const MOST_BEHIND: usize = 20;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Collision {
    /// The one that was there first comes first.
    pub lanes: [TaskId; 2],
    pub kind: Kind,
    pub safe_action: SafeAction,
    pub state: CollisionState,
    /// What they have in common.
    pub over: String,
    pub since: Timestamp,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    WriteSet,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum SafeAction {
    Serialize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum CollisionState {
    Open,
    Resolved,
}

/// The first of `holders` whose write set can match a path that `scope`'s can, and that path.
pub fn clash<'a>(
    scope: &Scope,
    holders: impl IntoIterator<Item = (&'a TaskId, &'a Scope)>,
) -> Option<(&'a TaskId, String)> {
    holders.into_iter().find_map(|(task, other)| Some((task, overlap(&scope.writes, &other.writes, &scope.shared)?)))
}

impl Lane {
    /// Whether it has declared paths to write, and so takes turns with lanes that could write the same.
    pub fn has_write_set(&self) -> bool {
        !self.gates.scope.writes.is_empty() && !self.gates.reports()
    }
}

impl Fleet {
    /// The lanes whose write sets are in use.
    pub fn holders(&self) -> impl Iterator<Item = (&TaskId, &Scope)> {
        let holders = self.lanes.values().filter(|lane| lane.is_under_way() && lane.has_write_set());
        holders.map(|lane| (&lane.task, &lane.gates.scope))
    }
}

impl Step<'_> {
    /// Records that `second` waits for `first`.
    pub(crate) fn serialize(&mut self, first: &TaskId, second: &TaskId, path: String) {
        self.log(Some(second), EventKind::Collision, format!("waits for {first}: both may write {path}"));
        let collision = Collision {
            lanes: [first.clone(), second.clone()],
            kind: Kind::WriteSet,
            safe_action: SafeAction::Serialize,
            state: CollisionState::Open,
            over: path,
            since: self.now,
        };
        if self.fleet.lanes.get(first).is_some_and(|lane| lane.collisions.len() < MOST_BEHIND) {
            self.fleet.lanes.get_mut(first).into_iter().for_each(|lane| lane.collisions.push(collision.clone()));
        }
        self.fleet.lanes.get_mut(second).into_iter().for_each(|lane| lane.collisions.push(collision.clone()));
    }

    /// Closes these open collisions of a lane. The other lane's copy goes with it, unless that lane is still waiting.
    pub(crate) fn resolve_collisions(&mut self, lane: &mut Lane, which: impl Fn(&Collision) -> bool) {
        for collision in lane.collisions.iter_mut().filter(|it| it.state == CollisionState::Open && which(it)) {
            let open = collision.clone();
            collision.state = CollisionState::Resolved;
            let first = Some(&open.lanes[0]).and_then(|first| self.fleet.lanes.get_mut(first));
            let copies = first.into_iter().flat_map(|first| &mut first.collisions);
            copies.filter(|copy| **copy == open).for_each(|copy| copy.state = CollisionState::Resolved);
        }
    }
}
