//! All that is worth counting: the faults that are injected, and the paths that they lead the core down.

use std::fmt;

macro_rules! cases {
    ($($name:ident: $label:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Case { $($name),* }

        const LABELS: &[&str] = &[$($label),*];
    };
}

cases! {
    Step: "steps",
    StoreSeed: "seeds that ran on the SQLite store too",

    CrashBeforeCommit: "crash: before a step was committed",
    CrashAfterCommit: "crash: after a step was committed",
    CrashBeforeEffect: "crash: before an effect",
    CrashAfterEffect: "crash: after an effect",
    CrashInRecovery: "crash: during recovery",
    PowerCut: "crash: with every job",
    JobAdopted: "crash: a live job was adopted",
    LostBell: "outcome: its bell was lost",
    LateOutcome: "outcome: late",
    RepeatedOutcome: "outcome: repeated",
    EffectFails: "effect: failed",
    EffectFailsLate: "effect: failed after it took effect",
    LandingFails: "effect: a landing failed",
    LandingFailsLate: "effect: a landing failed after it took effect",

    NotLaunched: "job: could not start",
    SupervisorDies: "job: lost its supervisor",
    Hang: "job: hung",
    JobStopped: "job: was stopped",
    SetupFails: "job: setup failed",
    TeardownFails: "job: teardown failed",
    TeardownLost: "job: teardown lost its supervisor",
    HookRejects: "job: a commit hook rejected the work",
    Lie: "worker: said done and did nothing",
    Dies: "worker: died",
    GivesUp: "worker: gave up",
    CannotResume: "worker: could not resume",
    Stubborn: "worker: mended nothing",
    Strays: "worker: wrote out of scope",
    Careless: "worker: wrote a flaw",
    Leaks: "worker: leaked a secret",
    Crowds: "worker: wrote where others do",
    Astray: "worker: left its branch",
    Nests: "worker: left work that cannot be saved",
    Forgets: "report: a criterion got no evidence",
    Silent: "report: the worker said nothing",
    Meddles: "report: the worker changed code",
    QaReported: "report: a QA lane passed",
    SignedOff: "report: a parent was signed off",
    Answered: "inquiry: answered",
    Unanswered: "inquiry: ended without an answer",
    RedCheck: "check: red",
    Flake: "check: flaky",
    SilentReviewer: "review: no verdict",
    Objection: "review: blocked a flaw",
    Whim: "review: blocked sound work",
    ReviewOutlivedBase: "review: stood on a new base",

    Busy: "provider: busy",
    BusyUntil: "provider: busy until a given time",
    Quota: "provider: quota spent",
    Login: "provider: login failed",
    Resumed: "provider: a worker went on in its conversation",
    ReviewFirst: "provider: a review was made again after a pause",
    FellBack: "provider: a fallback stood in",
    ErrandHangs: "errand: hung",
    TrackerDown: "tracker: gave no answer",
    ClaimIgnored: "tracker: left a ticket unclaimed",
    CloseIgnored: "tracker: left a ticket open",
    TicketClaimed: "tracker: a ticket was claimed",
    TicketClosed: "tracker: a ticket was closed",
    TicketComment: "tracker: a skip was told",
    TicketShared: "tracker: a ticket stayed open for another task",
    Unverified: "tracker: a brief went without an answer",
    NoStatus: "instructions: git gave no answer",
    Excused: "instructions: a brief went with an excuse",
    Notified: "notify: sent",
    NotifyFails: "notify: failed",

    Serialized: "collision: write sets, serialized",
    Isolated: "collision: real diffs, isolated",
    Semantic: "collision: a contract, held",
    Approach: "collision: an approach, held",
    BranchOwner: "collision: a branch's owner, held",
    Reopened: "collision: a choice had to be made again",
    Followed: "collision: a follower landed",

    NeedElsewhere: "graph: a need was in another repository",
    NeedVanishes: "graph: a need's merge left the base",
    FolderClosed: "graph: a folder closed with its last child",
    SecondLane: "graph: a task got another lane",
    SideBySide: "turns: disjoint write sets were in use at once",

    Landed: "train: lanes landed at home",
    LandedElsewhere: "train: lanes landed in another repository",
    LongTrain: "train: landed several lanes at once",
    ConflictWithBase: "train: conflict with the base",
    ConflictWithTrain: "train: conflict with a car",
    Clash: "train: lanes that break only together",
    BranchMoved: "train: a branch had moved",
    Overtaken: "train: the base moved just before a landing",
    Obstructed: "train: a checkout was in the way",
    WorkSaved: "worktree: uncommitted work was saved",
    WorktreeKept: "worktree: kept",

    Visit: "operator: came while the fleet was busy",
    VisitAtTrain: "operator: came while the train moved",
    Stop: "operator: stop",
    OrderDuringLanding: "operator: stop or skip during a landing",
    OrderWhileHalted: "operator: stop or skip without a conductor",
    Skip: "operator: skip",
    Cancel: "operator: skip before the claim",
    Retry: "operator: retry",
    RetryWithNote: "operator: retry --note",
    RetryFresh: "operator: retry --fresh",
    RetryGates: "operator: retry --gates-only",
    Overrule: "operator: overruled a review",
    MarkDone: "operator: marked a task done",
    Rework: "operator: gave a held lane's task a new child",
    Revive: "operator: queued a skipped task again",
    GoOn: "operator: went on without a cancelled task",
    Pause: "operator: pause",
    Resume: "operator: resume",
    Renew: "operator: resume --new-budget",
    Hold: "operator: hold",
    Release: "operator: released a hold",
    Collide: "operator: collide",
    Choose: "operator: chose a way",
    Contradiction: "operator: held the chosen task for a follower",
    Waive: "operator: waived a ticket",
    Dismiss: "operator: dropped a question",
    Refused: "operator: refused",
    Clean: "operator: clean",
    Reconfigure: "operator: new limits and gates",
    AddLater: "operator: more tasks",
    HandCommit: "operator: a commit on a lane's branch",
    BaseCommit: "operator: a commit on the base",
    BreaksBase: "operator: broke the base",
    TakesBranch: "operator: had a branch of a lane's name",

    HeldAttempts: "hold: attempts spent",
    HeldRounds: "hold: review rounds spent",
    HeldReturns: "hold: too many new bases",
    HeldReported: "hold: the worker's report",
    HeldUnproven: "hold: a report without proof",
    HeldNoVerdict: "hold: no verdict",
    HeldSecret: "hold: a secret",
    HeldStopped: "hold: stopped",
    HeldNeedGone: "hold: a need is gone",
    HeldFault: "hold: a fault",
    HeldBranchTaken: "hold: branch taken",
    HeldBranchInUse: "hold: branch in use",
    HeldBusyBase: "hold: busy base",
    HeldRedBase: "hold: red base",
    HeldInTheWay: "hold: checkout in the way",
    HeldPoolFull: "hold: too many kept worktrees",
    HeldUnconfirmed: "hold: a landing without an answer",
    HeldTicket: "hold: its ticket",
    HeldTicketOpen: "hold: a merged task's ticket",
    HeldPaused: "hold: paused",
    HeldPausedUntil: "hold: paused until a time",
    HeldBudget: "hold: the budget",
    HeldRefused: "hold: the provider",
    HeldInstructions: "hold: uncommitted instructions",
    HeldDisputed: "hold: a dispute",
    HeldFollows: "hold: it follows the chosen lane",
    HeldForDecision: "hold: the operator's, until a decision",
    HeldForTime: "hold: the operator's, until a time",
    HeldForMerge: "hold: the operator's, until a merge",
    HeldForBase: "hold: the operator's, until the base moves",
    HeldForCondition: "hold: the operator's, until a command passes",
    HoldEndedItself: "hold: released by its trigger",
}

pub(crate) const CASES: usize = LABELS.len();

/// How often each case happened.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tally([u64; CASES]);

impl Default for Tally {
    fn default() -> Self {
        Self([0; CASES])
    }
}

impl Tally {
    /// The cases that never happened.
    pub fn missed(&self) -> Vec<&'static str> {
        LABELS.iter().zip(self.0).filter(|(_, count)| *count == 0).map(|(label, _)| *label).collect()
    }

    pub(crate) fn count(&mut self, case: Case) {
        self.0[case as usize] += 1;
    }

    pub(crate) fn add(&mut self, other: &Self) {
        self.0.iter_mut().zip(other.0).for_each(|(sum, count)| *sum += count);
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        LABELS.iter().zip(self.0).try_for_each(|(label, count)| writeln!(f, "{count:>10}  {label}"))
    }
}
