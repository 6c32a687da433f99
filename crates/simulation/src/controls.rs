//! The operator's commands on the fleet as a whole, and what the operator does at the tracker and the provider.

use anyhow::Result;
use fleetlane_core::control::{Control, Order, Pause, Trigger};
use fleetlane_core::decision::{Choice, Decision};
use fleetlane_core::id::TaskId;
use fleetlane_core::lane::{Cause, Lane};
use fleetlane_core::step::Observation;
use jiff::{SignedDuration, Timestamp};

use crate::operator::decision;
use crate::run::Run;
use crate::tally::Case;
use crate::world::TicketState;
use crate::world::git::sha;

impl Run {
    pub fn use_the_controls(&mut self) -> Result<()> {
        let is_disputed = |lane: &Lane| lane.hold().is_some_and(|hold| hold.cause == Cause::Disputed);
        let Some(task) = self.some_open_task()? else { return Ok(()) };
        match self.world.dice.roll(0..=24) {
            0..=1 => self.pause()?,
            2..=3 => {
                let renew = self.world.dice.one_in(2);
                self.resume(renew)?;
            }
            4..=8 => self.hold(&task)?,
            9 => self.release(&task)?,
            10..=11 => self.collide(task)?,
            12 => self.choose(&task).map(drop)?,
            13..=14 => self.with_some_lane(is_disputed, |run, task| run.choose(task).map(drop))?,
            15..=19 => self.with_some_lane(|lane| lane.hold().is_some(), Self::take_a_way_out)?,
            20 => self.waive(&task)?,
            21..=22 => {
                let (ticket, state) = (self.ticket_of(&task).cloned(), self.world.dice.pick(&TicketState::ALL));
                self.trace(format_args!("$ the ticket {ticket:?} becomes {state:?}"));
                self.world.desk.tickets.extend(ticket.zip(state));
            }
            _ => {
                let repo = self.some_repo();
                if !self.world.uninstructed.remove(&repo) {
                    self.world.uninstructed.insert(repo);
                }
                self.trace(format_args!("$ instructions are uncommitted in {:?}", self.world.uninstructed));
            }
        }
        Ok(())
    }

    /// One that has a lane, or will have.
    fn some_open_task(&mut self) -> Result<Option<TaskId>> {
        let open = self.records.nodes()?.into_iter().filter(|node| !node.status.is_finished() && !node.is_folder());
        Ok(self.world.dice.pick(&open.map(|node| node.id).collect::<Vec<_>>()))
    }

    fn some_time(&mut self) -> Timestamp {
        self.world.now + SignedDuration::from_millis(self.world.dice.roll(0..=90_000).into())
    }

    /// Says whether it was accepted.
    fn control(&mut self, case: Case, control: Control) -> Result<bool> {
        let is_accepted = self.command(&format!("{control:?}"), vec![Observation::Control(control)])?;
        if is_accepted {
            self.world.dice.count(case);
        }
        Ok(is_accepted)
    }

    fn pause(&mut self) -> Result<()> {
        let until = self.world.dice.one_in(2).then(|| self.some_time());
        self.control(Case::Pause, Control::Pause(Pause { until, decision: decision(Choice::Pause) }))?;
        self.ledger.agents.paused_until = until.unwrap_or(Timestamp::MAX);
        self.audit_step()
    }

    pub fn resume(&mut self, renew: bool) -> Result<()> {
        let controls = [Control::Resume(decision(Choice::Resume)), Control::Renew(decision(Choice::Resume))];
        let controls = controls.into_iter().take(1 + usize::from(renew)).map(Observation::Control);
        self.command("resume", self.settings().into_iter().chain(controls).collect())?;
        self.world.dice.count(if renew { Case::Renew } else { Case::Resume });
        self.ledger.agents.resume(renew);
        self.audit_step()
    }

    fn hold(&mut self, task: &TaskId) -> Result<()> {
        let trigger = match self.world.dice.roll(0..=5) {
            0 => Trigger::Decision,
            1 => Trigger::Time(self.some_time()),
            2 => Trigger::Passes(format!("test -e {}", self.log.len())),
            3 => {
                let (config, from) = (&self.configs[self.world.git.homes[task]], sha(self.world.git.base_of(task)));
                Trigger::BaseMoves { repo: config.repository.clone(), base: config.source(), from }
            }
            _ => match self.some_open_task()?.filter(|other| !self.comes_after(other, task)) {
                Some(other) => Trigger::Merged(other),
                None => return Ok(()),
            },
        };
        self.hold_until(task, trigger)
    }

    fn hold_until(&mut self, task: &TaskId, trigger: Trigger) -> Result<()> {
        if self.control(
            Case::Hold,
            Control::Hold(task.clone(), Order::new(trigger.clone(), decision(Choice::Hold), Default::default())),
        )? {
            self.ledger.holds.orders.insert(task.clone(), trigger);
        }
        self.audit_step()
    }

    fn comes_after(&self, task: &TaskId, first: &TaskId) -> bool {
        task == first || self.waits(task).into_iter().any(|other| self.comes_after(other, first))
    }

    pub fn release(&mut self, task: &TaskId) -> Result<()> {
        if self.control(Case::Release, Control::Decide(task.clone(), decision(Choice::Release)))? {
            self.ledger.holds.orders.remove(task);
        }
        self.audit_step()
    }

    fn collide(&mut self, task: TaskId) -> Result<()> {
        let mut tasks = vec![task];
        for _ in 0..self.world.dice.roll(1..=2) {
            let other = self.some_open_task()?.filter(|other| !tasks.contains(other));
            tasks.extend(other);
        }
        if tasks.len() > 1 && self.control(Case::Collide, Control::Collide(tasks.clone(), decision(Choice::Collide)))? {
            self.ledger.holds.collided(tasks);
        }
        self.audit_step()
    }

    /// Says whether it was accepted.
    pub fn choose(&mut self, task: &TaskId) -> Result<bool> {
        let why = format!("way {} is best", self.log.len());
        let choice = Decision { why: why.clone(), ..decision(Choice::Choose) };
        let is_accepted = self.control(Case::Choose, Control::Decide(task.clone(), choice))?;
        if is_accepted {
            self.ledger.holds.chose(task, &why);
        }
        self.audit_step()?;
        if is_accepted && !self.world.dice.calm && self.world.dice.one_in(2) {
            self.world.dice.count(Case::Contradiction);
            self.contradict(task)?;
        }
        Ok(is_accepted)
    }

    /// Holds a chosen task until the merge of one that follows it, or will once it has a lane.
    fn contradict(&mut self, chosen: &TaskId) -> Result<()> {
        let shares =
            |other: &TaskId| self.tasks[other].contracts.iter().any(|it| self.tasks[chosen].contracts.contains(it));
        let mut rivals = self.records.nodes()?;
        rivals.retain(|it| {
            !it.status.is_finished() && !it.is_folder() && shares(&it.id) && !self.comes_after(&it.id, chosen)
        });
        let rival = rivals.into_iter().max_by_key(|rival| rival.status.is_unclaimed());
        rival.map_or(Ok(()), |rival| self.hold_until(chosen, Trigger::Merged(rival.id)))
    }

    pub fn waive(&mut self, task: &TaskId) -> Result<()> {
        let cause = self.records.fleet().lanes.get(task).and_then(Lane::hold).map(|hold| hold.cause.clone());
        if self.control(Case::Waive, Control::Decide(task.clone(), decision(Choice::Waive)))? {
            self.ledger.waived(task, cause.as_ref());
        }
        self.audit_step()
    }

    /// `run --allow-uncommitted`, which also covers the lanes that the run claims later.
    pub fn excuse(&mut self) -> Result<()> {
        let why = "they change no code that the instructions are about".to_owned();
        let lanes = self.records.fleet().lanes.select(Lane::is_new);
        let excuses = lanes.iter().map(|task| Observation::Control(Control::Excuse(task.clone(), why.clone())));
        self.command("run --allow-uncommitted", excuses.collect())?;
        self.ledger.excused(&lanes);
        self.ledger.excuse = self.world.dice.one_in(2).then_some(why);
        self.audit_step()?;
        self.recheck(true)
    }
}
