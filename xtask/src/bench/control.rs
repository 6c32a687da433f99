//! The scheduler and the train.

use std::path::Path;

use anyhow::{Result, ensure};
use fleetlane_testkit::until;

use super::{Timer, world};

pub fn schedule(binary: &Path) -> Result<()> {
    let world = world(binary, "limits.workers = 16");
    for number in 0..1000 {
        // Ten modules for sixteen workers: the scheduler must look at every lane, and most of them collide.
        let module = number % 10;
        let writes = format!("writes: ['src/m{module}/**/*.rs', 'tests/m{module}/t{number}.rs', 'docs/t{number}.md']");
        world.task(&format!("t{number}"), &writes, "await never");
    }
    world.add();
    let timer = Timer::new(&world, "1,000 ready tasks with three patterns each")?;
    timer.time(&["run", "--dry-run"], 5)?;
    timer.time(&["dispatch"], 1)?;
    until("ten workers", || world.started().len() == 10);
    // Each is one whole step: it loads the thousand lanes, and schedules them again.
    timer.time(&["resume"], 9)?;
    timer.time(&["status"], 9)
}

pub fn train(binary: &Path) -> Result<()> {
    const LANES: usize = 32;
    println!("{LANES} ready lanes with one culprit");
    for culprit in [0, 11, 21, 31] {
        let world = world(binary, &format!("limits = {{ workers = {LANES}, checks = 8, reviews = 8, attempts = 1 }}"));
        // The first trains wait until every lane is ready, and the base gains a rule that the culprit breaks.
        world.check(&format!("[ -n \"$T\" ] || await ready; test ! -f rule -o ! -f t{culprit:02}.txt"));
        (0..LANES).for_each(|number| world.task(&format!("t{number:02}"), "", "await go; work"));
        world.worker(&format!("t{culprit:02}"), "[ $N = 1 ] || exit 1; await go; work");
        world.add();
        world.fleetlane(&["dispatch"], 0);
        until("every worker", || world.started().len() == LANES);
        world.commit("rule", "");
        world.signal("go");
        let is_ready = |task: &&serde_json::Value| task["lane"]["state"] == "ready";
        until("every lane", || {
            world.json(&["status"])["tasks"].as_array().is_some_and(|all| all.iter().filter(is_ready).count() == LANES)
        });
        world.signal("ready");
        world.fleetlane(&["wait"], 3);
        ensure!(world.landed().len() == LANES - 1, "only {:?} landed", world.landed());
        println!(
            "  {:2} runs of the checks beyond the lanes' own, with the culprit at {culprit}",
            world.log("check").len() - LANES
        );
    }
    Ok(())
}
