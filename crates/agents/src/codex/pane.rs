//! Codex in a pane: what is typed into it, and when. Its transcript and its signals tell what has come of that.

use fleetlane_core::config::Permissions;
use fleetlane_core::pulse::{BRIEF, Letter, Progress};
use serde_json::Value;

use super::composer::Composer;
use super::signals::{Signal, Signals};
use super::transcript::{Event, Transcript};
use crate::{Account, Act, Cue, Moment, Protocol, Session, Trouble};

/// Linux allows one argument 128 KiB.
const LONGEST_ARGUMENT: usize = 120 << 10;
/// How many characters of a letter tell it from what a person has typed.
const HEAD: usize = 40;

/// Whether a brief goes on the command line, where Codex keeps every byte. Otherwise it is pasted.
pub(super) fn is_argument(brief: &Letter) -> bool {
    brief.text.len() <= LONGEST_ARGUMENT && !brief.text.contains('\0') && brief.command().is_none()
}

/// What shows that Codex has taken a letter.
enum Receipt {
    /// A prompt that holds this, apart from spacing.
    Prompt(String),
    /// A command may leave no prompt.
    Turn,
}

pub(super) struct Pane {
    transcript: Transcript,
    signals: Signals,
    composer: Composer,
    /// An approval may open at any moment of a turn, and Enter would grant it.
    asks: bool,
    /// Its last turn has left work running.
    is_parked: bool,
    awaited: Option<(u32, Receipt)>,
    /// The turn began after that letter was typed, and nothing has happened in it.
    is_turn_empty: bool,
    dialog: Option<&'static str>,
    acts: Vec<Act>,
}

impl Protocol for Pane {
    fn read(&mut self, _line: &str) -> Option<String> {
        None
    }

    fn account(&self) -> &Account {
        &self.transcript.account
    }

    fn hear(&mut self, cue: Cue) {
        match cue {
            Cue::Hook(payload) => {
                let payload = serde_json::from_str::<Value>(payload).unwrap_or_default();
                self.acts.extend(self.transcript.locate(&payload));
            }
            Cue::Line(line) => {
                self.transcript.read(line).into_iter().for_each(|event| self.note(event));
                if self.is_parked && !self.transcript.background.has_work() {
                    self.note(Event::Ended("ended"));
                }
            }
            Cue::Raw(bytes) => self.signals.raw(bytes).into_iter().for_each(|signal| self.heed(signal)),
            Cue::Screen(text) => self.signals.text(text).into_iter().for_each(|signal| self.heed(signal)),
            Cue::Key => self.composer.back_off(),
            _ => {}
        }
        self.probe();
    }

    fn send(&mut self, letter: &Letter, moment: Moment) -> bool {
        let is_brief = letter.id == BRIEF;
        if let Some((name, _)) = letter.command().filter(|command| is_brief || !begins_a_turn(*command)) {
            let why = format!("Codex cannot run /{name} here. A skill is named as ${name}.");
            self.acts.extend([Act::Log(why), Act::Letter(letter.id, Progress::UnknownCommand)]);
            return true;
        }
        let is_command = letter.command().is_some();
        let is_refused = matches!(self.account().trouble, Some(Trouble::Refused { .. }));
        if !is_brief && (is_refused || moment.has_draft || (moment.is_mid_turn && (is_command || self.asks))) {
            return false;
        }
        let head = if is_brief { String::new() } else { unspaced(&letter.text).take(HEAD).collect() };
        self.awaited = Some((letter.id, if is_command { Receipt::Turn } else { Receipt::Prompt(head) }));
        if !(is_brief && is_argument(letter)) {
            self.composer.hold(letter);
            self.probe();
        }
        true
    }

    fn acts(&mut self) -> Vec<Act> {
        std::mem::take(&mut self.acts)
    }
}

impl Pane {
    pub(super) fn new(session: &Session) -> Self {
        let (signals, composer, is_parked, awaited, is_turn_empty, dialog, acts) = Default::default();
        let asks = session.role.permissions == Some(Permissions::Ask);
        Self {
            transcript: Transcript::new(session.duty),
            signals,
            composer,
            asks,
            is_parked,
            awaited,
            is_turn_empty,
            dialog,
            acts,
        }
    }

    fn probe(&mut self) {
        // Codex refuses a command until its screen, too, has seen the turn end.
        let is_early = self.signals.is_working && matches!(self.awaited, Some((_, Receipt::Turn)));
        if self.signals.has_started && self.dialog.is_none() && !is_early {
            self.acts.extend(self.composer.probe());
        }
    }

    fn heed(&mut self, signal: Signal) {
        match signal {
            Signal::Dialog(dialog) => {
                if dialog.is_some() {
                    self.composer.back_off();
                }
                if std::mem::replace(&mut self.dialog, dialog) != dialog {
                    self.acts.push(Act::Dialog(dialog.map(str::to_owned)));
                }
            }
            _ if self.dialog.is_some() => {}
            Signal::EmptyComposer => self.composer.note_empty(),
            Signal::LongPaste => self.acts.extend(self.composer.submit()),
        }
    }

    fn note(&mut self, event: Event) {
        let is_typed = !self.composer.holds_a_letter();
        let taken = self.awaited.take_if(|(_, receipt)| match (receipt, &event) {
            (Receipt::Prompt(head), Event::Prompt(text)) => {
                is_typed && String::from_iter(unspaced(text)).contains(&*head)
            }
            (Receipt::Turn, Event::Began) => is_typed,
            _ => false,
        });
        self.acts.extend(taken.map(|(id, _)| Act::Letter(id, Progress::Working)));
        let is_own_turn = is_typed && self.awaited.is_some() && matches!(event, Event::Began);
        // That is all that shows of a prompt which a hook has blocked.
        if std::mem::replace(&mut self.is_turn_empty, is_own_turn) && matches!(event, Event::Ended("ended")) {
            self.acts.extend(self.awaited.take().map(|(id, _)| Act::Letter(id, Progress::Undelivered)));
        }
        match event {
            Event::Prompt(_) => return,
            Event::Log(text) => return self.acts.push(Act::Log(text)),
            Event::Began => {
                self.is_parked = false;
                self.acts.push(Act::TurnBegan);
            }
            Event::Ended(reason) => {
                self.is_parked = self.transcript.background.has_work() && self.account().trouble.is_none();
                self.acts.push(Act::TurnEnded { reason: reason.into(), has_background_work: self.is_parked });
            }
        }
        // A turn's edge closes the supervisor's dialog, but the transcript can lag behind the screen.
        self.acts.extend(self.dialog.map(|dialog| Act::Dialog(Some(dialog.to_owned()))));
    }
}

/// Codex's other commands open a menu or leave the conversation, and give no receipt.
fn begins_a_turn((name, rest): (&str, &str)) -> bool {
    matches!((name, rest.trim().is_empty()), ("compact" | "init", true) | ("review", false))
}

fn unspaced(text: &str) -> impl Iterator<Item = char> {
    text.chars().filter(|c| !c.is_whitespace() && !c.is_control())
}
