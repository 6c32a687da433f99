//! What Fleetlane's processes take, as Linux tells it.

use std::fs;
use std::path::{Path, PathBuf};
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use fleetlane_testkit::{World, until};

use super::lanes::front;
use super::world;

/// All that were started for this world, but for its workers.
fn processes(world: &World) -> Vec<PathBuf> {
    let mark = format!("W={}\0", world.root.display());
    let read =
        |process: &Path, name| String::from_utf8_lossy(&fs::read(process.join(name)).unwrap_or_default()).into_owned();
    let all = fs::read_dir("/proc").into_iter().flatten().flatten().map(|entry| entry.path());
    all.filter(|process| read(process, "environ").contains(&mark) && read(process, "comm") != "sleep\n").collect()
}

fn megabytes(process: &Path, kind: &str) -> f64 {
    let rollup = fs::read_to_string(process.join("smaps_rollup")).unwrap_or_default();
    let kilobytes = rollup.lines().find_map(|line| line.strip_prefix(kind)?.split_whitespace().next()?.parse().ok());
    kilobytes.unwrap_or(0.0) / 1024.0
}

/// Of all its threads.
pub fn cpu_ms(process: &Path) -> f64 {
    let threads = fs::read_dir(process.join("task")).into_iter().flatten().flatten();
    let nanoseconds = |thread: fs::DirEntry| {
        fs::read_to_string(thread.path().join("schedstat")).ok()?.split(' ').next()?.parse::<f64>().ok()
    };
    threads.filter_map(nanoseconds).sum::<f64>() / 1e6
}

pub fn idle(binary: &Path) -> Result<()> {
    const WATCHED: Duration = Duration::from_secs(20);
    let world = world(binary, "limits.workers = 100");
    (0..100).for_each(|n| world.task(&format!("t{n}"), &front(n, None), "exec sleep 200"));
    world.add();
    world.fleetlane(&["dispatch"], 0);
    until("100 workers", || world.started().len() == 100);
    sleep(Duration::from_secs(2));
    let ours = processes(&world);
    let newest = || Ok::<u32, anyhow::Error>(fs::read_to_string("/proc/sys/kernel/ns_last_pid")?.trim().parse()?);
    let cpu = || ours.iter().map(|process| cpu_ms(process)).sum::<f64>();
    let before = (cpu(), newest()?);
    sleep(WATCHED);
    let (share, started) = ((cpu() - before.0) / WATCHED.as_secs_f64() / 10.0, newest()?.wrapping_sub(before.1));
    let memory = ours.iter().map(|process| megabytes(process, "Pss:")).sum::<f64>() / 100.0;
    println!("100 idle workers, for {WATCHED:?}");
    println!("  {memory:.2} MB a worker, {share:.3}% of a core, {started} processes started on this machine");
    Ok(())
}

#[expect(clippy::zombie_processes, reason = "after an error, dropping the world stops the run")]
pub fn endurance(binary: &Path) -> Result<()> {
    const LANES: usize = 2000;
    const STRETCH: usize = 400;
    let world = world(binary, "limits = { workers = 8, checks = 4 }");
    // Eight chains, each of which changes one file, so that the repository stays the same size.
    for number in 0..LANES {
        let need = number.checked_sub(8).map(|need| format!("needs: t{need}")).unwrap_or_default();
        let file = format!("f{}", number % 8);
        world.task(&format!("t{number}"), &format!("{need}\nwrites: {file}"), &format!("echo $T >{file}; save"));
    }
    world.add();
    println!("{LANES} lanes through one conductor");
    let mut run = world.spawn(&["run", "--watch"]);
    let (conductor, mut began) = (PathBuf::from(format!("/proc/{}", run.id())), Instant::now());
    for landed in (STRETCH..=LANES).step_by(STRETCH) {
        while world.git("rev-list --count main").parse::<usize>()? < landed + 2 {
            ensure!(run.try_wait()?.is_none(), "the run has ended:\n{}", world.read("spawned"));
            sleep(Duration::from_millis(500));
        }
        let each = std::mem::replace(&mut began, Instant::now()).elapsed().as_secs_f64() * 1000.0 / STRETCH as f64;
        let disk = |paths: &str| world.sh(&format!("du -smc {paths} 2>/dev/null | tail -1 | cut -f1"));
        let [pool, jobs, store, git] =
            ["~/.local", ".git/fleetlane/jobs", ".git/fleetlane/store.db*", ".git/objects .git/refs .git/logs"]
                .map(disk);
        println!(
            "  to {landed:4}: {each:3.0} ms a lane, conductor {:.0} MB; MB on disk: worktrees {pool}, jobs {jobs}, store {store}, git {git}",
            megabytes(&conductor, "Rss:")
        );
    }
    world.fleetlane(&["stop", "--all"], 0);
    Ok(run.wait().map(drop)?)
}
