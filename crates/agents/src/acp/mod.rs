//! Any agent that speaks the Agent Client Protocol on its standard input and output.

mod client;
mod errors;
mod updates;

use fleetlane_core::config::Permissions;

use crate::launch::utf8;
use crate::{Agent, Billing, Duty, Input, Invocation, Launch, Protocol, Session, Unsupported};

pub(crate) struct Acp;

impl Agent for Acp {
    fn name(&self) -> &'static str {
        "acp"
    }

    fn install(&self) -> Option<&'static str> {
        None
    }

    fn credentials(&self) -> &'static [&'static str] {
        &[]
    }

    fn billing(&self) -> Option<Billing> {
        Some(Billing { keys: &[], states_price: false })
    }

    fn invocation(&self, launch: &Launch) -> Result<Invocation, Unsupported> {
        let role = launch.role;
        let refuse = |reason: &str| Err(Unsupported(format!("the acp agent {reason}")));
        let argv = launch.command(self.name(), r#"["gemini", "--acp"]"#)?;
        // Whether an agent offers a choice of these is known only once it runs.
        for (key, value) in [("model", &role.model), ("effort", &role.effort)] {
            if value.is_some() {
                return refuse(&format!(
                    "takes no `{key}`: remove it, and choose it in `command` or in the agent's settings"
                ));
            }
        }
        // The protocol leaves it to the agent what it asks permission for.
        match (launch.duty, launch.permissions()) {
            (Duty::Review | Duty::Shape, _) => {
                return refuse("cannot be made read-only, so it can neither review nor plan");
            }
            (_, Permissions::ReadOnly) => return refuse("cannot be made read-only: remove `permissions`"),
            (_, Permissions::Ask) => return refuse("has no screen on which to ask: remove `permissions`"),
            (_, Permissions::Work | Permissions::Bypass) => {}
        }
        utf8(launch.worktree)?;
        Ok(Invocation { argv, input: Input::Pipe, ..Invocation::default() })
    }

    fn protocol(&self, duty: &Duty) -> Box<dyn Protocol> {
        Box::new(client::Client::new(duty, ".".as_ref(), false))
    }

    fn session(&self, session: &Session) -> Box<dyn Protocol> {
        let is_bypassed = session.role.permissions == Some(Permissions::Bypass);
        Box::new(client::Client::new(session.duty, session.worktree, is_bypassed))
    }
}
