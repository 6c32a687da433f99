//! Random task graphs and configurations.

use std::rc::Rc;

use anyhow::Result;
use fleetlane_core::config::Config;
use fleetlane_core::id::TaskId;
use fleetlane_core::task::Task;

use crate::dice::Dice;

/// The checks that a repository may have. Only the first notices lanes that break together.
pub const CHECKS: [&str; 3] = ["test", "build", "lint"];

/// The repositories beside home.
const OTHERS: [&str; 2] = ["api", "web"];

/// A repository's number. Home's is 0.
pub type RepoId = usize;

pub fn repo_id(name: Option<&String>) -> RepoId {
    OTHERS.iter().position(|other| name.is_some_and(|name| name == other)).map_or(0, |place| place + 1)
}

/// What stays the same all through a run.
pub struct Setting {
    pub repos: usize,
    /// One task in this many names a contract, and one in as many has a ticket.
    rarities: (u32, u32),
    /// `[tracker]` and `[notify]`.
    tables: String,
}

impl Setting {
    pub fn new(dice: &mut Dice) -> Self {
        let mut tables = String::new();
        if !dice.one_in(4) {
            tables += "[tracker]\nstate = 'state'\n";
            for line in ["claim = 'claim'\n", "close = 'close'\n", "comment = 'comment'\n", "assignee = 'us'\n"] {
                tables += if dice.one_in(4) { "" } else { line };
            }
        }
        if dice.one_in(2) {
            tables += &format!("[notify]\ncommand = 'notify'\ncooldown = '{}s'\n", dice.roll(1..=200));
        }
        let mut rarity = || dice.pick(&[2, 5, 1000]).unwrap_or(1);
        let rarities = (rarity(), rarity());
        Self { repos: dice.pick(&[1, 1, 2, 3]).unwrap_or(1), rarities, tables }
    }
}

/// The check that passes once a task's work is there.
pub fn own_check(task: &TaskId) -> String {
    format!("accept {task}")
}

/// A task without edges.
pub fn task(dice: &mut Dice, setting: &Setting, name: &str) -> Result<Task> {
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
    task.repo = (dice.roll(1..=setting.repos as u32) as usize).checked_sub(2).map(|place| OTHERS[place].to_owned());
    let (contracts, tickets) = setting.rarities;
    task.contracts = ["schema", "wire"].into_iter().filter(|_| dice.one_in(contracts * 2)).map(str::to_owned).collect();
    task.ticket = dice.one_in(tickets).then(|| name.to_uppercase());
    Ok(task)
}

/// Each task comes after all that it needs, and after its children.
pub fn tasks(dice: &mut Dice, setting: &Setting) -> Result<Vec<Task>> {
    let (sparseness, flatness) = (dice.roll(2..=30), dice.roll(3..=15));
    let mut tasks: Vec<Task> = Vec::new();
    // Where each family that has no parent yet begins.
    let mut families = Vec::new();
    for number in 0..dice.roll(1..=13) as usize {
        let (mut task, mut first) = (task(dice, setting, &format!("t{number}"))?, number);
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

/// Each repository's, by its number.
pub fn configs(dice: &mut Dice, setting: &Setting) -> Result<Vec<Rc<Config>>> {
    let repos = OTHERS[..setting.repos - 1].iter().map(|name| format!("[repos.{name}]\npath = '../{name}'\n"));
    let text = gates(dice) + &limits(dice) + &roles(dice) + &setting.tables + &repos.collect::<String>();
    let home = Rc::new(Config::parse(&text)?);
    let mut configs = vec![home.clone()];
    for repository in home.repositories() {
        let text = format!("base = '{}'\n{}", dice.pick(&["main", "trunk"]).unwrap_or_default(), gates(dice));
        configs.push(home.of_repository(repository, "", &text)?.into());
    }
    Ok(configs)
}

fn gates(dice: &mut Dice) -> String {
    let checks: Vec<_> = CHECKS.into_iter().zip([8, 2, 2]).filter(|(_, odds)| !dice.one_in(*odds)).collect();
    let checks: Vec<_> = checks.into_iter().map(|(check, _)| check).collect();
    let reviewers: Vec<_> = ["first", "second"].into_iter().filter(|_| !dice.one_in(4)).collect();
    let mut text = format!("checks = {checks:?}\nreviewers = {reviewers:?}\nshared = ['lock']\n");
    for line in ["merge = 'merge'\n", "setup = 'setup'\n", "teardown = 'teardown'\n"] {
        text += if dice.one_in(3) { line } else { "" };
    }
    text
}

fn limits(dice: &mut Dice) -> String {
    let mut text = "[limits]\n".to_owned();
    let limits = [("workers", 1..=6), ("checks", 1..=4), ("reviews", 1..=6), ("lanes", 1..=12)];
    let bounds = [("attempts", 1..=3), ("review_rounds", 1..=3), ("check_retries", 0..=1)];
    for (key, range) in limits.into_iter().chain(bounds) {
        text += &format!("{key} = {}\n", dice.roll(range));
    }
    match dice.roll(0..=7) {
        0 => text + &format!("budget = '${}'\n", dice.roll(2..=12)),
        1 => text + &format!("budget = '{}k tokens'\n", dice.roll(4..=24)),
        _ => text,
    }
}

fn roles(dice: &mut Dice) -> String {
    let mut text = String::new();
    for name in ["builder", "spare", "first", "second"] {
        let (agent, model) = (dice.pick(&["claude", "claude", "codex", "command"]), dice.roll(1..=2));
        text += &format!("[roles.{name}]\nagent = '{}'\nmodel = 'model-{model}'\n", agent.unwrap_or_default());
        text += if name != "spare" && dice.one_in(2) { "fallback = 'spare'\n" } else { "" };
    }
    text
}
