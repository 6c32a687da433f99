//! Sorts a task's Markdown into its title and its sections.

use std::collections::BTreeMap;
use std::ops::Range;

use super::markdown::{self, Block, Kind};

/// A label is deeper than every heading, so any heading ends its section.
const LABEL_LEVEL: usize = 7;

/// Every piece of the Markdown, in the order it was written.
#[derive(Default)]
pub struct Body<'a> {
    pub title: Option<String>,
    /// Also holds all text that belongs to no other section.
    pub goal: Vec<&'a str>,
    pub acceptance: Vec<&'a str>,
    pub instructions: Vec<&'a str>,
    pub output: Vec<&'a str>,
    pub release: Vec<&'a str>,
}

impl<'a> Body<'a> {
    /// A heading that names none of `sections` is ordinary text.
    pub fn read(text: &'a str, sections: &[Section]) -> Self {
        let marks = marks(text, sections);
        let mut top_levels = BTreeMap::new();
        for mark in &marks {
            let top = top_levels.entry(mark.section).or_insert(mark.level);
            *top = mark.level.min(*top);
        }

        let mut body = Self::default();
        let mut open: Option<(Section, usize)> = None;
        let mut from = 0;
        for mark in marks {
            // People mix levels, so a deeper "Output" is the section, unless the file has a higher one of that name.
            let is_main_section = mark.section.is_some() && top_levels.get(&mark.section) == Some(&mark.level);
            if open.is_some_and(|(_, level)| mark.level > level) && !is_main_section {
                continue;
            }
            let is_title = mark.section.is_none() && body.title.is_none() && !mark.text.is_empty();
            let is_kept = mark.section.is_none() && !(is_title && open.is_none());
            if open.is_some_and(|(section, _)| section != Section::Goal) || !is_kept {
                body.part(open).push(&text[from..mark.range.start]);
                from = if is_kept { mark.range.start } else { mark.range.end };
            }
            open = mark.section.map(|section| (section, mark.level));
            if is_title {
                body.title = Some(mark.text);
            }
        }
        body.part(open).push(&text[from..]);
        body
    }

    fn part(&mut self, open: Option<(Section, usize)>) -> &mut Vec<&'a str> {
        match open {
            None | Some((Section::Goal, _)) => &mut self.goal,
            Some((Section::Acceptance, _)) => &mut self.acceptance,
            Some((Section::Instructions, _)) => &mut self.instructions,
            Some((Section::Output, _)) => &mut self.output,
            Some((Section::Release, _)) => &mut self.release,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Section {
    Goal,
    Acceptance,
    Instructions,
    Output,
    Release,
}

impl Section {
    fn named(text: &str) -> Option<Self> {
        match text.trim_matches(['*', '_', ':', ' ', '\t']).to_lowercase().as_str() {
            "goal" => Some(Self::Goal),
            "acceptance" | "acceptance criteria" => Some(Self::Acceptance),
            "instructions" => Some(Self::Instructions),
            "output" => Some(Self::Output),
            "release" | "release step" => Some(Self::Release),
            _ => None,
        }
    }
}

/// A heading, or a label that stands for one.
struct Mark {
    section: Option<Section>,
    level: usize,
    text: String,
    range: Range<usize>,
}

fn marks(text: &str, sections: &[Section]) -> Vec<Mark> {
    let blocks = markdown::blocks(text);
    let mut marks: Vec<_> = blocks.iter().filter_map(heading).collect();
    marks.iter_mut().for_each(|mark| mark.section = mark.section.filter(|section| sections.contains(section)));
    // Where headings do the work, a line such as "Output:" only introduces an example.
    if marks.iter().all(|mark| mark.section != Some(Section::Acceptance)) {
        for paragraph in blocks.iter().filter(|block| matches!(block.kind, Kind::Paragraph)) {
            let mut start = paragraph.range.start;
            for line in text[paragraph.range.clone()].split_inclusive('\n') {
                if let Some((section, rest)) = label(line).filter(|(section, _)| sections.contains(section)) {
                    let range = start..start + line.len() - rest.len();
                    marks.push(Mark { section: Some(section), level: LABEL_LEVEL, text: String::new(), range });
                }
                start += line.len();
            }
        }
        marks.sort_by_key(|mark| mark.range.start);
    }
    marks
}

fn heading(block: &Block) -> Option<Mark> {
    let Kind::Heading { level, text } = &block.kind else { return None };
    Some(Mark { section: Section::named(text), level: *level, text: text.clone(), range: block.range.clone() })
}

/// Reads `**Goal**` or `Goal:` alone on a line, or `**Goal:** text`, and returns the rest of the line.
fn label(line: &str) -> Option<(Section, &str)> {
    let bold = ["**", "__"].into_iter().find_map(|stars| line.strip_prefix(stars)?.split_once(stars));
    let Some((name, rest)) = bold else {
        return Some((Section::named(line.trim_end().strip_suffix(':')?)?, ""));
    };
    let is_label = name.ends_with(':') || rest.starts_with(':') || rest.trim().is_empty();
    let section = Section::named(name).filter(|_| is_label)?;
    Some((section, rest.strip_prefix(':').unwrap_or(rest).trim_start()))
}
