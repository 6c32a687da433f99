//! Scripts. A request's own history says which step is next, so conversations can share one and run side by side.

use serde_json::{Value, json};

use super::request::{Move, Request};

#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    /// Runs a shell command, with whichever tool the agent has for that.
    Run(String),
    /// Calls a tool by name, with this input.
    Call(String, Value),
    /// Ends the turn with these words.
    Say(String),
    /// Ends the turn with this structured answer, valid or not.
    Verdict(Value),
    /// Answers with this HTTP status, on every retry too.
    Fail(u16),
    /// Answers as the provider does when its credit is spent.
    NoCredit,
    /// Answers as the provider does when a subscription's limit is reached, until this Unix time.
    Limited(i64),
}

impl Step {
    pub fn run(command: impl Into<String>) -> Self {
        Self::Run(command.into())
    }

    pub fn call(tool: &str, input: Value) -> Self {
        Self::Call(tool.to_owned(), input)
    }

    pub fn say(words: impl Into<String>) -> Self {
        Self::Say(words.into())
    }

    /// A passing verdict without findings.
    pub fn pass() -> Self {
        Self::Verdict(json!({ "verdict": "pass", "findings": [] }))
    }
}

/// The steps of each turn.
pub(super) struct Script(pub(super) Vec<Vec<Step>>);

impl Script {
    pub(super) fn next(&self, request: &Request) -> Step {
        let (prompts, calls) = request.moves().fold((0_usize, 0), |(prompts, calls), step| match step {
            Move::Prompt(_) => (prompts + 1, 0),
            Move::Call => (prompts, calls + 1),
        });
        let steps = self.0.get(prompts.saturating_sub(1)).or(self.0.last());
        steps.and_then(|steps| steps.get(calls)).cloned().unwrap_or_else(|| Step::say("Done."))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn calls_advance_the_step_and_prompts_the_turn() {
        let script = Script(vec![vec![Step::run("a"), Step::run("b")], vec![Step::Fail(429)]]);
        let user = |text: &str| json!({ "role": "user", "content": [{ "type": "input_text", "text": text }] });
        let call = json!({ "type": "function_call" });
        let next = |input: &[&Value]| script.next(&Request { body: json!({ "input": input }) });

        let (context, prompt) = (user("<environment_context>"), user("Build it"));
        assert_eq!(next(&[&context, &prompt]), Step::run("a"));
        assert_eq!(next(&[&prompt, &call, &context]), Step::run("b"));
        assert_eq!(next(&[&prompt, &call, &call]), Step::say("Done."));
        assert_eq!(next(&[&prompt, &call, &prompt]), Step::Fail(429));
        assert_eq!(next(&[&prompt, &prompt, &prompt]), Step::Fail(429));
    }
}
