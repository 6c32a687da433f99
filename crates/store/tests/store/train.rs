//! What a red train costs: one culprit among 32 ready lanes.

use std::collections::BTreeSet;

use fleetlane_core::config::Config;
use fleetlane_core::effect::{Couple, Effect, Intent, Owner};
use fleetlane_core::fleet::Fleet;
use fleetlane_core::id::{IntentId, Sha, TaskId};
use fleetlane_core::lane::{Setback, Stage};
use fleetlane_core::outcome::{Commit, Coupling, Ending, JobEnd, Outcome};
use fleetlane_core::step::{Observation, steps};
use jiff::{SignedDuration, Timestamp};

use crate::support::{NOW, Place, admit, claim, id, task};
use crate::world::success;

const LANES: usize = 32;

/// Which of the checks that run side by side end next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Ends {
    All,
    Oldest,
    Newest,
}

/// A commit is named after the lanes in it, so the checks can tell whether it has the culprit.
struct Yard {
    fleet: Fleet,
    culprit: TaskId,
    base: Sha,
    now: Timestamp,
}

#[derive(Debug, Default)]
struct Cost {
    /// Those that were stopped count too.
    runs: BTreeSet<IntentId>,
    most_at_once: usize,
    /// How often all had to wait for a check to end.
    waits: usize,
}

fn name(place: usize) -> String {
    format!("t{place:02}")
}

fn commit(sha: &Sha) -> Commit {
    Commit { sha: sha.clone(), tree: Sha::new(&format!("tree-of-{sha}")) }
}

impl Yard {
    /// Every lane has passed its own gates, and no train has been built yet.
    fn ready(checks: usize) -> Fleet {
        let place = Place::new();
        let mut store = place.open();
        let txn = store.write().unwrap();
        admit(&txn, (0..LANES).map(|place| task(&name(place), &[]))).unwrap();
        let text = format!("checks = []\nreviewers = []\n[limits]\nworkers = {LANES}\nchecks = {checks}");
        let mut seen = vec![Observation::Configured(Config::parse(&text).unwrap().limits)];
        seen.extend((0..LANES).map(|place| claim(&txn, &name(place))));
        let mut fleet = Fleet::default();
        while !seen.is_empty() {
            steps(&mut fleet, seen, NOW).unwrap();
            let own = fleet.intents.iter().filter(|(_, intent)| intent.owner != Owner::Train);
            seen = own.map(|(id, intent)| Observation::Finished(*id, success(&fleet, &intent.effect))).collect();
        }
        assert_eq!(fleet.lanes.select(|lane| lane.stage == Stage::Ready).len(), LANES);
        fleet
    }

    fn play(&mut self, ends: Ends) -> Cost {
        let mut cost = Cost::default();
        loop {
            // The culprit's next worker is its own cost, and never starts here.
            let open = self.fleet.intents.iter().filter(|(_, it)| it.owner != Owner::Lane(self.culprit.clone()));
            let (checks, mut due): (Vec<_>, Vec<_>) = open
                .map(|(id, intent)| (*id, intent.clone()))
                .partition(|(_, intent)| matches!(intent.effect, Effect::Check { .. }));
            cost.runs.extend(checks.iter().map(|(id, _)| id));
            let wanted = self.fleet.trials.values().filter(|trial| trial.worktree.is_some() && !trial.cancelled);
            cost.most_at_once = cost.most_at_once.max(wanted.count());
            if due.is_empty() {
                due = match (ends, &checks[..]) {
                    (_, []) => return cost,
                    (Ends::All, _) => checks,
                    (Ends::Oldest, [check, ..]) | (Ends::Newest, [.., check]) => vec![check.clone()],
                };
                cost.waits += 1;
            }
            let seen: Vec<_> = due.iter().map(|(id, intent)| Observation::Finished(*id, self.answer(intent))).collect();
            self.now += SignedDuration::from_secs(1);
            steps(&mut self.fleet, seen, self.now).unwrap();
        }
    }

    fn answer(&mut self, Intent { effect, .. }: &Intent) -> Outcome {
        match effect {
            Effect::Couple(Couple { behind, lanes, .. }) => {
                let (base, mut last) = behind.clone().unwrap_or((commit(&self.base), self.base.clone()));
                let mut car = |task: &TaskId| {
                    last = Sha::new(&format!("{last}+{task}"));
                    (task.clone(), Coupling::Coupled(commit(&last)))
                };
                Outcome::Coupled { base, lanes: lanes.iter().map(|lane| car(&lane.task)).collect() }
            }
            Effect::Check { site, .. } if site.head.as_ref().unwrap().as_str().contains(self.culprit.as_str()) => {
                Outcome::Ended(Box::new(JobEnd::bare(Ending::Exited(1))))
            }
            Effect::Land { from, cars, .. } => {
                assert_eq!(*from, self.base);
                self.base = cars.last().unwrap().1.clone();
                Outcome::Landed
            }
            other => success(&self.fleet, other),
        }
    }
}

#[test]
fn one_culprit_among_32_costs_at_most_12_runs_and_the_others_land() {
    for (checks, side_by_side, most_waits) in [(1, 1, 8), (2, 2, 6), (4, 3, 5), (16, 3, 5)] {
        let ready = Yard::ready(checks);
        for (place, ends) in (0..LANES).flat_map(|place| [Ends::All, Ends::Oldest, Ends::Newest].map(|it| (place, it)))
        {
            let mut yard = Yard { fleet: ready.clone(), culprit: id(&name(place)), base: Sha::new("base"), now: NOW };
            let cost = yard.play(ends);
            let case = format!("{checks} checks, culprit {place}, {ends:?}: {cost:?}");

            assert!(cost.runs.len() <= 12, "{case}");
            assert_eq!(cost.most_at_once, side_by_side, "{case}");
            assert!(ends != Ends::All || cost.waits <= most_waits, "{case}");
            assert_eq!(yard.fleet.lanes.select(|lane| lane.merge.is_none()), [yard.culprit.clone()], "{case}");
            let landed: BTreeSet<_> = yard.base.as_str().split('+').skip(1).map(str::to_owned).collect();
            assert_eq!(landed, (0..LANES).filter(|other| *other != place).map(name).collect(), "{case}");
            let setback = &yard.fleet.lanes.get(&yard.culprit).unwrap().assignment.setback;
            assert!(matches!(setback, Some(Setback::Train(_))), "{case}");
        }
    }
}
