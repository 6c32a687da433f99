//! What a campaign found on a hosted forge when it began.

use fleetlane_core::control::{Counts, Inventory, Rival};
use fleetlane_core::event::count;

use super::page::{DIM, PLAIN, Page, WARNING, cell, list};

impl Page {
    pub(super) fn inventory(&mut self, inventory: &Inventory) {
        let place = inventory.url.as_deref().or(inventory.repo.as_deref()).unwrap_or("home");
        self.heading(format!("At the start, in {place}"));
        let row = |name: &str, style, text: String| vec![cell(DIM, name), cell(style, text)];
        let mut rows = Vec::new();
        if let Some(Counts { open_issues, open_pulls, branches }) = inventory.counts {
            let open = [count(open_issues as usize, "issue"), count(open_pulls, "pull request")];
            rows.extend([row("open", PLAIN, list(&open)), row("branches", PLAIN, branches.to_string())]);
        }
        if let Some(names) = &inventory.required_checks {
            rows.push(row("required checks", PLAIN, if names.is_empty() { "none".to_owned() } else { list(names) }));
        }
        for Rival { task, number, url, author } in &inventory.rivals {
            rows.push(row(task.as_str(), WARNING, format!("#{number} by {author} would close its ticket: {url}")));
        }
        for task in &inventory.taken {
            rows.push(row(task.as_str(), WARNING, format!("the branch {} is someone else's", task.branch())));
        }
        rows.extend((inventory.unnamed > 0).then(|| row("", DIM, format!("and {} more", inventory.unnamed))));
        rows.extend(inventory.unanswered.iter().map(|why| row("not known", WARNING, why.clone())));
        self.table(2, rows);
    }
}
