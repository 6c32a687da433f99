//! A page of text. All that goes onto one is made harmless first, so users' text stays text.

use std::borrow::Cow;
use std::fmt::{Display, Write};

use anstyle::{AnsiColor, Style};
use fleetlane_conductor::Error;

pub const PLAIN: Style = Style::new();
pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const BAD: Style = AnsiColor::Red.on_default();
pub const WARNING: Style = AnsiColor::Yellow.on_default();
pub const BUSY: Style = AnsiColor::Cyan.on_default();

/// A wider cell does not push the next column of every other row aside.
const WIDEST_COLUMN: usize = 60;

pub struct Cell(Style, String);

pub fn cell(style: Style, text: impl Display) -> Cell {
    Cell(style, visible(&text.to_string()).replace('\t', " "))
}

pub fn list(items: &[impl ToString]) -> String {
    items.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ")
}

/// A value as JSON and the command line name it.
pub fn word(value: &impl serde::Serialize) -> String {
    serde_json::json!(value).as_str().unwrap_or_default().to_owned()
}

/// One line with its control characters, and those that reorder text, shown as symbols.
pub fn visible(text: &str) -> Cow<'_, str> {
    let acts =
        |c: char| (c.is_control() && c != '\t') || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let symbol =
        |c: char| char::from_u32(0x2400 + u32::from(c)).filter(|_| c < ' ').unwrap_or(char::REPLACEMENT_CHARACTER);
    if text.contains(acts) { text.chars().map(|c| if acts(c) { symbol(c) } else { c }).collect() } else { text.into() }
}

#[derive(Default)]
pub struct Page(pub(super) String);

impl Page {
    pub fn made(write: impl FnOnce(&mut Self)) -> String {
        let mut page = Self::default();
        write(&mut page);
        page.0
    }

    pub fn line(&mut self, text: impl Display) {
        self.styled(0, PLAIN, text);
    }

    pub fn styled(&mut self, indent: usize, style: Style, text: impl Display) {
        let _ = writeln!(self.0, "{:indent$}{style}{}{style:#}", "", visible(&text.to_string()));
    }

    /// One line in several styles.
    pub fn spans<'a>(&mut self, spans: impl IntoIterator<Item = (Style, &'a str)>) {
        for (style, text) in spans.into_iter().filter(|(_, text)| !text.is_empty()) {
            let _ = write!(self.0, "{style}{}{style:#}", visible(text));
        }
        self.0.truncate(self.0.trim_end_matches(' ').len());
        self.0.push('\n');
    }

    pub fn paragraph(&mut self, indent: usize, text: &str) {
        text.trim_end().lines().for_each(|line| self.styled(if line.is_empty() { 0 } else { indent }, PLAIN, line));
    }

    /// An empty line, unless there is one already or the page is empty.
    pub fn gap(&mut self) {
        if !matches!(self.0.as_str(), "" | "\n") && !self.0.ends_with("\n\n") {
            self.0.push('\n');
        }
    }

    pub fn heading(&mut self, text: impl Display) {
        self.gap();
        self.styled(0, BOLD, text);
    }

    pub fn labelled(&mut self, style: Style, label: &str, text: &str) {
        let style = style.bold();
        let _ = writeln!(self.0, "{style}{label}:{style:#} {}", visible(text));
    }

    pub fn problem(&mut self, style: Style, label: &str, error: &Error) {
        let (first, rest) = error.message.split_once('\n').unwrap_or((&error.message, ""));
        self.labelled(style, label, first);
        self.paragraph(2, rest);
        self.labelled(PLAIN, "hint", &error.hint);
    }

    /// Names and their values, without those that have none.
    pub fn facts<'a>(&mut self, indent: usize, facts: impl IntoIterator<Item = (&'a str, String)>) {
        let known = facts.into_iter().filter(|(_, value)| !value.is_empty());
        self.table(indent, known.map(|(name, value)| vec![cell(DIM, name), cell(PLAIN, value)]));
    }

    pub fn table(&mut self, indent: usize, rows: impl IntoIterator<Item = Vec<Cell>>) {
        let rows: Vec<Vec<Cell>> = rows.into_iter().collect();
        let width = |Cell(_, text): &Cell| console::measure_text_width(text);
        let columns = rows.iter().map(Vec::len).max().unwrap_or(0);
        let widest = |column| {
            rows.iter().filter_map(|row| row.get(column)).map(width).filter(|width| *width <= WIDEST_COLUMN).max()
        };
        let widths: Vec<usize> = (0..columns).map(|column| widest(column).unwrap_or(0)).collect();
        for row in &rows {
            let mut pad = indent;
            for (cell @ Cell(style, text), column) in row.iter().zip(&widths) {
                if !text.is_empty() {
                    let _ = write!(self.0, "{:pad$}{style}{text}{style:#}", "");
                    pad = 0;
                }
                pad += column.saturating_sub(width(cell)) + if *column == 0 && text.is_empty() { 0 } else { 2 };
            }
            self.0.push('\n');
        }
    }
}
