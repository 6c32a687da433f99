//! What a plan may do to a task that is there already. Nothing that a person wrote is lost.

use std::collections::BTreeSet;

use super::Purpose;
use crate::graph::{Node, title_key};
use crate::id::TaskId;
use crate::paths::Pattern;
use crate::task::{DEFAULT_PRIORITY, Task};

const BEFORE: &str = "Before it was planned:";

/// The note that keeps an objective.
pub fn request(purpose: &Purpose) -> Option<String> {
    let Purpose::Objective(text) = purpose else { return None };
    Some(format!("It was planned from this request:\n{text}"))
}

/// The note that keeps a task's words.
fn before(old: &Task) -> String {
    let mut lines = vec![BEFORE.to_owned(), old.title.clone(), old.goal.clone()];
    lines.dedup();
    lines.extend(old.criteria.iter().filter(|it| **it != old.title).map(|criterion| format!("- {criterion}")));
    let writes: Vec<_> = old.writes.iter().map(Pattern::as_str).collect();
    lines.extend((!writes.is_empty()).then(|| format!("writes: {}", writes.join(", "))));
    lines.retain(|line| !line.is_empty());
    lines.join("\n")
}

fn with(mut notes: Vec<String>, more: impl IntoIterator<Item = String>) -> Vec<String> {
    for note in more {
        if !notes.contains(&note) {
            notes.push(note);
        }
    }
    notes
}

/// The shaper's text, with the bounds and the words that a person gave the task. `planned` are the plan's tasks.
pub fn task(old: Task, node: &Node, new: Task, planned: &BTreeSet<&TaskId>) -> Task {
    let is_a_persons = node.marks.plan.is_none() || node.marks.premise.is_none();
    let notes = with(old.notes.clone(), is_a_persons.then(|| before(&old)).into_iter().chain(new.notes));
    let was_a_persons = notes.iter().any(|note| note.starts_with(BEFORE));
    // A need within the plan may be the shaper's own earlier word, which it must be able to take back.
    let is_a_persons_need = |need: &&TaskId| is_a_persons || (was_a_persons && !planned.contains(need));
    let needs = new.needs.iter().chain(old.needs.iter().filter(is_a_persons_need)).cloned().collect();
    let inherited = new.must_not_touch.into_iter().filter(|path| !old.must_not_touch.contains(path));
    Task {
        title: new.title,
        goal: new.goal,
        criteria: new.criteria,
        writes: new.writes,
        must_not_touch: old.must_not_touch.iter().cloned().chain(inherited).collect(),
        qa: new.qa || (was_a_persons && old.qa),
        priority: if was_a_persons { old.priority } else { new.priority },
        parent: old.parent.or(new.parent),
        needs,
        notes,
        ..old
    }
}

/// The new text of a task that a plan goes below, if it needs one.
pub fn parent(old: Task, node: &Node, purpose: &Purpose) -> Option<Task> {
    match purpose {
        _ if node.claimed => None,
        // A shaper's doubted words would mislead the children's workers, and keep it from ever being finished.
        _ if node.doubt().is_some() => Some(Task {
            notes: with(old.notes.clone(), [before(&old)]),
            goal: String::new(),
            criteria: Vec::new(),
            ..old
        }),
        // Workers read the request in the parent's goal.
        Purpose::Objective(text) if node.marks.plan.is_none() => {
            let is_new = title_key(text) != title_key(&old.title) && !old.goal.contains(text);
            is_new.then(|| Task { goal: format!("{}\n\n{text}", old.goal).trim_start().to_owned(), ..old })
        }
        Purpose::Objective(text) if old.goal != *text => {
            let notes = with(old.notes.clone(), (!old.goal.is_empty()).then(|| before(&old)));
            Some(Task { goal: text.clone(), notes, ..old })
        }
        _ => None,
    }
}

/// Splitting a task neither lifts its bans nor sends its work to the back of the queue.
pub fn inherit(child: &mut Task, parent: &Task) {
    child.must_not_touch.clone_from(&parent.must_not_touch);
    if child.priority == DEFAULT_PRIORITY {
        child.priority = parent.priority;
    }
}
