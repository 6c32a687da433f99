//! After every step: what the core has recorded and decided, held against what is so in the world.

use std::collections::BTreeSet;

use anyhow::{Context, Result, ensure};
use fleetlane_core::config::Limits;
use fleetlane_core::effect::Effect;
use fleetlane_core::event::EventKind;
use fleetlane_core::id::{IntentId, TaskId, WorktreeId};
use fleetlane_core::lane::Stage;

use crate::run::Run;
use crate::tally::Case;
use crate::world::git::sha;
use crate::world::{Program, World};

#[derive(Default)]
pub struct Audit {
    /// The limits that the core was last given.
    pub limits: Limits,
    /// How many workers, checks and reviews may run. What was under way when a limit was lowered may finish.
    room: [u32; 3],
    most_lanes: u32,
    /// The worktrees that are being released.
    leaving: Vec<WorktreeId>,
    /// The lanes of the landing that was under way after the last step.
    pub landing: Vec<TaskId>,
    /// The lanes for which something has been done, and that have not finished or been held since.
    started: BTreeSet<TaskId>,
    pub last_intent: Option<IntentId>,
    events_seen: usize,
}

impl Audit {
    pub fn limits_are_kept(&self, world: &World) -> Result<()> {
        let mut live = [0; 3];
        for job in world.jobs.live.values() {
            match job.program {
                Program::Worker(_) => live[0] += 1,
                Program::Check(_) => live[1] += 1,
                Program::Reviewer(_) => live[2] += 1,
                _ => {}
            }
        }
        for ((live, room), kind) in live.into_iter().zip(self.room).zip(["workers", "checks", "reviews"]) {
            ensure!(live <= room, "{live} {kind} run, and the limit is {room}");
        }
        let mut seated = vec![0; world.git.bases.len()];
        for (_, worktree) in world.worktrees.iter().filter(|(id, it)| !it.was_kept && !self.leaving.contains(id)) {
            worktree.lane.iter().for_each(|task| seated[world.git.homes[task]] += 1);
        }
        let limit = self.most_lanes;
        ensure!(
            seated.iter().all(|lanes| *lanes <= limit),
            "{seated:?} lanes have a worktree, and the limit is {limit}"
        );
        Ok(())
    }
}

impl Run {
    pub fn audit_step(&mut self) -> Result<()> {
        self.audit_events()?;
        self.audit_turns()?;
        self.audit_controls()?;
        self.audit_intents()?;
        let fleet = self.records.fleet();
        for lane in fleet.lanes.values() {
            let task = &lane.task;
            ensure!(!(fleet.is_idle() && lane.is_moving()), "the fleet is idle while {task} is {:?}", lane.stage);
            ensure!((lane.stage == Stage::Held) == lane.hold().is_some(), "{task} and its hold disagree");
        }
        let forgotten = self.world.jobs.live.keys().find(|job| fleet.intents.get(job).is_none());
        ensure!(forgotten.is_none(), "job {forgotten:?} runs, and the core has forgotten it");
        Ok(())
    }

    fn audit_events(&mut self) -> Result<()> {
        for event in &self.log[std::mem::replace(&mut self.audit.events_seen, self.log.len())..].to_vec() {
            self.audit_control_event(event)?;
            let Some(task) = &event.task else { continue };
            if event.kind == EventKind::Done {
                let early = self.lanes_before(task).into_iter().find(|it| !self.world.truth.is_done(it));
                ensure!(self.is_folder(task) && early.is_none(), "{task} closes, before {early:?}");
                self.world.dice.count(Case::FolderClosed);
                continue;
            }
            if !event.kind.is_of_a_lane() {
                continue;
            }
            let truth = self.world.truth.lane(task)?;
            if matches!(event.kind, EventKind::Held | EventKind::Skipped | EventKind::Merged | EventKind::Reported) {
                self.audit.started.remove(task);
            }
            match event.kind {
                EventKind::Reported => self.world.witness_report(task)?,
                EventKind::Merged => {
                    let recorded = self.records.lane(task)?.and_then(|lane| lane.merge).map(|merge| merge.commit);
                    let landed =
                        truth.landed.with_context(|| format!("{task} is called merged, and has not landed"))?;
                    ensure!(recorded == Some(sha(landed)), "{task} landed as c{landed}, and not as {recorded:?}");
                }
                EventKind::Skipped => {
                    ensure!(truth.landed.is_none() || truth.in_doubt, "{task} is called skipped, and has landed")
                }
                EventKind::Released => {
                    truth.free_turns += u32::from(event.text.starts_with("the checks pass on"));
                    self.world.dice.count(Case::HoldEndedItself);
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn audit_turns(&mut self) -> Result<()> {
        let (audit, World { truth, dice, .. }) = (&mut self.audit, &mut self.world);
        // A lane that waits for the tracker has its turn already, and no intent of its own.
        let lanes = self.records.fleet().lanes.values();
        let mut acting: Vec<_> = lanes.filter(|lane| lane.stage == Stage::Preparing).map(|lane| &lane.task).collect();
        for (_, intent) in self.records.fleet().intents.iter().filter(|(id, _)| Some(**id) > audit.last_intent) {
            match &intent.effect {
                Effect::Prepare(it) => acting.push(&it.task),
                Effect::Work(it) => acting.push(&it.task),
                Effect::Inspect(it) => acting.push(&it.task),
                Effect::Couple(it) => acting.extend(it.lanes.iter().map(|lane| &lane.task)),
                _ => {}
            }
        }
        for task in acting {
            if audit.started.contains(task) {
                continue;
            }
            for other in &audit.started {
                let (ours, theirs) = (&truth.lanes[task].terms, &truth.lanes[other].terms);
                ensure!(!ours.overlaps(theirs), "{task} goes on beside {other}, and their write sets overlap");
                if ours.writes().next().and(theirs.writes().next()).is_some() {
                    dice.count(Case::SideBySide);
                }
            }
            audit.started.insert(task.clone());
            let (started, limit) = (audit.started.len(), audit.limits.lanes() as usize);
            ensure!(started <= limit, "{task} makes {started} lanes that are under way, and the limit is {limit}");
        }
        Ok(())
    }

    fn audit_intents(&mut self) -> Result<()> {
        let (audit, truth) = (&mut self.audit, &mut self.world.truth);
        let (mut under_way, mut landing) = ([0; 3], Vec::new());
        let lanes = self.records.fleet().lanes.values();
        under_way[0] = lanes.filter(|lane| lane.stage == Stage::Preparing && !lane.is_busy()).count() as u32;
        audit.leaving.clear();
        for (id, intent) in self.records.fleet().intents.iter() {
            let is_new = Some(*id) > audit.last_intent;
            audit.last_intent = audit.last_intent.max(Some(*id));
            match &intent.effect {
                Effect::Prepare(prepare) => {
                    under_way[0] += 1;
                    truth.lane(&prepare.task)?.returned |= prepare.merge_base;
                }
                Effect::Work(work) => {
                    under_way[0] += 1;
                    ensure!(!(is_new && truth.lane(&work.task)?.halted), "{} gets a worker after a stop", work.task);
                }
                Effect::Checkout { .. } => under_way[1..].iter_mut().for_each(|count| *count += 1),
                Effect::Check { .. } => under_way[1] += 1,
                Effect::Review(_) => under_way[2] += 1,
                Effect::Release(release) => audit.leaving.push(release.site.worktree),
                Effect::Land { cars, .. } => landing.extend(cars.iter().map(|(task, _)| task.clone())),
                _ => {}
            }
        }
        for task in landing.iter().filter(|task| !audit.landing.contains(task)) {
            ensure!(!truth.lane(task)?.halted, "{task} begins to land after a stop");
        }
        audit.landing = landing;
        let Limits { workers, checks, reviews, .. } = audit.limits;
        for ((room, under_way), limit) in audit.room.iter_mut().zip(under_way).zip([workers, checks, reviews]) {
            *room = limit.get().max(under_way.min(*room));
        }
        audit.most_lanes = audit.most_lanes.max(audit.limits.lanes());
        Ok(())
    }
}
