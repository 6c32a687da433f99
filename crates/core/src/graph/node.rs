//! A task without its text.

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};

use crate::decision::Decision;
use crate::id::TaskId;
use crate::task::{Status, Task};
use crate::verdict::{Finding, Severity, Verdict};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Node {
    pub id: TaskId,
    /// Its place in the order of adding.
    pub number: u64,
    pub title: String,
    pub status: Status,
    pub priority: u8,
    pub needs: Vec<TaskId>,
    pub parent: Option<TaskId>,
    pub ticket: Option<String>,
    pub has_criteria: bool,
    /// It has had a lane, so its text is frozen.
    pub claimed: bool,
    pub marks: Box<Marks>,
    /// How many of its needs are not met, and one more while its parent has such a need.
    pub unmet: u32,
    pub children: u32,
    /// The children that it still waits for.
    pub open_children: u32,
    /// The length of the longest chain of unfinished work that waits on it.
    pub chain: u32,
    /// The longest chain of unfinished work that begins with it, or with a task below it.
    pub reach: u32,
}

/// What has been found or decided about a task. Most tasks have none of it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Marks {
    /// It came from another tracker's file.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub imported: bool,
    /// It was changed here since, which neither an import nor the task that it follows up may undo.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub edited: bool,
    /// Its text was changed in this very store, so an export may be older. This mark is not exported.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub revised: bool,
    /// Its status in that tracker, if that keeps it a draft until it is queued by name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parked: Option<String>,
    /// The plan that wrote it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub plan: Option<u64>,
    /// For its present text. Without one, the operator's own word is the pass.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub premise: Option<Premise>,
    /// The earlier sibling that it seems to repeat.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub twin: Option<TaskId>,
    /// The operator has said that it repeats nothing.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub distinct: bool,
    /// The cancelled needs and children that it goes on without.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub waived: Vec<TaskId>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub decisions: Vec<Decision>,
}

/// Whether what a planned task claims about the repository is true.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "verdict", rename_all = "lowercase")]
pub enum Premise {
    Unchecked { why: String },
    Pass { role: String },
    Fail { role: String, why: String },
    Overruled { why: String },
}

impl Premise {
    /// From a role's verdict, or from why it gave none.
    pub fn of(role: &str, reply: Result<Option<Verdict>, String>) -> Self {
        let role = role.to_owned();
        match reply.and_then(|verdict| verdict.ok_or_else(|| "it gave no valid verdict".to_owned())) {
            Ok(verdict) if verdict.passes() => Self::Pass { role },
            Ok(mut verdict) => {
                verdict.findings.sort_by_key(|finding| finding.severity != Severity::Blocking);
                let findings: Vec<_> = verdict.findings.iter().map(Finding::located).collect();
                Self::Fail {
                    role,
                    why: if findings.is_empty() { "no reason given".into() } else { findings.join("\n") },
                }
            }
            Err(why) => Self::Unchecked { why: format!("its premise could not be checked: {why}") },
        }
    }

    pub fn doubt(&self) -> Option<&str> {
        if let Self::Unchecked { why } | Self::Fail { why, .. } = self { Some(why) } else { None }
    }

    pub fn passes(&self) -> bool {
        matches!(self, Self::Pass { .. } | Self::Overruled { .. })
    }
}

/// The lower goes first: priority, then the longest waiting chain, then age.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Rank(u8, Reverse<u32>, u64);

/// A title, case and spacing aside.
pub fn title_key(title: &str) -> String {
    title.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase()
}

impl Node {
    /// Before it has any edge.
    pub(super) fn new(task: &Task, number: u64) -> Self {
        Self {
            id: task.id.clone(),
            number,
            title: task.title.clone(),
            status: Status::Draft,
            priority: task.priority,
            needs: Vec::new(),
            parent: None,
            ticket: task.ticket.clone(),
            has_criteria: false,
            claimed: false,
            marks: Box::default(),
            unmet: 0,
            children: 0,
            open_children: 0,
            chain: 0,
            reach: 0,
        }
    }

    /// Criteria and the premise are not asked about here: a task without them is never queued.
    pub fn is_ready(&self) -> bool {
        self.status == Status::Queued && self.unmet == 0 && self.open_children == 0 && self.marks.twin.is_none()
    }

    pub fn rank(&self) -> Rank {
        Rank(self.priority, Reverse(self.chain), self.number)
    }

    /// Whether it is a parent without criteria, which needs no lane.
    pub fn is_folder(&self) -> bool {
        self.children > 0 && !self.has_criteria
    }

    /// Whether nothing says when it would be done.
    pub fn is_vague(&self) -> bool {
        self.children == 0 && !self.has_criteria
    }

    /// Whether it still waits for this need or child.
    pub fn waits_for(&self, other: &Self) -> bool {
        !self.is_content_with(&other.id, other.status)
    }

    /// Only `done` meets a need, short of the operator's decision.
    pub(super) fn is_content_with(&self, other: &TaskId, status: Status) -> bool {
        status == Status::Done || (status == Status::Cancelled && self.marks.waived.contains(other))
    }

    /// Why its premise keeps it a draft.
    pub fn doubt(&self) -> Option<&str> {
        self.marks.premise.as_ref()?.doubt()
    }

    /// What a twin would share with it: its parent, and its title or its ticket.
    pub fn likenesses(&self) -> [Option<String>; 2] {
        let parent = self.parent.as_ref();
        let ticket = |ticket: &str| {
            format!("{}#{}", parent.map_or("", TaskId::as_str), title_key(ticket.trim_start_matches('#')))
        };
        [Some(Self::likeness(parent, &self.title)), self.ticket.as_deref().map(ticket)]
    }

    /// The likeness that a title gives a task.
    pub(crate) fn likeness(parent: Option<&TaskId>, title: &str) -> String {
        format!("{}/{}", parent.map_or("", TaskId::as_str), title_key(title))
    }
}
