//! The operator: claims, commands at any moment, and the ways out that a hold names.

use anyhow::{Context, Result, bail};
use fleetlane_core::control::{Control, Order, Trigger};
use fleetlane_core::decision::{Choice, Decision};
use fleetlane_core::forge::PullState;
use fleetlane_core::graph::Node;
use fleetlane_core::id::TaskId;
use fleetlane_core::lane::{Cause, Claim, Gates, Lane, Retry, Stage, Way};
use fleetlane_core::step::Observation;
use fleetlane_core::task::{Status, Task};
use fleetlane_core::workflow::Workflow;

use super::Run;

pub(super) const CONFIG: &str = "forge = 'github'\nchecks = 'test'\nreviewers = ['one', 'two']
roles = { builder.agent = 'command', one.agent = 'command', two.agent = 'command' }\n";

impl Run {
    /// With `may_overlap`, some share one write set.
    pub(super) fn claim(&mut self, lanes: u64, may_overlap: bool) -> Result<()> {
        let mut observations = vec![Observation::Configured(self.config.limits)];
        for number in 1..=lanes {
            let mut task = Task::titled(format!("t{number}").parse()?, "A task");
            task.writes.extend((may_overlap && self.rng.u32(..4) == 0).then(|| "src".parse()).transpose()?);
            let hosted = self.config.hosted("https://forge.invalid/o/app")?;
            let gates = Gates { hosted, ..Gates::new(&self.config, &task, Workflow::default())? };
            let (priority, needs, parent, ticket, marks, zero) = Default::default();
            let (id, title, status, has_criteria, claimed) = (task.id, task.title, Status::Queued, true, false);
            let [unmet, children, open_children, chain, reach] = [zero; 5];
            #[rustfmt::skip]
            let node = Node {
                id, number, title, status, priority, needs, parent, ticket, has_criteria, claimed, marks, unmet,
                children, open_children, chain, reach,
            };
            let claim = Claim { node, gates, ancestors: Vec::new(), earlier: None, excuse: None };
            observations.push(Observation::Claim(claim.into()));
        }
        self.observe(observations).map(drop)
    }

    fn decision(&self, choice: Choice) -> Decision {
        Decision { choice, by: "the operator".into(), at: self.now, why: String::new() }
    }

    pub(super) fn command(&mut self) -> Result<()> {
        let tasks = self.fleet.lanes.select(|lane| !lane.is_finished());
        let Some(task) = self.rng.choice(tasks) else { return Ok(()) };
        let command = if self.strikes("$ stop", 3) {
            Observation::Stop(task)
        } else if self.strikes("$ skip", 1) {
            Observation::Skip(task, self.decision(Choice::Skip))
        } else if self.strikes("$ hold", 3) {
            let order = Order::new(Trigger::Decision, self.decision(Choice::Hold), Default::default());
            Observation::Control(Control::Hold(task, order))
        } else if self.strikes("$ send", 4) {
            Observation::Send { task, by: "the operator".into(), text: "A word".into() }
        } else if self.strikes("$ run", 5) {
            Observation::Recheck { asked: true }
        } else if self.strikes("$ retry --fresh", 10) {
            self.retry(&task, Retry::Fresh { note: None })?
        } else if self.rng.u32(..20) == 0 {
            return self.see_to(&task);
        } else {
            return Ok(());
        };
        self.observe(vec![command]).map(drop)
    }

    fn lane(&self, task: &TaskId) -> Result<&Lane> {
        self.fleet.lanes.get(task).context("no such lane")
    }

    fn retry(&self, task: &TaskId, how: Retry) -> Result<Observation> {
        Ok(Observation::Retry(task.clone(), self.lane(task)?.gates.clone().into(), how, self.decision(Choice::Retry)))
    }

    pub(super) fn see_to_all(&mut self) -> Result<()> {
        self.fleet.lanes.select(|lane| !lane.is_finished()).iter().try_for_each(|task| self.see_to(task))
    }

    /// Merges a green pull request, or takes a way out of a hold, which must not be refused.
    fn see_to(&mut self, task: &TaskId) -> Result<()> {
        let lane = self.lane(task)?.clone();
        let number = lane.publication.number;
        if let Some(index) = number.map(|number| number as usize - 1).filter(|_| lane.stage == Stage::Open) {
            if self.forge.pulls[index].1.state == PullState::Open {
                self.land(index);
            }
            self.forge.is_denied = false;
            return self.observe(vec![Observation::Recheck { asked: true }]).map(drop);
        }
        let Some(hold) = lane.hold().filter(|_| lane.interrupt.is_none()) else { return Ok(()) };
        let mut ways = hold.ways(&lane);
        ways.retain(|way| !way.command.contains("overrule"));
        let Way { first, command, .. } = self.rng.choice(ways).context("a hold offers no way out")?;
        if self.trace {
            println!("$ {first:?} {command}");
        }
        if first.is_some() {
            self.put_right(number);
        }
        if hold.cause == Cause::BranchTaken {
            return self.observe(vec![Observation::Skip(task.clone(), self.decision(Choice::Skip))]).map(drop);
        }
        let decide = |choice| Observation::Control(Control::Decide(task.clone(), self.decision(choice)));
        let observation = match command.split(' ').skip(1).collect::<Vec<_>>().as_slice() {
            ["run"] => Observation::Recheck { asked: true },
            ["retry", _] => self.retry(task, Retry::Again { note: None })?,
            ["skip", ..] => Observation::Skip(task.clone(), self.decision(Choice::Skip)),
            ["decide", _, "waive", ..] => decide(Choice::Waive),
            ["decide", _, "ready", ..] => decide(Choice::Ready),
            ["decide", _, "release", ..] => decide(Choice::Release),
            _ => bail!("the operator does not know `{command}`"),
        };
        if self.observe(vec![observation])? { Ok(()) } else { bail!("`{command}` is offered, and refused") }
    }
}
