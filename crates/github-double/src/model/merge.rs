//! Merging: at once, in the background, or through the queue.

use super::{Classic, Merged, Method, State};

#[derive(Clone, Default)]
pub struct Order {
    pub number: u64,
    /// The only head that may merge.
    pub sha: Option<String>,
    pub method: Option<Method>,
    pub title: Option<String>,
    pub message: Option<String>,
}

pub enum Refusal {
    HeadMoved,
    Other(String),
}

pub struct AsyncMerge {
    pub order: Order,
    /// `default`, `direct_merge` or `merge_queue`.
    pub action: String,
    pub outcome: Outcome,
}

#[derive(PartialEq, Eq)]
pub enum Outcome {
    Pending,
    Merged(String),
    Enqueued,
    Failed(String),
}

const BASE_MOVED: &str = "Base branch was modified. Review and try the merge again.";

impl Refusal {
    pub fn message(&self) -> &str {
        match self {
            Self::HeadMoved => "Head branch was modified. Review and try the merge again.",
            Self::Other(message) => message,
        }
    }
}

fn refuse<T>(message: &str) -> Result<T, Refusal> {
    Err(Refusal::Other(message.into()))
}

impl State {
    /// A person merges it, whatever the rules say. Returns the commit.
    pub fn merge(&mut self, number: u64, method: Method) -> String {
        let merged = self.carry_out(&Order { number, ..Order::default() }, method);
        merged.unwrap_or_else(|refusal| panic!("{}", refusal.message()))
    }

    /// The merge queue merges it. Returns the commit.
    pub fn land(&mut self, number: u64) -> String {
        assert!(self.pulls[&number].is_enqueued, "it is not in the queue");
        self.merge(number, Method::Squash)
    }

    /// The merge queue throws it out.
    pub fn eject(&mut self, number: u64) {
        assert!(self.pulls[&number].is_enqueued, "it is not in the queue");
        self.leave_queue(number);
    }

    /// Someone's asynchronous request for this head, which stays pending until `delays_merges` is cleared.
    pub fn leave_merge_pending(&mut self, number: u64, sha: &str) {
        self.delays_merges = true;
        let order = Order { number, sha: Some(sha.into()), method: Some(Method::Squash), ..Order::default() };
        self.async_merges.push(AsyncMerge { order, action: "default".into(), outcome: Outcome::Pending });
    }

    pub(crate) fn leave_queue(&mut self, number: u64) {
        if std::mem::take(&mut self.pull(number).is_enqueued) {
            self.record(number, "RemovedFromMergeQueueEvent");
        }
    }

    fn admit(&self, order: &Order, demands: &Classic) -> Result<(), Refusal> {
        let pull = &self.pulls[&order.number];
        if !self.issues[&order.number].is_open() {
            return refuse("Pull Request is not mergeable");
        }
        if pull.is_draft {
            return refuse("Pull Request is still a draft");
        }
        if order.sha.as_ref().is_some_and(|sha| *sha != pull.head) {
            return Err(Refusal::HeadMoved);
        }
        self.obstacle(order.number, demands).map_or(Ok(()), |(_, why)| refuse(&why))
    }

    pub(crate) fn enqueue(&mut self, order: &Order) -> Result<(), Refusal> {
        let demands = self.demands_of(order.number);
        if !demands.queue {
            return refuse("The base branch has no merge queue");
        }
        if self.pulls[&order.number].is_enqueued {
            return refuse("Pull request is already in the queue");
        }
        self.admit(order, &demands)?;
        self.pull(order.number).is_enqueued = true;
        self.record(order.number, "AddedToMergeQueueEvent");
        Ok(())
    }

    /// The synchronous merge, which knows no stacks.
    pub(crate) fn merge_alone(&mut self, order: &Order) -> Result<String, Refusal> {
        if self.place_in_stack(order.number).is_some() {
            return refuse("A stacked pull request needs the asynchronous merge");
        }
        self.merge_by_the_rules(order)
    }

    fn merge_by_the_rules(&mut self, order: &Order) -> Result<String, Refusal> {
        let (base, method) = (&self.pulls[&order.number].base, order.method.unwrap_or(Method::Merge));
        let demands = self.demands(base, self.is_exempt(base));
        self.admit(order, &demands)?;
        if demands.queue {
            return refuse("Changes must be made through the merge queue");
        }
        if !self.allows(base, method) {
            return refuse(&format!("The {} method is not allowed on this repository.", method.name()));
        }
        if self.transient_refusals > 0 {
            self.transient_refusals -= 1;
            return refuse(BASE_MOVED);
        }
        // The open ones below it go first.
        if let Some((stack, index)) = self.place_in_stack(order.number) {
            for number in self.stacks[stack - 1].clone().into_iter().take(index) {
                if self.issues[&number].is_open() {
                    self.carry_out(&Order { number, ..Order::default() }, method)?;
                }
            }
        }
        self.carry_out(order, method)
    }

    pub(super) fn finish_async_merges(&mut self) {
        let is_due = |state: &Self, merge: &AsyncMerge| !state.delays_merges && merge.outcome == Outcome::Pending;
        while let Some(index) = self.async_merges.iter().position(|merge| is_due(self, merge)) {
            let (order, action) = (self.async_merges[index].order.clone(), &*self.async_merges[index].action);
            let outcome = if action == "merge_queue" || (action == "default" && self.demands_of(order.number).queue) {
                self.enqueue(&order).map(|()| Outcome::Enqueued)
            } else {
                self.merge_by_the_rules(&order).map(Outcome::Merged)
            };
            self.async_merges[index].outcome = outcome.unwrap_or_else(|why| Outcome::Failed(why.message().into()));
        }
    }

    fn carry_out(&mut self, order: &Order, method: Method) -> Result<String, Refusal> {
        let (number, pull) = (order.number, self.pulls[&order.number].clone());
        let (base, head) = (&*pull.base_tip, &*pull.head);
        let messages = |tip: &str| -> Vec<_> {
            self.git.between(base, tip).iter().map(|commit| self.git.show(commit, "%B")).collect()
        };
        let title = order.title.clone().unwrap_or_else(|| format!("{} (#{number})", self.issues[&number].title));
        let message = format!("{title}\n\n{}", order.message.clone().unwrap_or_else(|| messages(head).join("\n\n")));
        let commit = match method {
            Method::Merge => self.git.merge(&[base, head], base, head, &message),
            Method::Squash => self.git.merge(&[base], base, head, &message),
            Method::Rebase => self.git.rebase(base, head),
        };
        let Some(commit) = commit else { return refuse("Pull Request is not mergeable") };
        if !self.git.advance(&pull.base, base, &commit) {
            return refuse(BASE_MOVED);
        }
        let mut closed = self.closes(number);
        if pull.base == self.default_branch {
            closed.extend(self.named_by_keywords(&messages(&commit).join("\n")));
        }
        for number in closed.into_iter().chain([number]) {
            self.close(number, "completed");
        }
        self.record(number, "MergedEvent");
        self.pull(number).merged = Some(Merged { commit: commit.clone(), method, at: self.clock });
        if self.deletes_merged_branches {
            self.git.run(&["update-ref", "-d", &format!("refs/heads/{}", pull.branch)]);
        }
        self.notice_pushes();
        Ok(commit)
    }
}
