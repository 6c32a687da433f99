//! `plan`: the shaper turns an objective, or an unready task, into drafts, and the premise role checks each.

mod ask;
mod subject;

use std::collections::HashMap;

use ask::Asker;
use askama::Template;
use fleetlane_core::config::{PREMISE, SHAPER};
use fleetlane_core::event::count;
use fleetlane_core::graph::{Admitted, Edit, Failure, Intake, Premise, Source};
use fleetlane_core::id::TaskId;
use fleetlane_core::inquiry::Wants;
use fleetlane_core::intake::plan::{Fitted, Plan};
use fleetlane_core::lane::NamedRole;
use fleetlane_core::paths::Pattern;
use fleetlane_core::usage::Usage;
use jiff::Timestamp;
use serde::Serialize;
pub use subject::Objective;
use subject::Subject;

use crate::intake::{GraphFailure, text_of};
use crate::prompts::{self, PremisePrompt, ShapePrompt};
use crate::view::{TaskView, Viewer};
use crate::{Error, Home, Kind, Result};

/// Enough to avoid repeats and to find needs, in a prompt that does not grow with the backlog.
const OPEN_TASKS_SHOWN: u32 = 200;

#[derive(Clone, Debug, Default, Serialize)]
pub struct Planned {
    /// The answer to a question, or what the shaper says beside its tasks.
    pub answer: Option<String>,
    /// Each parent comes before its children.
    pub tasks: Vec<PlannedTask>,
    /// The command that approves them.
    pub next_action: Option<String>,
    pub usage: Usage,
}

#[derive(Clone, Debug, Serialize)]
pub struct PlannedTask {
    #[serde(flatten)]
    pub task: TaskView,
    /// Nothing, for a task that was there before and is not the plan's own.
    pub result: Option<Admitted>,
    pub criteria: Vec<String>,
    pub writes: Vec<Pattern>,
}

/// A plan that is in the graph.
#[derive(Default)]
struct Stored {
    answer: Option<String>,
    results: Vec<(TaskId, Admitted)>,
    parent: Option<TaskId>,
    roots: Vec<TaskId>,
    under_way: Vec<TaskId>,
}

/// `say` hears what is being waited for.
pub fn plan(home: &mut Home, objective: &Objective, say: &mut dyn FnMut(&str)) -> Result<Planned> {
    let subject = Subject::read(home, objective)?;
    let mut asker = Asker::new(home, subject.repo.as_deref())?;
    let (shaper, premise) = (asker.role(home, SHAPER)?, asker.role(home, PREMISE)?);
    let instructions = prompts::instructions(&asker.repo, &asker.base.sha, &[])?;
    say(&format!(
        "The shaper reads {}. If this is interrupted, the same command takes it up again.",
        asker.config.base
    ));
    let stored = match shape(home, &mut asker, &shaper, &subject, &instructions, say)? {
        Ok(stored) => stored,
        Err(error) => return asker.dismiss(home).and(Err(error)),
    };
    check_premises(home, &mut asker, &premise, &stored, say)?;
    asker.dismiss(home)?;
    view(home, stored, asker.usage)
}

/// Asks for a plan and stores it. One that is not valid goes back once. The inner error is the shaper's.
fn shape(
    home: &mut Home,
    asker: &mut Asker,
    shaper: &NamedRole,
    subject: &Subject,
    instructions: &[(String, String)],
    say: &mut dyn FnMut(&str),
) -> Result<Result<Stored>> {
    let open = home.store.read()?.newest_open(OPEN_TASKS_SHOWN)?;
    let mut rejected: Option<(String, Vec<String>)> = None;
    loop {
        let (config, base) = (&asker.config, &asker.base.sha);
        let (objective, rework) = (subject.objective.as_deref(), subject.rework.as_ref());
        let prompt =
            ShapePrompt { objective, rework, config, open: &open, base, instructions, rejected: rejected.as_ref() };
        let topic = format!("{} {}", if rejected.is_some() { "plan again" } else { "plan" }, subject.topic());
        let task = rework.map(|rework| rework.task.id.clone());
        let question = asker.question(topic, shaper, task, &prompt.render().map_err(Error::fault)?, Wants::Plan);
        let (number, end) = match asker.ask(home, vec![question])?.remove(0) {
            (number, Ok(end)) => (number, end),
            (_, Err(why)) => {
                let hint = "check the agent's login and limits, or [roles.shaper] in fleetlane.toml; then plan again";
                return Ok(Err(Error::new(Kind::Fault, format!("the shaper gave no answer: {why}"), hint)));
            }
        };
        let faults = match Plan::read(end.answer.as_deref()) {
            Ok(plan) => match store(home, plan, subject, number.0)? {
                Ok(stored) => return Ok(Ok(stored)),
                Err(fault) => vec![fault],
            },
            Err(faults) => faults,
        };
        if rejected.is_some() {
            let message = format!("nothing was stored: the shaper's plan was not valid, twice\n{}", faults.join("\n"));
            return Ok(Err(Error::new(
                Kind::Fault,
                message,
                "plan again, with a clearer objective or a stronger model",
            )));
        }
        say(&format!("Its plan has {}, and goes back to it once.", count(faults.len(), "error")));
        rejected = Some((end.answer.unwrap_or_default(), faults));
    }
}

/// The inner error is what the graph has against the plan.
fn store(home: &mut Home, plan: Plan, subject: &Subject, number: u64) -> Result<Result<Stored, String>> {
    let answer = plan.answer.clone();
    if plan.tasks.is_empty() {
        return Ok(Ok(Stored { answer, ..Stored::default() }));
    }
    home.change(|txn| {
        let Fitted { mut entries, parent, roots, under_way } = plan.fit(txn, &subject.purpose, number)?;
        for entry in entries.iter_mut().filter(|entry| entry.marks.plan.is_some()) {
            entry.task.repo.clone_from(&subject.repo);
        }
        match txn.edit(Timestamp::now(), |edit| edit.admit(entries, Intake::Plan)) {
            Ok(admission) => Ok(Ok(Stored { answer, results: admission.results, parent, roots, under_way })),
            Err(Failure::Rejected(rejection)) => Ok(Err(rejection.to_string())),
            Err(failure) => Err(failure.into()),
        }
    })
}

fn check_premises(
    home: &mut Home,
    asker: &mut Asker,
    role: &NamedRole,
    stored: &Stored,
    say: &mut dyn FnMut(&str),
) -> Result<()> {
    let txn = home.store.read()?;
    let mut all: Vec<_> = stored.results.iter().map(|(id, _)| text_of(&txn, id)).collect::<Result<_>>()?;
    // A parent is stored only the first time, and a plan that is taken up again must ask the very same questions.
    all.retain(|task| stored.parent.as_ref() != Some(&task.id));
    let (mut tasks, mut questions) = (Vec::new(), Vec::new());
    for task in &all {
        if txn.node(&task.id)?.is_some_and(|node| node.doubt().is_some()) {
            let needs: Vec<_> = task.needs.iter().map(|need| text_of(&txn, need)).collect::<Result<_>>()?;
            let prompt = PremisePrompt { task, needs: &needs, plan: &all }.render().map_err(Error::fault)?;
            questions.push(asker.question(prompt.clone(), role, Some(task.id.clone()), &prompt, Wants::Verdict));
            tasks.push(task);
        }
    }
    drop(txn);
    if tasks.is_empty() {
        return Ok(());
    }
    say(&format!("The premise role checks {} against the repository.", count(tasks.len(), "task")));
    let replies = asker.ask(home, questions)?;
    home.change(|txn| {
        for (task, (_, reply)) in tasks.into_iter().zip(replies) {
            // A verdict is on one text, which the operator may have changed meanwhile.
            if txn.node(&task.id)?.is_some_and(|node| node.doubt().is_some()) && text_of(txn, &task.id)? == *task {
                let premise = Premise::of(&role.name, reply.map(|end| end.verdict));
                txn.edit(Timestamp::now(), |edit| -> Result<(), GraphFailure> { edit.set_premise(&task.id, premise) })?;
            }
        }
        Ok(())
    })
}

fn view(home: &mut Home, stored: Stored, usage: Usage) -> Result<Planned> {
    let mut txn = home.store.read()?;
    let (txn, fleet) = txn.with_fleet()?;
    let viewer = Viewer::new((txn, fleet), &home.data)?;
    let shown = stored.roots.iter().chain(stored.results.iter().map(|(id, _)| id)).chain(&stored.under_way);
    let nodes = Edit::new(txn).family(&shown.cloned().collect::<Vec<_>>())?;
    let (results, mut tasks): (HashMap<_, _>, _) = (stored.results.into_iter().collect(), Vec::new());
    for node in nodes.into_iter().filter(|node| !node.status.is_finished()) {
        let (text, result) = (text_of(txn, &node.id)?, results.get(&node.id).copied());
        tasks.push(PlannedTask {
            task: viewer.task(node, false)?,
            result,
            criteria: text.criteria,
            writes: text.writes,
        });
    }
    let roots: Vec<_> = stored.roots.iter().map(TaskId::as_str).collect();
    let next_action = (!roots.is_empty()).then(|| format!("fleetlane queue {}", roots.join(" ")));
    Ok(Planned { answer: stored.answer, tasks, next_action, usage })
}
