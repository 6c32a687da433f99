//! Codex: its command lines, headless and in a pane.

mod background;
mod composer;
mod deaf;
mod dispatcher;
mod errors;
mod hook;
mod pane;
mod protocol;
mod signals;
mod transcript;

use fleetlane_core::config::{Permissions, Role};
use fleetlane_core::pulse::{BRIEF, Letter};

use crate::launch::utf8;
use crate::{Agent, Billing, Dispatcher, Duty, Input, Invocation, Launch, Protocol, Session, Unsupported, Version};

const SCHEMA_FILE: &str = "answer.schema.json";
/// Those of the models in its catalog, and two that older models have. Which a model takes is its provider's to say.
const EFFORTS: [&str; 9] = ["none", "minimal", "low", "medium", "high", "xhigh", "max", "ultra", "persistent"];

pub(crate) struct Codex;

impl Agent for Codex {
    fn name(&self) -> &'static str {
        "codex"
    }

    fn install(&self) -> Option<&'static str> {
        Some("npm install --global @openai/codex")
    }

    fn credentials(&self) -> &'static [&'static str] {
        &["AZURE_OPENAI_API_KEY", "CODEX_ACCESS_TOKEN", "CODEX_API_KEY", "OPENAI_API_KEY", "OPENAI_BASE_URL"]
    }

    fn billing(&self) -> Option<Billing> {
        Some(Billing { keys: &["CODEX_API_KEY"], states_price: false })
    }

    fn oldest_version(&self) -> Option<Version> {
        Some([0, 177, 0])
    }

    fn runs_commands(&self, role: &Role) -> bool {
        role.runner.has_panes()
    }

    fn dispatcher(&self) -> Option<&dyn Dispatcher> {
        Some(self)
    }

    fn invocation(&self, launch: &Launch) -> Result<Invocation, Unsupported> {
        launch.refuse_command(self.name())?;
        // Codex would pass any word on.
        if let Some(effort) = launch.role.effort.as_deref().filter(|effort| !EFFORTS.contains(effort)) {
            let (known, other) = (EFFORTS.join(", "), "set `model_reasoning_effort` in Codex's own config.toml");
            return Err(Unsupported(format!("the codex agent has no effort {effort:?}: use {known}, or {other}")));
        }
        let is_worker = matches!(launch.duty, Duty::Work { .. });
        if is_worker && launch.role.runner.has_panes() { interactive(launch) } else { headless(launch) }
    }

    fn protocol(&self, duty: &Duty) -> Box<dyn Protocol> {
        Box::new(protocol::Stream::new(duty))
    }

    fn session(&self, session: &Session) -> Box<dyn Protocol> {
        Box::new(pane::Pane::new(session))
    }
}

fn headless(launch: &Launch) -> Result<Invocation, Unsupported> {
    if launch.permissions() == Permissions::Ask {
        return Err(Unsupported("the codex agent can ask only in a pane: set `runner = \"tmux\"`".into()));
    }
    let mut argv = Vec::from(["codex", "exec", "--json"].map(str::to_owned));
    argv.extend(flags(launch)?);
    let mut files = Vec::new();
    if let Some(schema) = launch.duty.schema() {
        argv.extend(deaf::flags(launch)?);
        argv.push(format!("--output-schema={}", utf8(&launch.folder.join(SCHEMA_FILE))?));
        files.push((SCHEMA_FILE.to_owned(), schema.to_owned()));
    }
    if let Some(conversation) = launch.duty.resumes() {
        argv.extend(["resume".to_owned(), conversation.id.clone()]);
    }
    argv.push("-".to_owned());
    Ok(Invocation { argv, files, ..Invocation::default() })
}

fn interactive(launch: &Launch) -> Result<Invocation, Unsupported> {
    // Only `codex exec` can ignore the user's rules.
    if launch.permissions() == Permissions::ReadOnly {
        return Err(Unsupported(
            "a codex worker cannot be kept read-only in a pane: set `runner = \"process\"`".into(),
        ));
    }
    let resumed = launch.duty.resumes().map(|conversation| conversation.id.clone());
    let mut argv = vec!["codex".to_owned()];
    argv.extend(resumed.is_some().then(|| "resume".to_owned()));
    // The shared daemon would run this job's commands with another's environment.
    argv.push("--no-daemon".to_owned());
    // A goal begins turn after turn by itself, so the end of one would not tell that the work is over.
    argv.push("--disable=goals".to_owned());
    argv.extend(flags(launch)?);
    argv.extend(hook::flags());
    // Each would open a dialog that the work does not need.
    argv.extend([setting("check_for_update_on_startup", false), setting("notice.hide_rate_limit_model_nudge", true)]);
    let brief = Letter { id: BRIEF, text: launch.prompt.to_owned() };
    argv.push("--".to_owned());
    argv.extend(resumed.into_iter().chain(pane::is_argument(&brief).then_some(brief.text)));
    Ok(Invocation { argv, input: Input::Terminal, env: vec![hook::variable(launch)?], files: Vec::new() })
}

fn flags(launch: &Launch) -> Result<Vec<String>, Unsupported> {
    // A resumed conversation would otherwise go back to its first worktree, which another lane may have by now.
    let mut flags = vec![format!("--cd={}", utf8(launch.worktree)?)];
    flags.extend(match launch.permissions() {
        Permissions::Ask => vec![setting("approval_policy", "on-request"), setting("approvals_reviewer", "user")],
        _ => vec![setting("approval_policy", "never")],
    });
    // A login shell would reset PATH, and with it the guard that stands in for git there.
    flags.push(setting("allow_login_shell", false));
    flags.extend(sandbox(launch)?);
    flags.extend(launch.role.model.iter().map(|model| format!("--model={model}")));
    flags.extend(launch.role.effort.as_deref().map(|effort| setting("model_reasoning_effort", effort)));
    Ok(flags)
}

fn sandbox(launch: &Launch) -> Result<Vec<String>, Unsupported> {
    Ok(match launch.permissions() {
        // Its own sandbox needs namespaces that a container does not grant, and nothing of a judge's comes back.
        _ if launch.role.runner.is_contained() => vec!["--sandbox=danger-full-access".to_owned()],
        Permissions::Work | Permissions::Ask => {
            let network = setting("sandbox_workspace_write.network_access", true);
            let mut flags = vec!["--sandbox=workspace-write".to_owned(), network];
            for folder in launch.writable {
                flags.push(format!("--add-dir={}", utf8(folder)?));
            }
            flags
        }
        // A command that one of the user's rules allows would run outside the sandbox.
        Permissions::ReadOnly => vec!["--sandbox=read-only".to_owned(), "--ignore-rules".to_owned()],
        Permissions::Bypass => vec!["--sandbox=danger-full-access".to_owned()],
    })
}

/// Overrides a key of `config.toml`.
fn setting(key: &str, value: impl Into<toml::Value>) -> String {
    format!("--config={key}={}", value.into())
}
