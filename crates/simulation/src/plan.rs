//! Random task graphs and configurations.

use anyhow::Result;
use fleetlane_core::config::Config;
use fleetlane_core::id::TaskId;
use fleetlane_core::task::Task;

use crate::dice::Dice;

/// The checks that a repository may have. Only the first notices lanes that break together.
pub const CHECKS: [&str; 3] = ["test", "build", "lint"];

/// The check that passes once a task's work is there.
pub fn own_check(task: &TaskId) -> String {
    format!("accept {task}")
}

/// Each task comes after all that it needs.
pub fn tasks(dice: &mut Dice) -> Result<Vec<Task>> {
    let sparseness = dice.roll(2..=30);
    let mut tasks: Vec<Task> = Vec::new();
    for number in 0..dice.roll(1..=12) {
        let id: TaskId = format!("t{number}").parse()?;
        let mut task = Task::titled(id.clone(), id.as_str()).as_is();
        task.needs = tasks.iter().filter(|_| dice.one_in(sparseness)).map(|need| need.id.clone()).collect();
        task.priority = dice.roll(1..=3) as u8;
        if dice.one_in(2) {
            task.writes = vec![id.as_str().parse()?, "common".parse()?];
        }
        if dice.one_in(2) {
            task.must_not_touch = vec!["common/frozen".parse()?];
        }
        if dice.one_in(4) {
            task.checks = vec![own_check(&id)];
        }
        tasks.push(task);
    }
    Ok(tasks)
}

pub fn config(dice: &mut Dice) -> Result<Config> {
    let checks: Vec<_> = CHECKS.into_iter().zip([8, 2, 2]).filter(|(_, odds)| !dice.one_in(*odds)).collect();
    let checks: Vec<_> = checks.into_iter().map(|(check, _)| check).collect();
    let reviewers: Vec<_> = ["first", "second"].into_iter().filter(|_| !dice.one_in(4)).collect();
    let mut text = format!("checks = {checks:?}\nreviewers = {reviewers:?}\nshared = ['lock']\n");
    for line in ["merge = 'merge'\n", "setup = 'setup'\n", "teardown = 'teardown'\n"] {
        text += if dice.one_in(3) { line } else { "" };
    }
    text += "[limits]\n";
    let limits = [("workers", 1..=6), ("checks", 1..=4), ("reviews", 1..=6), ("lanes", 1..=12)];
    let bounds = [("attempts", 1..=3), ("review_rounds", 1..=3), ("check_retries", 0..=1)];
    for (key, range) in limits.into_iter().chain(bounds) {
        text += &format!("{key} = {}\n", dice.roll(range));
    }
    text += &format!("[roles.builder]\nagent = '{}'\n", if dice.one_in(3) { "command" } else { "claude" });
    for name in reviewers {
        text += &format!("[roles.{name}]\nagent = 'claude'\nmodel = 'model-{}'\n", dice.roll(1..=2));
    }
    Ok(Config::parse(&text)?)
}
