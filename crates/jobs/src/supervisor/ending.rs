//! How a job has ended, when nothing has cut it short.

use fleetlane_agents::{Duty, Input, Trouble};
use fleetlane_core::outcome::Ending;
use fleetlane_core::pulse::{Activity, Progress};

use super::Supervisor;

impl Supervisor<'_> {
    pub(super) fn ending(&mut self) -> Ending {
        match self.account.trouble.clone() {
            Some(Trouble::Refused { why, .. }) => Ending::Provider(why),
            Some(Trouble::Failed(why)) if let Some(wrong) = self.wrong_choice() => {
                // The next job must begin with the whole brief.
                self.account.conversation = self.account.conversation.take().filter(|_| self.resumes());
                Ending::NotLaunched(format!("{wrong}\n{why}"))
            }
            Some(Trouble::Failed(why)) if self.has_not_begun() => Ending::NotLaunched(why),
            Some(Trouble::Failed(why)) => Ending::AgentFailed(why),
            None if self.told.activity == Activity::Over => Ending::SUCCESS,
            None if self.was_dismissed() => Ending::NotLaunched("it was closed before it took its brief".into()),
            None if self.person.has_ended(self.status) => Ending::Stopped,
            None => self.status.map_or(Ending::Lost, Ending::Exited),
        }
    }

    /// What to say if the agent has failed over its role's model or effort, before it has used anything.
    fn wrong_choice(&self) -> Option<String> {
        let job = self.spec.agent.as_ref().filter(|_| self.account.usage.tokens() == 0)?;
        let choice = self.account.trouble.as_ref()?.blames(&job.role)?;
        Some(format!("{} cannot use {choice}: change [roles.{}] in fleetlane.toml", job.agent, job.role_name))
    }

    /// As by a no at its first dialog. One that fails to resume is told by its status.
    fn was_dismissed(&self) -> bool {
        self.spec.input() == Input::Terminal
            && self.dialogue.brief() <= Progress::Sent
            && self.status.is_some_and(|status| status == 0 || !self.resumes())
    }

    /// It has failed before its first turn. One that fails to resume begins a new conversation instead.
    fn has_not_begun(&self) -> bool {
        self.spec.input() != Input::Prompt
            && self.dialogue.brief() < Progress::Working
            && (self.account.conversation.is_some() || !self.resumes())
    }

    fn resumes(&self) -> bool {
        self.spec.agent.as_ref().is_some_and(|job| matches!(job.duty, Duty::Work { resume: Some(_) }))
    }
}
