//! The keys of a task's front matter, read and written.

use std::str::FromStr;

use serde_json::{Value as Json, json};

use super::TaskFileError;
use super::front_matter::FrontMatter;
use crate::task::{DEFAULT_PRIORITY, LAST_PRIORITY, Task};

const KEYS: &str =
    "id, needs, parent, writes, must_not_touch, checks, priority, role, workflow, qa, ticket, repo and contracts";

pub fn read(front_matter: &FrontMatter, task: &mut Task) -> Result<(), TaskFileError> {
    front_matter.read(KEYS, |key, value| {
        match key {
            "id" => task.id = value.one()?.unwrap_or_else(|| task.id.clone()),
            "needs" => task.needs = value.names()?,
            "parent" => task.parent = value.one()?,
            "writes" => task.writes = value.names()?,
            "must_not_touch" => task.must_not_touch = value.names()?,
            "checks" => task.checks = value.list()?,
            "priority" => task.priority = value.one()?.map_or(task.priority, |Priority(priority)| priority),
            "role" => task.role = value.one()?,
            "workflow" => task.workflow = value.one()?,
            "qa" => task.qa = value.one()?.is_some_and(|Flag(flag)| flag),
            "ticket" => task.ticket = value.one_or_comment()?,
            "repo" => task.repo = value.one()?,
            "contracts" => task.contracts = value.names()?,
            _ => return Ok(false),
        }
        Ok(true)
    })
}

/// The lines for all that is not a default. JSON is also YAML.
pub fn write(task: &Task) -> String {
    let keys = [
        ("id", json!(task.id)),
        ("needs", json!(task.needs)),
        ("parent", json!(task.parent)),
        ("writes", json!(task.writes)),
        ("must_not_touch", json!(task.must_not_touch)),
        ("checks", json!(task.checks)),
        ("priority", json!(Some(task.priority).filter(|priority| *priority != DEFAULT_PRIORITY))),
        ("role", json!(task.role)),
        ("workflow", json!(task.workflow)),
        ("qa", json!(task.qa.then_some(true))),
        ("ticket", json!(task.ticket)),
        ("repo", json!(task.repo)),
        ("contracts", json!(task.contracts)),
    ];
    let is_set = |value: &Json| !value.is_null() && *value != json!([]);
    let lines = keys.iter().filter(|(_, value)| is_set(value)).map(|(key, value)| format!("{key}: {value}\n"));
    // JSON leaves these as they are, and YAML does not allow that.
    let escape = |c: char| match c {
        '\u{7f}'..='\u{9f}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}' => format!("\\u{:04x}", u32::from(c)),
        _ => c.to_string(),
    };
    lines.collect::<String>().chars().map(escape).collect()
}

/// 0 to 4, or P0 to P4.
#[derive(Clone, Copy, Debug)]
pub struct Priority(pub u8);

impl FromStr for Priority {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.strip_prefix(['P', 'p']).unwrap_or(text).parse() {
            Ok(priority @ 0..=LAST_PRIORITY) => Ok(Self(priority)),
            _ => Err(format!("{text:?} is not a number from 0 (first) to {LAST_PRIORITY}")),
        }
    }
}

struct Flag(bool);

impl FromStr for Flag {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.to_lowercase().as_str() {
            "true" | "yes" => Ok(Self(true)),
            "false" | "no" => Ok(Self(false)),
            _ => Err(format!("{text:?} is neither true nor false")),
        }
    }
}
