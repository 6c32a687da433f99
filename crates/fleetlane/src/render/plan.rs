//! A plan as a tree.

use std::collections::HashMap;

use fleetlane_conductor::ops::{Planned, PlannedTask};
use fleetlane_core::event::{count, gist};
use fleetlane_core::graph::{Admitted, Premise};

use super::page::{BAD, BOLD, DIM, GOOD, PLAIN, Page, WARNING, list};

impl Page {
    pub fn planned(&mut self, planned: &Planned) {
        self.0.push('\n');
        self.paragraph(0, planned.answer.as_deref().unwrap_or_default());
        self.gap();
        // For each task shown so far, what stands left of its children.
        let mut margins = HashMap::new();
        let last_children: HashMap<_, _> = planned.tasks.iter().map(|one| (&one.task.parent, &one.task.id)).collect();
        for one @ PlannedTask { task, .. } in &planned.tasks {
            let is_last = last_children.get(&task.parent) == Some(&&task.id);
            let (branch, margin) = match task.parent.as_ref().and_then(|parent| margins.get(parent)) {
                Some(margin) if is_last => (format!("{margin}└─ "), format!("{margin}   ")),
                Some(margin) => (format!("{margin}├─ "), format!("{margin}│  ")),
                None => Default::default(),
            };
            let has_children = last_children.contains_key(&Some(task.id.clone()));
            self.planned_task(one, &branch, &format!("{margin}{}", if has_children { "│ " } else { "  " }));
            margins.insert(&task.id, margin);
        }
        let Some(action) = &planned.next_action else { return };
        let is_doubted = |one: &&PlannedTask| one.task.premise.as_ref().is_some_and(|premise| !premise.passes());
        let doubted = match planned.tasks.iter().filter(is_doubted).count() {
            0 => String::new(),
            doubted => format!("{doubted} without a premise pass, which `queue` leaves out"),
        };
        let tasks =
            count(planned.tasks.iter().filter(|one| one.result.is_some() && !one.criteria.is_empty()).count(), "task");
        let parts = [tasks, doubted, planned.usage.to_string()];
        self.gap();
        self.line(parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" · "));
        self.styled(0, DIM, "To read one in full: fleetlane show ID. To change it: fleetlane edit ID.");
        self.line(format!("Nothing runs until you approve it: {action}"));
    }

    fn planned_task(
        &mut self,
        PlannedTask { task, result, criteria, writes }: &PlannedTask,
        branch: &str,
        margin: &str,
    ) {
        let remark = match result {
            Some(Admitted::Added) => String::new(),
            Some(Admitted::Updated) => "(updated)".to_owned(),
            _ => format!("({}, as before)", task.status),
        };
        self.spans([(DIM, branch), (BOLD, task.id.as_str()), (PLAIN, &format!("  {} ", task.title)), (DIM, &remark)]);
        let mut lines = Vec::new();
        if result.is_some() {
            lines.extend(criteria.iter().map(|criterion| (PLAIN, format!("- {}", gist(criterion)))));
            lines.extend((!writes.is_empty()).then(|| (DIM, format!("writes {}", list(writes)))));
            lines.extend((!task.needs.is_empty()).then(|| (DIM, format!("needs {}", list(&task.needs)))));
        }
        match &task.premise {
            Some(Premise::Pass { .. }) => lines.push((GOOD, "✓ premise holds".to_owned())),
            Some(Premise::Fail { why, .. }) => {
                lines.extend(why.lines().map(|why| (BAD, format!("✗ premise fails: {why}"))))
            }
            Some(Premise::Unchecked { why }) => lines.push((BAD, format!("? {}", gist(why)))),
            Some(Premise::Overruled { .. }) | None => {}
        }
        if task.premise.as_ref().is_some_and(|premise| !premise.passes()) {
            lines.extend(task.standing.next_action.iter().map(|action| (WARNING, format!("→ {action}"))));
        }
        lines.iter().for_each(|(style, text)| self.spans([(DIM, margin), (*style, text)]));
    }
}
