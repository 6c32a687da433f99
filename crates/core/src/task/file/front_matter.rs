//! The YAML between `---` lines. It is read as events, because typed YAML would turn the id `1.10` into `1.1`.

use std::fmt::Display;
use std::str::FromStr;

use granit_parser::{Event, Parser, ScalarStyle};

use super::TaskFileError;

const QUOTE_IT: &str = "quote a value that starts with punctuation or contains \": \"";

#[derive(Default)]
pub struct FrontMatter<'a> {
    yaml: &'a str,
    /// The line of the opening `---`.
    fence_line: usize,
}

/// Parts a file into its front matter and its Markdown.
pub fn split(text: &str) -> Result<(FrontMatter<'_>, &str), TaskFileError> {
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
                return Ok((FrontMatter { yaml: &text[from..start], fence_line }, &text[end..]));
            }
            (Some(_), _) => {}
        }
    }
    match opening {
        Some((line, _)) => {
            Err(TaskFileError::at(line, "the front matter is never closed: end it with a line of `---`"))
        }
        None => Ok((FrontMatter::default(), text)),
    }
}

impl FrontMatter<'_> {
    /// Offers each key to `take`, which says whether it is one of `keys`.
    pub fn read(
        &self,
        keys: &str,
        mut take: impl FnMut(&str, Value) -> Result<bool, TaskFileError>,
    ) -> Result<(), TaskFileError> {
        let mut tokens = self.tokens()?.into_iter();
        match tokens.next() {
            None | Some((_, Token::Empty)) => return Ok(()),
            Some((_, Token::Map)) => {}
            Some((line, _)) => return Err(not_keys(line)),
        }
        let mut seen = Vec::new();
        while let Some((line, token)) = tokens.next() {
            let key = match token {
                Token::Text(key) => key.to_lowercase(),
                Token::End => continue,
                _ => return Err(not_keys(line)),
            };
            if seen.contains(&key) {
                return Err(TaskFileError::at(line, format!("the key `{key}` appears twice")));
            }
            let source = self.yaml.lines().nth(line.saturating_sub(self.fence_line + 1)).unwrap_or_default();
            if !take(&key, Value { key: &key, line, source, tokens: &mut tokens })? {
                return Err(TaskFileError::at(line, format!("unknown key `{key}`: the keys are {keys}")));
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
pub struct Value<'a> {
    key: &'a str,
    line: usize,
    /// The text of that line.
    source: &'a str,
    tokens: &'a mut dyn Iterator<Item = (usize, Token)>,
}

impl Value<'_> {
    /// YAML takes `ticket: #12` for a comment, and its writer does not.
    pub fn one_or_comment(self) -> Result<Option<String>, TaskFileError> {
        let word = self.source.split_whitespace().nth(1);
        let number = word.filter(|word| word.strip_prefix('#').is_some_and(|number| number.parse::<u64>().is_ok()));
        Ok(self.one()?.or(number.map(str::to_owned)))
    }

    pub fn one<T: FromStr<Err: Display>>(self) -> Result<Option<T>, TaskFileError> {
        match self.tokens.next() {
            Some((line, Token::Text(text))) => self.convert(line, &text).map(Some),
            Some((_, Token::Empty)) => Ok(None),
            _ => Err(TaskFileError::at(self.line, format!("`{}` takes one value", self.key))),
        }
    }

    /// A list of names or paths. Read as one, `a, b` would match neither.
    pub fn names<T: FromStr<Err: Display>>(self) -> Result<Vec<T>, TaskFileError> {
        self.items(|text| text.contains(", "))
    }

    pub fn list<T: FromStr<Err: Display>>(self) -> Result<Vec<T>, TaskFileError> {
        self.items(|_| false)
    }

    fn items<T: FromStr<Err: Display>>(self, is_many: fn(&str) -> bool) -> Result<Vec<T>, TaskFileError> {
        let mut items = Vec::new();
        let mut in_list = false;
        while let Some((line, token)) = self.tokens.next() {
            match token {
                Token::List if !in_list => in_list = true,
                Token::Text(text) if !in_list && is_many(&text) => {
                    return Err(TaskFileError::at(line, format!("`{}` needs brackets: [{text}]", self.key)));
                }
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
