//! What an effect needs from the store. It is read with the effect's intent, since executors never open the store.

use fleetlane_core::config::Repository;
use fleetlane_core::effect::{Effect, Intent};
use fleetlane_core::forge::Call;
use fleetlane_core::graph::{Node, Source};
use fleetlane_core::id::TaskId;
use fleetlane_core::task::Task;
use fleetlane_store::Txn;

use crate::claim::Claimer;
use crate::intake::text_of;
use crate::pull_body::Body;
use crate::{Error, Result};

const CHILDREN_SHOWN: usize = 100;

pub(crate) enum Known {
    Nothing,
    Text(Box<Text>),
    OpenTasks(u32),
    Body(Body),
}

/// What a worker or a reviewer is told of its task.
pub(crate) struct Text {
    pub task: Task,
    pub parent: Option<Task>,
    pub children: Vec<Node>,
}

impl Known {
    pub fn of(txn: &Txn, claimer: &mut Claimer, intent: &Intent) -> Result<Self> {
        Ok(match &intent.effect {
            Effect::Work(work) => Self::Text(Text::of(txn, &work.task)?.into()),
            Effect::Review(review) => Self::Text(Text::of(txn, &review.task)?.into()),
            Effect::CountTasks { ticket, apart_from } => {
                Self::OpenTasks(open_tasks(txn, claimer, ticket, &intent.repo, apart_from.as_ref())?)
            }
            Effect::Call(_, Call::Propose(propose)) => {
                let text = Text::of(txn, &propose.task)?;
                let lane = txn.lane(&propose.task)?.ok_or_else(|| Error::not_started(&propose.task))?;
                let others = |ticket| open_tasks(txn, claimer, ticket, &lane.gates.tracker_repo, Some(&lane.task));
                Self::Body(Body::new(&text, &lane, lane.gates.ticket.as_deref().map(others).transpose()? == Some(0))?)
            }
            _ => Self::Nothing,
        })
    }

    pub(super) fn text(&self) -> Result<&Text> {
        if let Self::Text(text) = self { Ok(text) } else { Err(Error::fault("the task's text is missing")) }
    }

    pub(super) fn body(&self) -> Result<&Body> {
        if let Self::Body(body) = self { Ok(body) } else { Err(Error::fault("the pull request's body is missing")) }
    }

    pub(super) fn open_tasks(&self) -> Result<u32> {
        if let Self::OpenTasks(open) = self { Ok(*open) } else { Err(Error::fault("the tasks were not counted")) }
    }
}

/// How many unfinished tasks have this ticket of this repository's tracker.
fn open_tasks(
    txn: &Txn,
    claimer: &mut Claimer,
    ticket: &str,
    tracker_repo: &Option<Repository>,
    apart_from: Option<&TaskId>,
) -> Result<u32> {
    let mut open = 0;
    for node in txn.open_with_ticket(ticket)?.into_iter().filter(|node| Some(&node.id) != apart_from) {
        let tracker = claimer.tracker_repo(&text_of(txn, &node.id)?);
        // What is unknown closes none.
        let is_anothers = tracker.is_ok_and(|repo| repo != *tracker_repo);
        open += u32::from(!is_anothers);
    }
    Ok(open)
}

impl Text {
    fn of(txn: &Txn, id: &TaskId) -> Result<Self> {
        let task = text_of(txn, id)?;
        let children = txn.children(id)?.into_iter().take(CHILDREN_SHOWN);
        let children = children.filter_map(|child| txn.node(&child).transpose()).collect::<Result<_, _>>()?;
        Ok(Self { parent: task.parent.as_ref().map(|parent| text_of(txn, parent)).transpose()?, task, children })
    }
}
