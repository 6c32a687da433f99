//! Any program as an agent: the prompt on its standard input, and a verdict or a plan as its last line.

use fleetlane_core::config::Permissions;

use crate::{Account, Agent, Billing, Duty, Invocation, Launch, Protocol, Unsupported, text};

pub(crate) struct Command;

impl Agent for Command {
    fn name(&self) -> &'static str {
        "command"
    }

    fn install(&self) -> Option<&'static str> {
        None
    }

    fn credentials(&self) -> &'static [&'static str] {
        &[]
    }

    fn billing(&self) -> Option<Billing> {
        None
    }

    fn invocation(&self, launch: &Launch) -> Result<Invocation, Unsupported> {
        let role = launch.role;
        let refuse = |reason: &str| Err(Unsupported(format!("the command agent {reason}")));
        let argv = launch.command(self.name(), r#"["python3", "{root}/agent.py"]"#)?;
        if role.effort.is_some() {
            return refuse("takes no `effort`: remove it, or pass it as an argument in `command`");
        }
        if role.permissions == Some(Permissions::ReadOnly) {
            return refuse("cannot make a program read-only: remove `permissions`");
        }
        if role.permissions == Some(Permissions::Ask) {
            return refuse("cannot make a program ask: remove `permissions`");
        }
        Ok(Invocation { argv, ..Invocation::default() })
    }

    fn has_protocol(&self, duty: &Duty) -> bool {
        duty.schema().is_some()
    }

    fn protocol(&self, duty: &Duty) -> Box<dyn Protocol> {
        Box::new(Lines { duty: duty.clone(), account: Account::default() })
    }
}

struct Lines {
    duty: Duty,
    account: Account,
}

impl Protocol for Lines {
    fn read(&mut self, line: &str) -> Option<String> {
        if let Some(words) = text::words(line) {
            self.account.last_words = Some(words);
            self.account.take_answer(&self.duty, Some(line));
        }
        Some(line.to_owned())
    }

    fn account(&self) -> &Account {
        &self.account
    }
}
