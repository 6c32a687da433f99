//! Claude Code: its command line.

mod dispatcher;
mod log;
mod pane;
mod pipe;
mod plugin;
mod protocol;
mod startup;

use fleetlane_core::config::{Permissions, Role};
use fleetlane_core::pulse::Letter;

use crate::{Agent, Billing, Dispatcher, Duty, Input, Invocation, Launch, Protocol, Session, Unsupported, Version};

const EFFORTS: [&str; 5] = ["low", "medium", "high", "xhigh", "max"];

/// Unlike bypass mode, this also runs as root.
const WORK: &[&str] =
    &["--permission-mode=dontAsk", "--allowedTools=Bash,Read,Edit,Write,NotebookEdit,WebFetch,WebSearch,Skill"];

/// With no allow rule, Claude runs only the commands that it knows to be read-only. `--restricted` keeps out the
/// rules of every settings file, the user's too. A rule of our own for `git diff` would also allow `--output=FILE`.
const READ_ONLY: &[&str] =
    &["--permission-mode=dontAsk", "--restricted", "--tools=Read,Grep,Glob,Bash", "--strict-mcp-config"];

const BYPASS: &[&str] = &["--permission-mode=bypassPermissions"];

const ASK: &[&str] = &["--permission-mode=manual"];

const HEADLESS: &[&str] = &["--print", "--output-format=stream-json", "--verbose"];

/// The role has said so already.
const NO_BYPASS_WARNING: &str = r#"--settings={"skipDangerousModePermissionPrompt":true}"#;

/// A pane tells of no retry, and Claude would go on for three minutes. These take as long as a headless job waits.
const PANE_RETRIES: &str = "3";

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
    fn credentials(&self) -> &'static [&'static str] {
        &[
            "ANTHROPIC_API_KEY",
            "ANTHROPIC_AUTH_TOKEN",
            // The key may be good only there.
            "ANTHROPIC_BASE_URL",
            "ANTHROPIC_CUSTOM_HEADERS",
            "AWS_BEARER_TOKEN_BEDROCK",
            "CLAUDE_CODE_CLIENT_KEY",
            "CLAUDE_CODE_CLIENT_KEY_PASSPHRASE",
            "CLAUDE_CODE_OAUTH_TOKEN",
        ]
    }

    fn owns_variable(&self, name: &str) -> bool {
        const PREFIXES: &[&str] = &["ANTHROPIC_AWS_", "ANTHROPIC_BEDROCK_", "ANTHROPIC_FOUNDRY_", "ANTHROPIC_VERTEX_"];
        self.credentials().contains(&name) || PREFIXES.iter().any(|prefix| name.starts_with(prefix))
    }

    fn billing(&self) -> Option<Billing> {
        Some(Billing { keys: &["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"], states_price: true })
    }

    /// The one that its plugin and its receipts are tested with.
    fn oldest_version(&self) -> Option<Version> {
        Some([2, 1, 358])
    }

    fn persona_files(&self, persona: &str) -> Vec<String> {
        vec![format!(".claude/agents/{persona}.md")]
    }

    fn runs_commands(&self, _role: &Role) -> bool {
        true
    }

    fn dispatcher(&self) -> Option<&dyn Dispatcher> {
        Some(self)
    }

    fn invocation(&self, launch: &Launch) -> Result<Invocation, Unsupported> {
        launch.refuse_command(self.name())?;
        let (role, permissions) = (launch.role, launch.permissions());
        let input = match launch.duty {
            Duty::Work { .. } if role.runner.has_panes() => Input::Terminal,
            Duty::Work { .. } => Input::Pipe,
            Duty::Review | Duty::Shape => Input::Prompt,
        };
        refuse(role, permissions, input)?;

        let mut flags = vec!["claude"];
        flags.extend(if input == Input::Terminal { &[] } else { HEADLESS });
        flags.extend((input == Input::Pipe).then_some("--input-format=stream-json"));
        flags.extend(match permissions {
            Permissions::Work => WORK,
            Permissions::ReadOnly => READ_ONLY,
            Permissions::Bypass => BYPASS,
            Permissions::Ask => ASK,
        });
        flags.extend((input == Input::Terminal && permissions == Permissions::Bypass).then_some(NO_BYPASS_WARNING));
        let (mut env, mut files) = (Vec::new(), Vec::new());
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
        argv.extend(role.persona.iter().map(|persona| format!("--agent={persona}")));
        if input == Input::Terminal {
            argv.push(plugin::flag(launch)?);
            files = plugin::files(launch)?;
            env.push(("CLAUDE_CODE_MAX_RETRIES".to_owned(), PANE_RETRIES.to_owned()));
        }
        Ok(Invocation { argv, input, env, files })
    }

    fn protocol(&self, duty: &Duty) -> Box<dyn Protocol> {
        Box::new(protocol::Stream::new(duty))
    }

    fn session(&self, session: &Session) -> Box<dyn Protocol> {
        match session.input {
            Input::Terminal => Box::new(pane::Pane::new(session)),
            Input::Pipe | Input::Prompt => Box::new(pipe::Pipe::new(session.duty)),
        }
    }
}

fn refuse(role: &Role, permissions: Permissions, input: Input) -> Result<(), Unsupported> {
    // Claude would only warn, and then use its default.
    let why = if let Some(effort) = role.effort.as_deref().filter(|effort| !EFFORTS.contains(effort)) {
        format!("the claude agent has no effort {effort:?}: use {}", EFFORTS.join(", "))
    } else if permissions == Permissions::Ask && input != Input::Terminal {
        "the claude agent can ask only in a pane: set runner = \"tmux\", or other `permissions`".to_owned()
    } else if permissions == Permissions::ReadOnly && role.persona.is_some() {
        "the claude agent loads no `persona` when it is read-only, as in a review: remove it".to_owned()
    } else {
        return Ok(());
    };
    Err(Unsupported(why))
}

/// Claude takes any text that begins with a slash for a command, and a typed exclamation mark for the shell's.
fn prompt(letter: &Letter) -> String {
    let needs_heading = letter.command().is_none() && letter.text.trim_start().starts_with(['/', '!']);
    format!("{}{}", if needs_heading { "Message:\n" } else { "" }, letter.text)
}
