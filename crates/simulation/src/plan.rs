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

/// A task without edges.
pub fn task(dice: &mut Dice, name: &str) -> Result<Task> {
    let mut task = Task::titled(name.parse()?, name);
    task.criteria = (0..dice.roll(1..=3)).map(|number| format!("criterion {number}")).collect();
    task.priority = dice.roll(1..=3) as u8;
    // Lanes with a write set take turns, so conflicts come from those without.
    if dice.one_in(2) {
        let common = dice.pick(&[None, Some("common"), Some("common/a"), Some("common/b")]).flatten();
        task.writes = [name].into_iter().chain(common).map(str::parse).collect::<Result<_, _>>()?;
    }
    if dice.one_in(2) {
        task.must_not_touch = vec!["common/frozen".parse()?];
    }
    if dice.one_in(4) {
        task.checks = vec![own_check(&task.id)];
    }
    task.qa = dice.one_in(12);
    Ok(task)
}

/// Each task comes after all that it needs, and after its children.
pub fn tasks(dice: &mut Dice) -> Result<Vec<Task>> {
    let (sparseness, flatness) = (dice.roll(2..=30), dice.roll(3..=15));
    let mut tasks: Vec<Task> = Vec::new();
    // Where each family that has no parent yet begins.
    let mut families = Vec::new();
    for number in 0..dice.roll(1..=13) as usize {
        let (mut task, mut first) = (task(dice, &format!("t{number}"))?, number);
        if !families.is_empty() && dice.one_in(flatness) {
            first = (0..dice.roll(1..=3)).filter_map(|_| families.pop()).min().unwrap_or(number);
            for child in tasks[first..].iter_mut().filter(|child| child.parent.is_none()) {
                child.parent = Some(task.id.clone());
            }
            if dice.one_in(2) {
                task.criteria.clear();
            }
        }
        task.needs = tasks[..first].iter().filter(|_| dice.one_in(sparseness)).map(|need| need.id.clone()).collect();
        families.push(first);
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
