//! Check runs, commit statuses, and the CI that reports them.

use jiff::Timestamp;

use super::{Required, State};

/// The app id of GitHub Actions, from which check runs come unless they name another.
pub const ACTIONS: u64 = 15368;
/// The one addition to the published schema: a conclusion that no client can know.
pub const UNKNOWN_CONCLUSION: &str = "NOT_YET_INVENTED";

#[derive(Clone, Debug, Default)]
pub struct Check {
    pub id: u64,
    pub sha: String,
    pub name: String,
    /// In GraphQL's words. A run's is `QUEUED`, `IN_PROGRESS` or a conclusion; a status's is a `StatusState`.
    pub state: String,
    /// A commit status has none.
    pub app: Option<u64>,
    pub workflow: String,
    pub summary: Option<String>,
    pub log: Option<String>,
    /// It comes as a null among the rollup's nodes, as one that the token may not see.
    pub is_hidden: bool,
    /// Also the id of its workflow run.
    pub(crate) suite: u64,
    pub(crate) attempt: u32,
    /// When the event came that made its suite.
    pub(crate) asked_at: Timestamp,
    pub(crate) started_at: Timestamp,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    Opened,
    Pushed,
    /// Workflows do not run on this by default.
    Ready,
}

/// What CI is told.
pub struct Trigger {
    pub event: Event,
    pub number: u64,
    pub branch: String,
    pub sha: String,
    pub is_draft: bool,
    /// How often the branch was pushed since its pull request opened.
    pub pushes: u32,
}

impl Check {
    pub fn run(name: &str, state: &str) -> Self {
        Self { app: Some(ACTIONS), workflow: "CI".into(), ..Self::status(name, state) }
    }

    pub fn status(name: &str, state: &str) -> Self {
        Self { name: name.into(), state: state.into(), ..Self::default() }
    }

    pub fn app(self, app: u64) -> Self {
        Self { app: Some(app), ..self }
    }

    pub fn workflow(self, name: &str) -> Self {
        Self { workflow: name.into(), ..self }
    }

    pub fn summary(self, text: &str) -> Self {
        Self { summary: Some(text.into()), ..self }
    }

    pub fn log(self, text: &str) -> Self {
        Self { log: Some(text.into()), ..self }
    }

    pub fn hidden(self) -> Self {
        Self { is_hidden: true, ..self }
    }

    pub(crate) fn is_pending(&self) -> bool {
        matches!(&*self.state, "QUEUED" | "IN_PROGRESS" | "WAITING" | "REQUESTED" | "PENDING" | "EXPECTED")
    }

    pub(crate) fn has_passed(&self) -> bool {
        matches!(&*self.state, "SUCCESS" | "SKIPPED" | "NEUTRAL")
    }

    pub(crate) fn answers(&self, required: &Required) -> bool {
        self.name == required.name && required.app.is_none_or(|app| self.app == Some(app))
    }
}

impl State {
    /// From now on, every event of a pull request gets these checks at once.
    pub fn ci(&mut self, checks: impl Fn(&Trigger) -> Vec<Check> + Send + 'static) {
        self.ci = Box::new(checks);
    }

    /// Reports a check, from a new event, on a pull request's present head. Returns its id.
    pub fn report(&mut self, number: u64, check: Check) -> u64 {
        self.report_on(&self.pulls[&number].head.clone(), check)
    }

    pub fn report_on(&mut self, sha: &str, check: Check) -> u64 {
        let (suite, id, now) = (self.next_id(), self.next_id(), self.tick());
        self.checks.push(Check { id, sha: sha.into(), suite, attempt: 1, asked_at: now, started_at: now, ..check });
        id
    }

    /// Reports another job of this name, in the same attempt of the same workflow run as the newest.
    pub fn report_twin(&mut self, number: u64, name: &str, state: &str) -> u64 {
        let twin = Check { state: state.into(), ..self.check(number, name).clone() };
        self.add_to_its_suite(twin)
    }

    /// Runs the newest check of this name again. It stays in its suite, and so keeps its event. The new attempt has a
    /// copy of each twin.
    pub fn rerun(&mut self, number: u64, name: &str, state: &str) -> u64 {
        let old = self.check(number, name).clone();
        let is_twin = |it: &&Check| (it.suite, it.attempt) == (old.suite, old.attempt) && it.id != old.id;
        for twin in self.checks.iter().filter(is_twin).cloned().collect::<Vec<_>>() {
            self.add_to_its_suite(Check { attempt: old.attempt + 1, ..twin });
        }
        self.add_to_its_suite(Check { attempt: old.attempt + 1, state: state.into(), ..old })
    }

    fn add_to_its_suite(&mut self, check: Check) -> u64 {
        let (id, started_at) = (self.next_id(), self.tick());
        self.checks.push(Check { id, started_at, ..check });
        id
    }

    /// The newest of this name on a pull request's head.
    pub fn check(&mut self, number: u64, name: &str) -> &mut Check {
        let head = &self.pulls[&number].head;
        self.checks.iter_mut().rfind(|check| check.sha == *head && check.name == name).expect("no such check")
    }

    pub(super) fn trigger(&mut self, number: u64, event: Event) {
        let pull = &self.pulls[&number];
        let (branch, sha, is_draft, pushes) = (pull.branch.clone(), pull.head.clone(), pull.is_draft, pull.pushes);
        let checks = (self.ci)(&Trigger { event, number, branch, sha, is_draft, pushes });
        // Workflows run on the test merge, so a conflict starts none.
        if !checks.is_empty() && self.test_merge(number).is_some() {
            for check in checks {
                self.report(number, check);
            }
        }
    }

    /// Every run, reruns included, and the newest status of each name.
    pub(crate) fn rollup(&self, sha: &str) -> Vec<&Check> {
        let all = || self.checks.iter().filter(|check| check.sha == sha);
        let is_replaced = |old: &Check| all().any(|new| new.id > old.id && new.app.is_none() && new.name == old.name);
        all().filter(|check| check.app.is_some() || !is_replaced(check)).collect()
    }

    /// The checks that protection judges: the newest of each, on the test merge if that has any.
    pub(super) fn governing(&self, number: u64) -> Vec<&Check> {
        let on_merge = self.test_merge(number).map(|sha| self.rollup(&sha)).filter(|checks| !checks.is_empty());
        let all = on_merge.unwrap_or_else(|| self.rollup(&self.pulls[&number].head));
        let is_same = |a: &Check, b: &Check| (&a.name, a.app, &a.workflow) == (&b.name, b.app, &b.workflow);
        all.iter().filter(|old| !all.iter().any(|new| new.id > old.id && is_same(new, old))).copied().collect()
    }
}
