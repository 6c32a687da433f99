//! The local forge: lanes land on a branch of the repository itself.

use fleetlane_core::config::MergeMethod;
use fleetlane_core::effect::{Boarding, Couple};
use fleetlane_core::event::some_of;
use fleetlane_core::id::{Sha, TaskId};
use fleetlane_core::outcome::{Commit, Coupling, Outcome};
use fleetlane_git::{Checkout, Error, Move, Replay, Repo, Result};

use crate::Forge;

pub struct Local(pub Repo);

impl Forge for Local {
    fn couple(&self, couple: &Couple) -> Result<Outcome> {
        let repo = &self.0;
        let (base, mut last) = match &couple.behind {
            Some((base, last)) => (base.clone(), last.clone()),
            None => repo.fresh_tip(&couple.base).map(|tip| (tip.clone(), tip.sha))?,
        };
        let heads = repo.tips(&couple.lanes.iter().map(|lane| lane.task.branch()).collect::<Vec<_>>())?;
        // On a hosted forge these commits are only checked.
        let is_hosted = couple.base.remote.is_some();
        let sign = !is_hosted && repo.signs()?;
        let mut lanes = Vec::new();
        for (lane, head) in couple.lanes.iter().zip(heads) {
            let coupling = match head {
                // The forge would merge more than the gates have seen.
                _ if is_hosted && !repo.contains(&base.sha, &lane.base_sha)? => Coupling::BranchMoved,
                _ if is_hosted && repo.contains(&base.sha, &lane.head)? => Coupling::InBase,
                Some(head) if head == lane.head => self.couple_one(lane, &base.sha, &last, sign)?,
                _ => Coupling::BranchMoved,
            };
            if let Coupling::Coupled(commit) = &coupling {
                last = commit.sha.clone();
            }
            lanes.push((lane.task.clone(), coupling));
        }
        Ok(Outcome::Coupled { base, lanes })
    }

    fn land(&self, base: &str, from: &Sha, cars: &[(TaskId, Sha)]) -> Result<Outcome> {
        let repo = &self.0;
        let (_, to) = cars.last().ok_or_else(|| Error::Unexpected("the train is empty".into()))?;
        let checkouts = repo.checkouts(base)?;
        checkouts.iter().try_for_each(Checkout::undo_unfinished_move)?;
        let mut moved = Move::Overtaken;
        if repo.tip(base)?.sha == *from {
            if let Some(why) = first_obstacle(&checkouts, from, to)? {
                return obstructed(&checkouts, from, cars, &why);
            }
            let tasks: Vec<_> = cars.iter().map(|(task, _)| task).collect();
            moved = repo.move_branch(base, from, to, &checkouts, &format!("fleetlane: land {}", some_of(&tasks)))?;
        }
        match moved {
            _ if self.has_landed(base, to)? => Ok(Outcome::Landed),
            Move::Overtaken => Ok(Outcome::BaseMoved),
            Move::Done => Err(Error::Unexpected(format!("{base} was moved to {to}, and does not contain it"))),
        }
    }

    fn has_landed(&self, base: &str, commit: &Sha) -> Result<bool> {
        self.0.contains(&self.0.tip(base)?.sha, commit)
    }

    fn obstacle(&self, base: &str, from: &Sha, to: &Sha) -> Result<Option<String>> {
        first_obstacle(&self.0.checkouts(base)?, from, to)
    }
}

impl Local {
    fn couple_one(&self, lane: &Boarding, base: &Sha, last: &Sha, sign: bool) -> Result<Coupling> {
        let onto = |commit| -> Result<Replay> {
            let replay = self.0.replay(&lane.base_sha, &lane.head, commit)?;
            let Replay::Tree(tree) = &replay else { return Ok(replay) };
            // The scope gate has not seen those paths.
            let displaced = self.0.displaced(&lane.base_sha, &lane.head, commit, tree)?;
            Ok(if displaced.is_empty() { replay } else { Replay::Conflicts(displaced) })
        };
        let tree = match onto(last)? {
            Replay::Tree(tree) => tree,
            Replay::Conflicts(paths) if last == base => return Ok(Coupling::ConflictsWithBase(paths)),
            Replay::Conflicts(_) => {
                return Ok(match onto(base)? {
                    Replay::Conflicts(paths) => Coupling::ConflictsWithBase(paths),
                    Replay::Tree(_) => Coupling::ConflictsWithTrain,
                });
            }
        };
        let parents: &[&Sha] = match lane.method {
            // If the base was rewound, the lane's history would bring back the commits that were taken off it.
            MergeMethod::Merge if self.0.contains(base, &lane.base_sha)? => &[last, &lane.head],
            _ => &[last],
        };
        let message = format!("{}\n\nTask: {}\n", lane.title.replace(char::is_control, " "), lane.task);
        Ok(Coupling::Coupled(Commit { sha: self.0.commit_tree(&tree, parents, &message, sign)?, tree }))
    }
}

fn first_obstacle(checkouts: &[Checkout], from: &Sha, to: &Sha) -> Result<Option<String>> {
    checkouts.iter().find_map(|checkout| checkout.obstacle(from, to).transpose()).transpose()
}

/// Tells which cars are the ones in the way, so that the others can still land.
fn obstructed(checkouts: &[Checkout], from: &Sha, cars: &[(TaskId, Sha)], whole: &str) -> Result<Outcome> {
    let (mut lanes, mut before) = (Vec::new(), from);
    for (task, commit) in cars {
        lanes.extend(first_obstacle(checkouts, before, commit)?.map(|why| (task.clone(), why)));
        before = commit;
    }
    if lanes.is_empty() {
        lanes.extend(cars.iter().map(|(task, _)| (task.clone(), whole.to_owned())));
    }
    Ok(Outcome::Obstructed(lanes))
}
