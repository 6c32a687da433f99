//! A forge's issues as a backlog: which further ones a selection leads to, and what each becomes.

#[cfg(test)]
mod tests;
mod text;
mod visible;

use std::collections::{BTreeMap, BTreeSet};

use super::backlog::count;
use super::{Backlog, Options, Tally};
use crate::forge::{Address, Issue};
use crate::graph::{Entry, Marks, Node, Wanted};
use crate::id::TaskId;
use crate::task::{Status, Task};

/// The issues that have been read so far.
pub struct Gathered {
    address: Address,
    /// The one of `[repos.*]` that they are for.
    repo: Option<String>,
    /// The issues that are tasks already, each with whether closing it would end its task.
    known: BTreeMap<u64, bool>,
    selected: BTreeSet<u64>,
    issues: BTreeMap<u64, Issue>,
    /// Tasks' issues that the forge no longer has.
    lost: BTreeSet<u64>,
}

/// Why an issue comes in. The later says more.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Reason {
    /// It is a task already, and has been closed.
    Closed,
    Blocks,
    Selected,
}

impl Gathered {
    pub fn new(address: Address, repo: Option<String>, tasks: &[Node], selected: Vec<Issue>) -> Self {
        let (known, issues, lost) = Default::default();
        let numbers = selected.iter().map(|issue| issue.number).collect();
        let mut gathered = Self { address, repo, known, selected: numbers, issues, lost };
        for node in tasks.iter().filter(|node| node.marks.imported) {
            let number = node.id.as_str().rsplit('-').next().and_then(|number| number.parse().ok());
            let number = number.filter(|number| gathered.id(*number) == node.id);
            gathered.known.extend(number.map(|number| (number, !node.claimed && !node.status.is_finished())));
        }
        gathered.add(selected);
        gathered
    }

    pub fn add(&mut self, issues: Vec<Issue>) {
        self.issues.extend(issues.into_iter().map(|issue| (issue.number, issue)));
    }

    /// Its task stays as it is: an issue that cannot be read may still be there.
    pub fn lose(&mut self, number: u64) {
        self.lost.insert(number);
    }

    /// The sub-issues and blockers that are still to be read. They may lead to more.
    pub fn missing(&self) -> Vec<u64> {
        self.reached().into_keys().filter(|number| !self.issues.contains_key(number)).collect()
    }

    /// The issues of earlier imports that have not been read, and may have been closed since.
    pub fn unseen(&self) -> Vec<u64> {
        let open = self.known.iter().filter(|(number, follows)| **follows && !self.issues.contains_key(number));
        open.map(|(number, _)| *number).collect()
    }

    pub fn backlog(&self, options: Options) -> Backlog {
        let (mut backlog, mut reasons) = (Backlog::default(), self.reached());
        for issue in self.issues.values().filter(|issue| !issue.is_open && self.known.contains_key(&issue.number)) {
            reasons.entry(issue.number).or_insert(Reason::Closed);
        }
        let tally = &mut backlog.tally;
        tally.records = reasons.len() + self.lost.len();
        count(&mut tally.left_out, "no longer on the forge", self.lost.len());
        reasons.retain(|number, reason| {
            let why_not = self.why_no_task(*number, *reason);
            why_not.inspect(|why| count(&mut tally.left_out, why, 1)).is_none()
        });
        let parents = self.parents(&reasons);
        for (issue, reason) in reasons.iter().filter_map(|(number, reason)| Some((self.issues.get(number)?, *reason))) {
            let (mut task, is_too_long) = text::task(self.id(issue.number), issue);
            count(&mut tally.fields_as_notes, "too long", is_too_long.into());
            // Two repositories have the same numbers, and tasks with one ticket count as twins.
            let owner = if self.repo.is_some() { self.address.repo.as_str() } else { "" };
            (task.ticket, task.repo) = (Some(format!("{owner}#{}", issue.number)), self.repo.clone());
            let parent = issue.parent.as_ref().or(parents.get(&issue.number));
            self.link(&mut task, issue, parent, &reasons, tally);
            let wanted = match reason {
                _ if issue.is_dropped && !issue.is_open => Wanted::Finished(Status::Cancelled),
                _ if !issue.is_open => Wanted::Finished(Status::Done),
                Reason::Selected if options.queue => Wanted::Queued,
                _ => Wanted::Draft,
            };
            tally.blockers.extend((reason == Reason::Blocks && issue.is_open).then(|| task.id.clone()));
            let marks = Marks { imported: true, ..Marks::default() };
            backlog.entries.push((issue.number as usize, Entry { task, wanted, as_is: options.as_is, marks }));
        }
        backlog
    }

    fn id(&self, number: u64) -> TaskId {
        let issue = TaskId::slug(&format!("issue {number}"));
        let Some(repo) = &self.repo else { return issue };
        let prefixed = |prefix: &str| format!("{prefix}-{issue}").parse().ok();
        prefixed(repo).or_else(|| prefixed(TaskId::slug(repo).as_str())).unwrap_or(issue)
    }

    /// Its number, if it is this repository's.
    fn number(&self, reference: &str) -> Option<u64> {
        self.address.locate(reference).filter(|(address, _)| *address == self.address).map(|(_, number)| number)
    }

    /// The selection with its sub-issues, and all that those wait for.
    fn reached(&self) -> BTreeMap<u64, Reason> {
        let mut reasons = BTreeMap::new();
        let mut open: Vec<_> = self.selected.iter().map(|number| (*number, Reason::Selected)).collect();
        while let Some((number, reason)) = open.pop() {
            if reasons.get(&number).is_some_and(|known| *known >= reason) {
                continue;
            }
            reasons.insert(number, reason);
            let Some(issue) = self.issues.get(&number).filter(|issue| !issue.is_pull) else { continue };
            let children = issue.children.iter().filter(|_| issue.is_open || reason == Reason::Selected);
            let blockers = issue.blocked_by.iter().filter(|_| issue.is_open);
            let edges = children.map(|to| (to, reason)).chain(blockers.map(|to| (to, Reason::Blocks)));
            open.extend(edges.filter_map(|(to, reason)| Some((self.number(to)?, reason))));
        }
        reasons
    }

    fn why_no_task(&self, number: u64, reason: Reason) -> Option<&'static str> {
        let Some(issue) = self.issues.get(&number) else { return Some("no longer on the forge") };
        match reason {
            _ if issue.is_pull => Some("pull request"),
            Reason::Blocks if !issue.is_open && !self.known.contains_key(&number) => Some("closed blocker"),
            _ => None,
        }
    }

    /// For the children that do not name their parent themselves.
    fn parents(&self, tasks: &BTreeMap<u64, Reason>) -> BTreeMap<u64, String> {
        let issues = tasks.keys().filter_map(|number| self.issues.get(number));
        let pairs = issues.flat_map(|issue| issue.children.iter().map(|child| (child, issue.number)));
        pairs.filter_map(|(child, parent)| Some((self.number(child)?, format!("#{parent}")))).collect()
    }

    fn link(
        &self,
        task: &mut Task,
        issue: &Issue,
        parent: Option<&String>,
        tasks: &BTreeMap<u64, Reason>,
        tally: &mut Tally,
    ) {
        // A parent would go on waiting for a cancelled child.
        let parent = parent.filter(|_| issue.is_open || !issue.is_dropped).map(|to| (Edge::Parent, to));
        let blockers = issue.blocked_by.iter().collect::<BTreeSet<_>>().into_iter().map(|to| (Edge::Need, to));
        let far_children = issue.children.iter().filter(|to| self.number(to).is_none()).map(|to| (Edge::Child, to));
        for (edge, to) in parent.into_iter().chain(blockers).chain(far_children) {
            tally.edges += 1;
            let why = match self.number(to).map(|number| (number, self.issues.get(&number))) {
                None => "to another repository",
                Some((number, _)) if tasks.contains_key(&number) || self.known.contains_key(&number) => {
                    if edge == Edge::Need {
                        task.needs.push(self.id(number))
                    } else {
                        task.parent = Some(self.id(number))
                    }
                    tally.edges_kept += 1;
                    continue;
                }
                Some((_, Some(other))) if other.is_pull => "to a pull request",
                Some(_) if edge == Edge::Parent => "to a parent outside the selection",
                // One end is closed, so nothing waits.
                Some(_) => {
                    tally.edges_left_out += 1;
                    continue;
                }
            };
            count(&mut tally.edges_as_notes, why, 1);
            task.notes.push(format!("On {} it {} {to}.", self.address.kind, edge.words()));
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Edge {
    Parent,
    Child,
    Need,
}

impl Edge {
    fn words(self) -> &'static str {
        match self {
            Self::Parent => "is a sub-issue of",
            Self::Child => "has the sub-issue",
            Self::Need => "is blocked by",
        }
    }
}
