//! Claude Code, headless: its command line.

mod log;
mod protocol;

use fleetlane_core::config::Permissions;

use crate::{Agent, Billing, Duty, Invocation, Launch, Protocol, Unsupported};

const EFFORTS: [&str; 5] = ["low", "medium", "high", "xhigh", "max"];

/// Unlike bypass mode, this also runs as root.
const WORK: &[&str] =
    &["--permission-mode=dontAsk", "--allowedTools=Bash,Read,Edit,Write,NotebookEdit,WebFetch,WebSearch,Skill"];

/// With no allow rule, Claude runs only the commands that it knows to be read-only. `--restricted` keeps out the
/// rules of every settings file, the user's too. A rule of our own for `git diff` would also allow `--output=FILE`.
const READ_ONLY: &[&str] =
    &["--permission-mode=dontAsk", "--restricted", "--tools=Read,Grep,Glob,Bash", "--strict-mcp-config"];

const BYPASS: &[&str] = &["--permission-mode=bypassPermissions"];

/// No instruction files, memory, skills, hooks, plugins or custom agents.
const DEAF: &[&str] = &["--safe-mode", "--disable-slash-commands"];

pub(crate) struct Claude;

impl Agent for Claude {
    fn name(&self) -> &'static str {
        "claude"
    }

    fn install(&self) -> Option<&'static str> {
        Some("npm install --global @anthropic-ai/claude-code")
    }

    /// General cloud credentials open far more than a model, so they need `pass_env`.
    fn owns_variable(&self, name: &str) -> bool {
        const NAMES: &[&str] = &[
            "ANTHROPIC_API_KEY",
            "ANTHROPIC_AUTH_TOKEN",
            "ANTHROPIC_CUSTOM_HEADERS",
            "AWS_BEARER_TOKEN_BEDROCK",
            "CLAUDE_CODE_CLIENT_KEY",
            "CLAUDE_CODE_CLIENT_KEY_PASSPHRASE",
            "CLAUDE_CODE_OAUTH_TOKEN",
        ];
        const PREFIXES: &[&str] = &["ANTHROPIC_AWS_", "ANTHROPIC_BEDROCK_", "ANTHROPIC_FOUNDRY_", "ANTHROPIC_VERTEX_"];
        NAMES.contains(&name) || PREFIXES.iter().any(|prefix| name.starts_with(prefix))
    }

    fn billing(&self) -> Option<Billing> {
        Some(Billing { keys: &["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"], states_price: true })
    }

    fn invocation(&self, launch: &Launch) -> Result<Invocation, Unsupported> {
        launch.refuse_command(self.name())?;
        let role = launch.role;
        // Claude would only warn, and then use its default.
        if let Some(effort) = role.effort.as_deref().filter(|effort| !EFFORTS.contains(effort)) {
            return Err(Unsupported(format!("the claude agent has no effort {effort:?}: use {}", EFFORTS.join(", "))));
        }

        let mut flags = vec!["claude", "--print", "--output-format=stream-json", "--verbose"];
        flags.extend(match launch.permissions() {
            Permissions::Work => WORK,
            Permissions::ReadOnly => READ_ONLY,
            Permissions::Bypass => BYPASS,
            Permissions::Ask => return Err(Unsupported("the claude agent cannot ask yet".into())),
        });
        let mut env = Vec::new();
        if let Some(schema) = launch.duty.schema() {
            // Even in safe mode, `@AGENTS.md` in the prompt would attach the branch's version of that file.
            env.push(("CLAUDE_CODE_DISABLE_ATTACHMENTS".to_owned(), "1".to_owned()));
            flags.extend(DEAF);
            flags.extend(["--json-schema", schema]);
        }
        let mut argv: Vec<_> = flags.into_iter().map(str::to_owned).collect();
        argv.extend(role.model.iter().map(|model| format!("--model={model}")));
        argv.extend(role.effort.iter().map(|effort| format!("--effort={effort}")));
        argv.extend(launch.duty.resumes().map(|conversation| format!("--resume={}", conversation.id)));
        Ok(Invocation { argv, env, ..Invocation::default() })
    }

    fn protocol(&self, duty: &Duty) -> Box<dyn Protocol> {
        Box::new(protocol::Stream::new(duty))
    }
}
