//! What each agent's output becomes in the log and in the account.

use fleetlane_agents::{Duty, Trouble};
use fleetlane_core::usage::{Conversation, Usage};

use crate::{CLAUDE, CODEX, NEW, play};

const PASS: &str = r#"{"verdict":"pass","findings":[]}"#;

fn usage(replies: u64, cost_usd: f64, unpriced_tokens: u64) -> Usage {
    let [input_tokens, cached_tokens, output_tokens] = [100, 20, 10].map(|tokens| tokens * replies);
    Usage { input_tokens, cached_tokens, output_tokens, cost_usd, unpriced_tokens }
}

fn resume(id: &str, usage: Usage) -> Duty {
    Duty::Work { resume: Some(Conversation { id: id.to_owned(), usage }) }
}

#[test]
fn claude_reads_as_a_log() {
    let (account, log) = play("claude", &NEW, CLAUDE.lines());
    let retry = "retrying after an API error: 429 rate_limit";
    assert_eq!(
        log[..7],
        ["conversation c1", "First the tests.", "$ cargo test", "  3 passed", retry, "editing src/a.rs", "All done."]
    );
    assert_eq!(account.model.as_deref(), Some("claude-opus-5-6"));
    assert_eq!(account.last_words.as_deref(), Some("All done."));
    assert_eq!((account.trouble, account.verdict), (None, None));
}

#[test]
fn codex_reads_as_a_log() {
    let (account, log) = play("codex", &NEW, CODEX.lines());
    let retry = "warning: Reconnecting... 1/5 (unexpected status 529)";
    assert_eq!(log[2..], ["$ cargo test", "  1 failed\n  exit 101", retry, "editing …/src/a.rs", PASS]);
    assert_eq!(account.last_words.as_deref(), Some(PASS));
    assert_eq!((account.trouble, account.verdict), (None, None));
}

#[test]
fn a_job_is_charged_the_difference_of_the_totals() {
    for (agent, events, before, own) in [
        ("claude", CLAUDE, usage(1, 0.25, 0), usage(4, 0.5, 0)),
        ("codex", CODEX, usage(1, 0.0, 130), usage(4, 0.0, 520)),
    ] {
        let (account, _) = play(agent, &resume("c1", before), events.lines());
        assert_eq!(account.usage, own);
        assert_eq!(account.conversation, Some(Conversation { id: "c1".to_owned(), usage: before + own }));

        let (account, _) = play(agent, &resume("another", before), events.lines());
        assert_eq!(account.usage, before + own, "a new conversation counts from zero");
    }
}

#[test]
fn a_job_that_is_cut_short_keeps_what_is_known_and_has_no_verdict() {
    let before = usage(1, 0.25, 0);
    // 400 tokens of input, 80 cached and 40 of output, at the assumed prices.
    for (agent, events, own) in [("claude", CLAUDE, usage(4, 0.00304, 0)), ("codex", CODEX, Usage::default())] {
        let cut = || events.lines().take(events.lines().count() - 1);
        let (account, _) = play(agent, &resume("c1", before), cut());
        let rounded = |usage: Usage| Usage { cost_usd: (usage.cost_usd * 1e6).round(), ..usage };
        assert_eq!([account.usage, account.conversation.unwrap().usage].map(rounded), [own, before + own].map(rounded));
        assert_eq!(play(agent, &Duty::Review, cut()).0.verdict, None);
        assert!(play(agent, &Duty::Review, events.lines()).0.verdict.unwrap().passes());
    }
}

#[test]
fn claude_names_no_conversation_after_a_failed_resume() {
    let result = r#"{"type":"result","subtype":"error_during_execution","is_error":true,"session_id":"gone","errors":["No conversation found"],"total_cost_usd":0,"modelUsage":{}}"#;
    let (account, _) = play("claude", &resume("gone", usage(1, 0.25, 0)), [result]);
    assert_eq!((account.conversation, account.usage), (None, Usage::default()));
    assert_eq!(account.trouble, Some(Trouble::Failed("No conversation found".to_owned())));
}

#[test]
fn only_the_last_message_is_a_verdict() {
    let afterthought = r#"{"type":"item.completed","item":{"type":"agent_message","text":"On second thought, no."}}"#;
    let mut lines: Vec<_> = CODEX.lines().collect();
    lines.insert(lines.len() - 1, afterthought);
    assert_eq!(play("codex", &Duty::Review, lines).0.verdict, None);

    assert!(play("command", &Duty::Review, ["Looking.", PASS, " ", ""]).0.verdict.unwrap().passes());
    assert_eq!(play("command", &Duty::Review, [PASS, "On second thought, no."]).0.verdict, None);
    assert_eq!(play("command", &NEW, [PASS]).0.verdict, None);
}

#[test]
fn a_command_passes_through_and_last_words_are_bounded() {
    let long = "word ".repeat(100_000);
    let (account, log) = play("command", &NEW, ["  one", "", &long]);
    assert!(log == ["  one", "", &long]);
    assert!((16_000..17_000).contains(&account.last_words.unwrap().len()));
}
