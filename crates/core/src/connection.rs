//! What `connect` installs for a dispatching agent, and what an upgrade may do to it.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::event::EventKind;
use crate::mandate::Mandate;

/// The operator's choices, which an upgrade keeps.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Terms {
    pub allow: Mandate,
    pub wake: Wake,
}

/// What wakes a dispatching agent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Wake {
    /// Also all that `Settled` does.
    #[default]
    TurnEnd,
    /// A lane that has ended, or needs a person.
    Settled,
    Never,
}

impl Wake {
    pub const ALL: [Self; 3] = [Self::TurnEnd, Self::Settled, Self::Never];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::TurnEnd => "turn-end",
            Self::Settled => "settled",
            Self::Never => "never",
        }
    }

    /// `is_settled` tells whether the event's lane has ended or needs a person now.
    pub fn is_due(self, kind: EventKind, is_settled: bool) -> bool {
        use EventKind::{Alert, Held, Merged, Pull, Ready, Reported, TurnEnd};
        match self {
            Self::Never => false,
            _ if kind == TurnEnd => self == Self::TurnEnd,
            _ => is_settled && matches!(kind, Alert | Held | Merged | Pull | Ready | Reported),
        }
    }
}

/// A file of Fleetlane's own, or its part of one that it shares with the user.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Piece {
    /// From the checkout's root.
    pub path: String,
    pub slot: Slot,
    /// For a whole file, its text.
    pub value: Value,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Slot {
    File,
    Key(Vec<String>),
    /// In the list at `key`, the item whose JSON has `mark` in it.
    Item {
        key: Vec<String>,
        mark: String,
    },
}

impl Piece {
    pub fn file(path: impl Into<String>, text: impl Into<String>) -> Self {
        Self { path: path.into(), slot: Slot::File, value: Value::String(text.into()) }
    }

    /// `key` is dotted.
    pub fn key(path: &str, key: &str, value: Value) -> Self {
        Self { path: path.to_owned(), slot: Slot::Key(key.split('.').map(str::to_owned).collect()), value }
    }

    pub fn item(path: &str, key: &str, mark: &str, value: Value) -> Self {
        let slot = Slot::Item { key: key.split('.').map(str::to_owned).collect(), mark: mark.to_owned() };
        Self { path: path.to_owned(), slot, value }
    }

    pub fn has_the_place_of(&self, other: &Self) -> bool {
        self.path == other.path && self.slot == other.slot
    }
}

/// The operator's answer for what they have edited.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Edits {
    Keep,
    Overwrite,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Change {
    None,
    Add,
    Update,
    Remove,
    /// The operator's edit stays.
    Keep,
    /// Both sides have changed it.
    Conflict,
}

impl Change {
    pub fn writes(self) -> bool {
        matches!(self, Self::Add | Self::Update | Self::Remove)
    }
}

/// What becomes of one place, from what was last installed there, what is there, and what should be.
pub fn change(
    installed: Option<&Value>,
    found: Option<&Value>,
    wanted: Option<&Value>,
    edits: Option<Edits>,
) -> Change {
    let is_ours = found == installed || edits == Some(Edits::Overwrite);
    match (found, wanted) {
        _ if found == wanted => Change::None,
        (None, _) => Change::Add,
        _ if wanted == installed => Change::Keep,
        (_, Some(_)) if is_ours => Change::Update,
        (_, None) if is_ours => Change::Remove,
        _ if wanted.is_none() || edits == Some(Edits::Keep) => Change::Keep,
        _ => Change::Conflict,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_edit_is_lost_only_on_the_operators_word() {
        let [old, edited, new] = ["old", "edited", "new"].map(Value::from);
        let (old, edited, new) = (Some(&old), Some(&edited), Some(&new));
        for (installed, found, wanted, unasked, keep, overwrite) in [
            (None, None, new, Change::Add, Change::Add, Change::Add),
            (old, new, new, Change::None, Change::None, Change::None),
            (old, old, new, Change::Update, Change::Update, Change::Update),
            (old, old, None, Change::Remove, Change::Remove, Change::Remove),
            (old, edited, old, Change::Keep, Change::Keep, Change::Keep),
            (old, edited, None, Change::Keep, Change::Keep, Change::Remove),
            (old, edited, new, Change::Conflict, Change::Keep, Change::Update),
            (None, edited, new, Change::Conflict, Change::Keep, Change::Update),
        ] {
            let answers = [None, Some(Edits::Keep), Some(Edits::Overwrite)];
            assert_eq!(answers.map(|edits| change(installed, found, wanted, edits)), [unasked, keep, overwrite]);
        }
    }
}
