//! What GitHub knows about one repository, and what people and CI can do to it.

mod check;
mod issue;
mod merge;
mod policy;
mod pull;
mod usage;

use std::collections::{BTreeMap, BTreeSet};

pub use check::{ACTIONS, Check, Event, Trigger, UNKNOWN_CONCLUSION};
pub use issue::{Comment, Issue};
use jiff::Timestamp;
pub use merge::{AsyncMerge, Order, Outcome, Refusal};
pub use policy::{Classic, Method, PolicyView, Required, Role, Rule};
pub use pull::{Merged, Pull, Review};
pub use usage::Usage;

use crate::fault::Faults;
use crate::git::Git;
use crate::{REPO, TOKEN};

type Ci = Box<dyn Fn(&Trigger) -> Vec<Check> + Send>;

pub struct State {
    /// The only one that is accepted.
    pub token: String,
    /// What its user may do.
    pub role: Role,
    pub default_branch: String,
    pub methods: Vec<Method>,
    pub has_drafts: bool,
    pub has_issues: bool,
    pub is_archived: bool,
    pub deletes_merged_branches: bool,
    pub policy_view: PolicyView,
    /// What an older server lacks: REST operations such as `pulls/merge-async`, fields such as `PullRequest.stack`.
    pub lacks: BTreeSet<&'static str>,
    /// So many merges fail with "Base branch was modified".
    pub transient_refusals: u32,
    /// Asynchronous merges stay pending.
    pub delays_merges: bool,
    /// A merged pull request names no commit.
    pub hides_merge_commits: bool,
    /// All that happens has the same time. Otherwise each event is at least a second after the last.
    pub is_clock_stopped: bool,
    pub usage: Usage,
    /// Pull requests too, as on GitHub.
    pub issues: BTreeMap<u64, Issue>,
    pub pulls: BTreeMap<u64, Pull>,
    pub checks: Vec<Check>,
    /// Titles, numbered from 1.
    pub milestones: Vec<String>,
    /// Labels that exist even if no issue has them.
    pub labels: Vec<String>,
    /// Pull requests, each stack from its bottom up.
    pub stacks: Vec<Vec<u64>>,

    pub(crate) classic: BTreeMap<String, Classic>,
    pub(crate) rules: Vec<(String, Rule)>,
    pub(crate) async_merges: Vec<AsyncMerge>,
    pub(crate) branches: BTreeMap<String, String>,
    pub(crate) git: Git,
    pub(crate) url: String,
    pub(crate) storage_url: String,
    pub(crate) faults: Faults,
    pub(crate) healings: u64,
    pub(crate) is_stopped: bool,
    pub(crate) violations: Vec<String>,
    pub(crate) clock: Timestamp,
    ci: Ci,
    last_id: u64,
}

impl State {
    pub(crate) fn new(git: Git, [url, storage_url]: [String; 2]) -> Self {
        Self {
            token: TOKEN.into(),
            role: Role::Write,
            default_branch: "main".into(),
            methods: vec![Method::Merge, Method::Squash, Method::Rebase],
            has_drafts: true,
            has_issues: true,
            is_archived: false,
            deletes_merged_branches: false,
            policy_view: PolicyView::Readable,
            lacks: BTreeSet::new(),
            transient_refusals: 0,
            delays_merges: false,
            hides_merge_commits: false,
            is_clock_stopped: false,
            usage: Usage::new(),
            issues: BTreeMap::new(),
            pulls: BTreeMap::new(),
            checks: Vec::new(),
            milestones: Vec::new(),
            labels: Vec::new(),
            stacks: Vec::new(),
            classic: BTreeMap::new(),
            rules: Vec::new(),
            async_merges: Vec::new(),
            branches: BTreeMap::new(),
            git,
            url,
            storage_url,
            faults: Faults::default(),
            healings: 0,
            is_stopped: false,
            violations: Vec::new(),
            clock: seconds_from_now(0),
            ci: Box::new(|_| Vec::new()),
            last_id: 7000,
        }
    }

    /// A person's commit of one file. A new branch starts from the default one.
    pub fn commit(&mut self, branch: &str, path: &str, text: &str) -> String {
        let parent = self.branches.get(branch).or(self.branches.get(&self.default_branch));
        self.git.commit_file(branch, parent.map(String::as_str), path, text);
        self.notice_pushes();
        self.branches[branch].clone()
    }

    pub fn tip(&self, branch: &str) -> Option<String> {
        self.branches.get(branch).cloned()
    }

    /// Runs git in the bare repository, which must succeed, and returns its trimmed output.
    pub fn git(&self, arguments: &[&str]) -> String {
        self.git.run(arguments)
    }

    /// Does what GitHub does in the background.
    pub(crate) fn catch_up(&mut self) {
        self.notice_pushes();
        self.finish_async_merges();
    }

    /// GitHub's times have whole seconds.
    fn tick(&mut self) -> Timestamp {
        if !self.is_clock_stopped {
            self.clock = seconds_from_now(0).max(Timestamp::from_second(self.clock.as_second() + 1).unwrap());
        }
        self.clock
    }

    fn next_id(&mut self) -> u64 {
        self.last_id += 1;
        self.last_id
    }

    /// The web page of an issue or a pull request.
    pub fn page(&self, number: u64) -> String {
        format!("{}/{REPO}/{}/{number}", self.url, if self.pulls.contains_key(&number) { "pull" } else { "issues" })
    }
}

fn seconds_from_now(seconds: i64) -> Timestamp {
    Timestamp::from_second(Timestamp::now().as_second() + seconds).unwrap()
}
