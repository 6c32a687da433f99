use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use super::*;

const CLEAN: &str = "---
id: parse-dates
needs: [tokenizer]
writes: [\"src/dates/**\"]
must_not_touch: [src/dates/zones.rs]
checks: [cargo test dates]
priority: 1
role: careful
---
# Parse ISO dates

## Goal
Dates parse to a `Date`.

## Acceptance
- [ ] A 13th month is an error.
- [ ] Leap years hold.

## Instructions
Use no library.

## Output
A commit.
";

fn task(text: &str) -> Task {
    parse("stem", text).unwrap()
}

fn with_keys(yaml: &str) -> Task {
    task(&format!("---\n{yaml}\n---\n# Title\n"))
}

fn criteria(markdown: &str) -> Vec<String> {
    task(&format!("## Acceptance\n{markdown}")).criteria
}

#[test]
fn every_key_and_section_is_read() {
    let expected = Task {
        id: "parse-dates".parse().unwrap(),
        title: "Parse ISO dates".into(),
        goal: "Dates parse to a `Date`.".into(),
        criteria: vec!["A 13th month is an error.".into(), "Leap years hold.".into()],
        instructions: Some("Use no library.".into()),
        output: Some("A commit.".into()),
        needs: vec!["tokenizer".parse().unwrap()],
        priority: 1,
        role: Some("careful".into()),
        writes: vec!["src/dates/**".parse().unwrap()],
        must_not_touch: vec!["src/dates/zones.rs".parse().unwrap()],
        checks: vec!["cargo test dates".into()],
        ..Task::titled("x".parse().unwrap(), "x")
    };
    assert_eq!(task(CLEAN), expected);
}

#[test]
fn the_stem_stands_in_for_id_and_title() {
    let bare = parse("Fix the Login (v2)", "Make it work.").unwrap();
    assert_eq!((bare.id.as_str(), &*bare.title), ("fix-login-v2", "Fix the Login (v2)"));
    assert_eq!((&*bare.goal, bare.criteria.len()), ("Make it work.", 0));
    assert_eq!(parse("BD_12.3", "x").unwrap().id.as_str(), "BD_12.3");
    assert_eq!(task("## Goal\n### Details\nx").title, "stem");
}

#[test]
fn a_title_loses_only_its_marks() {
    for (heading, title) in [("# Port `x` to C#", "Port `x` to C#"), ("## A ##", "A"), ("A\nB\n===", "A B")] {
        assert_eq!(task(heading).title, title);
    }
}

#[test]
fn values_stay_text_as_written() {
    for id in ["12", "007", "1.10", "no", "1e3", "0x1F", "2027-01-02"] {
        let read = with_keys(&format!("id: {id}\nneeds: {id}\nchecks: [{id}, true]"));
        assert_eq!((read.id.as_str(), read.needs[0].as_str()), (id, id));
        assert_eq!(read.checks, [id, "true"]);
    }
    assert_eq!(with_keys("checks: true").checks, ["true"]);
    assert_eq!(with_keys("checks:\n  - |\n    a\n    b\n  - '! c' # why").checks, ["a\nb", "! c"]);
}

#[test]
fn the_keys_that_place_a_task_in_the_graph_are_read() {
    let read = with_keys("Parent: 1.10\nworkflow: audit\nqa: Yes\nticket: ABC-1");
    assert_eq!((read.parent, read.workflow), ("1.10".parse().ok(), Some("audit".into())));
    assert_eq!((read.qa, read.ticket), (true, Some("ABC-1".into())));
    assert!(!with_keys("qa: false").qa);
    for bad in ["qa: maybe", "parent: [a, b]", "parent: a/b", "ticket: [1, 2]"] {
        assert_eq!(parse("stem", &format!("---\nid: a\n{bad}\n---\n")).unwrap_err().line, Some(3), "{bad}");
    }
}

#[test]
fn an_unquoted_ticket_number_is_no_comment() {
    for yaml in ["ticket: #12", "ticket:   #12 # the bug", "ticket: '#12'", "id: a\nticket: #12\nqa: no"] {
        assert_eq!(with_keys(yaml).ticket.as_deref(), Some("#12"), "{yaml}");
    }
    assert_eq!(with_keys("ticket: # none yet").ticket, None);
    assert_eq!(with_keys("ticket: o/r#12 #3").ticket.as_deref(), Some("o/r#12"));
}

#[test]
fn an_empty_value_is_the_default() {
    for yaml in ["", "# nothing", "id:\nneeds:\nwrites: []\nchecks: ''\nmust_not_touch: ~\npriority:\nrole: null"] {
        assert_eq!(with_keys(yaml), task("# Title"), "{yaml}");
    }
}

#[test]
fn a_bad_key_or_value_is_named_with_its_line_in_the_file() {
    for (yaml, expected) in [
        ("nedes: [a]", "line 4: unknown key `nedes`"),
        ("parent: {a: b}", "line 4: `parent` takes one value"),
        ("role: b", "line 4: the key `role` appears twice"),
        ("priority: 5", "line 4: `priority`: \"5\" is not a number from 0"),
        ("id: [a]", "line 4: `id` takes one value"),
        ("needs:\n  - a\n  - b c", "line 6: `needs`: \"b c\" is not a task id"),
        ("writes: ../up", "line 4: `writes`: \"../up\" is not a path pattern"),
        ("writes: *.rs", "line 4: the front matter is not valid YAML"),
        ("checks: ['']", "line 4: `checks` has an empty item"),
        ("checks:\n  - echo a: b", "line 5: `checks` takes a string or a list of strings"),
        ("checks: ! grep -r TODO src", "line 4: quote a value that starts with `!`"),
    ] {
        let error = parse("stem", &format!("\u{feff}\r\n---\r\nrole: a\r\n{yaml}\n---\n")).unwrap_err().to_string();
        assert!(error.starts_with(expected), "{yaml}: {error}");
    }
}

#[test]
fn a_malformed_file_is_refused() {
    let error = |text: &str| parse("stem", text).unwrap_err().to_string();
    assert_eq!(error("\u{feff} \r\n"), "the file is empty");
    assert!(error("\n---\nid: a\n# Title\n").starts_with("line 2: the front matter is never closed"));
    assert!(error("---\nJust words\n---\n").starts_with("line 2: the front matter must be"));
    assert!(error(&"x".repeat((1 << 20) + 1)).contains("1 MiB"));
}

#[test]
fn text_outside_the_sections_joins_the_goal() {
    let read = task("Above.\n# T\nBelow.\n## Goal\nG.\n## Acceptance\n- a\n## Notes\nN.\n### More\n\n\nM.\n");
    assert_eq!(read.goal, "Above.\n\nBelow.\n\nG.\n\n## Notes\nN.\n### More\n\n\nM.");
    assert_eq!(read.criteria, ["a"]);
}

#[test]
fn a_section_keeps_its_code_quotes_and_sub_headings_byte_for_byte() {
    let text = "    indented\n\n```md\n## Acceptance\n- no\n```\n\n> ## Output\n\n### Output\nOutput:  \n*a* &amp; \\_";
    let read = task(&format!("# T\n## Instructions\n\n{text}\n\n## Acceptance\n- a\n## Output\nO."));
    assert_eq!((read.instructions.as_deref(), read.output.as_deref()), (Some(text), Some("O.")));
    assert_eq!(read.criteria, ["a"]);
}

#[test]
fn labels_stand_for_headings() {
    let read = task("# T\n**Goal:** G.\n**Output** is prose.\nAcceptance criteria:\n- a\n\n__Output__\nO.");
    assert_eq!((&*read.goal, read.output.as_deref()), ("G.\n**Output** is prose.", Some("O.")));
    assert_eq!(read.criteria, ["a"]);
}

#[test]
fn an_item_keeps_its_continuation_and_nested_items() {
    assert_eq!(criteria("- [x] a\n  b\n  - c\n    - d\n\n  e\n- f\nlazy"), ["a\nb\n- c\n  - d\n\ne", "f\nlazy"]);
    assert_eq!(criteria(" 9. a\n    b\n10) [x](link)"), ["a\nb", "[x](link)"]);
    assert_eq!(criteria("- prints:\n```\n- 1\n```\n- b"), ["prints:\n\n```\n- 1\n```", "b"]);
}

#[test]
fn paragraphs_are_criteria_and_sub_headings_label_them() {
    assert_eq!(criteria("One\nline.\n\nTwo.\n### Errors\n- a\n- b"), ["One\nline.", "Two.", "Errors: a", "Errors: b"]);
}

#[test]
fn what_people_take_for_a_list_is_one() {
    for marker in ["    - ", "\t1. ", "• ", "[ ] ", "-[ ] ", "- [] "] {
        assert_eq!(criteria(&format!("{marker}one\n{marker}two")), ["one", "two"], "{marker:?}");
    }
    assert_eq!(criteria("Logged in:\n- a\n- b\n\nIt is fast."), ["Logged in: a", "Logged in: b", "It is fast."]);
}

#[test]
fn an_unfilled_template_has_no_criteria_and_loses_no_text() {
    let read = task("## Acceptance\n<!-- list them -->\n- [ ]\n-\n\n[spec]: docs/spec.md\n### Later\n");
    assert!(read.criteria.is_empty(), "{:?}", read.criteria);
    assert_eq!(read.goal, "<!-- list them -->\n\n[spec]: docs/spec.md\n\n### Later");
}

/// Lines that steer the parser, in any order. Each `@` becomes a word of its own.
fn jumble() -> impl Strategy<Value = Vec<&'static str>> {
    const PIECES: &str = "---\n|\n|\n|\r\n|\r|# @\n|### @\n|## Goal\n|## Acceptance\n|#### Acceptance\n|# Output\n|\
        **Acceptance:** |Goal:\n|- @|- [ ] |1. @\n|  |\t|> @\n|```\n|===\n|<!-- @ -->\n|[@]: x\n|@|@\n|é|\u{a0}|\
        needs: |[|#|\\";
    prop::collection::vec(select(PIECES.split('|').collect::<Vec<_>>()), 0..24)
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_text_gives_a_task_or_an_error_inside_the_file(stem in ".{0,20}", noise in ".{0,20}", pieces in jumble()) {
        let text = format!("---\n{}\n---\n{noise}", pieces.concat().replace('@', &noise));
        match parse(&stem, &text) {
            Ok(task) => prop_assert!(task.id.as_str().parse::<TaskId>().is_ok()),
            Err(error) => prop_assert!(error.line <= Some(text.split(['\n', '\r']).count())),
        }
    }

    #[test]
    fn no_word_is_dropped_in_reading_or_in_writing(pieces in jumble()) {
        let word = |index| format!("w{index}w");
        let text: String = pieces.iter().enumerate().map(|(index, piece)| piece.replace('@', &word(index))).collect();
        let read = task(&format!("---\n---\n{text}"));
        let kept = format!("{:?}", task(&read.to_markdown()));
        for word in (0..pieces.len()).map(word).filter(|word| text.contains(word)) {
            prop_assert!(kept.contains(&word), "{word} of {text:?} is not in {kept}");
        }
    }

    #[test]
    fn files_as_people_save_them_read_like_the_clean_one(
        start in select(&["", "\u{feff}", "\n \n", "\u{feff}\n"][..]),
        newline in select(&["\n", "\r\n", "\r"][..]),
        end in select(&["", "\n", "\n\n"][..]),
        headings in prop::array::uniform4(select(&["# @", "### @:", "###### **@**", "## **@:** ##", "@\n--"][..])),
        case in select(&[str::to_owned, str::to_lowercase, str::to_uppercase][..]),
        acceptance in select(&["Acceptance", "Acceptance criteria"][..]),
        marker in select(&["- ", "* ", "+ ", "1. ", "2) ", "  -   "][..]),
        tick in select(&["", "[ ] ", "[x] ", "[X] "][..]),
        needs in select(&["tokenizer", "'tokenizer'", "\n- tokenizer", "\n  - tokenizer"][..]),
    ) {
        let mut text = CLEAN.replace("- [ ] ", &format!("{marker}{tick}")).replace("[tokenizer]", needs);
        for (name, heading) in ["Goal", "Acceptance", "Instructions", "Output"].into_iter().zip(headings) {
            let written = case(if name == "Acceptance" { acceptance } else { name });
            text = text.replace(&format!("## {name}"), &heading.replace('@', &written));
        }
        let saved = format!("{start}{}{end}", text.trim_end()).replace('\n', newline);
        prop_assert_eq!(task(&saved), task(CLEAN));
    }
}

#[test]
fn paths_with_a_comma_between_them_need_brackets() {
    let read = |keys: &str| parse("a", &format!("---\n{keys}\n---\n# Title\n"));
    assert!(read("must_not_touch: a.rs, b.rs").unwrap_err().to_string().contains("[a.rs, b.rs]"));
    assert_eq!(with_keys("writes: ['a, b.rs']").writes.len(), 1);
    assert_eq!(with_keys("checks: echo a, b").checks, ["echo a, b"]);
}
