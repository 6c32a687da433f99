//! An agent as the operator's dispatcher: what `connect` installs for it, and what its hooks say.

use std::path::{Path, PathBuf};

use fleetlane_core::connection::{Piece, Terms, Wake};
use serde::Deserialize;
use serde_json::{Value, json};

pub trait Dispatcher: Sync {
    /// Where its skills go, from the checkout's root.
    fn skills(&self) -> &'static str;

    /// All but the skills.
    fn pieces(&self, setup: &Setup) -> Vec<Piece>;

    /// What the operator has to do afterwards.
    fn next_step(&self) -> &'static str;

    /// Whether the session that has set these variables for its hook can be woken.
    fn can_be_woken(&self, _variable: &dyn Fn(&str) -> Option<String>) -> bool {
        true
    }

    /// The command that gives a session a turn. Without one, its hook stays, and wakes it by exiting with the text.
    fn wake_command(&self, _session: &str, _text: &str) -> Option<Vec<String>> {
        None
    }
}

pub struct Setup<'a> {
    /// How Fleetlane is started.
    pub program: &'a str,
    pub terms: Terms,
    /// The names of those that a conductor needs, for an agent that gives its servers only what is named.
    pub variables: &'a [String],
}

/// What a hook gets on standard input.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct HookCall {
    pub session_id: String,
    cwd: String,
    hook_event_name: String,
    tool_input: Value,
}

impl HookCall {
    pub fn command(&self) -> Option<&str> {
        self.tool_input["command"].as_str()
    }

    /// Where the agent was started. Claude's `cwd` follows its shell.
    pub fn project(&self, variable: &dyn Fn(&str) -> Option<String>) -> PathBuf {
        variable("CLAUDE_PROJECT_DIR").unwrap_or(self.cwd.clone()).into()
    }

    /// Where its command begins.
    pub fn folder(&self) -> PathBuf {
        Path::new(&self.cwd).join(self.tool_input["workdir"].as_str().unwrap_or_default())
    }

    pub fn ends_the_session(&self) -> bool {
        self.hook_event_name == "SessionEnd"
    }
}

impl Setup<'_> {
    /// The entry names no level, so neither an edit nor a commit of it can carry one along.
    pub(crate) fn server(&self, agent: &str) -> Value {
        json!({ "command": self.program, "args": ["mcp", "--connection", agent] })
    }

    pub(crate) fn guard(&self, path: &str) -> Piece {
        let group = json!({ "matcher": "Bash", "hooks": [self.hook("guard")] });
        Piece::item(path, "hooks.PreToolUse", " hook guard", group)
    }

    /// The hook on this event that waits for news, unless none is wanted. `more` are further keys of its own.
    pub(crate) fn wake(&self, path: &str, agent: &str, event: &str, more: &[(&str, Value)]) -> Option<Piece> {
        let mut hook = self.hook(&format!("wake {agent} --on {}", self.terms.wake.as_str()));
        more.iter().for_each(|(key, value)| hook[key] = value.clone());
        let piece = Piece::item(path, &format!("hooks.{event}"), " hook wake ", json!({ "hooks": [hook] }));
        (self.terms.wake != Wake::Never).then_some(piece)
    }

    /// With `exec`, the hook's parent is the agent itself.
    fn hook(&self, arguments: &str) -> Value {
        let program = shlex::try_quote(self.program).unwrap_or_default();
        json!({ "type": "command", "command": format!("exec {program} hook {arguments}") })
    }
}
