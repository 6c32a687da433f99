//! Commits as sets of edits, and the effects that need no forge.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, bail, ensure};
use fleetlane_core::effect::{BranchPlan, Couple, Effect, Inspect, Prepare, Push};
use fleetlane_core::forge::Trouble;
use fleetlane_core::id::{Sha, TaskId};
use fleetlane_core::outcome::{Change, Commit, Coupling, Ending, JobEnd, Merged, Outcome};
use fleetlane_core::pulse::{Letter, Progress, Pulse};
use fleetlane_core::verdict::{Judgement, Verdict};

use super::Run;

type Edits = BTreeSet<usize>;

#[derive(Clone, Default)]
struct Node {
    edits: Edits,
    /// Itself included.
    history: BTreeSet<usize>,
}

pub(super) struct Git {
    nodes: Vec<Node>,
    pub base: usize,
    local: BTreeMap<TaskId, usize>,
    pub remote: BTreeMap<TaskId, usize>,
    pub peoples: BTreeSet<usize>,
    /// What Fleetlane has merged outside a queue.
    merged: Edits,
    checked: BTreeSet<Edits>,
    reviewed: BTreeSet<(String, Edits)>,
}

impl Default for Git {
    fn default() -> Self {
        let (local, remote, peoples, merged, checked, reviewed) = Default::default();
        let root = Node { edits: Edits::new(), history: [0].into() };
        Self { nodes: vec![root], base: 0, local, remote, peoples, merged, checked, reviewed }
    }
}

pub(super) fn sha(commit: usize) -> Sha {
    Sha::new(&commit.to_string())
}

pub(super) fn find(sha: &Sha) -> usize {
    sha.as_str().parse().unwrap_or_default()
}

impl Git {
    pub fn commit(&mut self, parents: &[usize], has_an_edit: bool) -> usize {
        let id = self.nodes.len();
        let mut node = Node { edits: has_an_edit.then_some(id).into_iter().collect(), history: [id].into() };
        for parent in parents {
            node.edits.extend(&self.nodes[*parent].edits);
            node.history.extend(&self.nodes[*parent].history);
        }
        self.nodes.push(node);
        id
    }

    pub fn contains(&self, tip: usize, commit: usize) -> bool {
        self.nodes[tip].history.contains(&commit)
    }

    fn fork(&self, head: usize) -> usize {
        self.nodes[head].history.intersection(&self.nodes[self.base].history).last().copied().unwrap_or_default()
    }

    fn patch(&self, base: usize, head: usize) -> Edits {
        &self.nodes[head].edits - &self.nodes[base].edits
    }

    fn describe(&self, commit: usize) -> Commit {
        Commit { sha: sha(commit), tree: Sha::new(&format!("{:?}", self.nodes[commit].edits)) }
    }

    /// `head`'s change as one commit on `onto`.
    pub fn squash(&mut self, onto: usize, head: usize) -> usize {
        let (id, edits) = (self.commit(&[onto], false), self.nodes[head].edits.clone());
        self.nodes[id].edits.extend(edits);
        id
    }

    pub fn is_proven(&self, head: usize) -> bool {
        let patch = self.patch(self.fork(head), head);
        self.checked.contains(&self.nodes[head].edits)
            && ["one", "two"].iter().all(|role| self.reviewed.contains(&((*role).to_owned(), patch.clone())))
    }

    /// Takes note of a merge of Fleetlane's own, and says whether the checks have passed it with all the earlier ones.
    pub fn merges_with_the_others(&mut self, head: usize) -> bool {
        self.merged.extend(self.patch(self.fork(head), head));
        self.checked.iter().any(|checked| checked.is_superset(&self.merged))
    }

    fn tip(&self, task: &TaskId) -> Result<usize> {
        self.local.get(task).copied().with_context(|| format!("{task} has no branch"))
    }

    fn inspect(&self, Inspect { task, reviewed, .. }: &Inspect) -> Result<Outcome> {
        let head = self.tip(task)?;
        let (base, (foreign_commits, marked, unpublished, secret)) = (self.fork(head), Default::default());
        let same_patch =
            reviewed.as_ref().is_some_and(|(from, to)| self.patch(find(from), find(to)) == self.patch(base, head));
        let (head, base, paths) = (self.describe(head), self.describe(base), vec![format!("src/{task}")]);
        let is_uprooted = false;
        Ok(Outcome::Inspected(Change {
            is_uprooted,
            head,
            base,
            paths,
            foreign_commits,
            marked,
            unpublished,
            secret,
            same_patch,
        }))
    }

    fn prepare(&mut self, Prepare { task, branch, merge_base, .. }: &Prepare) -> Result<Outcome> {
        let is_new = !matches!(branch, BranchPlan::Continue { .. });
        let head = if is_new { self.base } else { self.tip(task)? };
        let tip =
            if *merge_base && !self.contains(head, self.base) { self.commit(&[head, self.base], false) } else { head };
        self.local.insert(task.clone(), tip);
        let merged = merge_base.then(|| Merged { base: sha(self.base), conflicts: Vec::new() });
        Ok(Outcome::Prepared { started_at: is_new.then(|| sha(head)), head: sha(head), merged, unverified: None })
    }

    fn push(&mut self, Push { task, head, replaces, delivered, theirs, .. }: &Push) -> Result<Outcome> {
        let head = find(head);
        let keeps_theirs = theirs.as_ref().is_none_or(|theirs| self.contains(head, find(theirs)));
        match self.remote.get(task).copied().filter(|old| *old != head) {
            Some(old) if keeps_theirs && replaces.contains(&sha(old)) => {
                let lost = self.peoples.iter().find(|it| self.contains(old, **it) && !self.contains(head, **it));
                ensure!(lost.is_none(), "a push of {task} overwrites a person's commit");
            }
            Some(_) if delivered.is_none() => return Ok(Outcome::BranchTaken),
            Some(_) => return Ok(Outcome::Overtaken),
            None => {}
        }
        self.remote.insert(task.clone(), head);
        Ok(Outcome::Done)
    }

    fn adopt(&mut self, Push { task, replaces, theirs, .. }: &Push) -> Result<Outcome> {
        let (ours, tip) = (self.tip(task)?, self.remote.get(task).map(|tip| sha(*tip)));
        let theirs = tip.filter(|tip| !replaces.contains(tip)).or(theirs.clone());
        let head = match theirs.as_ref().map(find).filter(|theirs| !self.contains(ours, *theirs)) {
            Some(theirs) if self.contains(theirs, ours) => theirs,
            Some(theirs) => self.commit(&[ours, theirs], false),
            None => ours,
        };
        self.local.insert(task.clone(), head);
        Ok(Outcome::Adopted { head: sha(head), theirs })
    }
}

impl Run {
    pub(super) fn execute(&mut self, effect: &Effect) -> Result<Outcome> {
        let is_remote = matches!(
            effect,
            Effect::Prepare(_) | Effect::Couple(_) | Effect::Push(_) | Effect::Adopt(_) | Effect::Call(..)
        );
        let no_answer = || Ok(Outcome::Troubled(Trouble::Unknown("no answer".into())));
        if is_remote && (self.now < self.forge.down_until || self.strikes("no answer", 30)) {
            return no_answer();
        }
        let outcome = self.carry_out(effect)?;
        let is_a_write = matches!(effect, Effect::Push(_) | Effect::Call(..));
        if is_a_write && self.strikes("a lost reply", 40) { no_answer() } else { Ok(outcome) }
    }

    fn carry_out(&mut self, effect: &Effect) -> Result<Outcome> {
        let ended = |passes: bool, verdict| {
            Outcome::Ended(JobEnd { verdict, ..JobEnd::bare(Ending::Exited((!passes).into())) }.into())
        };
        Ok(match effect {
            Effect::Prepare(prepare) => self.git.prepare(prepare)?,
            Effect::Work(work) => {
                let parent =
                    if self.strikes("a worker rewrites", 100) { find(&work.base) } else { self.git.tip(&work.task)? };
                let head = self.git.commit(&[parent], true);
                self.git.local.insert(work.task.clone(), head);
                let is_read = |letter: &Letter| {
                    let mut messages = self.fleet.lanes.get(&work.task).into_iter().flat_map(|lane| &lane.messages);
                    messages.any(|it| it.letter == *letter && it.state > Progress::Sent)
                };
                ensure!(!work.messages.iter().any(is_read), "{} gets a message twice", work.task);
                let receipt = if self.strikes("no receipt", 200) { Progress::Sent } else { Progress::Working };
                let letters = work.messages.iter().map(|letter| (letter.id, (receipt, self.now))).collect();
                let pulse = Some(Pulse { serial: 1, letters, ..Pulse::default() }.into());
                Outcome::Ended(JobEnd { pulse, ..JobEnd::bare(Ending::SUCCESS) }.into())
            }
            Effect::Collect { task, .. } => Outcome::Collected { head: sha(self.git.tip(task)?), problem: None },
            Effect::Inspect(inspect) => self.git.inspect(inspect)?,
            Effect::Check { site, .. } => {
                let (head, passes) = (find(site.head.as_ref().context("no head")?), !self.strikes("a check fails", 60));
                self.git.checked.extend(passes.then(|| self.git.nodes[head].edits.clone()));
                ended(passes, None)
            }
            Effect::Review(review) => {
                let (patch, passes) =
                    (self.git.patch(find(&review.base), find(&review.head)), !self.strikes("a finding", 50));
                self.git.reviewed.extend(passes.then(|| (review.reviewer.name.clone(), patch)));
                let verdict = if passes { Judgement::Pass } else { Judgement::Fail };
                ended(true, Some(Verdict { verdict, findings: Vec::new() }))
            }
            Effect::Couple(couple) => self.couple(couple),
            Effect::Seal(seal) => Outcome::Sealed(sha(self.git.tip(&seal.task)?)),
            Effect::Push(push) => self.git.push(push)?,
            Effect::Adopt(_) if self.strikes("a person's push conflicts", 100) => Outcome::Diverged(vec!["src".into()]),
            Effect::Adopt(push) => self.git.adopt(push)?,
            Effect::Call(_, call) => self.call(call)?.map_or_else(Outcome::Troubled, Outcome::Forge),
            Effect::ReadBase { .. } => Outcome::Base(self.git.describe(self.git.base)),
            Effect::Release(_) => Outcome::Released { saved: None, kept: None },
            Effect::Checkout { .. } | Effect::Deliver { .. } | Effect::Stop(_) | Effect::Retire { .. } => Outcome::Done,
            other => bail!("a hosted lane has asked for {other:?}"),
        })
    }

    fn couple(&mut self, couple: &Couple) -> Outcome {
        let (base, mut last) =
            couple.behind.as_ref().map_or((self.git.base, self.git.base), |(base, last)| (find(&base.sha), find(last)));
        let mut lanes = Vec::new();
        for lane in &couple.lanes {
            let coupling = if find(&lane.base_sha) != base && self.strikes("a conflict", 60) {
                Coupling::ConflictsWithBase(vec!["src".into()])
            } else {
                last = self.git.squash(last, find(&lane.head));
                Coupling::Coupled(self.git.describe(last))
            };
            lanes.push((lane.task.clone(), coupling));
        }
        Outcome::Coupled { base: self.git.describe(base), lanes }
    }
}
