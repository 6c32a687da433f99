//! What Claude draws before it has loaded the plugin, when nothing else tells how it fares.

use crate::{Act, text};

/// Without white space, which Claude may draw by moving the cursor.
const DIALOGS: &[(&str, &str)] = &[
    ("Trustthis", "whether to trust the repository"),
    ("Itrustthis", "whether to trust the repository"),
    ("usethisAPIkey", "whether to use the API key"),
    ("Selectloginmethod", "its login"),
    ("Choosethetextstyle", "its first-time setup"),
];
/// The last line of these dialogs, and of others.
const ANY_DIALOG: (&str, &str) = ("entertoconfirm", "a question at its start");
/// How it says why it does not start.
const COMPLAINTS: &[&str] = &["not found", "No conversation found", "cannot be used", "Unable to connect", "error:"];
const CHARACTERS_KEPT: usize = 4096;

#[derive(Default)]
pub(super) struct Startup {
    /// Since the last key, which may have answered a dialog.
    drawn: String,
}

impl Startup {
    pub(super) fn see(&mut self, piece: &str) -> impl Iterator<Item = Act> {
        self.drawn.extend(piece.chars().filter(|c| !c.is_whitespace()));
        // One that has been answered is drawn once more before the next.
        let drawn = DIALOGS.iter().filter_map(|(words, name)| Some((self.drawn.rfind(words)?, *name)));
        let dialog = drawn.max().map(|(_, name)| name).or(self.drawn.contains(ANY_DIALOG.0).then_some(ANY_DIALOG.1));
        self.drawn.drain(..self.drawn.floor_char_boundary(self.drawn.len().saturating_sub(CHARACTERS_KEPT)));
        let complaint = text::words(piece).filter(|_| COMPLAINTS.iter().any(|words| piece.contains(words)));
        dialog.map(|name| Act::Dialog(Some(name.to_owned()))).into_iter().chain(complaint.map(Act::Log))
    }

    pub(super) fn forget(&mut self) {
        self.drawn.clear();
    }
}
