//! The YAML between `---` lines. It is read as events, because typed YAML would turn the id `1.10` into `1.1`.

use std::fmt::Display;
use std::str::FromStr;

use serde_saphyr::granit_parser::{Event, Parser, ScalarStyle};

use super::TaskFileError;
use crate::task::{LAST_PRIORITY, Task};

const KEYS: &str = "id, needs, writes, must_not_touch, checks, priority and role";
const QUOTE_IT: &str = "quote a value that starts with punctuation or contains \": \"";

pub struct FrontMatter<'a> {
    yaml: &'a str,
    /// The line of the opening `---`.
    fence_line: usize,
}

/// Parts a file into its front matter and its Markdown.
pub fn split(text: &str) -> Result<(Option<FrontMatter<'_>>, &str), TaskFileError> {
    let mut opening = None;
    let mut end = 0;
    for (index, line) in text.split_inclusive('\n').enumerate() {
        let start = end;
        end += line.len();
        match (opening, line.trim_end()) {
            (None, "") => {}
            (None, "---") => opening = Some((index + 1, end)),
            (None, _) => break,
            (Some((fence_line, from)), "---" | "...") => {
                return Ok((Some(FrontMatter { yaml: &text[from..start], fence_line }), &text[end..]));
            }
            (Some(_), _) => {}
        }
    }
    match opening {
        Some((line, _)) => {
            Err(TaskFileError::at(line, "the front matter is never closed: end it with a line of `---`"))
        }
        None => Ok((None, text)),
    }
}

impl FrontMatter<'_> {
    pub fn apply(&self, task: &mut Task) -> Result<(), TaskFileError> {
        let mut tokens = self.tokens()?.into_iter();
        match tokens.next() {
            None | Some((_, Token::Empty)) => return Ok(()),
            Some((_, Token::Map)) => {}
            Some((line, _)) => return Err(not_keys(line)),
        }
        let mut seen = Vec::new();
        while let Some((line, token)) = tokens.next() {
            let key = match token {
                Token::Text(key) => key,
                Token::End => continue,
                _ => return Err(not_keys(line)),
            };
            if seen.contains(&key) {
                return Err(TaskFileError::at(line, format!("the key `{key}` appears twice")));
            }
            let value = Value { key: &key, line, tokens: &mut tokens };
            match key.as_str() {
                "id" => task.id = value.one()?.unwrap_or_else(|| task.id.clone()),
                "needs" => task.needs = value.list()?,
                "writes" => task.writes = value.list()?,
                "must_not_touch" => task.must_not_touch = value.list()?,
                "checks" => task.checks = value.list()?,
                "priority" => task.priority = value.one()?.map_or(task.priority, |Priority(priority)| priority),
                "role" => task.role = value.one()?,
                _ => return Err(TaskFileError::at(line, format!("unknown key `{key}`: the keys are {KEYS}"))),
            }
            seen.push(key);
        }
        Ok(())
    }

    /// Each token with its line in the file.
    fn tokens(&self) -> Result<Vec<(usize, Token)>, TaskFileError> {
        let mut tokens = Vec::new();
        for event in Parser::new_from_str(self.yaml) {
            let (event, span) = event.map_err(|error| {
                let message = format!("the front matter is not valid YAML: {} ({QUOTE_IT})", error.info());
                TaskFileError::at(self.fence_line + error.marker().line(), message)
            })?;
            let line = self.fence_line + span.start.line();
            // YAML would read the check `! grep TODO` as a tag and `grep TODO`, which means the opposite.
            if event.tag().is_some() || event.anchor_id().is_some() || event.is_alias() {
                return Err(TaskFileError::at(line, "quote a value that starts with `!`, `&` or `*`"));
            }
            let token = match event {
                Event::Scalar { value, style, .. } => {
                    let null = matches!(style, ScalarStyle::Plain { .. }) && matches!(&*value, "~" | "null");
                    if null || value.trim().is_empty() { Token::Empty } else { Token::Text(value.trim().to_owned()) }
                }
                Event::SequenceStart { .. } => Token::List,
                Event::MappingStart { .. } => Token::Map,
                Event::SequenceEnd { .. } | Event::MappingEnd { .. } => Token::End,
                _ => continue,
            };
            tokens.push((line, token));
        }
        Ok(tokens)
    }
}

fn not_keys(line: usize) -> TaskFileError {
    TaskFileError::at(line, "the front matter must be lines of `key: value`")
}

enum Token {
    Text(String),
    Empty,
    List,
    Map,
    End,
}

/// The value of one key, not read yet.
struct Value<'a> {
    key: &'a str,
    line: usize,
    tokens: &'a mut dyn Iterator<Item = (usize, Token)>,
}

impl Value<'_> {
    fn one<T: FromStr<Err: Display>>(self) -> Result<Option<T>, TaskFileError> {
        match self.tokens.next() {
            Some((line, Token::Text(text))) => self.convert(line, &text).map(Some),
            Some((_, Token::Empty)) => Ok(None),
            _ => Err(TaskFileError::at(self.line, format!("`{}` takes one value", self.key))),
        }
    }

    fn list<T: FromStr<Err: Display>>(self) -> Result<Vec<T>, TaskFileError> {
        let mut items = Vec::new();
        let mut in_list = false;
        while let Some((line, token)) = self.tokens.next() {
            match token {
                Token::List if !in_list => in_list = true,
                Token::Text(text) => items.push(self.convert(line, &text)?),
                Token::Empty if in_list => {
                    return Err(TaskFileError::at(line, format!("`{}` has an empty item", self.key)));
                }
                Token::Empty | Token::End => break,
                Token::List | Token::Map => {
                    let message = format!("`{}` takes a string or a list of strings: {QUOTE_IT}", self.key);
                    return Err(TaskFileError::at(line, message));
                }
            }
            if !in_list {
                break;
            }
        }
        Ok(items)
    }

    fn convert<T: FromStr<Err: Display>>(&self, line: usize, text: &str) -> Result<T, TaskFileError> {
        text.parse().map_err(|error| TaskFileError::at(line, format!("`{}`: {error}", self.key)))
    }
}

struct Priority(u8);

impl FromStr for Priority {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.parse() {
            Ok(priority @ 0..=LAST_PRIORITY) => Ok(Self(priority)),
            _ => Err(format!("{text:?} is not a number from 0 (first) to {LAST_PRIORITY}")),
        }
    }
}
