//! An agent's file, changed in place: the user's keys, order and comments stay as they are.

use std::collections::BTreeSet;
use std::io::ErrorKind;
use std::path::Path;

use fleetlane_core::connection::Slot;
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstObject, CstRootNode};
use serde::Serialize;
use serde_json::{Value, json};
use toml_edit::{DocumentMut, Item, TableLike};

use crate::{Error, Result};

pub(crate) struct Document {
    path: String,
    pub exists: bool,
    body: Body,
    /// As it was saved.
    has_a_mark: bool,
    has_crlf: bool,
}

enum Body {
    Whole(Option<String>),
    Json(CstRootNode),
    Toml(DocumentMut),
}

fn unreadable(path: &str, why: impl std::fmt::Display) -> Error {
    Error::usage(format!("nothing was changed: {path}: {why}"), "correct that file, and connect again")
}

impl Document {
    /// `is_whole` says that the file is Fleetlane's alone, and has no keys.
    pub fn open(root: &Path, path: &str, is_whole: bool) -> Result<Self> {
        match std::fs::read_to_string(root.join(path)) {
            Err(error) if error.kind() == ErrorKind::NotFound => Self::parse(path, is_whole, None),
            text => Self::parse(path, is_whole, Some(text.map_err(|error| unreadable(path, error))?)),
        }
    }

    pub fn parse(path: &str, is_whole: bool, text: Option<String>) -> Result<Self> {
        let source = text.as_deref().unwrap_or_default().trim_start_matches('\u{feff}');
        let body = if is_whole {
            Body::Whole(text.is_some().then(|| source.replace("\r\n", "\n")))
        } else if path.ends_with(".toml") {
            // The whole error quotes the line, which may hold a token.
            let wrong = |error: toml_edit::TomlError| {
                let line = source[..error.span().map_or(0, |span| span.start)].split('\n').count();
                unreadable(path, format!("line {line}: {}", error.message()))
            };
            Body::Toml(source.parse().map_err(wrong)?)
        } else {
            Body::Json(CstRootNode::parse(source, &ParseOptions::default()).map_err(|error| unreadable(path, error))?)
        };
        let has_a_mark = text.as_ref().is_some_and(|text| text.starts_with('\u{feff}'));
        Ok(Self { path: path.to_owned(), exists: text.is_some(), body, has_a_mark, has_crlf: source.contains("\r\n") })
    }

    pub fn value(&self) -> Value {
        match &self.body {
            Body::Whole(text) => json!(text),
            Body::Json(root) => root.to_serde_value().unwrap_or(json!({})),
            Body::Toml(document) => toml::from_str(&document.to_string()).unwrap_or_default(),
        }
    }

    /// Nothing, for a file of Fleetlane's that has been removed.
    pub fn text(&self) -> Option<String> {
        let text = match &self.body {
            Body::Whole(text) => return text.clone(),
            Body::Json(root) => root.to_string(),
            Body::Toml(document) if self.has_crlf => document.to_string().replace("\r\n", "\n").replace('\n', "\r\n"),
            Body::Toml(document) => document.to_string(),
        };
        Some(if self.has_a_mark { format!("\u{feff}{text}") } else { text })
    }

    /// The key of the empty table or list that this slot is in, if there is one.
    pub fn empty_holder(&self, slot: &Slot) -> Option<Vec<String>> {
        let (Slot::Key(key) | Slot::Item { key, .. }) = slot else { return None };
        let is_empty =
            |key: &Vec<String>| self.get(&Slot::Key(key.clone())).is_some_and(|it| it == json!({}) || it == json!([]));
        (1..=key.len()).map(|length| key[..length].to_vec()).find(is_empty)
    }

    /// Whether it has neither a key nor a comment.
    pub fn is_blank(&self) -> bool {
        self.text().unwrap_or_default().chars().all(|c| c.is_whitespace() || "{}".contains(c))
    }

    pub fn get(&self, slot: &Slot) -> Option<Value> {
        let whole = self.value();
        let at = |key: &[String]| key.iter().try_fold(&whole, |value, name| value.get(name));
        match slot {
            Slot::File => Some(&whole).filter(|text| !text.is_null()),
            Slot::Key(key) => at(key),
            Slot::Item { key, mark } => at(key)?.as_array()?.iter().find(|item| item.to_string().contains(mark)),
        }
        .cloned()
    }

    /// With nothing, it removes what is there, and the tables and lists that this leaves empty, but for `spared`.
    pub fn set(&mut self, slot: &Slot, value: Option<&Value>, spared: &BTreeSet<Vec<String>>) -> Result<()> {
        let (key, mark) = match slot {
            Slot::File => (&[][..], None),
            Slot::Key(key) => (&key[..], None),
            Slot::Item { key, mark } => (&key[..], Some(mark.as_str())),
        };
        // `below` is how many names of the key follow.
        let may_go = &|below: usize| !spared.contains(&key[..key.len() - below]);
        let done = match &mut self.body {
            Body::Whole(text) => {
                *text = value.and_then(Value::as_str).map(str::to_owned);
                Some(())
            }
            Body::Json(root) => {
                root.object_value_or_create().and_then(|object| set_json(&object, key, mark, value, may_go))
            }
            Body::Toml(document) => set_toml(document.as_table_mut(), key, value, may_go),
        };
        done.ok_or_else(|| {
            unreadable(&self.path, format!("something of another kind stands where {} goes", key.join(".")))
        })
    }
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(value) => CstInputValue::Bool(*value),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(fields) => {
            CstInputValue::Object(fields.iter().map(|(key, it)| (key.clone(), input(it))).collect())
        }
    }
}

fn set_json(
    object: &CstObject,
    key: &[String],
    mark: Option<&str>,
    value: Option<&Value>,
    may_go: &dyn Fn(usize) -> bool,
) -> Option<()> {
    let (name, rest) = key.split_first()?;
    let is_empty = match (rest, mark, value) {
        ([], None, None) => true,
        ([], None, Some(value)) => {
            object.get(name).map_or_else(|| drop(object.append(name, input(value))), |old| old.set_value(input(value)));
            false
        }
        ([], Some(mark), _) => {
            let list = object.array_value_or_create(name)?;
            let is_ours = |item: Value| item.to_string().contains(mark);
            let old = list.elements().into_iter().find(|item| item.to_serde_value().is_some_and(is_ours));
            value.into_iter().for_each(|value| drop(list.append(input(value))));
            old.into_iter().for_each(|old| old.remove());
            list.elements().is_empty()
        }
        _ => {
            let inner = object.object_value_or_create(name)?;
            set_json(&inner, rest, mark, value, may_go)?;
            inner.properties().is_empty()
        }
    };
    object.get(name).filter(|_| is_empty && may_go(rest.len())).into_iter().for_each(|old| old.remove());
    Some(())
}

fn set_toml(
    table: &mut dyn TableLike,
    key: &[String],
    value: Option<&Value>,
    may_go: &dyn Fn(usize) -> bool,
) -> Option<()> {
    let (name, rest) = key.split_first()?;
    let is_empty = match (rest, value) {
        ([], None) => true,
        ([], Some(value)) => {
            let item = Item::Value(value.serialize(toml_edit::ser::ValueSerializer::new()).ok()?);
            table.insert(name, item.into_table().map_or_else(|item| item, Item::Table));
            false
        }
        _ => {
            let mut new = toml_edit::Table::new();
            new.set_implicit(true);
            let inner = table.entry(name).or_insert(Item::Table(new)).as_table_like_mut()?;
            set_toml(inner, rest, value, may_go)?;
            inner.is_empty()
        }
    };
    if is_empty && may_go(rest.len()) {
        table.remove(name);
    }
    Some(())
}
