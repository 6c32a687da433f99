//! Properties of reading a reviewer's verdict, which is text from outside.

use fleetlane_core::verdict::{Finding, Judgement, Severity, Verdict};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn verdicts() -> impl Strategy<Value = Verdict> {
    let severity = prop_oneof![Just(Severity::Minor), Just(Severity::Blocking)];
    let finding = (severity, any::<Option<String>>(), any::<Option<u64>>(), "(?s).{0,40}")
        .prop_map(|(severity, file, line, text)| Finding { severity, file, line, text });
    (prop_oneof![Just(Judgement::Pass), Just(Judgement::Fail)], prop::collection::vec(finding, 0..4))
        .prop_map(|(verdict, findings)| Verdict { verdict, findings })
}

fn json(verdict: &Verdict) -> String {
    serde_json::json!(verdict).to_string()
}

fn passes(text: &str) -> bool {
    Verdict::parse(text).is_some_and(|verdict| verdict.passes())
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_verdict_reads_back_whatever_its_text_and_spacing(verdict in verdicts(), space in "[ \t\r\n]{0,3}") {
        prop_assert_eq!(Verdict::parse(&format!("{space}{}{space}", json(&verdict))), Some(verdict.clone()));
        prop_assert_eq!(Verdict::parse(&format!("{:#}", serde_json::json!(verdict))), Some(verdict));
    }

    #[test]
    fn only_a_pass_without_a_blocking_finding_passes(verdict in verdicts()) {
        let blocked = verdict.findings.iter().any(|finding| finding.severity == Severity::Blocking);
        prop_assert_eq!(passes(&json(&verdict)), verdict.verdict == Judgement::Pass && !blocked);
    }

    #[test]
    fn a_verdict_that_is_cut_short_is_none(verdict in verdicts()) {
        let text = json(&verdict);
        for (end, _) in text.char_indices() {
            prop_assert_eq!(Verdict::parse(&text[..end]), None);
        }
    }

    #[test]
    fn a_verdict_amid_other_text_is_none(verdict in verdicts(), noise in "[!-~]{1,12}") {
        let text = json(&verdict);
        for quoted in [format!("{noise}{text}"), format!("{text}{noise}"), format!("{text}{text}"), format!("[{text}]")] {
            prop_assert_eq!(Verdict::parse(&quoted), None);
        }
    }

    #[test]
    fn one_wrong_character_does_not_turn_a_fail_into_a_pass(
        verdict in verdicts(),
        at in any::<prop::sample::Index>(),
        wrong in any::<char>(),
    ) {
        let mut text: Vec<char> = json(&Verdict { verdict: Judgement::Fail, ..verdict }).chars().collect();
        *at.get_mut(&mut text) = wrong;
        prop_assert!(!passes(&String::from_iter(text)));
    }

    #[test]
    fn arbitrary_text_is_no_verdict(text in r#"\{?([\[\]{}",:0-9\\ ]|"verdict"|"findings"|null|\PC){0,30}"#) {
        prop_assert_eq!(Verdict::parse(&text), None);
    }
}
