//! A shaper's answer. It is a model's word, so it can set no role and no command.

mod fit;
mod revise;

use std::collections::BTreeSet;

pub use fit::{Fitted, Purpose};
use serde::Deserialize;

use crate::id::TaskId;
use crate::task::{DEFAULT_PRIORITY, LAST_PRIORITY, MAX_TASK_BYTES, Task, one_line};

pub const MOST_TASKS: usize = 100;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Plan {
    /// The answer to a question, or what the shaper says beside its tasks.
    pub answer: Option<String>,
    pub tasks: Vec<Task>,
}

#[derive(Deserialize)]
struct Said {
    answer: Option<String>,
    #[serde(default)]
    tasks: Vec<Shaped>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Shaped {
    id: String,
    title: String,
    goal: String,
    criteria: Vec<String>,
    writes: Vec<String>,
    needs: Vec<String>,
    priority: Option<u8>,
    qa: bool,
}

impl Plan {
    /// The plan, or all that is wrong with it.
    pub fn read(json: Option<&str>) -> Result<Self, Vec<String>> {
        let Some(json) = json.filter(|json| json.trim_start().starts_with('{')) else {
            return Err(vec!["the answer does not end with a JSON object on one line".to_owned()]);
        };
        let said: Said = serde_json::from_str(json).map_err(|error| vec![format!("the JSON: {error}")])?;
        let answer = said.answer.filter(|answer| !answer.trim().is_empty());
        let mut faults = Vec::new();
        match said.tasks.len() {
            0 if answer.is_none() => faults.push("there is neither a task nor an answer".to_owned()),
            ..=MOST_TASKS => {}
            _ => return Err(vec![format!("a plan has at most {MOST_TASKS} tasks")]),
        }
        let mut ids = BTreeSet::new();
        let mut tasks = Vec::new();
        for (shaped, number) in said.tasks.into_iter().zip(1..) {
            let name = format!("task {number} ({})", crate::event::gist(&shaped.id));
            let mut own =
                Vec::from_iter((!ids.insert(shaped.id.to_lowercase())).then(|| "its id is used twice".into()));
            tasks.push(shaped.into_task(&mut own));
            faults.extend(own.iter().map(|fault| format!("{name}: {fault}")));
        }
        for task in tasks.iter().filter(|task| task.qa && ids.contains(&format!("{}-qa", task.id).to_lowercase())) {
            faults.push(format!("{0}-qa is the id of the follow-up that `qa` adds to {0}: leave it out", task.id));
        }
        if faults.is_empty() { Ok(Self { answer, tasks }) } else { Err(faults) }
    }
}

impl Shaped {
    fn into_task(self, faults: &mut Vec<String>) -> Task {
        fn all<T: std::str::FromStr<Err: ToString>>(texts: &[String], faults: &mut Vec<String>) -> Vec<T> {
            let parsed = texts.iter().map(|text| text.parse::<T>());
            parsed.filter_map(|item| item.map_err(|error| faults.push(error.to_string())).ok()).collect()
        }
        let id = all(&[self.id], faults).pop().unwrap_or_else(|| TaskId::slug(""));
        let criteria = self.criteria.iter().map(|criterion| criterion.trim().to_owned());
        let task = Task {
            goal: self.goal.trim().to_owned(),
            criteria: criteria.filter(|criterion| !criterion.is_empty()).collect(),
            writes: all(&self.writes, faults),
            needs: all(&self.needs, faults),
            priority: self.priority.unwrap_or(DEFAULT_PRIORITY),
            qa: self.qa,
            ..Task::titled(id, &one_line(&self.title))
        };
        let rules = [
            (task.title.is_empty(), "it has no title"),
            (task.goal.is_empty(), "it has no goal"),
            (task.criteria.is_empty(), "it has no criteria"),
            (self.writes.is_empty(), "it has no `writes`"),
            (task.priority > LAST_PRIORITY, "its priority is not from 0 to 4"),
            (task.texts().map(str::len).sum::<usize>() as u64 > MAX_TASK_BYTES / 2, "its text is far too long"),
        ];
        faults.extend(rules.into_iter().filter(|(is_broken, _)| *is_broken).map(|(_, fault)| fault.to_owned()));
        task
    }
}
