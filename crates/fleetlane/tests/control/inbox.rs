//! The operator's side of `decisions`: reading an entry, and pasting one of its options.

use serde_json::Value;

use crate::support::*;

pub trait Inbox {
    /// What each entry is about.
    fn subjects(&self) -> Vec<Value>;
    /// The one entry on this subject, which must be complete.
    fn asked(&self, subject: &str) -> Value;
    /// Gives a shell the one printed option that has these words, with `MY-WORDS` in its blanks.
    fn paste(&self, words: &str) -> String;
}

impl Inbox for World {
    #[track_caller]
    fn subjects(&self) -> Vec<Value> {
        each(&self.json(&["decisions"])["decisions"], "subject")
    }

    #[track_caller]
    fn asked(&self, subject: &str) -> Value {
        let inbox = self.json(&["decisions"]);
        let found: Vec<_> =
            inbox["decisions"].as_array().unwrap().iter().filter(|it| it["subject"] == subject).collect();
        let [asked] = found[..] else { panic!("{subject} has not just one entry in {inbox:#}") };
        assert!(!text(&asked["question"]).is_empty() && !text(&asked["evidence"]).is_empty(), "{asked:#}");
        has(text(&asked["recommendation"]), &[text(&asked["options"][0]["command"])]);
        asked.clone()
    }

    #[track_caller]
    fn paste(&self, words: &str) -> String {
        let inbox = self.say("decisions", 0);
        let options = inbox.lines().map(|line| line.trim_start_matches([' ', '→']));
        let found: Vec<_> = options.filter(|line| line.starts_with("fleetlane ") && line.contains(words)).collect();
        let [option] = found[..] else { panic!("{words:?} is not in just one option of:\n{inbox}") };
        let blank = option.split_once("\"<").and_then(|(before, rest)| Some((before, rest.split_once(">\"")?.1)));
        let line = blank.map_or(option.to_owned(), |(before, after)| format!("{before}\"MY-WORDS\"{after}"));
        self.sh(&format!("PATH='{}':$PATH\n{line}", self.binary.parent().unwrap().display()))
    }
}
