//! Fitting a plan into the graph: under one parent, with free ids, and onto the tasks that it would repeat.

use std::collections::{BTreeMap, BTreeSet};

use super::{Plan, revise};
use crate::event::gist;
use crate::graph::{Entry, Marks, Node, Premise, Source, Wanted, title_key};
use crate::id::TaskId;
use crate::task::{Status, Task, one_line};

#[derive(Clone, Debug)]
pub enum Purpose {
    Objective(String),
    Rework(TaskId),
}

#[derive(Debug, Default)]
pub struct Fitted {
    pub entries: Vec<Entry>,
    /// What the tasks go below, unless there is only one.
    pub parent: Option<TaskId>,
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
            (Some(subject), _) => {
                let revised = source.task(&subject.id)?.and_then(|old| revise::parent(old, subject, purpose));
                fitted.entries.extend(revised.map(|task| Entry::new(task, Wanted::Same)));
                Some(subject.id.clone())
            }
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

        let above = subject.as_ref().filter(|_| !is_single).map_or(Ok(None), |subject| source.task(&subject.id))?;
        let (mut ids, mut tasks) = (BTreeMap::new(), Vec::new());
        for mut task in self.tasks {
            above.iter().for_each(|parent| revise::inherit(&mut task, parent));
            // Without a parent to hold the operator's words, the task itself does.
            task.notes.extend(revise::request(purpose).filter(|_| is_single));
            let known = subject.clone().filter(|_| is_single);
            let known = if known.is_some() { known } else { fitting.repeated(&task, parent.as_ref())? };
            let id = known.as_ref().map_or_else(|| fitting.free(task.id.clone()), |known| Ok(known.id.clone()))?;
            fitting.taken.insert(id.as_str().to_lowercase());
            ids.insert(task.id.clone(), id.clone());
            tasks.push((Task { id, parent: parent.clone(), ..task }, known));
        }
        let planned: BTreeSet<&TaskId> = ids.values().collect();
        for (mut task, known) in tasks {
            task.needs.iter_mut().for_each(|need| *need = ids.get(need).unwrap_or(need).clone());
            match known {
                Some(known) if known.claimed => {
                    fitted.under_way.push(known.id);
                    continue;
                }
                Some(known) => {
                    task = source
                        .task(&known.id)?
                        .into_iter()
                        .fold(task, |new, old| revise::task(old, &known, new, &planned))
                }
                None => {}
            }
            if parent.is_none() || task.parent != parent {
                fitted.roots.push(task.id.clone());
            }
            let premise = Some(Premise::Unchecked { why: "its premise has not been checked".to_owned() });
            fitted.entries.push(Entry { marks: Marks { premise, ..marks.clone() }, ..Entry::new(task, Wanted::Draft) });
        }
        Ok(Fitted { parent, ..fitted })
    }
}

fn title_of(objective: &str) -> String {
    one_line(&gist(objective.trim_start_matches(|c: char| c == '#' || c.is_whitespace())))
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

    /// The open task that has its title, or the earlier plan's draft that has its id, and its parent or its request.
    fn repeated(&self, task: &Task, parent: Option<&TaskId>) -> Result<Option<Node>, S::Error> {
        let has_its_request = |old: Task| task.notes.iter().any(|note| old.notes.contains(note));
        let same_request = self.source.task(&task.id)?.is_some_and(has_its_request);
        let by_id = self.source.node(&task.id)?.filter(|node| {
            let is_earlier_draft = node.status == Status::Draft && node.marks.premise.is_some();
            let is_same = title_key(&node.title) == title_key(&task.title)
                || (is_earlier_draft && (same_request || (parent.is_some() && node.parent.as_ref() == parent)));
            is_same && !node.status.is_finished() && !self.is_taken(&node.id)
        });
        let known = by_id.or(self.namesake(parent, &task.title)?).or(self.namesake(None, &task.title)?);
        // A parent's work is its children's, so a task that changes code cannot take its place.
        Ok(known.filter(|node| node.children == 0))
    }
}
