//! The ways out of a hold, as commands to paste.

use std::fmt;

use serde::Serialize;

use super::{Cause, Gates, Hold, Lane, Setback};
use crate::control::Trigger;
use crate::gate::scope::Breach;
use crate::id::TaskId;
use crate::outcome::ReportKind;

pub const WHY: &str = "--why \"<reason>\"";

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Way {
    /// What a person has to do before the command.
    pub first: Option<String>,
    pub command: String,
    pub effect: String,
}

impl Way {
    /// `arguments` are Fleetlane's.
    pub fn new(arguments: impl fmt::Display, effect: impl Into<String>) -> Self {
        Self { first: None, command: format!("fleetlane {arguments}"), effect: effect.into() }
    }

    pub fn after(self, first: impl Into<String>) -> Self {
        Self { first: Some(first.into()), ..self }
    }

    pub fn resume() -> Self {
        Self::new("resume", "lets workers start again")
    }

    pub fn after_a_refusal(agent: &str) -> Self {
        Self::new("resume", "lets all its jobs try again").after(format!("see to {agent}'s login and limits"))
    }

    pub fn around_an_open_ticket(task: &TaskId) -> Vec<Self> {
        let waive = Self::new(format!("decide {task} waive {WHY}"), "lets every brief go while it is open");
        vec![Self::new("run", "asks the tracker again, and goes on").after("close it"), waive]
    }

    pub fn beyond_the_budget() -> Vec<Self> {
        let renew = Self::new(format!("resume --new-budget {WHY}"), "allows the whole budget once more");
        vec![Self::run().after("raise limits.budget"), renew]
    }

    pub fn around_instructions() -> Vec<Self> {
        let allow = "run --allow-uncommitted \"<why these tasks are unaffected>\"";
        vec![Self::run().after("commit them"), Self::new(allow, "sends the briefs without them")]
    }

    pub fn after_a_stopped_upgrade(agent: &str) -> Vec<Self> {
        vec![
            Self::new(format!("connect {agent} --keep --yes"), "upgrades the rest, and leaves your edits"),
            Self::new(format!("connect {agent} --overwrite --yes"), "replaces your edits"),
        ]
    }

    /// For a hold of the operator's own.
    pub fn out_of_order(task: &TaskId, trigger: &Trigger) -> Vec<Self> {
        let first = match trigger {
            Trigger::Decision | Trigger::Time(_) => None,
            Trigger::Merged(leader) => Some(Self::why(leader)),
            Trigger::BaseMoves { .. } | Trigger::Passes(_) | Trigger::PullMerged(..) => {
                Some(Self::new("run --watch", "keeps looking for that"))
            }
        };
        first.into_iter().chain([Self::release(task)]).collect()
    }

    pub fn retry_stopped() -> Self {
        Self::new("retry --stopped", "sets every stopped lane going again")
    }

    /// For lanes that one fault has held.
    pub fn retry_all(tasks: &[TaskId]) -> Self {
        let ids = tasks.iter().map(TaskId::as_str).collect::<Vec<_>>().join(" ");
        Self::new(format!("retry {ids}"), "sets them going again").after("fix the cause")
    }

    fn run() -> Self {
        Self::new("run", "looks again, and goes on")
    }

    fn why(leader: &TaskId) -> Self {
        Self::new(format!("why {leader}"), "tells what that one waits for")
    }

    pub fn choose(task: &TaskId) -> Self {
        Self::new(
            format!("decide {task} choose {WHY}"),
            format!("takes the way of {task}; the others follow it, and get your reason"),
        )
    }

    pub fn release(task: &TaskId) -> Self {
        Self::new(format!("decide {task} release {WHY}"), "lets it go on now")
    }

    /// All of them on one line.
    pub fn line(ways: &[Self]) -> String {
        ways.iter().map(Self::to_string).collect::<Vec<_>>().join("; or ")
    }
}

impl fmt::Display for Way {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.first.iter().try_for_each(|first| write!(f, "{first}, then "))?;
        f.write_str(&self.command)
    }
}

impl Lane {
    pub fn is_held_for(&self, cause: &Cause) -> bool {
        self.hold().is_some_and(|hold| hold.cause == *cause)
    }

    pub fn was_stopped(&self) -> bool {
        self.is_held_for(&Cause::Stopped)
    }
}

impl Hold {
    pub fn next_action(&self, lane: &Lane) -> String {
        Way::line(&self.ways(lane))
    }

    /// The ones that fit its cause, the recommended one first.
    pub fn ways(&self, lane: &Lane) -> Vec<Way> {
        let Lane { task, gates: Gates { base, .. }, .. } = lane;
        let branch = task.branch();
        let retry = |flags: &str, effect: &str| Way::new(format!("retry {task}{flags}"), effect);
        let again = || {
            retry(
                "",
                if self.resume == super::Resume::Gates {
                    "runs the gates again"
                } else {
                    "gives its worker one more attempt"
                },
            )
        };
        let answer = || retry(" --note \"<your answer>\"", "gives its worker your answer, and one more attempt");
        let rework = || Way::new(format!("plan --rework {task}"), "plans new tasks from its notes and logs");
        let run = Way::run;
        let decide = |choice: &str, effect: &str| Way::new(format!("decide {task} {choice} {WHY}"), effect);
        match &self.cause {
            Cause::Reported(_) | Cause::Unproven if lane.gates.reports() => vec![rework(), again()],
            Cause::Reported(ReportKind::Partial | ReportKind::Failed) => vec![answer(), rework()],
            Cause::Reported(_) => vec![answer()],
            Cause::RoundsSpent if lane.objections().next().is_none() => vec![again()],
            Cause::RoundsSpent => {
                vec![again(), decide("overrule", "sets the failed reviews aside; the checks still apply")]
            }
            Cause::Fault if lane.jobs.is_empty() => vec![again().after("fix the cause")],
            Cause::NoVerdict | Cause::Fault => vec![again().after(format!("fix the cause (fleetlane logs {task})"))],
            Cause::Secret => vec![
                retry(" --fresh", "begins again from the base; the old work is kept"),
                retry(" --gates-only", "judges the branch as it is")
                    .after(format!("take it out of every commit on {branch}")),
            ],
            Cause::Forge { .. } => vec![run().after("put that right (fleetlane doctor)")],
            Cause::Pull(snag) => snag.ways(lane),
            Cause::BranchTaken if let Some(hosted) = lane.hosted() => {
                vec![again().after(format!("rename {branch}, here or on {}", hosted.remote))]
            }
            Cause::BranchTaken => vec![again().after(format!("git branch -m {branch} <another name>"))],
            Cause::NeedGone => vec![again().after(format!("put that work back on {base}, or choose to go without it"))],
            Cause::BranchInUse => vec![again().after("switch that checkout to another branch")],
            Cause::RedBase { .. } => vec![run().after(format!("fix {base}")), again().after("if this task is the fix")],
            Cause::InTheWay => vec![run().after("commit, move or finish that")],
            Cause::Unconfirmed { .. } => vec![run().after(format!("make sure that git can read {base}"))],
            Cause::PoolFull => {
                vec![Way::new("clean", "tries again to release them").after("put right what keeps them")]
            }
            Cause::Ticket => {
                vec![
                    run().after("claim or reopen the ticket"),
                    decide("waive", "sends the brief, whatever the tracker says"),
                ]
            }
            Cause::TicketOpen => Way::around_an_open_ticket(task),
            Cause::Paused { .. } => vec![Way::resume()],
            Cause::Budget => Way::beyond_the_budget(),
            Cause::Refused { agent } => vec![Way::after_a_refusal(agent)],
            Cause::Instructions => Way::around_instructions(),
            Cause::Upgrade { agent } => Way::after_a_stopped_upgrade(agent),
            Cause::Disputed => vec![Way::choose(task)],
            Cause::Follows(leader) => vec![Way::why(leader)],
            Cause::Ordered(trigger) => Way::out_of_order(task, trigger),
            Cause::AttemptsSpent | Cause::ReturnsSpent | Cause::Stopped | Cause::BusyBase | Cause::Unproven => {
                vec![again()]
            }
        }
    }

    /// What else is open to the operator.
    pub fn other_ways(&self, lane: &Lane) -> Vec<Way> {
        let (task, mut ways) = (&lane.task, Vec::new());
        if self.cause == Cause::AttemptsSpent {
            ways.extend(widening(lane));
            if matches!(lane.assignment.setback, Some(Setback::Required { .. } | Setback::Check(_) | Setback::Train(_)))
            {
                let regate = Way::new(format!("retry {task} --gates-only"), "judges the same head again");
                ways.push(regate.after("if it passes on a rerun"));
            }
            ways.push(Way::new(format!("retry {task} --note \"<advice>\""), "one more attempt, with your advice"));
            ways.push(Way::new(format!("plan --rework {task}"), "plans new tasks from its notes and logs"));
        }
        if self.cause.shared_subject().is_none() && !self.is_unconfirmed() {
            ways.push(Way::new(format!("decide {task} done {WHY}"), "counts it as done, with nothing merged"));
            ways.push(Way::new(format!("skip {task} {WHY}"), "cancels the task; its work is kept"));
        }
        let recommended = self.ways(lane);
        ways.retain(|way| !recommended.iter().any(|known| known.command == way.command));
        ways
    }
}

/// The command that takes a lane's stray paths into its write set.
fn widening(lane: &Lane) -> Option<Way> {
    let Some(Setback::Scope { breaches, total: ..=10 }) = &lane.assignment.setback else { return None };
    let stray =
        breaches.iter().map(|breach| if let Breach::Outside(path) = breach { Some(path.as_str()) } else { None });
    let paths = lane.gates.scope.writes.iter().map(|pattern| Some(pattern.as_str())).chain(stray);
    // A worker named those files, and the operator will paste this into a shell.
    let flag = |path: Option<&str>| {
        Some(format!(" --writes={}", shlex::try_quote(path.filter(|it| !it.contains(char::is_control))?).ok()?))
    };
    let (task, flags) = (&lane.task, paths.map(flag).collect::<Option<String>>()?);
    Some(Way::new(
        format!("edit {task}{flags} && fleetlane retry {task} --gates-only"),
        "widens its write set to what it changed",
    ))
}
