//! `status`, and the end of a run.

use fleetlane_conductor::ops::{Overview, Request, Summary};
use fleetlane_conductor::view::Group;
use fleetlane_core::event::count;

use super::page::{Page, WARNING};
use super::time::brief_duration;

const TO_THE_INBOX: &str = "For the evidence and all your options: fleetlane decisions";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Listing {
    Brief,
    All,
    Filtered,
}

impl Page {
    pub fn halted(&mut self, overview: &Overview) {
        if overview.halted {
            let text = "no conductor is running, so nothing moves: `fleetlane run` goes on from here";
            self.labelled(WARNING, "warning", text);
        }
    }

    pub fn overview(&mut self, overview: &Overview, listing: Listing) {
        let all = listing != Listing::Brief;
        self.halted(overview);
        self.notices(&overview.notices, &overview.tasks);
        if overview.tasks.is_empty() {
            let none = "There are no tasks. Add one: fleetlane add \"<what you want done>\"";
            return self.line(if listing == Listing::Filtered { "No task matches." } else { none });
        }
        self.groups(&overview.tasks, all);
        self.kept_worktrees(&overview.kept_worktrees);
        self.totals(&overview.tasks, overview.usage, None);
        if overview.tasks.iter().any(|task| task.standing.group == Group::NeedsYou) {
            self.line(TO_THE_INBOX);
        }
    }

    fn nothing_to_run(&mut self, summary: &Summary) {
        self.notices(&summary.notices, &[]);
        if summary.in_campaign {
            self.line("No task of the campaign is queued, and no other may run. Next: fleetlane campaign");
        } else if summary.drafts > 0 {
            let drafts = count(summary.drafts, "draft");
            self.line(format!("Nothing is queued, only {drafts}. Next: fleetlane queue ID, or fleetlane queue --all"));
        } else {
            self.line("No task is queued. Describe one: fleetlane run \"<what you want done>\"");
        }
    }

    pub fn summary(&mut self, summary: &Summary) {
        if summary.tasks.is_empty() {
            return self.nothing_to_run(summary);
        }
        self.0.push('\n');
        self.group(&summary.tasks, Group::Merged, false);
        for group in [Group::Done, Group::Running, Group::Waiting, Group::Ready, Group::Draft, Group::NeedsYou] {
            self.group(&summary.tasks, group, false);
        }
        // What it waits for is outside this run, so no other line says what to do.
        let first = |group| summary.tasks.iter().find(|task| task.standing.group == group);
        if let Some(task) = first(Group::Waiting).filter(|_| !summary.interrupted && first(Group::NeedsYou).is_none()) {
            self.gap();
            self.styled(0, WARNING, format!("→ fleetlane why {}", task.id));
        }
        self.kept_worktrees(&summary.kept_worktrees);
        self.gap();
        self.notices(&summary.notices, &summary.tasks);
        self.totals(&summary.tasks, summary.usage, Some(brief_duration(summary.seconds)));
        match (summary.interrupted, summary.conducted) {
            (true, false) => self.line("Interrupted. Jobs that had started go on. `fleetlane run` resumes; `fleetlane stop --all` ends them."),
            (true, true) => self.line("Interrupted. Another conductor goes on. `fleetlane run` follows it; `fleetlane stop --all` ends its work."),
            (false, _) if first(Group::NeedsYou).is_some() => self.line(TO_THE_INBOX),
            (false, _) => {}
        }
    }

    pub fn detached(&mut self, summary: &Summary, request: &Request) {
        let open = summary.tasks.iter().filter(|task| !task.status.is_finished()).count();
        let later = match (request.watch, request.inputs.is_empty()) {
            (false, _) if open == 0 => return self.summary(summary),
            (false, _) => "",
            (true, true) => ", and whatever is queued later",
            (true, false) => ", and stays",
        };
        self.notices(&summary.notices, &[]);
        self.line(format!("A conductor in the background has {}{later}.", count(open, "task")));
        self.line("`fleetlane status` looks, `fleetlane run` follows, and `fleetlane stop --all` ends it.");
    }
}
