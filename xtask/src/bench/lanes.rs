//! Whole lanes.

use std::path::Path;
use std::time::{SystemTime, UNIX_EPOCH};

use anyhow::{Result, ensure};
use fleetlane_testkit::{World, write};

use super::{Timer, median, time, timed, world};

/// What a worker runs to note a moment under this name.
pub fn note(name: &str) -> String {
    format!("echo \"{name} $T $(date +%s%N)\" >>\"$W/log\"")
}

/// In milliseconds.
pub fn moments(world: &World, name: &str) -> Vec<f64> {
    world.log(name).iter().filter_map(|(_, at)| Some(at.parse::<f64>().ok()? / 1e6)).collect()
}

fn now() -> f64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs_f64() * 1000.0
}

/// The front matter of a task that has a file of its own, and needs the one so many before it.
pub fn front(number: usize, back: Option<usize>) -> String {
    let need = back.and_then(|back| number.checked_sub(back)).map(|need| format!("needs: t{need}\n"));
    format!("{}writes: t{number}.txt", need.unwrap_or_default())
}

pub fn drains(binary: &Path) -> Result<()> {
    println!("Backlogs, with two reviews a lane");
    // The ideal ends with a train's check, which a lane that is alone on its base does not need.
    for (name, tasks, workers, back, work, check, ideal) in [
        ("three waves", 48, 16, None, 3, 1, 3 * 3 + 2),
        ("a chain", 8, 4, Some(1), 1, 1, 8 * 2),
        ("four chains", 16, 4, Some(4), 2, 1, 4 * 4),
        ("wide", 100, 50, None, 8, 1, 2 * 8 + 2),
        ("checks longer than the work", 24, 8, None, 1, 4, 1 + 3 * 4 + 4),
        ("many small lanes", 200, 8, None, 0, 0, 0),
    ] {
        let limits = format!("limits = {{ workers = {workers}, checks = {workers}, reviews = {workers} }}");
        let world = world(binary, &format!("checks = ['sleep {check}']\n{limits}"));
        (0..tasks).for_each(|n| world.task(&format!("t{n}"), &front(n, back), &format!("sleep {work}; work")));
        world.add();
        let took = time(&world, binary, &["run"], 1)? / 1000.0;
        ensure!(world.landed().len() == tasks, "not all have landed");
        let against = match ideal {
            0 => format!("{:.0} ms a lane", took * 1000.0 / tasks as f64),
            _ => format!("{:.2} × the ideal {ideal} s", took / f64::from(ideal)),
        };
        println!(
            "  {took:6.1} s, {against}  {name}: {tasks} tasks, {workers} workers of {work} s, checks of {check} s"
        );
    }
    Ok(())
}

pub fn latency(binary: &Path) -> Result<()> {
    let mut world = world(binary, "");
    (0..10).for_each(|n| {
        world.task(&format!("t{n}"), "", &format!("{}; sleep 0.3; work; {}", note("began"), note("ended")))
    });
    world.add();
    let (mut dispatched, mut woken) = (Vec::new(), Vec::new());
    for id in (0..9).map(|number| format!("t{number}")) {
        dispatched.push(now());
        time(&world, binary, &["dispatch", &id], 1)?;
        time(&world, binary, &["wait", &id, "--for", "turn-end"], 1)?;
        woken.push(now());
        world.fleetlane(&["wait", &id], 0);
        fleetlane_testkit::until("the conductor to leave", || {
            !world.repo.join(".git/fleetlane/conductor.beat").exists()
        });
    }
    let timer = Timer::new(&world, "One lane at a time, with no conductor running")?;
    let between = |from: &[f64], to: &[f64]| median(from.iter().zip(to).map(|(from, to)| to - from).collect());
    timer.print(between(&dispatched, &moments(&world, "began")), "dispatch to the worker's first instruction");
    timer.print(between(&moments(&world, "ended"), &woken), "a worker's end to `wait` returning");

    world.env.insert("GIT_TRACE".to_owned(), world.root.join("trace").display().to_string());
    world.fleetlane(&["run"], 0);
    println!(
        "  {} git processes for one whole `run`, two of them the worker's",
        world.read("trace").matches("built-in: git").count()
    );
    Ok(())
}

pub fn large(binary: &Path) -> Result<()> {
    let world = world(binary, "");
    (0..20_000)
        .for_each(|n| write(world.repo.join(format!("d{}/f{n}.txt", n % 400)), format!("line {n}\n").repeat(100)));
    world.git("add -A && git -c gc.auto=0 commit -qm large && git gc -q");
    (0..10).for_each(|n| world.task(&format!("t{n}"), &front(n, Some(1)), &format!("{}; work", note("began"))));
    world.run(0);
    let starts = moments(&world, "began");
    let lane = median(starts[3..].windows(2).map(|pair| pair[1] - pair[0]).collect());
    let plain = timed(3, |_| {
        world.git("worktree add -q --detach ../plain && git worktree remove ../plain");
        Ok(())
    })?;
    let timer = Timer::new(&world, "20,000 files")?;
    timer.print(plain, "git worktree add and remove");
    timer.print(lane, &format!("a whole lane in a chain: {:.2} × that", lane / plain));
    timer.print(starts[1] - starts[0], "the first lane, which makes the worktrees for its gates");
    world.fleetlane(&["add", "One more", "--id", "more"], 0);
    [&["status"][..], &["diff", "t5"], &["run", "--dry-run"], &["doctor"]].iter().try_for_each(|it| timer.time(it, 5))
}

pub fn keep(binary: &Path) -> Result<()> {
    println!("`cargo check --package fleetlane-core` as the check, on a clone of this project");
    let (project, home) = (std::env::current_dir()?, std::env::home_dir().unwrap_or_default());
    for keep in ["[]", "['target']"] {
        let mut world = World::bare(binary);
        for (name, folder) in [("CARGO_HOME", ".cargo"), ("RUSTUP_HOME", ".rustup")] {
            world.env.insert(name.to_owned(), std::env::var(name).unwrap_or(home.join(folder).display().to_string()));
        }
        world.git(&format!("fetch -q '{}' HEAD && git reset -q --hard FETCH_HEAD", project.display()));
        world.configure(&format!(
            "checks = ['cargo check --offline --package fleetlane-core']\nreviewers = []\nkeep = {keep}"
        ));
        for (id, front) in [("first", ""), ("second", "needs: first")] {
            world.task(id, front, "echo \"// $T\" >>crates/core/src/usage.rs");
        }
        world.add();
        time(&world, binary, &["run"], 1)?;
        let took = world.lane("second")["receipts"][0]["duration_ms"].as_f64().unwrap_or(f64::NAN);
        println!("  {:6.1} s for the second lane's check, with keep = {keep}", took / 1000.0);
    }
    Ok(())
}
