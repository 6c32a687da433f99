//! What became of tasks that were added, queued or imported.

use std::collections::BTreeMap;

use fleetlane_conductor::ops::{Added, Imported};
use fleetlane_conductor::view::{Group, TaskView};
use fleetlane_core::event::{count, some_of};
use fleetlane_core::graph::Admitted;
use fleetlane_core::task::Status;

use super::page::{DIM, PLAIN, Page, WARNING, cell};
use super::tasks::style_of;

/// Of tasks that need no attention.
const ROWS_SHOWN: usize = 100;

fn needs_attention(task: &TaskView) -> bool {
    matches!(task.standing.group, Group::NeedsYou | Group::Draft) && !task.standing.detail.is_empty()
}

fn counts(counts: &BTreeMap<impl std::fmt::Display, usize>) -> String {
    counts.iter().map(|(what, count)| format!("{count} {what}")).collect::<Vec<_>>().join(", ")
}

impl Page {
    pub fn added(&mut self, added: &[Added]) {
        self.outcomes(added.iter().map(|Added { result, task, .. }| {
            let note = match result {
                Admitted::Updated if !task.status.is_unclaimed() && !task.status.is_finished() => {
                    format!("updated; `fleetlane retry {}` adopts it", task.id)
                }
                Admitted::Added => task.title.clone(),
                Admitted::Updated => format!("{} (updated)", task.title),
                Admitted::Unchanged | Admitted::Kept => format!("{} (unchanged)", task.title),
            };
            (task, note)
        }));
        for (id, warning) in added.iter().filter_map(|one| Some((&one.task.id, one.warning.as_ref()?))) {
            self.labelled(WARNING, "warning", &format!("{id} cannot start: {warning} in fleetlane.toml"));
        }
        self.next_step(added.iter().map(|one| &one.task));
    }

    pub fn queued(&mut self, tasks: &[TaskView]) {
        if tasks.is_empty() {
            self.line("There are no drafts.");
        }
        self.outcomes(tasks.iter().map(|task| (task, task.title.clone())));
        self.next_step(tasks.iter());
    }

    /// A line a task, and under one that cannot go on, why not and what to do.
    fn outcomes<'a>(&mut self, tasks: impl Iterator<Item = (&'a TaskView, String)>) {
        let (mut rows, mut shown, mut hidden) = (Vec::new(), [0, 0], BTreeMap::new());
        for (task, note) in tasks {
            let shown = &mut shown[usize::from(needs_attention(task))];
            *shown += 1;
            if *shown > ROWS_SHOWN {
                *hidden.entry(task.status).or_default() += 1;
                continue;
            }
            let style = if task.status == Status::Draft { WARNING } else { style_of(task.standing.group) };
            rows.push(vec![cell(PLAIN, &task.id), cell(style, task.status), cell(PLAIN, note)]);
            if needs_attention(task) {
                let action = task.standing.next_action.iter().map(|action| (WARNING, format!("→ {action}")));
                let below = [(PLAIN, task.standing.detail.clone())].into_iter().chain(action);
                rows.extend(below.map(|(style, text)| vec![cell(PLAIN, ""), cell(PLAIN, ""), cell(style, text)]));
            }
        }
        self.table(0, rows);
        if !hidden.is_empty() {
            self.styled(0, DIM, format!("and {} more: fleetlane status", counts(&hidden)));
        }
    }

    fn next_step<'a>(&mut self, tasks: impl Iterator<Item = &'a TaskView> + Clone) {
        let drafts = tasks.clone().filter(|task| task.standing.group == Group::Draft && !needs_attention(task));
        let drafts: Vec<_> = drafts.map(|task| task.id.as_str()).collect();
        let next = match drafts.len() {
            _ if tasks.clone().any(|task| task.standing.group == Group::Ready) => "fleetlane run".to_owned(),
            0 => return,
            1..=8 => format!("fleetlane queue {}", drafts.join(" ")),
            _ => "fleetlane queue ID...".to_owned(),
        };
        self.gap();
        self.line(format!("Next: {next}"));
    }

    /// `unit` is what the source consists of.
    pub fn imported(&mut self, imported: &Imported, unit: &str) {
        let Imported { added, updated, unchanged, kept, cancelled, statuses, without_criteria, twins, tally } =
            imported;
        let tasks = count(statuses.values().sum(), "task");
        let of = tally.as_ref().map(|tally| format!(" from {}", count(tally.records, unit))).unwrap_or_default();
        let and_kept = if kept.is_empty() { String::new() } else { format!(", {} kept", kept.len()) };
        self.line(format!("{tasks}{of}: {added} added, {updated} updated, {unchanged} unchanged{and_kept}"));
        let listed = |ids: &[_], what| {
            if ids.is_empty() { String::new() } else { format!("{} {what}: {}", ids.len(), some_of(ids)) }
        };
        let mut facts = vec![("status", counts(statuses))];
        if let Some(tally) = tally {
            let (notes, left_out) = (tally.edges_as_notes.values().sum::<usize>(), tally.edges_left_out);
            let edges = format!("{} kept, {notes} as notes, {left_out} left out", tally.edges_kept);
            let lines: Vec<_> = tally.lines_without_id.iter().map(|line| format!("line {line}")).collect();
            facts.extend([
                ("drafts by status", counts(&tally.parked)),
                ("brought in", listed(&tally.blockers, "outside the selection, which it waits for")),
                ("left out", counts(&tally.left_out)),
                ("no usable id", if lines.is_empty() { String::new() } else { some_of(&lines) }),
                ("fields as notes", counts(&tally.fields_as_notes)),
                ("edges", if tally.edges == 0 { String::new() } else { edges }),
                ("edges as notes", counts(&tally.edges_as_notes)),
            ]);
        }
        facts.extend([
            ("kept as they are", listed(kept, "started, finished or changed here")),
            ("cancelled", listed(cancelled, "deleted in beads")),
            ("twins", listed(twins, "with the title or the ticket of an earlier sibling")),
            ("handed back", listed(without_criteria, "without acceptance criteria")),
        ]);
        self.facts(2, facts);
        self.gap();
        if !without_criteria.is_empty() {
            self.line("For criteria: fleetlane plan --rework ID. To let titles stand in: import again with --as-is.");
        }
        let drafts = statuses.get(&Status::Draft).copied().unwrap_or(0);
        if statuses.contains_key(&Status::Queued) {
            self.line("Next: fleetlane run --dry-run, then fleetlane run");
        } else if drafts > without_criteria.len() {
            self.line("Next: fleetlane queue ID..., or fleetlane queue --all");
        }
    }
}
