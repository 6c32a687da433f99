//! Codex, headless: its command line.

mod deaf;
mod errors;
mod protocol;

use fleetlane_core::config::Permissions;

use crate::launch::utf8;
use crate::{Agent, Billing, Duty, Invocation, Launch, Protocol, Unsupported};

const SCHEMA_FILE: &str = "answer.schema.json";

pub(crate) struct Codex;

impl Agent for Codex {
    fn name(&self) -> &'static str {
        "codex"
    }

    fn install(&self) -> Option<&'static str> {
        Some("npm install --global @openai/codex")
    }

    fn owns_variable(&self, name: &str) -> bool {
        matches!(name, "AZURE_OPENAI_API_KEY" | "CODEX_ACCESS_TOKEN" | "CODEX_API_KEY" | "OPENAI_API_KEY")
    }

    fn billing(&self) -> Option<Billing> {
        Some(Billing { keys: &["CODEX_API_KEY"], states_price: false })
    }

    fn invocation(&self, launch: &Launch) -> Result<Invocation, Unsupported> {
        launch.refuse_command(self.name())?;
        let mut argv = Vec::from(["codex", "exec", "--json"].map(str::to_owned));
        // A resumed conversation would otherwise go back to its first worktree, which another lane may have by now.
        argv.push(format!("--cd={}", utf8(launch.worktree)?));
        argv.push(setting("approval_policy", "never"));
        // A login shell would reset PATH, and with it the guard that stands in for git there.
        argv.push(setting("allow_login_shell", false));
        argv.extend(sandbox(launch)?);
        argv.extend(launch.role.model.iter().map(|model| format!("--model={model}")));
        argv.extend(launch.role.effort.as_deref().map(|effort| setting("model_reasoning_effort", effort)));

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

    fn protocol(&self, duty: &Duty) -> Box<dyn Protocol> {
        Box::new(protocol::Stream::new(duty))
    }
}

fn sandbox(launch: &Launch) -> Result<Vec<String>, Unsupported> {
    Ok(match launch.permissions() {
        Permissions::Work => {
            let network = setting("sandbox_workspace_write.network_access", true);
            let mut flags = vec!["--sandbox=workspace-write".to_owned(), network];
            for folder in launch.writable {
                flags.push(format!("--add-dir={}", utf8(folder)?));
            }
            flags
        }
        // A command that one of the user's rules allows would run outside the sandbox.
        Permissions::ReadOnly => vec!["--sandbox=read-only".to_owned(), "--ignore-rules".to_owned()],
        Permissions::Ask => return Err(Unsupported("the codex agent cannot ask yet".into())),
        Permissions::Bypass => vec!["--sandbox=danger-full-access".to_owned()],
    })
}

/// Overrides a key of `config.toml`.
fn setting(key: &str, value: impl Into<toml::Value>) -> String {
    format!("--config={key}={}", value.into())
}
