//! A world in which every effect succeeds. A commit is named by its parts, as in `base+a1`, and is its own tree.

use std::collections::BTreeMap;

use crate::bench::*;

pub struct World {
    pub base: Sha,
    pub heads: BTreeMap<TaskId, Sha>,
    /// By number, from 1.
    pub pulls: Vec<(TaskId, Pull)>,
    pub policy: Policy,
    /// Where each branch has the base from.
    forks: BTreeMap<TaskId, Sha>,
}

pub fn commit(sha: &Sha) -> Commit {
    Commit { sha: sha.clone(), tree: sha.clone() }
}

pub fn ends(ending: Ending) -> Outcome {
    Outcome::Ended(JobEnd::bare(ending).into())
}

pub fn reviews(verdict: &str) -> Outcome {
    Outcome::Ended(JobEnd { verdict: Verdict::parse(verdict), ..JobEnd::bare(Ending::SUCCESS) }.into())
}

pub fn check(name: &str, state: CheckState) -> Check {
    let (app, url, summary, asked_at, is_required) = Default::default();
    Check { id: name.to_owned(), name: name.to_owned(), state, app, url, summary, asked_at, is_required }
}

fn with(sha: &Sha, part: impl std::fmt::Display) -> Sha {
    Sha::new(&format!("{sha}+{part}"))
}

impl World {
    pub fn new() -> Self {
        let policy = Policy {
            protection: Protection::Known,
            required: vec![Requirement { name: "build".into(), is_glob: false, app: None }],
            approvals: 0,
            up_to_date: false,
            has_queue: false,
            methods: vec![MergeMethod::Squash],
            default_branch: "main".into(),
        };
        let (heads, pulls, forks) = Default::default();
        Self { base: Sha::new("base"), heads, pulls, policy, forks }
    }

    pub fn move_base(&mut self) {
        self.base = with(&self.base, "theirs");
    }

    pub fn pull(&mut self, task: &str) -> &mut Pull {
        &mut self.pulls.iter_mut().rfind(|(of, _)| of.as_str() == task).unwrap().1
    }

    pub fn change(&self, Inspect { task, reviewed, .. }: &Inspect) -> Change {
        let (foreign_commits, marked, unpublished, secret, is_uprooted) = Default::default();
        let (head, base, paths) = (commit(&self.heads[task]), commit(&self.forks[task]), vec![format!("src/{task}")]);
        let same_patch = reviewed.as_ref().is_some_and(|(_, old)| *old == head.sha);
        Change { is_uprooted, head, base, paths, foreign_commits, marked, unpublished, secret, same_patch }
    }

    pub fn carry_out(&mut self, effect: &Effect) -> Outcome {
        match effect {
            Effect::Prepare(prepare) => self.prepare(prepare),
            Effect::Work(work) => {
                let head = with(&self.heads[&work.task], format!("{}{}", work.task, work.site.attempt.unwrap()));
                self.heads.insert(work.task.clone(), head);
                ends(Ending::SUCCESS)
            }
            Effect::Collect { task, .. } => Outcome::Collected { head: self.heads[task].clone(), problem: None },
            Effect::Inspect(inspect) => Outcome::Inspected(self.change(inspect)),
            Effect::Check { .. } | Effect::Errand(_) => ends(Ending::SUCCESS),
            Effect::Review(_) | Effect::Ask { .. } => reviews(r#"{"verdict": "pass"}"#),
            Effect::Couple(couple) => {
                let (base, mut last) = couple.behind.clone().unwrap_or((commit(&self.base), self.base.clone()));
                let lanes = couple.lanes.iter().map(|lane| {
                    last = with(&last, &lane.task);
                    (lane.task.clone(), Coupling::Coupled(commit(&last)))
                });
                Outcome::Coupled { base, lanes: lanes.collect() }
            }
            Effect::Land { from, .. } if *from != self.base => Outcome::BaseMoved,
            Effect::Land { cars, .. } => {
                self.base = cars.last().unwrap().1.clone();
                Outcome::Landed
            }
            Effect::ReadBase { .. } => Outcome::Base(commit(&self.base)),
            Effect::ReadLanding { .. } => Outcome::NotLanded,
            Effect::ReadCheckout { .. } => Outcome::Checkout { obstacle: None },
            Effect::ReadInstructions => Outcome::Uninstructed(Vec::new()),
            Effect::CountTasks { apart_from, .. } => Outcome::Counted { open: apart_from.is_none().into() },
            Effect::Release(_) => Outcome::Released { saved: None, kept: None },
            Effect::Seal(seal) => Outcome::Sealed(seal.head.clone()),
            Effect::Push(push) => {
                let own = self.pulls.iter_mut().filter(|(task, _)| *task == push.task);
                own.for_each(|(_, pull)| pull.head = push.head.clone());
                Outcome::Done
            }
            Effect::Call(_, call) => Outcome::Forge(self.call(call)),
            _ => Outcome::Done,
        }
    }

    fn prepare(&mut self, Prepare { task, branch, merge_base, .. }: &Prepare) -> Outcome {
        let is_new = !matches!(branch, BranchPlan::Continue { .. });
        let head = if is_new { self.base.clone() } else { self.heads[task].clone() };
        self.heads
            .insert(task.clone(), if *merge_base { with(&head, format!("({})", self.base)) } else { head.clone() });
        if is_new || *merge_base {
            self.forks.insert(task.clone(), self.base.clone());
        }
        let merged = merge_base.then(|| Merged { base: self.base.clone(), conflicts: Vec::new() });
        Outcome::Prepared { started_at: is_new.then(|| head.clone()), head, merged, unverified: None }
    }

    pub fn read(&self, number: u64) -> Pull {
        Pull { base_tip: Some(self.base.clone()), ..self.pulls[number as usize - 1].1.clone() }
    }

    fn call(&mut self, call: &Call) -> Reply {
        match call {
            Call::Poll { numbers, bases } => Reply::Polled {
                pulls: numbers.iter().map(|number| (*number, Ok(self.read(*number)))).collect(),
                policies: bases.iter().map(|base| (base.clone(), self.policy.clone())).collect(),
                spent: Spent::default(),
            },
            Call::Propose(propose) => self.propose(propose),
            Call::Find(task) => Reply::Found { is_ready: !self.pull(task.as_str()).is_draft },
            Call::Merge(merging) => {
                let is_current = merging.is_about(&self.read(merging.number), &self.policy);
                if is_current {
                    self.base = with(&self.base, &merging.task);
                    let state = PullState::Merged { commit: Some(self.base.clone()), at: Some(Timestamp::UNIX_EPOCH) };
                    self.pull(merging.task.as_str()).state = state;
                }
                let (pull, policy) = (self.read(merging.number).into(), self.policy.clone());
                Reply::Merge { answer: is_current.then_some(MergeAnswer::Accepted), pull, policy }
            }
            Call::ReadLogs(checks) => Reply::Logs(checks.iter().map(|check| (check.clone(), String::new())).collect()),
            Call::ReadRemarks { objections, .. } => {
                Reply::Remarks(objections.iter().map(|objection| (objection.clone(), String::new())).collect())
            }
            Call::ReadRivals(_) => Reply::Rivals(Vec::new()),
            Call::ReadIssue(_) => {
                let (assignees, user) = (vec!["us".to_owned()], "us".to_owned());
                Reply::Issue(IssueState { is_open: true, assignees, user, pulls: Vec::new() })
            }
            _ => Reply::Done,
        }
    }

    /// A pull request has no checks until a test reports them.
    fn propose(&mut self, Propose { task, head, base, number, marks_ready, .. }: &Propose) -> Reply {
        let number = number.unwrap_or_else(|| {
            let (url, ready_at, base_tip, checks, closes, objections, stacked_on) = Default::default();
            let (approvals, may_conflict, lacks_approval, is_enqueued) = Default::default();
            let (state, is_draft, head, base) = (PullState::Open, true, head.clone(), base.clone());
            #[rustfmt::skip]
            self.pulls.push((task.clone(), Pull {
                url, state, is_draft, ready_at, head, base, base_tip, may_conflict, checks, closes, approvals,
                lacks_approval, objections, is_enqueued, stacked_on,
            }));
            self.pulls.len() as u64
        });
        let pull = self.pull(task.as_str());
        pull.is_draft &= !marks_ready;
        // Only the task `ticketed` has an issue.
        let closes = (task.as_str() == "ticketed").then(|| "#7".to_owned());
        Reply::Proposed { number, url: String::new(), is_draft: pull.is_draft, closes }
    }
}
