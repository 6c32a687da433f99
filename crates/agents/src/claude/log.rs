//! The blocks of Claude's messages as log text.

use std::path::Path;

use serde_json::Value;

use crate::text::{self, items, string};

/// What the model said or called.
pub(super) fn action(block: &Value, worktree: &Path) -> Option<String> {
    match string(&block["type"]) {
        "text" => text::words(string(&block["text"])),
        "tool_use" => Some(text::line(&call(string(&block["name"]), &block["input"], worktree))),
        _ => None,
    }
}

/// What a tool answered. Only commands and errors are worth the room: the rest is the files' own text.
pub(super) fn answer(block: &Value, was_command: bool) -> Option<String> {
    if !was_command && block["is_error"] != true {
        return None;
    }
    match &block["content"] {
        Value::String(content) => text::output(content),
        parts => text::join(items(parts).filter_map(|part| text::output(string(&part["text"])))),
    }
}

fn call(tool: &str, input: &Value, worktree: &Path) -> String {
    let path = |key: &str| {
        let path = Path::new(string(&input[key]));
        path.strip_prefix(worktree).unwrap_or(path).display()
    };
    match tool {
        "Bash" => format!("$ {}", string(&input["command"])),
        "Edit" | "Write" => format!("editing {}", path("file_path")),
        "NotebookEdit" => format!("editing {}", path("notebook_path")),
        "Read" => format!("reading {}", path("file_path")),
        "Glob" | "Grep" => format!("searching for {}", string(&input["pattern"])),
        "WebSearch" => format!("searching the web for {}", string(&input["query"])),
        "WebFetch" => format!("fetching {}", string(&input["url"])),
        "Agent" | "Task" => format!("starting a sub-agent: {}", string(&input["description"])),
        "StructuredOutput" => format!("answering {input}"),
        _ => format!("calling {tool}"),
    }
}
