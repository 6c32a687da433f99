//! OpenCode as a reviewer or a shaper: `opencode run`, with tools that can only read.
//!
//! No switch keeps it from loading the plugins and the nested instructions of the folder that it runs in.
//! So it runs in the job's folder, and looks at the worktree from there.

use std::path::Path;

use serde_json::{Value, json};

use super::{CONFIG_FILE, JOB_FILE, PLUGIN_FILE, config_variable, errors, log, usage};
use crate::launch::utf8;
use crate::meter::Meter;
use crate::text::{self, count, string};
use crate::{Account, Duty, Invocation, Launch, Protocol, Unsupported};

const AGENT: &str = "fleetlane-judge";

pub(super) fn invocation(launch: &Launch, schema: &str) -> Result<Invocation, Unsupported> {
    let worktree = utf8(launch.worktree)?;
    let prompt = format!(
        "You examine the checkout at {worktree}, which is what the user means by the current directory. \
         You have no shell: use the tools `git` and `read`. \
         End your last message with one JSON object that meets this schema:\n{schema}"
    );
    // Of the rules that match, the last one counts, and these keys are in order whether they are sorted or not.
    let permission = json!({
        "*": "deny",
        "external_directory": { format!("{worktree}/*"): "allow" },
        "git": "allow",
        "read": "allow",
    });
    let config = json!({
        "agent": { AGENT: { "mode": "primary", "prompt": prompt, "permission": permission } },
        "plugin": [utf8(&launch.folder.join(PLUGIN_FILE))?],
        "snapshot": false,
    })
    .to_string();
    let mut argv = Vec::from(["opencode", "run", "--format=json", "--title=Fleetlane"].map(str::to_owned));
    argv.extend([format!("--agent={AGENT}"), format!("--dir={}", utf8(launch.folder)?)]);
    argv.extend(launch.role.model.iter().map(|model| format!("--model={model}")));
    let switches =
        ["PROJECT_CONFIG", "EXTERNAL_SKILLS"].map(|what| (format!("OPENCODE_DISABLE_{what}"), "1".to_owned()));
    let env = switches.into_iter().chain([config_variable(launch, &config)?]).collect();
    let job = json!({ "worktree": worktree }).to_string();
    let files = [(PLUGIN_FILE, include_str!("judge.js").into()), (CONFIG_FILE, config), (JOB_FILE, job)];
    let files = files.map(|(name, contents)| (name.to_owned(), contents)).into();
    Ok(Invocation { argv, env, files, ..Invocation::default() })
}

/// The events of `opencode run --format json`.
pub(super) struct Stream {
    duty: Duty,
    account: Account,
    meter: Meter,
    /// What it has said in this step.
    message: String,
}

impl Stream {
    pub(super) fn new(duty: &Duty) -> Self {
        Self { duty: duty.clone(), account: Account::default(), meter: Meter::new(duty), message: String::new() }
    }
}

impl Protocol for Stream {
    fn read(&mut self, line: &str) -> Option<String> {
        let Ok(event) = serde_json::from_str::<Value>(line) else { return text::words(line) };
        self.meter.begin(&mut self.account, string(&event["sessionID"]));
        let part = &event["part"];
        match string(&event["type"]) {
            "text" => {
                self.account.last_words = Some(text::words(string(&part["text"]))?);
                string(&part["text"]).clone_into(&mut self.message);
                self.account.last_words.clone()
            }
            "tool_use" => {
                let call = log::call(string(&part["tool"]), &part["state"]["input"], Path::new(""));
                text::join([call].into_iter().chain(log::answer(part)))
            }
            "step_finish" => {
                self.meter.add(&mut self.account, usage::of_step(part));
                let message = std::mem::take(&mut self.message);
                self.account.take_answer(&self.duty, closing_json(&message).filter(|_| part["reason"] == "stop"));
                None
            }
            "retry" => {
                let trouble = errors::retry(&event["status"], count(&event["now"]))?;
                Some(self.account.trouble.get_or_insert(trouble).log())
            }
            "error" => {
                self.account.take_answer(&self.duty, None);
                Some(self.account.trouble.get_or_insert(errors::trouble(&event["error"])).log())
            }
            _ => None,
        }
    }

    fn account(&self) -> &Account {
        &self.account
    }
}

/// The object that ends the message and begins a line. Models like to fence it.
fn closing_json(message: &str) -> Option<&str> {
    let message = message.trim().trim_end_matches('`');
    let starts = [0].into_iter().chain(message.match_indices('\n').map(|(at, _)| at + 1));
    let mut rests = starts.map(|at| message[at..].trim());
    rests.find(|rest| rest.starts_with('{') && serde_json::from_str::<Value>(rest).is_ok())
}
