//! A world in which nothing goes wrong.

use fleetlane_core::effect::Effect;
use fleetlane_core::fleet::Fleet;
use fleetlane_core::id::Sha;
use fleetlane_core::outcome::{Change, Commit, Coupling, Ending, JobEnd, Merged, Outcome, Report, ReportKind};
use fleetlane_core::step::Observation;
use fleetlane_core::verdict::Verdict;

/// An answer to every intent.
pub fn answers(fleet: &Fleet) -> Vec<Observation> {
    fleet.intents.iter().map(|(id, intent)| Observation::Finished(*id, success(fleet, &intent.effect))).collect()
}

pub fn success(fleet: &Fleet, effect: &Effect) -> Outcome {
    let commit = |name: &str| Commit { sha: Sha::new(name), tree: Sha::new(&format!("tree-of-{name}")) };
    let base = commit("base");
    match effect {
        Effect::Prepare(prepare) => Outcome::Prepared {
            started_at: Some(base.sha.clone()),
            head: base.sha.clone(),
            merged: prepare.merge_base.then(|| Merged { base: base.sha, conflicts: Vec::new() }),
            unverified: None,
        },
        Effect::Work(work) => Outcome::Ended(Box::new(JobEnd {
            report: Some(Report { result: ReportKind::Done, note: None }),
            ticks: work.owed.iter().map(|number| (*number, "seen".to_owned())).collect(),
            ..JobEnd::bare(Ending::SUCCESS)
        })),
        Effect::Check { .. } | Effect::Review(_) | Effect::Ask { .. } => {
            let verdict = Verdict::parse(r#"{"verdict": "pass"}"#);
            Outcome::Ended(Box::new(JobEnd { verdict, ..JobEnd::bare(Ending::SUCCESS) }))
        }
        Effect::Collect { task, .. } => Outcome::Collected { head: commit(task.as_str()).sha, problem: None },
        Effect::Inspect(inspect) => Outcome::Inspected(Change {
            is_uprooted: false,
            head: commit(inspect.task.as_str()),
            base,
            paths: match fleet.lanes.get(&inspect.task).map(|lane| &lane.gates).unwrap() {
                gates if gates.reports() => Vec::new(),
                gates => {
                    let folder = gates.scope.writes.first().map_or("src", |it| it.as_str().trim_end_matches("/**"));
                    vec![format!("{folder}/{}.rs", inspect.task)]
                }
            },
            foreign_commits: Vec::new(),
            marked: Vec::new(),
            unpublished: Vec::new(),
            secret: None,
            same_patch: false,
        }),
        Effect::Release(_) => Outcome::Released { saved: None, kept: None },
        Effect::Couple(couple) => {
            let car = |task| Coupling::Coupled(commit(&format!("car-{task}")));
            Outcome::Coupled {
                base,
                lanes: couple.lanes.iter().map(|lane| (lane.task.clone(), car(&lane.task))).collect(),
            }
        }
        Effect::Land { .. } | Effect::ReadLanding { .. } => Outcome::Landed,
        Effect::ReadBase { .. } => Outcome::Base(base),
        Effect::ReadCheckout { .. } => Outcome::Checkout { obstacle: None },
        Effect::ReadInstructions => Outcome::Uninstructed(Vec::new()),
        Effect::CountTasks { .. } => Outcome::Counted { open: 0 },
        Effect::Errand(errand) => {
            let is_done = |task| fleet.lanes.get(task).is_none_or(|lane| lane.is_finished());
            let state = if errand.task.as_ref().is_some_and(is_done) { "closed -" } else { "started us" };
            Outcome::Ended(Box::new(JobEnd { answer: Some(state.to_owned()), ..JobEnd::bare(Ending::SUCCESS) }))
        }
        _ => Outcome::Done,
    }
}
