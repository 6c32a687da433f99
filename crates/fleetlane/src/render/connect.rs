//! What `connect` changes.

use fleetlane_conductor::ops::{Connect, Connected, Touched};
use fleetlane_core::connection::{Change, Slot};
use fleetlane_core::mandate::Mandate;

use super::page::{BAD, DIM, GOOD, PLAIN, Page, WARNING, cell};

impl Page {
    pub fn connection_changes(&mut self, connected: &Connected) {
        for Touched { change, piece } in &connected.changes {
            let (style, word) = match change {
                Change::None | Change::Keep => (WARNING, "keep"),
                Change::Add => (GOOD, "add"),
                Change::Update => (GOOD, "update"),
                Change::Remove => (PLAIN, "remove"),
                Change::Conflict => (BAD, "edited"),
            };
            let key = match &piece.slot {
                Slot::File => None,
                Slot::Key(key) | Slot::Item { key, .. } => Some(key.join(".")),
            };
            let about = key.iter().cloned().chain((*change == Change::Keep).then(|| "as you have it".to_owned()));
            let row = [
                (style, format!("{word:6}")),
                (PLAIN, piece.path.clone()),
                (PLAIN, about.collect::<Vec<_>>().join(", ")),
            ];
            self.table(0, [row.map(|(style, text)| cell(style, text)).into()]);
            if key.is_some() && matches!(change, Change::Add | Change::Update | Change::Conflict) {
                self.styled(10, DIM, &piece.value);
            }
        }
        self.gap();
    }

    pub fn connected(&mut self, connected: &Connected, request: &Connect) {
        let agent = &connected.agent;
        if !connected.conflicts().is_empty() {
            let held = if connected.holds_briefs { ", and no brief goes until this is settled" } else { "" };
            self.line(format!("What is marked `edited` is not as Fleetlane left it. Nothing was changed{held}."));
            return self.styled(0, WARNING, "→ run it again with --keep, or with --overwrite");
        }
        let may = match connected.terms.allow {
            Mandate::Steer => "plan, dispatch and steer. Retries and decisions stay yours: --allow lends them",
            Mandate::Retry => "plan, dispatch, steer and retry. Decisions stay yours",
            Mandate::Decide => "do all that you may, and overrule a review",
        };
        match request {
            Connect { dry_run: true, .. } => self.line("Nothing was changed."),
            Connect { undo: true, .. } => self.line(format!("{agent} is not connected now.")),
            _ => {
                self.line(format!("{agent} is connected. It may {may}."));
                self.line(connected.next_step);
                self.styled(0, DIM, format!("To undo this: fleetlane connect {agent} --undo"));
            }
        }
    }
}
