//! A record's fields, of whatever JSON type the tool that wrote them chose.

use jiff::Timestamp;
use serde_json::Value;

/// A field that says nothing is `None`. A list has a line for each item.
pub fn text(field: Value) -> Option<String> {
    let text = match field {
        Value::Null => return None,
        Value::String(text) => text,
        Value::Array(items) => items.into_iter().filter_map(text).collect::<Vec<_>>().join("\n"),
        other => other.to_string(),
    };
    (!text.trim().is_empty()).then_some(text)
}

/// An id, without the space around it.
pub fn name(field: &Value) -> Option<String> {
    text(field.clone()).map(|text| text.trim().to_owned())
}

/// A status or a type, however it was typed.
pub fn word(field: &Value, default: &str) -> String {
    name(field).map_or_else(|| default.to_owned(), |word| word.to_lowercase())
}

pub fn is_set(field: &Value) -> bool {
    matches!(word(field, "").as_str(), "true" | "1" | "yes")
}

/// One item may stand for a list.
pub fn list(field: Value) -> Vec<Value> {
    match field {
        Value::Array(items) => items,
        one => Vec::from_iter(name(&one).map(|_| one)),
    }
}

/// A time without an offset is in UTC.
pub fn time(text: &str) -> Option<Timestamp> {
    text.parse().ok().or_else(|| jiff::tz::Offset::UTC.to_timestamp(text.parse().ok()?).ok())
}
