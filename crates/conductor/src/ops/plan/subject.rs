//! What is to be planned, and all that is known about it.

use std::path::Path;

use fleetlane_core::graph::Source;
use fleetlane_core::intake::plan::Purpose;
use fleetlane_core::lane::JobKind;
use fleetlane_core::mandate::Mandate;

use crate::find::find;
use crate::intake::{read_small, text_of, vet};
use crate::prompts::Rework;
use crate::{Error, Home, Kind, Result, mandate};

const LOG_BYTES_SHOWN: u64 = 8 << 10;

#[derive(Clone, Debug)]
pub struct Objective {
    /// Words, or a file. With `rework`, what the operator has to add.
    pub input: Option<String>,
    pub rework: Option<String>,
    /// One of `[repos.*]`. A task that is reworked stays in its own.
    pub repo: Option<String>,
}

pub(super) struct Subject {
    pub purpose: Purpose,
    pub objective: Option<String>,
    pub rework: Option<Rework>,
    pub repo: Option<String>,
}

impl Subject {
    pub fn read(home: &mut Home, request: &Objective) -> Result<Self> {
        let objective = request.input.as_deref().map(read_objective).transpose()?;
        let rework = request.rework.as_ref().map(|id| read_rework(home, id)).transpose()?;
        let purpose = match (&rework, &objective) {
            (Some(rework), _) => Purpose::Rework(rework.task.id.clone()),
            (None, Some(objective)) => Purpose::Objective(objective.clone()),
            (None, None) => return Err(Error::usage("there is nothing to plan", HINT)),
        };
        let repo = rework.as_ref().map_or(request.repo.clone(), |rework| rework.task.repo.clone());
        Ok(Self { purpose, objective, rework, repo })
    }

    pub fn topic(&self) -> String {
        let task = self.rework.as_ref().map_or("", |rework| rework.task.id.as_str());
        format!("{task}: {}", self.objective.as_deref().unwrap_or_default())
    }
}

const HINT: &str =
    "describe the objective in quotes, as in fleetlane plan \"add OAuth login\", or name a file that does";

fn read_objective(input: &str) -> Result<String> {
    let text = match Path::new(input) {
        path if path.is_file() => read_small(path)?,
        _ if input.trim().contains(char::is_whitespace) => vet(&"the objective", [input]).map(|()| input.to_owned())?,
        _ => {
            return Err(Error::usage(format!("there is no file {input}"), format!("{HINT}; for a task, use --rework")));
        }
    };
    let text = text.trim_start_matches('\u{feff}').trim().replace("\r\n", "\n");
    if text.is_empty() { Err(Error::usage(format!("{input} is empty"), HINT)) } else { Ok(text) }
}

fn read_rework(home: &mut Home, id: &str) -> Result<Rework> {
    let txn = home.store.read()?;
    let node = find(&txn, id)?;
    let (id, lane) = (&node.id, txn.lane(&node.id)?);
    if node.status.is_finished() {
        let hint = "describe what is still wanted, as in fleetlane plan \"add OAuth login\"";
        return Err(Error::new(Kind::Refused, format!("{id} is {}", node.status), hint));
    }
    if lane.as_ref().is_some_and(|lane| lane.is_moving()) {
        return Err(Error::new(Kind::Refused, format!("{id} is under way"), format!("fleetlane stop {id}")));
    }
    if lane.is_some() {
        mandate::require(Mandate::Retry, &format!("giving up the lane of {id}"))?;
    }
    let mut workers = lane.iter().flat_map(|lane| &lane.jobs).filter(|job| matches!(job.kind, JobKind::Worker { .. }));
    let log = workers.next_back().map(|job| home.data.job(job.id).tail(LOG_BYTES_SHOWN)).unwrap_or_default();
    let children = txn.children(id)?.into_iter().filter_map(|child| txn.node(&child).transpose());
    let children = children.collect::<Result<_, _>>()?;
    Ok(Rework { task: text_of(&txn, id)?, doubt: node.doubt().map(str::to_owned), children, lane, log })
}
