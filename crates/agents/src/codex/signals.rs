//! What Codex's terminal output tells: the state that it reports (OSC 7501), and the few words that matter.

use super::composer::PROBE_LENGTH;

const REPORT: &str = "\x1b]7501;";
/// Enough for a report or a phrase that is split between two reads.
const KEPT_BYTES: usize = 1024;

pub(super) enum Signal {
    Dialog(Option<&'static str>),
    EmptyComposer,
    /// The composer shows the probe.
    LongPaste,
}

#[derive(Default)]
pub(super) struct Signals {
    /// Until then, Codex draws a composer that a dialog may yet replace.
    pub(super) has_started: bool,
    pub(super) is_working: bool,
    raw: String,
    text: String,
}

impl Signals {
    pub(super) fn raw(&mut self, bytes: &[u8]) -> Vec<Signal> {
        self.raw += &String::from_utf8_lossy(bytes);
        let mut signals = Vec::new();
        while let Some((report, rest)) =
            self.raw.split_once(REPORT).and_then(|(_, rest)| rest.split_once(['\x07', '\x1b']))
        {
            let field = |key: &str| report.split(':').find_map(|pair| pair.strip_prefix(key)?.strip_prefix('='));
            let is_blocked = field("state") == Some("blocked");
            signals.push(Signal::Dialog(is_blocked.then(|| dialog(field("id"), field("kind")))));
            // A report with an id is of one dialog, and another may follow it.
            if !is_blocked && field("id").is_none() && !std::mem::replace(&mut self.has_started, true) {
                signals.push(Signal::EmptyComposer);
            }
            self.is_working = field("state") == Some("working");
            self.raw = rest.to_owned();
        }
        keep_end(&mut self.raw);
        signals
    }

    pub(super) fn text(&mut self, text: &str) -> Option<Signal> {
        self.text.extend(text.chars().filter(|c| !c.is_whitespace()));
        let signal = if !self.has_started {
            // The one dialog that it does not report.
            self.text.contains("SigninwithChatGPT").then_some(Signal::Dialog(Some("Codex's login")))
        } else if self.text.contains(&format!("[PastedContent{PROBE_LENGTH}chars]")) {
            Some(Signal::LongPaste)
        } else {
            self.text.contains("AskCodextodoanything").then_some(Signal::EmptyComposer)
        };
        if signal.is_some() {
            self.text.clear();
        }
        keep_end(&mut self.text);
        signal
    }
}

fn dialog(id: Option<&str>, kind: Option<&str>) -> &'static str {
    match (id, kind) {
        (Some("startup/trust"), _) => "whether Codex may trust this repository",
        (Some("startup/hooks"), _) => "whether Codex may run new hooks",
        (_, Some("auth")) => "Codex's login",
        (None, Some("permission")) => "an approval that Codex asks for",
        _ => "a question of Codex's",
    }
}

fn keep_end(text: &mut String) {
    text.drain(..text.floor_char_boundary(text.len().saturating_sub(KEPT_BYTES)));
}
