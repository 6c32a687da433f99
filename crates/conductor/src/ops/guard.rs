//! The guard on a dispatching agent's shell commands, and `protect`.

use std::path::PathBuf;

use fleetlane_agents::HookCall;
use fleetlane_core::fleet::Fleet;
use fleetlane_core::guard::{Target, Threat, Word, threats};
use fleetlane_core::mandate::Mandate;
use fleetlane_core::pool::WorktreeState;
use fleetlane_jobs::{Pane, multiplexer};

use super::connect::variable;
use crate::data::Data;
use crate::place::Place;
use crate::{Error, Home, Kind, Result, mandate};

const PROTECTED: &str = "protected.json";

/// Any error refuses the command: unknown never deletes. Most commands threaten nothing, and cost no look at the store.
pub fn guard(payload: &str) -> Result<()> {
    let call: HookCall = serde_json::from_str(payload).unwrap_or_default();
    let user_home = std::env::home_dir().unwrap_or_default();
    let threats = threats(call.command().unwrap_or_default(), &call.folder(), &user_home.to_string_lossy());
    if threats.is_empty() {
        return Ok(());
    }
    let Some(Home { mut store, data, repo }) = Home::around(&call.project(&variable))? else { return Ok(()) };
    let mut txn = store.read()?;
    let (txn, fleet) = txn.with_fleet()?;
    let place = Place::stored(txn)?;
    // A worktree is also lost with its part of git's folder, and every lane with the store.
    let worktrees = place.iter().flat_map(|place| fleet.worktrees.iter().map(|(id, _)| place.worktree(*id)));
    let in_git = |worktree: PathBuf| Some(repo.common_dir().join("worktrees").join(worktree.file_name()?));
    let records: Vec<_> = worktrees.filter_map(in_git).chain([data.join("")]).collect();
    threats.into_iter().try_for_each(|threat| match threat {
        Threat::RemovesSomeWorktree => Err(not_literal()),
        Threat::Removes(target) => {
            let target = resolved(&target);
            place.iter().try_for_each(|place| spare_worktrees(fleet, place, &target))?;
            spare_records(&records, &target)
        }
        Threat::Closes(command) => spare_panes(fleet, &data, &command),
    })
}

fn not_literal() -> Error {
    let message = "this could remove a lane's worktree, as its path is not literal";
    Error::new(Kind::Refused, message, "write the path out, without variables, substitutions or wildcards")
}

/// Without links and `..`. A link at the very end is removed itself, and not what it leads to.
fn resolved(target: &Target) -> Target {
    let real = |path: &PathBuf| path.canonicalize().unwrap_or_else(|_| path.clone());
    match target {
        Target::Path(path) if !path.symlink_metadata().is_ok_and(|it| it.is_symlink()) => Target::Path(real(path)),
        Target::Within(folder, glob) => Target::Within(real(folder), glob.clone()),
        other => other.clone(),
    }
}

fn spare_worktrees(fleet: &Fleet, place: &Place, target: &Target) -> Result<()> {
    let mut worktrees = fleet
        .worktrees
        .iter()
        .filter(|(_, worktree)| target.is_literal() || !matches!(worktree.state, WorktreeState::Idle { .. }));
    let Some((id, _)) = worktrees.find(|(id, _)| target.reaches(&place.worktree(**id))) else { return Ok(()) };
    let lane = fleet.lanes.values().find(|lane| lane.worktree.as_ref().is_some_and(|seat| seat.id == *id));
    let (whose, hint) = match lane.map(|lane| &lane.task) {
        _ if !target.is_literal() => return Err(not_literal()),
        Some(task) => {
            (format!("the worktree of {task}"), format!("`fleetlane stop {task}` saves its work and releases it"))
        }
        None => {
            ("a worktree of Fleetlane's".to_owned(), "`fleetlane clean` removes those that hold no work".to_owned())
        }
    };
    Err(Error::new(Kind::Refused, format!("this would remove {}, {whose}", place.worktree(*id).display()), hint))
}

fn spare_records(folders: &[PathBuf], target: &Target) -> Result<()> {
    folders.iter().find(|folder| matches!(target, Target::Path(_)) && target.reaches(folder)).map_or(Ok(()), |folder| {
        let message = format!("this would remove {}, which Fleetlane's lanes depend on", folder.display());
        Err(Error::new(Kind::Refused, message, "`fleetlane clean` removes what holds no work"))
    })
}

fn spare_panes(fleet: &Fleet, data: &Data, command: &[Word]) -> Result<()> {
    let of_lanes = fleet.intents.iter().filter_map(|(job, _)| {
        let (runner, pane) = data.job(*job).pane()?;
        let lane = fleet.lanes.values().find(|lane| lane.jobs.iter().any(|it| it.id == *job));
        let (whose, id) =
            lane.map_or(("a job".to_owned(), "--all"), |lane| (lane.task.to_string(), lane.task.as_str()));
        let hint =
            format!("it closes by itself when its job ends; `fleetlane stop {id}` ends that now, and keeps its work");
        Some((runner, pane, Error::new(Kind::Refused, format!("this would close the pane of {whose}, mid-turn"), hint)))
    });
    let protected: Vec<Pane> = data.read(PROTECTED)?;
    let on_request = protected.iter().flat_map(|pane| {
        pane.ids().map(|(runner, id)| {
            let hint = "`fleetlane protect --off` in that pane lifts it, or the operator's `fleetlane protect --clear`";
            (runner, pane.clone(), Error::new(Kind::Refused, format!("this would close {id}, a protected pane"), hint))
        })
    });
    let mut all: Vec<_> = of_lanes.chain(on_request).collect();
    while let Some(&(runner, ..)) = all.first() {
        let own: Vec<_> = all.extract_if(.., |(its, ..)| *its == runner).collect();
        let panes: Vec<_> = own.iter().map(|(_, pane, _)| pane).collect();
        if let Some(closed) = multiplexer(runner).and_then(|it| it.closed_by(command, &panes)) {
            return Err(own[closed].2.clone());
        }
    }
    Ok(())
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Protection {
    On,
    Off,
    /// Off, for every pane.
    Clear,
}

/// For the pane that this process is in. Returns the ids of all that are protected now.
pub fn protect(home: &mut Home, protection: Protection) -> Result<Vec<String>> {
    let own = Pane::around(PathBuf::new());
    if protection == Protection::Clear {
        mandate::require(Mandate::Decide, "lifting other panes' protection")?;
    } else if own.ids().next().is_none() {
        return Err(Error::usage("this is no pane of tmux or herdr", "run it inside the pane that is to be protected"));
    }
    // The store's lock keeps two panes from losing each other's entry.
    let _turn = home.store.write()?;
    let mut panes: Vec<Pane> = home.data.read(PROTECTED)?;
    let is_own = |pane: &Pane| pane.ids().eq(own.ids()) && pane.env.get("TMUX") == own.env.get("TMUX");
    panes.retain(|pane| protection != Protection::Clear && !is_own(pane));
    panes.extend((protection == Protection::On).then_some(own));
    home.data.write(PROTECTED, &panes)?;
    Ok(panes.iter().flat_map(Pane::ids).map(|(_, id)| id.clone()).collect())
}
