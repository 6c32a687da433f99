//! Collisions: recorded overlaps between lanes, each with its safe action.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::event::EventKind;
use crate::fleet::Fleet;
use crate::gate::scope::Scope;
use crate::id::TaskId;
use crate::lane::{Lane, Stage};
use crate::paths::{Matcher, overlap};
use crate::step::Step;

/// A thousand lanes may meet one, whose own record must stay small.
const MOST_RECORDED: usize = 20;
const LANDINGS_KEPT: usize = 32;
const LANDED_PATHS_KEPT: usize = 50;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Collision {
    /// The one that was there first comes first.
    pub lanes: Vec<TaskId>,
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
    Semantic,
    BranchOwner,
    Approach,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum SafeAction {
    Serialize,
    /// They go on side by side, and the first to be ready lands.
    Isolate,
    Hold,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum CollisionState {
    Open,
    /// The operator has decided it.
    Approved,
    Resolved,
}

/// A merge that a lane which is still at work may not have in its base.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Landing {
    task: TaskId,
    repo: Option<String>,
    at: Timestamp,
    paths: Vec<String>,
}

impl Collision {
    /// Whether `task` waits in it for another lane's write set.
    pub(crate) fn is_wait_of(&self, task: &TaskId) -> bool {
        self.state == CollisionState::Open
            && self.safe_action == SafeAction::Serialize
            && self.lanes.last() == Some(task)
    }
}

/// The first of `holders` whose write set can match a path that `scope`'s can, and that path.
pub fn clash<'a>(
    scope: &Scope,
    holders: impl IntoIterator<Item = (&'a TaskId, &'a Scope)>,
) -> Option<(&'a TaskId, String)> {
    let mut holders = holders.into_iter().filter(|(_, other)| other.repo == scope.repo);
    holders.find_map(|(task, other)| Some((task, overlap(&scope.writes, &other.writes, &scope.shared)?)))
}

impl Lane {
    pub fn has_write_set(&self) -> bool {
        self.gates.write_set().is_some()
    }

    /// An open pull request keeps it until the merge, though nothing moves it.
    pub(crate) fn keeps_its_write_set(&self) -> bool {
        self.is_under_way() || self.stage == Stage::Open
    }

    fn began_at(&self) -> Option<Timestamp> {
        self.jobs.first().map(|job| job.began_at).filter(|_| self.is_under_way())
    }
}

impl Fleet {
    /// The lanes whose write sets are in use.
    pub fn holders(&self) -> impl Iterator<Item = (&TaskId, &Scope)> {
        let holders = self.lanes.values().filter(|lane| lane.keeps_its_write_set() && lane.has_write_set());
        holders.map(|lane| (&lane.task, &lane.gates.scope))
    }
}

impl Step<'_> {
    fn collide_with(&mut self, first: &TaskId, second: &mut Lane, safe_action: SafeAction, over: String) {
        let first_lane = self.fleet.lanes.get(first).filter(|lane| !lane.is_finished());
        let state = if first_lane.is_some() { CollisionState::Open } else { CollisionState::Resolved };
        let lanes = vec![first.clone(), second.task.clone()];
        let collision = Collision { lanes, kind: Kind::WriteSet, safe_action, state, over, since: self.now };
        if first_lane.is_some_and(|lane| lane.collisions.len() < MOST_RECORDED) {
            self.fleet.lanes.get_mut(first).into_iter().for_each(|lane| lane.collisions.push(collision.clone()));
        }
        second.collisions.push(collision);
    }

    /// Records that `second` waits for `first`.
    pub(crate) fn serialize(&mut self, first: &TaskId, second: &mut Lane, path: String) {
        self.log(Some(&second.task), EventKind::Collision, format!("waits for {first}: both may write {path}"));
        self.collide_with(first, second, SafeAction::Serialize, path);
    }

    /// Records the lanes whose real diffs meet this one's. Order resolves those.
    pub(crate) fn compare_diffs(&mut self, lane: &mut Lane) {
        let (Some(change), scope) = (&lane.in_scope, &lane.gates.scope) else { return };
        let open = self
            .fleet
            .lanes
            .values()
            .filter(|other| other.keeps_its_write_set() && other.gates.scope.repo == scope.repo);
        let open = open.filter_map(|other| Some((&other.task, &other.in_scope.as_ref()?.paths)));
        let landed =
            self.fleet.common.landings.iter().filter(|it| it.repo == scope.repo && Some(it.at) > lane.began_at());
        let is_new =
            |task: &TaskId| !lane.collisions.iter().any(|it| it.kind == Kind::WriteSet && it.lanes.contains(task));
        let is_own = |path: &&String| Matcher::new(&scope.shared).is_ok_and(|shared| !shared.matches(path));
        let others = open.chain(landed.map(|landing| (&landing.task, &landing.paths))).filter(|(task, _)| is_new(task));
        let met = others.filter_map(|(task, paths)| {
            let path = paths.iter().filter(|path| change.paths.binary_search(path).is_ok()).find(is_own)?;
            Some((task.clone(), path.clone()))
        });
        for (first, path) in met.take(MOST_RECORDED.saturating_sub(lane.collisions.len())).collect::<Vec<_>>() {
            self.log(
                Some(&lane.task),
                EventKind::Collision,
                format!("{first} has changed {path} too; the first to be ready lands"),
            );
            self.collide_with(&first, lane, SafeAction::Isolate, path);
        }
    }

    pub(crate) fn note_landing(&mut self, lane: &Lane) {
        let paths = lane.in_scope.iter().flat_map(|change| &change.paths).take(LANDED_PATHS_KEPT).cloned().collect();
        let oldest = self.fleet.lanes.values().filter_map(Lane::began_at).min();
        let landings = &mut self.fleet.common.landings;
        landings.push_front(Landing {
            task: lane.task.clone(),
            repo: lane.gates.scope.repo.clone(),
            at: self.now,
            paths,
        });
        landings.retain(|landing| oldest.is_some_and(|oldest| landing.at >= oldest));
        landings.truncate(LANDINGS_KEPT);
    }

    /// Someone else has a branch of the lane's name, or a pull request for its ticket.
    pub(crate) fn collide_with_owner(&mut self, lane: &mut Lane, over: String) {
        lane.collisions.push(Collision {
            lanes: vec![lane.task.clone()],
            kind: Kind::BranchOwner,
            safe_action: SafeAction::Hold,
            state: CollisionState::Open,
            over,
            since: self.now,
        });
    }

    /// Closes these collisions of a lane. Another lane's copy goes with it, unless that lane has still to act on it.
    pub(crate) fn resolve_collisions(&mut self, lane: &mut Lane, which: impl Fn(&Collision) -> bool) {
        for collision in lane.collisions.iter_mut().filter(|it| it.state != CollisionState::Resolved && which(it)) {
            let old = collision.clone();
            collision.state = CollisionState::Resolved;
            let others = old.lanes.iter().filter(|other| old.kind == Kind::WriteSet && !old.is_wait_of(other));
            for other in others {
                let copies = self.fleet.lanes.get_mut(other).into_iter().flat_map(|other| &mut other.collisions);
                copies.filter(|copy| **copy == old).for_each(|copy| copy.state = CollisionState::Resolved);
            }
        }
    }
}
