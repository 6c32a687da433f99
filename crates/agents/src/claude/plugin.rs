//! The plugin that a pane's Claude is started with. It lives in the job's folder, and only that session loads it.

use fleetlane_core::pulse::Letter;
use serde_json::json;

use super::prompt;
use crate::launch::utf8;
use crate::{Act, HOOK, Launch, Unsupported};

const FOLDER: &str = "claude-plugin";
/// Outside the plugin's folder, where any change would reload it.
const LETTER: &str = "claude-letter.json";

pub(super) fn flag(launch: &Launch) -> Result<String, Unsupported> {
    Ok(format!("--plugin-dir={}", utf8(&launch.folder.join(FOLDER))?))
}

pub(super) fn files(launch: &Launch) -> Result<Vec<(String, String)>, Unsupported> {
    let (hook, letter) = (json!([utf8(launch.fleetlane)?, HOOK]), json!(utf8(&launch.folder.join(LETTER))?));
    let manifest = json!({ "name": "fleetlane", "version": "1.0.0", "description": "Connects a worker to Fleetlane" });
    let files = [
        (".claude-plugin/plugin.json", manifest.to_string()),
        // In place of the folder that Claude would fill with a megabyte of type declarations for every job.
        (".claude-plugin/types", String::new()),
        ("hooks/hooks.json", json!({ "modules": ["./register.js"] }).to_string()),
        ("hooks/register.js", format!("const HOOK = {hook};\nconst LETTER = {letter};\n{}", include_str!("plugin.js"))),
    ];
    Ok(files.map(|(name, contents)| (format!("{FOLDER}/{name}"), contents)).into())
}

/// Leaves the letter where the plugin looks for it.
pub(super) fn post(letter: &Letter) -> Act {
    let contents = match letter.command() {
        Some((command, args)) => json!({ "id": letter.id, "command": command, "args": args }),
        None => json!({ "id": letter.id, "text": prompt(letter) }),
    };
    Act::Save { name: LETTER.to_owned(), contents: contents.to_string() }
}
