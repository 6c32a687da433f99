//! `edit`: by options, from a file and in an editor.

use serde_json::json;

use crate::support::*;

fn with_editor(script: &str) -> World {
    let mut w = world("");
    write_script(w.root.join("editor"), &format!("test \"$1\" = --wait || exit 9; file=$2\n{script}"));
    w.env.insert("EDITOR".to_owned(), format!("{} --wait", w.root.join("editor").display()));
    w.task("a", "writes: 'src/**'\nticket: X-1", "");
    w.add();
    w
}

#[test]
fn options_set_replace_and_clear_fields() {
    let w = world("");
    w.task("a", "writes: old.txt\nticket: X-1", "");
    w.task("b", "", "");
    w.add();
    w.say("edit a --needs b --priority 0 --criterion One --criterion '-2 is refused' --writes 'src/**' --qa", 0);
    let shown = w.json(&["show", "a"]);
    assert_eq!(
        json!(["needs", "priority", "criteria", "writes", "ticket"].map(|field| &shown[field])),
        json!([["b"], 0, ["One", "-2 is refused"], ["src/**"], "X-1"])
    );
    assert_eq!((w.ready(), w.status("a-qa")), (vec![json!("b")], "queued".into()));

    w.say("edit a --needs '' --ticket ''", 0);
    assert_eq!(w.ready(), ["a", "b"]);
    assert!(w.json(&["show", "a"])["ticket"].is_null());
    has(&w.say("edit a --criterion ''", 0), &["draft", "no acceptance criteria"]);
}

#[test]
fn a_new_title_replaces_the_words_that_stood_in_for_goal_and_criterion() {
    let w = world("");
    w.say("add 'Parse dtaes' --id a", 0);
    w.say("edit a --title 'Parse dates'", 0);
    lacks(&w.say("export", 0), &["dtaes"]);
}

#[test]
fn a_bad_option_changes_nothing() {
    let w = world("");
    w.task("a", "", "");
    w.add();
    let before = w.say("export", 0);
    let cases = [
        ("--priority 9", "--priority"),
        ("--needs nowhere", "nowhere"),
        ("--writes ../up", "--writes"),
        ("--workflow nope", "no workflow nope"),
        ("--title ' '", "needs a title"),
        ("--file ../tasks/a.md", "--file is the whole task"),
    ];
    for (options, cause) in cases {
        has(&w.say(&format!("edit a --goal Other {options}"), 2), &[cause]);
    }
    has(&w.say("edit a", 2), &["no editor", "set EDITOR"]);
    assert_eq!(w.say("export", 0), before);
}

#[test]
fn the_editor_gets_the_task_as_a_file() {
    let w = with_editor(r#"text=$(sed 's/It works/It flies/' "$file"); echo "$text" >"$file""#);
    has(&w.say("edit a", 0), &["updated"]);
    let shown = w.json(&["show", "a"]);
    assert_eq!([&shown["criteria"][0], &shown["writes"][0], &shown["ticket"]], ["It flies.", "src/**", "X-1"]);
    has(&w.say("edit a", 0), &["unchanged"]);
    assert_eq!(w.sh("find ../tmp -name 'a-*'"), "");
}

#[test]
fn a_bad_edit_keeps_the_users_text_and_says_how_to_use_it() {
    let w = with_editor(r#"printf -- '---\nneeds: later\n---\n# Hard work\n## Acceptance\n- Kept\n' >"$file""#);
    let said = w.say("edit a", 2);
    assert_eq!(w.json(&["show", "a"])["title"], "Do a");
    w.say("add 'Come later' --id later", 0);
    w.say(said.split_once("your text is kept: fleetlane ").unwrap().1, 0);
    assert_eq!(w.json(&["show", "a"])["title"], "Hard work");
}

#[test]
fn an_editor_that_fails_or_is_overtaken_changes_nothing() {
    let w = with_editor(r#"echo '- More' >>"$file"; exit 1"#);
    has(&w.say("edit a", 2), &["the editor ended", "your text is kept"]);
    let script = format!(r#"echo '- More' >>"$2"; '{}' edit a --priority 0"#, w.binary.display());
    write_script(w.root.join("editor"), &script);
    has(&w.say("edit a", 2), &["changed while you edited it", "your text is kept"]);
    assert_eq!(w.json(&["show", "a"])["criteria"], json!(["It works."]));
}

#[test]
fn an_edit_that_unblocks_a_task_in_a_runs_scope_starts_a_conductor() {
    let w = world(NO_GATES);
    w.task("a", "", "exit 1");
    w.task("b", "needs: a", "work");
    w.run(3);
    w.say("edit b --needs ''", 0);
    until("b to land", || w.landed() == ["b"]);
}

#[test]
fn an_edit_is_stored_even_if_the_binary_is_gone_before_a_conductor_can_start() {
    let mut w = world(NO_GATES);
    w.task("a", "", "exit 1");
    w.task("b", "needs: a", "work");
    w.run(3);
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let old = folder.path().join("fleetlane");
    std::fs::hard_link(&w.binary, &old).unwrap();
    let editor = format!("rm '{}'; printf '# Free\\n## Acceptance\\n- It works.' >", old.display());
    w.env.insert("EDITOR".to_owned(), editor);

    let installed = std::mem::replace(&mut w.binary, old);
    has(&w.say("edit b", 1), &["no conductor could be started", "fleetlane run"]);
    w.binary = installed;
    w.say("run b", 0);
}
