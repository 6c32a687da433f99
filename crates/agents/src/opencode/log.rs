//! OpenCode's tool calls as log text.

use std::path::Path;

use serde_json::Value;

use crate::text::{self, items, string};

pub(super) fn call(tool: &str, input: &Value, worktree: &Path) -> String {
    let path = Path::new(string(&input["filePath"]));
    let path = path.strip_prefix(worktree).unwrap_or(path).display();
    text::line(&match tool {
        "bash" => format!("$ {}", string(&input["command"])),
        "git" => format!("$ git {}", items(&input["args"]).map(string).collect::<Vec<_>>().join(" ")),
        "edit" | "write" => format!("editing {path}"),
        "read" => format!("reading {path}"),
        "glob" | "grep" => format!("searching for {}", string(&input["pattern"])),
        "webfetch" => format!("fetching {}", string(&input["url"])),
        "task" => format!("starting a sub-agent: {}", string(&input["description"])),
        _ => format!("calling {tool}"),
    })
}

/// Only commands and errors are worth the room: the rest is the files' own text.
pub(super) fn answer(part: &Value) -> Option<String> {
    let state = &part["state"];
    if part["tool"] != "bash" || state["status"] == "error" {
        return text::output(string(&state["error"]));
    }
    let failure = state["metadata"]["exit"].as_i64().filter(|code| *code != 0).map(|code| format!("  exit {code}"));
    let output = string(&state["output"]).replace("<shell_metadata>", "").replace("</shell_metadata>", "");
    text::join(text::output(&output).into_iter().chain(failure))
}
