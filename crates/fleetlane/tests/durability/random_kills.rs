//! Kills at random moments. `FLEETLANE_TEST_KILLS` sets how many, and `FLEETLANE_TEST_SEED` the first seed.
//!
//! A seed fixes the choices. The system's scheduling still differs from run to run, so a failure keeps its files.

use std::collections::{BTreeMap, BTreeSet};
use std::process::Child;
use std::time::Duration;

use fastrand::Rng;
use fleetlane_testkit::{World, until};
use rustix::process::Signal;

use crate::processes::{self, Process};
use crate::support::*;

/// Fewer than the lost jobs in a row that hold a lane.
const KILLS_A_WORLD: usize = 8;

const CONFIG: &str = r#"
setup = 'echo made >made-by-setup'
teardown = 'rm -f made-by-setup'
limits = { workers = 3, attempts = 20 }
"#;

/// Notes an earlier worker, or its child, that is still alive, and every file once it is written.
const PREAMBLE: &str = r#"
for earlier in $(cat "$W/pids.$T" 2>/dev/null); do
    ! grep -qszx "OWNER=$W/$T" "/proc/$earlier/environ" || echo "double $T $earlier" >>"$W/log"
done
for earlier in $(sed -n "s/^worker $T //p" "$W/log"); do
    [ "$earlier" = $$ ] || ! grep -qszx "FLEETLANE_TASK=$T" "/proc/$earlier/environ" ||
        ! grep -qs "$W/worker.sh" "/proc/$earlier/cmdline" || echo "double $T $earlier" >>"$W/log"
done
OWNER=$W/$T sleep 600 &
echo $! >>"$W/pids.$T"
write() { echo "$T" >"$T-$N-$1"; echo "wrote $T $T-$N-$1" >>"$W/log"; }
"#;

/// Two tasks add to one line's place, so the later one has to resolve a conflict.
const CLASH: &str = r#"write plain
{ grep -v -e '^[<=>]' -e "^$T" README.md; echo "$T"; } >"$W/tmp/$T"; mv "$W/tmp/$T" README.md; save"#;

const TASKS: &[(&str, &str, &str)] = &[
    ("commits", "", "write one; save; write two; save"),
    ("leaves", "", "write one; write two"),
    ("mixes", "", "write one; save; write two; git add -A; write three"),
    ("left", "", CLASH),
    ("right", "", CLASH),
    ("follows", "needs: [commits, leaves]", "ls commits-*-two leaves-*-two || exit 1; write one"),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Victim {
    Conductor,
    ConductorsGroup,
    Supervisor,
    Worker,
    Everything,
}

const VICTIMS: [Victim; 5] =
    [Victim::Conductor, Victim::ConductorsGroup, Victim::Supervisor, Victim::Worker, Victim::Everything];

struct Trial {
    world: World,
    rng: Rng,
    conductor: Child,
    killed_workers: Vec<String>,
}

impl Trial {
    fn begin(seed: u64) -> Self {
        let world = gated_world(CONFIG);
        start_own_work(&world);
        world.check(r#"echo "passed tree $(git rev-parse 'HEAD^{tree}')" >>"$W/log""#);
        for (id, front, script) in TASKS {
            world.task(id, front, &format!("{PREAMBLE}{script}"));
        }
        world.add();
        Self { conductor: world.spawn(&["run"]), world, rng: Rng::with_seed(seed), killed_workers: Vec::new() }
    }

    fn is_over(&mut self) -> bool {
        self.conductor.try_wait().unwrap().is_some()
    }

    /// Lets some work happen, however slow the machine is, and then kills. Nothing, if the backlog ran out first.
    fn strike(&mut self) -> Option<Victim> {
        let lines = |world: &World| world.read("log").lines().count();
        let goal = lines(&self.world) + self.rng.usize(..14);
        until("progress", || self.is_over() || lines(&self.world) >= goal);
        let victim = 'hunt: loop {
            let victim = VICTIMS[self.rng.usize(..VICTIMS.len())];
            // Workers and supervisors come and go.
            for _ in 0..10 {
                std::thread::sleep(Duration::from_millis(self.rng.u64(..80)));
                if self.is_over() {
                    return None;
                }
                if self.kill(victim) {
                    break 'hunt victim;
                }
            }
        };
        if !matches!(victim, Victim::Supervisor | Victim::Worker) {
            self.conductor.wait().unwrap();
            self.conductor = self.world.spawn(&["run"]);
        }
        Some(victim)
    }

    /// Says whether there was such a process.
    fn kill(&mut self, victim: Victim) -> bool {
        let conductor = Process::new(self.conductor.id());
        match victim {
            Victim::Conductor => return conductor.signal(Signal::KILL),
            Victim::ConductorsGroup => conductor.signal_group(Signal::KILL),
            Victim::Everything => {
                processes::kill_everything(&self.world);
                conductor.signal(Signal::KILL);
            }
            Victim::Supervisor => {
                let mut supervisors = processes::all(&self.world);
                // Until its `exec`, a supervisor's child looks like one too.
                supervisors.retain(|one| one.is_supervisor() && !one.parent().is_some_and(Process::is_supervisor));
                return self.rng.choice(supervisors).is_some_and(|supervisor| supervisor.signal(Signal::KILL));
            }
            Victim::Worker => {
                let (live, mut workers) = (processes::all(&self.world), self.world.log("worker"));
                workers.retain(|(_, id)| live.contains(&Process::new(id)));
                let Some((task, id)) = self.rng.choice(workers) else { return false };
                self.killed_workers.push(task);
                return Process::new(id).signal(Signal::KILL);
            }
        }
        true
    }

    fn verify(mut self) {
        let (code, world) = (exit_code(&mut self.conductor), &self.world);
        assert_eq!(code, Some(0), "{}", world.read("spawned"));
        let mut landed = world.landed();
        landed.sort();
        assert!(landed.iter().eq(TASKS.iter().map(|(id, ..)| id).collect::<BTreeSet<_>>()), "landed: {landed:?}");
        assert_eq!(world.log("double"), []);

        let files = world.files("main");
        for (_, file) in world.log("wrote") {
            assert!(files.contains(&file), "{file} was lost");
        }
        assert_eq!(world.git("log --all --full-history --format=%H -- made-by-setup"), "");
        assert_eq!(world.sh("sort README.md | xargs"), "left one right three two");

        let checked: BTreeSet<_> = world.log("passed").into_iter().map(|(_, tree)| tree).collect();
        for tree in world.git("log --walk-reflogs --grep-reflog=fleetlane --format=%T main").lines() {
            assert!(checked.contains(tree), "main was moved to the unchecked tree {tree}");
        }
        for (task, ..) in TASKS {
            self.verify_lane(task, &checked);
        }

        assert_own_work_intact(world);
        assert_eq!(world.git("branch --format='%(refname:short)'"), "main");
        assert_eq!(kept_worktrees(world).len(), 0, "{}", world.read("spawned"));
        world.fleetlane(&["clean"], 0);
        assert_eq!((worktrees(world), children(&world.repo.join(".git/worktrees"))), (vec![], vec![]));
        assert_sound(world);
        processes::assert_none_left(world);
    }

    fn verify_lane(&self, task: &str, checked: &BTreeSet<String>) {
        let (world, lane) = (&self.world, self.world.lane(task));
        let head = lane["head_sha"].as_str().unwrap();
        assert!(checked.contains(&world.git(&format!("rev-parse {head}^{{tree}}"))), "{task} was not checked");
        for reviewer in ["first", "second"] {
            assert!(world.log(reviewer).contains(&(task.into(), head.into())), "{reviewer} did not see {task}");
        }
        let own_deaths = self.killed_workers.iter().filter(|killed| *killed == task).count() as u64;
        assert!(lane["attempts"].as_u64().unwrap() <= 1 + own_deaths, "{task} paid for another's death: {lane}");
    }
}

#[test]
fn every_task_lands_once_whatever_is_killed() {
    let setting = |name| std::env::var(name).ok().map(|number| number.parse::<u64>().unwrap());
    let mut left = setting("FLEETLANE_TEST_KILLS").unwrap_or(20);
    let mut seed = setting("FLEETLANE_TEST_SEED").unwrap_or(1);
    let mut tally = BTreeMap::<Victim, u32>::new();
    while left > 0 {
        let mut trial = Trial::begin(seed);
        let victims: Vec<_> = std::iter::from_fn(|| trial.strike()).take(KILLS_A_WORLD).collect();
        println!("seed {seed}: {victims:?}");
        trial.verify();
        victims.iter().for_each(|victim| *tally.entry(*victim).or_default() += 1);
        (left, seed) = (left.saturating_sub(victims.len() as u64), seed + 1);
    }
    println!("{tally:?}");
}
