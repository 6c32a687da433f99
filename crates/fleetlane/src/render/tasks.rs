//! Lists of tasks.

use std::collections::BTreeMap;

use anstyle::Style;
use fleetlane_conductor::view::{Group, KeptWorktree, LaneView, MessageView, TaskView};
use fleetlane_core::id::TaskId;
use fleetlane_core::pulse::Progress;
use fleetlane_core::usage::Usage;

use super::page::{BAD, BUSY, Cell, DIM, GOOD, PLAIN, Page, WARNING, cell, list, word};
use super::time::age;

/// Rows of a group that is only waiting its turn.
const ROWS_SHOWN: usize = 12;
/// Rows of what needs a person, and of what is running.
const PRESSING_ROWS_SHOWN: usize = 40;
const MESSAGES_SHOWN: usize = 3;

/// Each group's heading, and its word in the last line.
const GROUPS: [(Group, &str, &str); 8] = [
    (Group::NeedsYou, "Needs you", "for you"),
    (Group::Running, "Running", "running"),
    (Group::Waiting, "Waiting", "waiting"),
    (Group::Ready, "Ready", "ready"),
    (Group::Draft, "Drafts", "draft"),
    (Group::Merged, "Merged", "merged"),
    (Group::Done, "Done without a merge", "done"),
    (Group::Cancelled, "Cancelled", "cancelled"),
];

type Repeats<'a> = BTreeMap<&'a TaskId, Vec<&'a TaskId>>;

pub fn style_of(group: Group) -> Style {
    match group {
        Group::NeedsYou => BAD,
        Group::Running => BUSY,
        Group::Merged | Group::Done | Group::Ready => GOOD,
        Group::Waiting | Group::Draft | Group::Cancelled => DIM,
    }
}

pub fn heading_of(group: Group) -> &'static str {
    GROUPS.iter().find(|(one, ..)| *one == group).map_or("", |(_, heading, _)| heading)
}

/// Lanes come first: they hold work that is paid for, and the rest of a long list may be an import's.
pub fn place_in_a_list(task: &TaskView) -> impl Ord + use<> {
    (task.standing.group, task.lane.is_none(), task.priority)
}

/// Its state, and for how long it has had that.
pub(super) fn progress(message: &MessageView) -> String {
    format!("{} {}", word(&message.state), age(message.since))
}

/// What it does or waits for.
pub fn detail(task: &TaskView) -> String {
    let standing = &task.standing;
    let detail = match standing.group {
        Group::Merged => format!("{}, {}", standing.detail, task.title),
        _ if standing.detail.is_empty() => task.title.clone(),
        _ => standing.detail.clone(),
    };
    // A brief that is being worked on is no news.
    let is_news = |it: &&MessageView| !task.status.is_finished() && (it.number > 0 || it.state < Progress::Working);
    let messages = task.lane.iter().flat_map(|lane| &lane.messages).filter(is_news).rev().take(MESSAGES_SHOWN);
    let name = |number| if number == 0 { "brief".to_owned() } else { format!("message {number}") };
    messages.fold(detail, |detail, it| format!("{detail} · {} {}", name(it.number), progress(it)))
}

pub(super) fn row(task: &TaskView) -> Vec<Cell> {
    let standing = &task.standing;
    let usage = task.lane.as_ref().map(|lane| lane.usage).unwrap_or_default();
    vec![
        cell(PLAIN, &task.id),
        cell(style_of(standing.group), standing.stage),
        cell(PLAIN, detail(task)),
        cell(DIM, standing.since.map(age).unwrap_or_default()),
        cell(DIM, usage),
    ]
}

/// Of the tasks that one thing holds, leaves the first. Returns the others by that one.
fn take_repeats<'a>(tasks: &mut Vec<&'a TaskView>) -> Repeats<'a> {
    let (mut firsts, mut repeats) = (BTreeMap::new(), Repeats::new());
    tasks.retain(|task| {
        let first =
            if task.standing.is_shared { *firsts.entry(&task.standing.detail).or_insert(&task.id) } else { &task.id };
        if *first != task.id {
            repeats.entry(first).or_default().push(&task.id);
        }
        *first == task.id
    });
    repeats
}

fn likewise(ids: &[&TaskId]) -> String {
    match ids.split_at_checked(ROWS_SHOWN).filter(|(_, rest)| !rest.is_empty()) {
        Some((shown, rest)) => format!("likewise {} and {} more", list(shown), rest.len()),
        None => format!("likewise {}", list(ids)),
    }
}

impl Page {
    /// A line a task, and under it the command that moves it.
    pub fn tasks<'a>(&mut self, indent: usize, tasks: impl IntoIterator<Item = &'a TaskView>) {
        let mut tasks = tasks.into_iter().collect();
        let repeats = take_repeats(&mut tasks);
        self.rows_with(&repeats, indent, tasks, true);
    }

    pub(super) fn task_rows<'a>(
        &mut self,
        indent: usize,
        tasks: impl IntoIterator<Item = &'a TaskView>,
        with_actions: bool,
    ) {
        self.rows_with(&Repeats::new(), indent, tasks, with_actions);
    }

    fn rows_with<'a>(
        &mut self,
        repeats: &Repeats,
        indent: usize,
        tasks: impl IntoIterator<Item = &'a TaskView>,
        with_actions: bool,
    ) {
        let rows = tasks.into_iter().flat_map(|task| {
            let action = task.standing.next_action.as_ref().filter(|_| with_actions);
            let below = [
                task.standing.excerpt.as_ref().map(|line| cell(DIM, format!("│ {line}"))),
                repeats.get(&task.id).map(|ids| cell(PLAIN, likewise(ids))),
                action.map(|action| cell(WARNING, format!("→ {action}"))),
            ];
            let below = below.into_iter().flatten().map(|last| vec![cell(PLAIN, ""), cell(PLAIN, ""), last]);
            [row(task)].into_iter().chain(below)
        });
        self.table(indent, rows);
    }

    pub fn kept_worktrees(&mut self, kept: &[KeptWorktree]) {
        if !kept.is_empty() {
            self.heading("Worktrees that could not be released");
        }
        for worktree in kept {
            self.styled(2, PLAIN, format!("{}: {}", worktree.path.display(), worktree.reason));
            self.evidence(4, &worktree.evidence);
            self.styled(4, WARNING, format!("→ {}", worktree.next_action));
        }
    }

    /// The end of some output.
    pub(super) fn evidence(&mut self, indent: usize, text: &str) {
        let lines: Vec<&str> = text.trim_end().lines().collect();
        lines[lines.len().saturating_sub(ROWS_SHOWN)..]
            .iter()
            .for_each(|line| self.styled(indent, DIM, format!("│ {line}")));
    }

    pub(super) fn groups(&mut self, tasks: &[TaskView], all: bool) {
        for (group, ..) in GROUPS.into_iter().filter(|(group, ..)| all || *group < Group::Merged) {
            self.group(tasks, group, all);
        }
    }

    pub(super) fn group(&mut self, tasks: &[TaskView], group: Group, all: bool) {
        let mut members: Vec<&TaskView> = tasks.iter().filter(|task| task.standing.group == group).collect();
        if members.is_empty() {
            return;
        }
        members.sort_by_key(|task| place_in_a_list(task));
        let repeats = if all { Repeats::new() } else { take_repeats(&mut members) };
        let most = if group <= Group::Running { PRESSING_ROWS_SHOWN } else { ROWS_SHOWN };
        let shown = if all { members.len() } else { members.len().min(most) };
        self.heading(heading_of(group));
        let with_actions = group == Group::NeedsYou || (group == Group::Draft && members.len() <= ROWS_SHOWN / 2);
        self.rows_with(&repeats, 2, members[..shown].iter().copied(), with_actions);
        if shown < members.len() {
            let part = word(&group);
            self.styled(2, DIM, format!("and {} more: fleetlane status --only {part}", members.len() - shown));
        }
        if group == Group::Draft && !with_actions {
            self.styled(2, WARNING, "→ fleetlane queue ID; or, for a vague one, fleetlane plan --rework ID");
        }
    }

    /// What needs a person first, and no more than a page.
    pub(super) fn most_pressing(&mut self, tasks: &[TaskView]) {
        let mut tasks: Vec<&TaskView> = tasks.iter().collect();
        tasks.sort_by_key(|task| task.standing.group != Group::NeedsYou);
        self.tasks(2, tasks.iter().take(PRESSING_ROWS_SHOWN).copied());
        if let more @ 1.. = tasks.len().saturating_sub(PRESSING_ROWS_SHOWN) {
            self.styled(2, DIM, format!("and {more} more"));
        }
    }

    pub(super) fn totals(&mut self, tasks: &[TaskView], usage: Usage, more: Option<String>) {
        self.gap();
        self.line(totals(tasks, usage, more));
    }
}

pub fn totals(tasks: &[TaskView], usage: Usage, more: Option<String>) -> String {
    let members = |group| tasks.iter().filter(move |task| task.standing.group == group);
    let is_unreviewed = |lane: &&LaneView| lane.merge.is_some() && lane.reviewers.is_empty();
    let merged = match members(Group::Merged).filter_map(|task| task.lane.as_deref()).filter(is_unreviewed).count() {
        0 => format!("{} merged", members(Group::Merged).count()),
        unreviewed => format!("{} merged ({unreviewed} unreviewed)", members(Group::Merged).count()),
    };
    let others = GROUPS.iter().filter(|(group, ..)| *group != Group::Merged).filter_map(|(group, _, word)| {
        Some(members(*group).count()).filter(|count| *count > 0).map(|count| format!("{count} {word}"))
    });
    let parts = [merged].into_iter().chain(others).chain([usage.to_string()]).chain(more);
    parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" · ")
}
