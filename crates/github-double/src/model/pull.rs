//! Pull requests and their reviews.

use jiff::Timestamp;

use super::{Event, Method, State};
use crate::OUTSIDER;

#[derive(Clone, Debug, Default)]
pub struct Pull {
    pub branch: String,
    pub head: String,
    /// Setting it retargets the pull request.
    pub base: String,
    pub is_draft: bool,
    pub is_enqueued: bool,
    pub merged: Option<Merged>,
    pub reviews: Vec<Review>,
    /// It claims to come from a fork, whose branch has the same name.
    pub is_from_fork: bool,
    /// Whether it merges is still being worked out.
    pub is_computing: bool,
    /// Its commits and rollup lag behind its head, and end at this commit.
    pub lagging_at: Option<String>,
    pub(crate) base_tip: String,
    pub(crate) pushes: u32,
    /// Each event's GraphQL type, and its time.
    pub(crate) timeline: Vec<(&'static str, Timestamp)>,
}

#[derive(Clone, Debug)]
pub struct Merged {
    pub commit: String,
    pub method: Method,
    pub at: Timestamp,
}

#[derive(Clone, Debug)]
pub struct Review {
    pub id: u64,
    pub author: String,
    /// `APPROVED`, `CHANGES_REQUESTED`, `COMMENTED` or `DISMISSED`.
    pub state: String,
    pub body: String,
    /// Each with its path and line.
    pub comments: Vec<(String, u32, String)>,
    pub(crate) sha: String,
    pub(crate) at: Timestamp,
}

impl Pull {
    /// Each account's newest approval or request for changes, unless that was dismissed.
    pub(crate) fn opinions(&self, writers_only: bool) -> Vec<&Review> {
        let all = || self.reviews.iter().filter(|review| review.state != "COMMENTED");
        let newest = all().filter(|old| !all().any(|new| new.id > old.id && new.author == old.author));
        newest.filter(|review| review.state != "DISMISSED" && !(writers_only && review.author == OUTSIDER)).collect()
    }
}

impl State {
    /// A colleague's pull request, ready, to the default branch. A branch that does not exist is made.
    pub fn open_pull(&mut self, branch: &str, body: &str) -> u64 {
        if !self.branches.contains_key(branch) {
            self.commit(branch, &format!("{branch}.txt"), branch);
        }
        let number = self.open_issue(&format!("Work on {branch}"), body);
        self.issue(number).author = "colleague".into();
        self.propose(number, branch, &self.default_branch.clone(), false);
        number
    }

    /// Makes a pull request of a new issue.
    pub(crate) fn propose(&mut self, number: u64, branch: &str, base: &str, is_draft: bool) {
        let (head, base_tip) = (self.branches[branch].clone(), self.branches[base].clone());
        self.git.run(&["update-ref", &format!("refs/pull/{number}/head"), &head]);
        let pull = Pull { branch: branch.into(), head, base: base.into(), base_tip, is_draft, ..Pull::default() };
        self.pulls.insert(number, pull);
        self.trigger(number, Event::Opened);
    }

    #[track_caller]
    pub fn pull(&mut self, number: u64) -> &mut Pull {
        self.pulls.get_mut(&number).expect("no such pull request")
    }

    /// The number of the newest pull request from this branch.
    pub fn pull_from(&self, branch: &str) -> Option<u64> {
        self.pulls.iter().rfind(|(_, pull)| pull.branch == branch).map(|(number, _)| *number)
    }

    pub fn set_draft(&mut self, number: u64, is_draft: bool) {
        if std::mem::replace(&mut self.pull(number).is_draft, is_draft) != is_draft {
            self.record(number, if is_draft { "ConvertToDraftEvent" } else { "ReadyForReviewEvent" });
            if !is_draft {
                self.trigger(number, Event::Ready);
            }
        }
    }

    /// Returns its id. Each comment has its path and line.
    pub fn review(&mut self, number: u64, by: &str, state: &str, body: &str, comments: &[(&str, u32, &str)]) -> u64 {
        let (id, at, pull) = (self.next_id(), self.tick(), self.pull(number));
        let comments = comments.iter().map(|&(path, line, text)| (path.into(), line, text.into())).collect();
        let (author, state, body, sha) = (by.into(), state.into(), body.into(), pull.head.clone());
        pull.reviews.push(Review { id, author, state, body, comments, sha, at });
        id
    }

    pub(super) fn record(&mut self, number: u64, event: &'static str) {
        let now = self.tick();
        self.pull(number).timeline.push((event, now));
    }

    /// Nothing, if it conflicts with its base.
    pub fn test_merge(&self, number: u64) -> Option<String> {
        let Pull { head, base_tip, .. } = &self.pulls[&number];
        self.git.merge(&[base_tip, head], base_tip, head, &format!("Merge {head} into {base_tip}"))
    }

    pub(crate) fn mergeable(&self, number: u64) -> Option<bool> {
        let is_known = self.issues[&number].is_open() && !self.pulls[&number].is_computing;
        is_known.then(|| self.test_merge(number).is_some())
    }

    pub(crate) fn merge_commit(&self, number: u64) -> Option<&str> {
        self.pulls[&number].merged.as_ref().filter(|_| !self.hides_merge_commits).map(|merged| &*merged.commit)
    }

    /// Its stack's number, and its index there.
    pub(crate) fn place_in_stack(&self, number: u64) -> Option<(usize, usize)> {
        self.stacks.iter().zip(1..).find_map(|(stack, id)| Some((id, stack.iter().position(|it| *it == number)?)))
    }

    pub(super) fn notice_pushes(&mut self) {
        self.branches = self.git.branches();
        let open: Vec<_> = self.pulls.keys().copied().filter(|number| self.issues[number].is_open()).collect();
        for number in open {
            let pull = &self.pulls[&number];
            let head = if pull.is_from_fork { Some(pull.head.clone()) } else { self.tip(&pull.branch) };
            let (Some(head), Some(base_tip)) = (head, self.tip(&pull.base)) else {
                self.close(number, "not_planned");
                continue;
            };
            let pull = self.pull(number);
            pull.base_tip = base_tip;
            if pull.head != head {
                (pull.head, pull.pushes) = (head.clone(), pull.pushes + 1);
                self.git.run(&["update-ref", &format!("refs/pull/{number}/head"), &head]);
                self.leave_queue(number);
                self.trigger(number, Event::Pushed);
            }
        }
    }
}
