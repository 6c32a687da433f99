//! Questions to a read-only role, asked and dropped while lanes come and go.

use anyhow::{Result, ensure};
use fleetlane_core::config::DEFAULT_ROLE;
use fleetlane_core::inquiry::{Question, Wants};
use fleetlane_core::lane::NamedRole;
use fleetlane_core::step::Observation;

use crate::run::Run;
use crate::tally::Case;

impl Run {
    pub fn ask_or_dismiss(&mut self) -> Result<()> {
        let topic = format!("topic {}", self.world.dice.roll(1..=3));
        if self.asked.contains_key(&topic) && self.world.dice.one_in(2) {
            self.asked.remove(&topic);
            self.world.dice.count(Case::Dismiss);
            self.command(&format!("plan: drops {topic}"), vec![Observation::Dismiss(topic)])?;
            return self.audit_step();
        }
        let repo = self.some_repo();
        let (config, commit) = (self.configs[repo].clone(), self.world.git.describe(self.world.git.bases[repo]));
        let prompt = format!("{topic} at {}", commit.sha);
        let question = Question {
            prompt: prompt.clone(),
            topic: topic.clone(),
            task: None,
            role: NamedRole { name: DEFAULT_ROLE.into(), role: config.roles[DEFAULT_ROLE].clone() },
            wants: Wants::Plan,
            repo: config.repository.clone(),
            commit,
            pass_env: Vec::new(),
            timeout: config.limits.timeout,
        };
        if self.command(&format!("plan {prompt}"), vec![Observation::Ask(question.into())])? {
            self.asked.insert(topic, prompt);
        }
        self.audit_step()
    }

    /// At rest, each question that is still wanted has its own answer, or the reason why it has none.
    pub fn every_question_is_answered(&mut self) -> Result<()> {
        let inquiries = &self.records.fleet().inquiries;
        let mut topics: Vec<_> = inquiries.values().map(|inquiry| &inquiry.topic).collect();
        topics.sort();
        ensure!(
            topics.iter().copied().eq(self.asked.keys()),
            "the inquiries are {topics:?}, not those that were asked"
        );
        for inquiry in inquiries.values() {
            let prompt = &self.asked[&inquiry.topic];
            match &inquiry.reply {
                Some(Ok(end)) => ensure!(end.answer.as_ref() == Some(prompt), "{prompt} is answered by {end:?}"),
                Some(Err(_)) => self.world.dice.count(Case::Unanswered),
                None => anyhow::bail!("{prompt} waits for an answer that nobody will give"),
            }
        }
        Ok(())
    }
}
