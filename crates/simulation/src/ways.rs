//! An operator who does what a hold says, and nothing else.

use std::rc::Rc;

use anyhow::{Context, Result, bail};
use fleetlane_core::config::Budget;
use fleetlane_core::control::Trigger;
use fleetlane_core::decision::Choice;
use fleetlane_core::id::TaskId;
use fleetlane_core::lane::{Cause, Retry, Way};

use crate::run::Run;
use crate::world::TicketState;
use crate::world::git::Flaw;

impl Run {
    /// Mostly the recommended one.
    pub fn take_a_way_out(&mut self, task: &TaskId) -> Result<()> {
        let Some(lane) = self.records.fleet().lanes.get(task) else { return Ok(()) };
        let Some(hold) = lane.hold() else { return Ok(()) };
        let (cause, mut ways) = (hold.cause.clone(), hold.ways(lane));
        // No history is rewritten here.
        ways.retain(|way| !way.command.contains("--gates-only"));
        // A merge that an open lane is to bring is always waited for, so that lanes which wait for each other show.
        if matches!(&cause, Cause::Ordered(Trigger::Merged(other)) if self.records.fleet().lanes.get(other).is_some()) {
            return Ok(());
        }
        let way = if self.world.dice.one_in(3) { self.world.dice.pick(&ways) } else { ways.first().cloned() };
        let Way { first, command, .. } = way.with_context(|| format!("the hold of {task} offers no way out"))?;
        if first.is_some() {
            self.put_right(task, &cause)?;
        }
        match command.split(' ').skip(1).collect::<Vec<_>>().as_slice() {
            ["why", _] => Ok(()),
            ["run", "--watch"] => {
                self.put_right(task, &cause)?;
                self.recheck(false)
            }
            ["retry", _, "--fresh", ..] => self.retry(task, Retry::Fresh { note: None }),
            ["retry", ..] if self.is_spoilt(task) => self.retry(task, Retry::Fresh { note: None }),
            ["retry", _, "--note", ..] => self.retry(task, Retry::Again { note: Some("like this".into()) }),
            ["retry", _] => self.retry(task, Retry::Again { note: None }),
            ["plan", "--rework", _] => self.rework(task),
            ["run"] => self.recheck(true),
            ["run", "--allow-uncommitted", ..] => self.excuse(),
            ["resume", flags @ ..] => self.resume(flags.contains(&"--new-budget")),
            ["clean"] => self.clean(),
            ["decide", _, "overrule", ..] => self.decide(task, Choice::Overrule),
            ["decide", _, "release", ..] => self.release(task),
            ["decide", _, "waive", ..] => self.waive(task),
            ["decide", _, "choose", ..] => self.choose_someone(task),
            _ => bail!("the operator does not know `{command}`"),
        }
    }

    /// A choice that would make lanes wait for each other is refused, and names a better one.
    fn choose_someone(&mut self, task: &TaskId) -> Result<()> {
        let mut task = task.clone();
        for _ in 0..=self.tasks.len() {
            if self.choose(&task)? {
                return Ok(());
            }
            let ["fleetlane", "decide", other, "choose", ..] = self.hint.split(' ').collect::<Vec<_>>()[..] else {
                bail!("the choice of {task} is refused, and no other is offered");
            };
            task = other.parse()?;
        }
        bail!("each choice that is offered for {task} is refused")
    }

    /// What a person has to do before the command.
    fn put_right(&mut self, task: &TaskId, cause: &Cause) -> Result<()> {
        self.trace(format_args!("$ the operator sees to {cause:?}"));
        let repo = self.world.git.homes[task];
        match cause {
            Cause::Refused { .. } => self.world.log_in(),
            Cause::Budget => self.configs.iter_mut().for_each(|it| Rc::make_mut(it).limits.budget = Budget::default()),
            Cause::Instructions => drop(self.world.uninstructed.remove(&repo)),
            Cause::Ticket => {
                self.world.desk.tickets.extend(self.ticket_of(task).cloned().map(|id| (id, TicketState::Ours)));
            }
            Cause::TicketOpen => {
                let tickets = self.records.fleet().common.controls.tickets.iter();
                let open = tickets.filter(|(_, ticket)| ticket.left_open().is_some());
                self.world.desk.tickets.extend(open.map(|(id, _)| (id.clone(), TicketState::Closed)));
            }
            Cause::Ordered(Trigger::Passes(command)) => drop(self.world.desk.conditions.insert(command.clone())),
            Cause::Ordered(_) => self.world.commit_on_base(repo, "notes", None),
            // A kept worktree may be what has the branch, or what makes the fault.
            Cause::PoolFull | Cause::BranchInUse | Cause::Fault => {
                self.tidy_up();
                self.world.worktrees.values_mut().for_each(|worktree| worktree.nested = false);
                return self.clean();
            }
            _ => self.tidy_up(),
        }
        Ok(())
    }

    /// Whether a branch is beyond a worker's help: a secret stays in its history, and no worker starts without `setup`.
    fn is_spoilt(&self, task: &TaskId) -> bool {
        let git = &self.world.git;
        let is_spoilt = |&head| git.leaks(git.base_of(task), head) || git.has_flaw(git.tree(head), Flaw::BreaksSetup);
        git.branches.get(task).is_some_and(is_spoilt)
    }
}
