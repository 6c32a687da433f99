//! OpenCode, headless or in a pane. Either way a plugin, loaded for this launch alone, hands a worker its letters.

mod dispatcher;
mod errors;
mod judge;
mod log;
mod protocol;
mod usage;

use fleetlane_core::config::{Permissions, Role};
use serde_json::json;

use crate::launch::utf8;
use crate::{
    Agent, Billing, Dispatcher, Duty, HOOK, Input, Invocation, Launch, Protocol, Session, Unsupported, Version,
};

const PLUGIN_FILE: &str = "opencode-plugin.js";
const CONFIG_FILE: &str = "opencode-config.json";
/// The plugin reads it by this name.
const JOB_FILE: &str = "opencode-job.json";

const CREDENTIALS: &[&str] = &[
    "ANTHROPIC_API_KEY",
    "DEEPSEEK_API_KEY",
    "GEMINI_API_KEY",
    "GOOGLE_GENERATIVE_AI_API_KEY",
    "GROQ_API_KEY",
    "MISTRAL_API_KEY",
    "OPENAI_API_KEY",
    "OPENCODE_API_KEY",
    "OPENCODE_AUTH_CONTENT",
    "OPENROUTER_API_KEY",
    "XAI_API_KEY",
];

pub(crate) struct OpenCode;

impl Agent for OpenCode {
    fn name(&self) -> &'static str {
        "opencode"
    }

    fn install(&self) -> Option<&'static str> {
        Some("npm install --global opencode-ai")
    }

    fn credentials(&self) -> &'static [&'static str] {
        CREDENTIALS
    }

    fn billing(&self) -> Option<Billing> {
        Some(Billing { keys: &[], states_price: true })
    }

    fn oldest_version(&self) -> Option<Version> {
        Some([1, 19, 5])
    }

    fn persona_files(&self, persona: &str) -> Vec<String> {
        ["agents", "agent"].map(|folder| format!(".opencode/{folder}/{persona}.md")).into()
    }

    fn runs_commands(&self, _role: &Role) -> bool {
        true
    }

    fn dispatcher(&self) -> Option<&dyn Dispatcher> {
        Some(self)
    }

    fn invocation(&self, launch: &Launch) -> Result<Invocation, Unsupported> {
        launch.refuse_command(self.name())?;
        check(launch)?;
        if let Some(schema) = launch.duty.schema() {
            return judge::invocation(launch, schema);
        }
        let (role, has_pane) = (launch.role, launch.role.runner.has_panes());
        let config = json!({ "plugin": [utf8(&launch.folder.join(PLUGIN_FILE))?] }).to_string();
        let mut env = vec![config_variable(launch, &config)?];
        let mut argv = vec!["opencode".to_owned()];
        if has_pane {
            // For what a person types there.
            argv.extend(role.model.iter().map(|model| format!("--model={model}")));
            argv.extend(role.persona.iter().map(|persona| format!("--agent={persona}")));
            // Its offer to update is a dialog.
            env.push(("OPENCODE_DISABLE_AUTOUPDATE".to_owned(), "1".to_owned()));
        } else {
            // `run` would leave after one turn, and this stays until its input is closed. It also opens a port.
            argv.extend(["acp", "--hostname=127.0.0.1", "--port=0"].map(str::to_owned));
            env.push(("OPENCODE_SERVER_PASSWORD".to_owned(), password()?));
        }
        let job = json!({
            "hook": [utf8(launch.fleetlane)?, HOOK],
            "resume": launch.duty.resumes().map(|conversation| &conversation.id),
            "model": role.model,
            "agent": role.persona,
            "permissions": launch.permissions(),
            "hasPane": has_pane,
        });
        let files =
            [(PLUGIN_FILE, include_str!("plugin.js").into()), (CONFIG_FILE, config), (JOB_FILE, job.to_string())];
        let files = files.map(|(name, contents)| (name.to_owned(), contents)).into();
        Ok(Invocation { argv, input: if has_pane { Input::Terminal } else { Input::Pipe }, env, files })
    }

    fn protocol(&self, duty: &Duty) -> Box<dyn Protocol> {
        match duty {
            Duty::Work { .. } => Box::new(protocol::Plugin::new(duty, Input::Pipe, ".".as_ref())),
            Duty::Review | Duty::Shape => Box::new(judge::Stream::new(duty)),
        }
    }

    fn session(&self, session: &Session) -> Box<dyn Protocol> {
        Box::new(protocol::Plugin::new(session.duty, session.input, session.worktree))
    }
}

fn check(launch: &Launch) -> Result<(), Unsupported> {
    let role = launch.role;
    let reason = match launch.permissions() {
        Permissions::ReadOnly if launch.duty.schema().is_none() => "has no read-only worker: remove `permissions`",
        _ if std::env::var("OPENCODE_PURE").is_ok_and(|value| value == "1" || value.eq_ignore_ascii_case("true")) => {
            "needs a plugin, which OPENCODE_PURE forbids: unset it"
        }
        Permissions::Ask if !role.runner.has_panes() => "can ask only in a pane: set `runner`, or remove `permissions`",
        // It silently ignores a variant that the model does not have.
        _ if role.effort.is_some() => "takes no `effort`: remove it, or give a `persona` that has a variant",
        _ if role.model.as_ref().is_some_and(|model| !model.contains('/')) => {
            r#"needs its `model` with the provider, as in model = "anthropic/claude-sonnet-4-5""#
        }
        _ => return Ok(()),
    };
    Err(Unsupported(format!("the opencode agent {reason}")))
}

/// Takes the one that the user has left free. A merged copy would put the user's keys in the job's folder.
fn config_variable(launch: &Launch, config: &str) -> Result<(String, String), Unsupported> {
    let path = launch.folder.join(CONFIG_FILE);
    let ways = [("OPENCODE_CONFIG", utf8(&path)?), ("OPENCODE_CONFIG_CONTENT", config)];
    let free = ways.into_iter().find(|(name, _)| std::env::var_os(name).is_none_or(|value| value.is_empty()));
    let both = "the opencode agent needs OPENCODE_CONFIG or OPENCODE_CONFIG_CONTENT for itself: unset one of them";
    free.map(|(name, value)| (name.to_owned(), value.to_owned())).ok_or_else(|| Unsupported(both.to_owned()))
}

fn password() -> Result<String, Unsupported> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes)
        .map_err(|error| Unsupported(format!("the system gives no random password: {error}")))?;
    Ok(format!("{:032x}", u128::from_ne_bytes(bytes)))
}
