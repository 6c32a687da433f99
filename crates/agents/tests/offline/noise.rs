//! No output can crash a protocol, and only events can change an account.

use fleetlane_agents::Duty;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use crate::{CLAUDE, CODEX, play};

const STREAMS: [(&str, &str); 2] = [("claude", CLAUDE), ("codex", CODEX)];

fn any_json() -> impl Strategy<Value = Value> {
    let extremes =
        vec![json!(null), json!(true), json!(u64::MAX), json!(-1), json!(f64::MAX), json!("é/ ".repeat(9000))];
    let leaf = prop_oneof![prop::sample::select(extremes), any::<String>().prop_map(Value::from)];
    leaf.prop_recursive(2, 8, 3, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
            prop::collection::vec(("[a-z]{1,3}", inner), 0..3).prop_map(Value::from_iter),
        ]
    })
}

/// Text, JSON that is no event, and events of an unknown type.
fn noise() -> impl Strategy<Value = String> {
    prop_oneof![
        any::<String>(),
        any_json().prop_map(|value| value.to_string()),
        "x[a-z.]{0,8}".prop_map(|kind| json!({ "type": kind, "session_id": "other", "is_error": true }).to_string()),
    ]
}

/// Replaces the part of `value` that `path` leads to.
fn damage(value: &mut Value, path: &[Index], with: Value) {
    match (path.split_first(), value) {
        (Some((at, rest)), Value::Array(parts)) if !parts.is_empty() => damage(at.get_mut(parts), rest, with),
        (Some((at, rest)), Value::Object(fields)) if !fields.is_empty() => {
            let at = at.index(fields.len());
            damage(fields.values_mut().nth(at).unwrap(), rest, with);
        }
        (_, value) => *value = with,
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn noise_between_events_changes_nothing(noise in prop::collection::vec((any::<Index>(), noise()), 1..6)) {
        for (agent, events) in STREAMS {
            let mut lines: Vec<_> = events.lines().collect();
            for (at, line) in &noise {
                lines.insert(at.index(lines.len() + 1), line);
            }
            prop_assert_eq!(play(agent, &Duty::Review, lines).0, play(agent, &Duty::Review, events.lines()).0);
        }
    }

    #[test]
    fn damaged_events_leave_an_account_that_can_be_stored(
        damages in prop::collection::vec((prop::collection::vec(any::<Index>(), 2..7), any_json()), 1..8),
        noise in noise(),
    ) {
        for (_, events) in STREAMS {
            let mut events = events.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()).collect();
            for (path, with) in &damages {
                damage(&mut events, path, with.clone());
            }
            let lines: Vec<_> = events.as_array().unwrap().iter().map(Value::to_string).chain([noise.clone()]).collect();
            for agent in fleetlane_agents::names() {
                let (account, _) = play(agent, &Duty::Review, lines.iter().map(String::as_str));
                let stored = serde_json::to_string(&account).unwrap();
                prop_assert!(serde_json::from_str::<fleetlane_agents::Account>(&stored).is_ok());
                prop_assert!(account.last_words.is_none_or(|words| words.len() < 17_000));
            }
        }
    }
}
