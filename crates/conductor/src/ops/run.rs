//! `run`: conduct, or follow the conductor, until nothing in scope can move without a person.

use std::collections::BTreeSet;
use std::ops::ControlFlow;
use std::time::Duration;

use fleetlane_core::config::{Config, Until};
use fleetlane_core::control::Control;
use fleetlane_core::event::Event;
use fleetlane_core::graph::{Node, Source};
use fleetlane_core::id::TaskId;
use fleetlane_core::step::Observation;
use fleetlane_core::task::Status;
use fleetlane_core::usage::Usage;
use fleetlane_git::Repo;
use fleetlane_store::Txn;
use jiff::Timestamp;
use serde::Serialize;

use super::add::words;
use super::look::{explain_refusals, usage_of};
use super::selection::{excuse, select};
use crate::claim::Claimer;
use crate::conduct::{Duty, can_claim};
use crate::find::is_open;
use crate::home::decide;
use crate::intake::text_of;
use crate::lock::{ensure_conductor, is_conducted};
use crate::view::{Group, KeptWorktree, Notice, TaskView, Viewer};
use crate::watch::{Watch, Watched};
use crate::{Error, Home, Result, billing, scope};

/// How an interface follows a run.
pub trait Progress {
    /// The tasks in scope.
    fn begin(&mut self, tasks: &BTreeSet<TaskId>);
    /// How often `lanes` should be called. With nothing, it never is.
    fn refresh(&self) -> Option<Duration>;
    /// The lanes that are under way, and how many more are queued.
    fn lanes(&mut self, lanes: &[TaskView], queued: usize);
    fn event(&mut self, event: &Event);
    /// Nothing can move for now, and the run stays.
    fn rest(&mut self);
    /// This many tasks will end as pull requests that wait for a person's merge.
    fn leaves_merges(&mut self, tasks: usize);
    /// Something is wrong that does not end the run.
    fn warn(&mut self, error: &Error);
}

#[derive(Clone, Debug, Default)]
pub struct Request {
    /// Ids, or words for a new task. With none, the scope is every queued task.
    pub inputs: Vec<String>,
    /// Stay when nothing can move, for what is queued or decided later.
    pub watch: bool,
    /// Leave it to a conductor in the background.
    pub detach: bool,
    /// Why uncommitted instructions do not matter to these tasks.
    pub excuse: Option<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Summary {
    /// Every task in scope.
    pub tasks: Vec<TaskView>,
    /// With nothing in scope, how many drafts there are.
    pub drafts: usize,
    /// A campaign bounds the scope.
    pub in_campaign: bool,
    /// Of the jobs that ended during this run.
    pub usage: Usage,
    pub notices: Vec<Notice>,
    pub kept_worktrees: Vec<KeptWorktree>,
    pub seconds: u64,
    pub interrupted: bool,
    /// Another process conducts, and goes on.
    pub conducted: bool,
}

impl Summary {
    /// Whether work is left. A draft that was not asked for by name is not.
    pub fn needs_a_person(&self) -> bool {
        self.tasks.iter().any(|task| !task.is_at_its_end())
    }
}

struct Run<'a> {
    request: &'a Request,
    excuse: Option<String>,
    everything: bool,
    /// Once `stop --all` has emptied the scope again, this run must not refill it.
    times_emptied: u64,
    is_resting: bool,
    scope: BTreeSet<TaskId>,
    cursor: i64,
    claimer: Claimer,
    progress: &'a mut dyn Progress,
    drawn: Option<std::time::Instant>,
}

pub fn run(home: &mut Home, request: &Request, progress: &mut dyn Progress) -> Result<Summary> {
    let began = Timestamp::now();
    let watch = Watch { duty: Some(Duty::Everything), deadline: None, refresh: progress.refresh() };
    let mut run = Run {
        request,
        excuse: request.excuse.as_deref().map(excuse).transpose()?,
        everything: request.inputs.is_empty(),
        times_emptied: 0,
        is_resting: false,
        scope: BTreeSet::new(),
        cursor: 0,
        claimer: Claimer::new(&home.repo),
        progress,
        drawn: None,
    };
    let (config, repo) = (run.claimer.config(), home.repo.clone());
    home.change(|txn| run.begin(txn, &repo, config.clone().map(drop)))?;
    run.progress.begin(&run.scope);
    config
        .iter()
        .flat_map(billing::warnings)
        .filter(|_| !run.scope.is_empty())
        .for_each(|warning| run.progress.warn(&warning));
    if let Ok(config) = &config
        && let tasks @ 1.. = run.left_to_a_person(&home.store.read()?, config)?
    {
        run.progress.leaves_merges(tasks);
    }
    let interrupted = if request.detach {
        ensure_conductor(home).map(|_| false)?
    } else {
        matches!(watch.until(home, |home| run.look(home))?, Watched::Interrupted)
    };

    let mut txn = home.store.read()?;
    run.report_events(&txn)?;
    let viewer = Viewer::new(txn.with_fleet()?, &home.data)?;
    let (mut tasks, notices, kept_worktrees) = (viewer.tasks(&run.scope)?, viewer.notices()?, viewer.kept_worktrees());
    explain_refusals(&txn, &mut run.claimer, &mut tasks)?;
    let usage = usage_of(&txn, &tasks, |job| job.ended_at >= Some(began))?;
    let seconds = Timestamp::now().duration_since(began).unsigned_abs().as_secs();
    let conducted = is_conducted(&home.data)?;
    let drafts = if tasks.is_empty() { txn.drafts()?.len() } else { 0 };
    let in_campaign = txn.campaign()?.is_some();
    Ok(Summary { tasks, drafts, in_campaign, usage, notices, kept_worktrees, seconds, interrupted, conducted })
}

impl Run<'_> {
    /// Stores the scope. If nothing in it could start, that is an error and nothing is stored.
    fn begin(&mut self, txn: &mut Txn, repo: &Repo, config: Result<()>) -> Result<()> {
        let inputs = &self.request.inputs;
        if words(inputs).is_some() {
            config.clone()?;
        }
        let nodes = select(txn, repo, inputs)?;
        self.cursor = txn.last_cursor()?;
        let ready: Vec<Node> = nodes.iter().filter(|node| node.is_ready()).cloned().collect();
        let claims = self.claimer.claims(txn, &ready)?;
        let refusal = config.err().or_else(|| claims.iter().find_map(|claim| claim.as_ref().err().cloned()));
        let has_lanes = nodes.iter().any(|node| !node.status.is_unclaimed() && !node.status.is_finished());
        match refusal {
            Some(error) if !has_lanes && claims.iter().all(Result::is_err) => return Err(error),
            Some(error) => self.progress.warn(&error),
            None => {}
        }
        // Following or resuming a run must not take its excuse away.
        let joins = self.excuse.is_none() && !txn.fleet()?.is_idle();
        let kept: BTreeSet<TaskId> = if joins { txn.wanted()?.into_iter().collect() } else { BTreeSet::new() };
        // A draft would start the moment that it is queued.
        let wanted = nodes.iter().filter(|node| node.status != Status::Draft && !kept.contains(&node.id));
        txn.want(wanted.map(|node| &node.id), self.excuse.as_deref())?;
        self.scope = nodes.into_iter().map(|node| node.id).collect();
        self.times_emptied = scope::times_emptied(txn)?;
        if self.request.watch && self.request.detach {
            scope::watch(txn, self.excuse.clone(), self.everything)?;
        }
        let mut orders = self.claimer.settings();
        if let Some(why) = &self.excuse {
            let lanes = txn.fleet()?.lanes.select(|lane| self.scope.contains(&lane.task) && lane.is_new());
            orders.extend(lanes.into_iter().map(|task| Observation::Control(Control::Excuse(task, why.clone()))));
        }
        decide(txn, orders.into_iter().chain([Observation::Recheck { asked: true }]).collect())
    }

    fn left_to_a_person(&mut self, txn: &Txn, config: &Config) -> Result<usize> {
        let (mut tasks, can_be_any) =
            (0, config.until() == Until::PrOpenGreen || config.repositories().next().is_some());
        for id in self.scope.iter().take_while(|_| can_be_any) {
            let Some(node) = txn.node(id)?.filter(|node| is_open(node) && !node.is_folder()) else { continue };
            let gates = self.claimer.gates(config, &node, &text_of(txn, id)?);
            tasks += usize::from(gates.is_ok_and(|gates| gates.until == Until::PrOpenGreen));
        }
        Ok(tasks)
    }

    fn look(&mut self, home: &mut Home) -> Result<ControlFlow<()>> {
        let mut txn = home.store.read()?;
        self.report_events(&txn)?;
        let is_wanted = scope::times_emptied(&txn)? == self.times_emptied;
        if self.everything && is_wanted && !txn.unwanted()?.is_empty() {
            drop(txn);
            home.change(|txn| {
                let added = if scope::times_emptied(txn)? == self.times_emptied { txn.unwanted()? } else { Vec::new() };
                txn.want(&added, self.excuse.as_deref())?;
                self.scope.extend(added);
                Ok(())
            })?;
            return Ok(ControlFlow::Continue(()));
        }
        let moving = if self.everything {
            !txn.fleet()?.is_at_a_standstill() || can_claim(&txn, &mut self.claimer)?
        } else {
            self.claimer.any_will_move(txn.with_fleet()?, &self.scope)?
        };
        let stays = self.request.watch && is_wanted;
        if stays && !moving && !std::mem::replace(&mut self.is_resting, true) {
            self.progress.rest();
        }
        let is_due = |refresh: Duration| self.drawn.is_none_or(|drawn| drawn.elapsed() > refresh / 4);
        if self.progress.refresh().is_some_and(is_due) {
            self.drawn = Some(std::time::Instant::now());
            let (txn, fleet) = txn.with_fleet()?;
            let moving = || fleet.lanes.values().filter(|lane| lane.is_moving());
            let mut lanes = Viewer::new((txn, fleet), &home.data)?
                .tasks(moving().filter(|lane| lane.is_under_way()).map(|lane| &lane.task))?;
            lanes.retain(|task| task.standing.group == Group::Running);
            self.progress.lanes(&lanes, moving().count() - lanes.len());
        }
        Ok(if moving || stays { ControlFlow::Continue(()) } else { ControlFlow::Break(()) })
    }

    fn report_events(&mut self, txn: &Txn) -> Result<()> {
        for (cursor, event) in txn.events_after(self.cursor)? {
            (self.cursor, self.is_resting) = (cursor, false);
            self.scope.extend(event.task.clone().filter(|_| self.everything && event.kind.is_of_a_lane()));
            self.progress.event(&event);
        }
        Ok(())
    }
}
