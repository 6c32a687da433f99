//! Names and ids, as types.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

const MAX_TASK_ID_BYTES: usize = 100;
const MAX_SLUG_CHARS: usize = 32;

/// A task's id. It is always safe as part of a ref name, a path or a trailer.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct TaskId(Arc<str>);

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "{0:?} is not a task id: use up to {MAX_TASK_ID_BYTES} letters, digits, '-', '_' and single '.', \
     starting with a letter or a digit"
)]
pub struct BadTaskId(String);

impl TaskId {
    /// A short id made of the first words of `text`.
    pub fn slug(text: &str) -> Self {
        let lower = text.replace('\'', "").to_lowercase();
        let words =
            lower.split(|c: char| !c.is_alphanumeric()).filter(|word| !matches!(*word, "" | "a" | "an" | "the"));
        let mut slug = String::new();
        for word in words.take(5) {
            if slug.is_empty() {
                slug.extend(word.chars().take(MAX_SLUG_CHARS / 2));
            } else if slug.len() + 1 + word.len() <= MAX_SLUG_CHARS {
                slug.extend(["-", word]);
            } else {
                break;
            }
        }
        Self(if slug.is_empty() { "task".into() } else { slug.into() })
    }

    /// This id with a number after it, for a slug that is taken.
    pub fn numbered(&self, number: u32) -> Self {
        let stem = &self.0[..self.0.floor_char_boundary(MAX_TASK_ID_BYTES - 11)];
        Self(format!("{stem}-{number}").into())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The branch of this task's lane.
    pub fn branch(&self) -> String {
        format!("fleetlane/{self}")
    }
}

impl FromStr for TaskId {
    type Err = BadTaskId;

    fn from_str(text: &str) -> Result<Self, BadTaskId> {
        let valid = text.len() <= MAX_TASK_ID_BYTES
            && text.starts_with(char::is_alphanumeric)
            && text.chars().all(|c| c.is_alphanumeric() || matches!(c, '-' | '_' | '.'))
            && !(text.contains("..") || text.ends_with('.') || text.ends_with(".lock"));
        if valid { Ok(Self(text.into())) } else { Err(BadTaskId(text.chars().take(120).collect())) }
    }
}

impl TryFrom<String> for TaskId {
    type Error = BadTaskId;

    fn try_from(text: String) -> Result<Self, BadTaskId> {
        text.parse()
    }
}

impl fmt::Display for TaskId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

/// The full name of a git object: a commit or a tree.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Sha(Arc<str>);

impl Sha {
    pub fn new(hex: &str) -> Self {
        Self(hex.into())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn short(&self) -> &str {
        self.0.get(..8).unwrap_or(&self.0)
    }
}

impl fmt::Display for Sha {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

macro_rules! number {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub struct $name(pub u64);

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }
    };
}

number! {
    /// One stored effect. An effect runs at most one job, which has the same number.
    IntentId
}
number! {
    /// A worktree of the pool. It runs one job at a time, so its number is also that job's slot.
    WorktreeId
}
number! {
    /// One pass through a gate: a list of checks on one commit, or one review.
    TrialId
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_id_that_is_unsafe_in_a_ref_or_a_path_is_refused() {
        for bad in ["", "-rf", "../up", "a/b", "a b", "a..b", "a.", "a.lock", "a\nTask: b", "@{1}", &"x".repeat(101)] {
            assert!(bad.parse::<TaskId>().is_err(), "{bad:?}");
        }
        for good in ["a", "bd-12.3", "café_2"] {
            assert_eq!(good.parse::<TaskId>().unwrap().as_str(), good);
        }
    }

    #[test]
    fn a_slug_is_short_and_valid() {
        assert_eq!(TaskId::slug("Fix the failing date test").as_str(), "fix-failing-date-test");
        assert_eq!(TaskId::slug("Fix the \"retry\" test; it's $(flaky) in `CI`").as_str(), "fix-retry-test-its-flaky");
        assert_eq!(TaskId::slug("?! …").as_str(), "task");
        assert!(TaskId::slug(&"𝒜".repeat(500)).numbered(u32::MAX).as_str().parse::<TaskId>().is_ok());
    }
}
