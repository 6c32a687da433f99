//! One page of a list.

use serde_json::{Value, json};

use super::object::{Failure, Found};

/// `items` are oldest first.
pub fn page(items: &[Value], arguments: &Value) -> Found {
    let mut items = items.to_vec();
    if arguments["orderBy"]["direction"] == "DESC" {
        items.reverse();
    }
    let cursor = |index: usize| format!("cursor:{index}");
    let position = |name: &str| {
        let find = |given| (0..items.len()).find(|index| cursor(*index) == given);
        let bad = || Failure::Intended("INVALID_CURSOR_ARGUMENTS", format!("`{name}` is not a valid cursor."));
        arguments[name].as_str().map(|given| find(given).ok_or_else(bad)).transpose()
    };
    let mut start = position("after")?.map_or(0, |index| index + 1);
    let mut end = position("before")?.unwrap_or(items.len()).max(start);
    if let Some(first) = arguments["first"].as_u64() {
        end = end.min(start + first as usize);
    }
    if let Some(last) = arguments["last"].as_u64() {
        start = start.max(end.saturating_sub(last as usize));
    }
    Ok(json!({
        "totalCount": items.len(),
        "nodes": items[start..end],
        "edges": (start..end).map(|index| json!({ "cursor": cursor(index), "node": items[index] })).collect::<Value>(),
        "pageInfo": {
            "hasPreviousPage": start > 0, "startCursor": (start..end).next().map(cursor),
            "hasNextPage": end < items.len(), "endCursor": (start..end).next_back().map(cursor),
        },
    }))
}
