//! Fitting a plan into the graph: under one parent, with free ids, and onto the tasks that it would repeat.

use std::collections::{BTreeMap, BTreeSet};

use super::Plan;
use crate::event::gist;
use crate::graph::{Entry, Marks, Node, Premise, Source, Wanted, title_key};
use crate::id::TaskId;
use crate::task::{Status, Task};

#[derive(Clone, Debug)]
pub enum Purpose {
    Objective(String),
    Rework(TaskId),
}

#[derive(Debug, Default)]
pub struct Fitted {
    pub entries: Vec<Entry>,
    /// Queueing these queues the whole plan.
    pub roots: Vec<TaskId>,
    /// Tasks of the plan that have a lane already, and are left as they are.
    pub under_way: Vec<TaskId>,
}

struct Fitting<'a, S> {
    source: &'a S,
    /// In lower case.
    taken: BTreeSet<String>,
}

impl Plan {
    /// `number` tells this plan from every other.
    pub fn fit<S: Source>(self, source: &S, purpose: &Purpose, number: u64) -> Result<Fitted, S::Error> {
        let (mut fitting, mut fitted) = (Fitting { source, taken: BTreeSet::new() }, Fitted::default());
        let marks = Marks { plan: Some(number), ..Marks::default() };
        let subject = match purpose {
            Purpose::Rework(id) => source.node(id)?,
            Purpose::Objective(text) => fitting.namesake(None, &title_of(text))?.filter(|node| !node.claimed),
        };
        let is_single = self.tasks.len() == 1 && subject.as_ref().is_none_or(|it| !it.claimed && it.children == 0);
        let parent = match (&subject, purpose) {
            _ if is_single => None,
            (Some(subject), _) => Some(subject.id.clone()),
            (None, Purpose::Rework(id)) => Some(id.clone()),
            (None, Purpose::Objective(text)) => {
                let title = title_of(text);
                let task = Task { goal: text.clone(), ..Task::titled(fitting.free(TaskId::slug(&title))?, &title) };
                fitted.entries.push(Entry { marks: marks.clone(), ..Entry::new(task.clone(), Wanted::Draft) });
                Some(task.id)
            }
        };
        fitting.taken.extend(parent.iter().map(|parent| parent.as_str().to_lowercase()));
        fitted.roots.extend(parent.clone());

        let (mut ids, mut tasks) = (BTreeMap::new(), Vec::new());
        for task in self.tasks {
            let known = subject.clone().filter(|_| is_single);
            let known = if known.is_some() { known } else { fitting.repeated(&task, parent.as_ref())? };
            let id = known.as_ref().map_or_else(|| fitting.free(task.id.clone()), |known| Ok(known.id.clone()))?;
            fitting.taken.insert(id.as_str().to_lowercase());
            ids.insert(task.id.clone(), id.clone());
            tasks.push((Task { id, parent: parent.clone(), ..task }, known));
        }
        for (mut task, known) in tasks {
            task.needs.iter_mut().for_each(|need| *need = ids.get(need).unwrap_or(need).clone());
            match known {
                Some(known) if known.claimed => {
                    fitted.under_way.push(known.id);
                    continue;
                }
                Some(known) => {
                    task = source.task(&known.id)?.into_iter().fold(task, |new, old| update(old, &known, new))
                }
                None => {}
            }
            if parent.is_none() || task.parent != parent {
                fitted.roots.push(task.id.clone());
            }
            let premise = Some(Premise::Unchecked { why: "its premise has not been checked".to_owned() });
            fitted.entries.push(Entry { marks: Marks { premise, ..marks.clone() }, ..Entry::new(task, Wanted::Draft) });
        }
        Ok(fitted)
    }
}

fn title_of(objective: &str) -> String {
    gist(objective.trim_start_matches(|c: char| c == '#' || c.is_whitespace()))
}

/// The shaper's text, with the bounds and the words that a person gave the task.
fn update(old: Task, node: &Node, new: Task) -> Task {
    let is_a_persons = node.marks.plan.is_none() || node.marks.premise.is_none();
    let (mut needs, mut notes) = (new.needs, old.notes);
    if is_a_persons {
        needs.extend(old.needs);
        let before = [old.title, old.goal].into_iter().chain(old.criteria).filter(|text| !text.is_empty());
        notes.push(format!("Before it was planned:\n{}", before.collect::<Vec<_>>().join("\n")));
    }
    Task {
        title: new.title,
        goal: new.goal,
        criteria: new.criteria,
        writes: new.writes,
        qa: old.qa || new.qa,
        priority: if is_a_persons { old.priority } else { new.priority },
        parent: old.parent.or(new.parent),
        needs,
        notes,
        ..old
    }
}

impl<S: Source> Fitting<'_, S> {
    fn is_taken(&self, id: &TaskId) -> bool {
        self.taken.contains(&id.as_str().to_lowercase())
    }

    fn free(&self, id: TaskId) -> Result<TaskId, S::Error> {
        let (mut free, mut number) = (id.clone(), 1);
        while self.is_taken(&free) || self.source.node(&free)?.is_some() {
            number += 1;
            free = id.numbered(number);
        }
        Ok(free)
    }

    fn namesake(&self, parent: Option<&TaskId>, title: &str) -> Result<Option<Node>, S::Error> {
        let ids = self.source.alike(&Node::likeness(parent, title))?;
        ids.iter().find(|id| !self.is_taken(id)).map_or(Ok(None), |id| self.source.node(id))
    }

    /// The open task that has its title, or the earlier plan's draft that has its id and its place.
    fn repeated(&self, task: &Task, parent: Option<&TaskId>) -> Result<Option<Node>, S::Error> {
        let by_id = self.source.node(&task.id)?.filter(|node| {
            let is_earlier_draft = node.status == Status::Draft && node.marks.premise.is_some();
            let is_same = title_key(&node.title) == title_key(&task.title)
                || (is_earlier_draft && parent.is_some() && node.parent.as_ref() == parent);
            is_same && !node.status.is_finished() && !self.is_taken(&node.id)
        });
        let known = by_id.or(self.namesake(parent, &task.title)?).or(self.namesake(None, &task.title)?);
        // A parent's work is its children's, so a task that changes code cannot take its place.
        Ok(known.filter(|node| node.children == 0))
    }
}
