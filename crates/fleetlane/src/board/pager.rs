//! A page to read: what a command prints, or a decision.

use ansi_to_tui::IntoText;
use fleetlane_conductor::ops::Asked;
use fleetlane_core::event::{count, some_of};
use ratatui::text::Line;

use super::PAGE_BYTES;
use crate::cli::embedded::{self, words};
use crate::render::{BOLD, DIM, GOOD, PLAIN, Page, effect_of};

const LOG_LINES: &str = "2000";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Look {
    Evidence,
    Log,
    Diff,
    Why,
}

pub enum Subject {
    Task(String, Look),
    /// With the place of the one that is shown.
    Decisions(Vec<Asked>, usize),
}

pub struct Pager {
    pub subject: Subject,
    text: String,
    /// With the width that they were wrapped to.
    lines: (u16, Vec<Line<'static>>),
    top: usize,
    /// A log that is read at its end goes on showing its end.
    follows: bool,
}

/// Styled text as lines that fit.
pub fn wrapped(text: &str, width: u16) -> Vec<Line<'static>> {
    let options = textwrap::Options::new(width.max(8).into()).word_splitter(textwrap::WordSplitter::NoHyphenation);
    let text = text.replace('\t', "    ").replace('\r', "");
    let options = options.subsequent_indent("    ");
    let lines: Vec<_> = text.trim_end().lines().flat_map(|line| textwrap::wrap(line, &options)).collect();
    lines.join("\n").into_text().unwrap_or_default().lines
}

impl Pager {
    pub fn new(subject: Subject) -> Self {
        Self { text: subject.text(), lines: Default::default(), top: 0, follows: subject.is_a_log(), subject }
    }

    pub fn refresh(&mut self) {
        let Subject::Task(_, Look::Evidence | Look::Log | Look::Why) = self.subject else { return };
        let text = self.subject.text();
        if text != self.text {
            (self.text, self.lines) = (text, Default::default());
        }
    }

    pub fn step(&mut self, by: isize) {
        (self.top, self.follows) = (self.top.saturating_add_signed(by), self.follows && by > 0);
    }

    /// Those that fit, and where they are.
    pub fn lines(&mut self, width: u16, height: usize) -> (Vec<Line<'static>>, String) {
        if self.lines.0 != width {
            self.lines = (width, wrapped(&self.text, width));
        }
        let lines = &self.lines.1;
        let bottom = lines.len().saturating_sub(height);
        self.follows |= self.subject.is_a_log() && self.top > bottom;
        self.top = if self.follows { bottom } else { self.top.min(bottom) };
        let shown: Vec<_> = lines.iter().skip(self.top).take(height).cloned().collect();
        let place = format!("lines {}-{} of {}", self.top + 1, self.top + shown.len(), lines.len());
        (shown, if bottom > 0 { place } else { String::new() })
    }
}

impl Subject {
    fn is_a_log(&self) -> bool {
        matches!(self, Self::Task(_, Look::Log))
    }

    pub fn title(&self) -> String {
        match self {
            Self::Task(id, Look::Evidence) => format!("Evidence of {id}"),
            Self::Task(id, Look::Log) => format!("Log of {id}"),
            Self::Task(id, Look::Diff) => format!("Diff of {id}"),
            Self::Task(id, Look::Why) => format!("Why {id} waits"),
            Self::Decisions(all, at) => format!("Decision {} of {}", at + 1, all.len()),
        }
    }

    fn text(&self) -> String {
        let command = match self {
            Self::Task(id, Look::Evidence) => words(&["show", id]),
            Self::Task(id, Look::Log) => words(&["logs", id, "--tail", LOG_LINES]),
            Self::Task(id, Look::Diff) => words(&["diff", id]),
            Self::Task(id, Look::Why) => words(&["why", id]),
            Self::Decisions(all, at) => return Page::made(|page| decision(page, &all[*at])),
        };
        embedded::call(PAGE_BYTES, &command).text
    }
}

fn decision(page: &mut Page, Asked { subject, question, tasks, waiting, evidence, options, .. }: &Asked) {
    page.spans([(BOLD, subject.as_str()), (PLAIN, &format!("  {question}"))]);
    if tasks.len() > 1 || *waiting > 0 {
        page.styled(0, DIM, format!("For {}. It holds up {}.", some_of(tasks), count(*waiting, "more task")));
    }
    page.gap();
    for (way, number) in options.iter().zip(1..) {
        let (style, advice) = if number == 1 { (GOOD, " (recommended)") } else { (PLAIN, "") };
        page.spans([(BOLD, format!("{number} ").as_str()), (style, &(effect_of(way) + advice))]);
        page.styled(4, DIM, &way.command);
    }
    page.gap();
    evidence.lines().for_each(|line| page.line(format!("│ {line}")));
}
