//! The inbox: every kind of question is in it, and its options work as they are printed.

use crate::inbox::Inbox;
use crate::support::*;

#[test]
fn every_option_for_spent_attempts_works() {
    let w = world(&format!("{NO_GATES}{PLANNERS}"));
    let ids = ["again", "advised", "widened", "reworked", "finished", "dropped"];
    for id in ids {
        w.task(id, &format!("writes: {id}.txt"), "work; echo stray >\"it's $T\"");
    }
    w.run(3);
    assert_eq!(w.subjects().len(), ids.len());
    has(text(&w.asked("again")["evidence"]), &["it's again"]);
    ["again", "advised"].into_iter().for_each(|id| w.worker(id, "rm \"it's $T\""));

    for option in
        ["retry again  #", "advised --note", "edit widened", "--rework reworked", "finished done", "skip dropped"]
    {
        w.paste(option);
    }
    w.say("wait again advised widened", 0);
    assert_eq!(sorted(w.landed()), ["advised", "again", "widened"]);
    has(&w.prompt("advised", 2), &["MY-WORDS"]);
    assert_eq!(["finished", "dropped", "repair"].map(|id| w.status(id)), ["done", "cancelled", "draft"]);
}

#[test]
fn a_workers_question_and_a_reviewers_objection_come_with_their_words() {
    let w = world("checks = []\nreviewers = ['first']\nlimits.review_rounds = 1");
    w.reviewer("first", "if [ $T = disputed ]; then block 'Year 0 is missing'; else pass; fi");
    w.task("asks", "", "if [ $N = 1 ]; then fleetlane release blocked --note 'Which port?'; else work; fi");
    w.task("disputed", "", "work");
    w.run(3);
    has(text(&w.asked("asks")["evidence"]), &["Which port?"]);
    has(text(&w.asked("disputed")["evidence"]), &["first: ", "Year 0 is missing"]);

    w.paste("asks --note");
    w.paste("overrule");
    w.settle(0);
    has(&w.prompt("asks", 2), &["MY-WORDS"]);
    has(&w.say("decisions", 0), &["Nothing needs you."]);

    let decision = &w.lane("disputed")["decisions"][0];
    has(text(&decision["by"]), &["Test"]);
    assert_eq!(decision["why"], "MY-WORDS");
    text(&decision["at"]).parse::<jiff::Timestamp>().unwrap();
    has(w.say("decisions --all", 0).split_once("Decided").unwrap().1, &["asks", "disputed", "Test", "MY-WORDS"]);
}

#[test]
fn questions_about_the_graph_are_there_too() {
    let w = world(NO_GATES);
    w.task("gone", "", "work");
    w.task("orphan", "needs: gone", "work");
    w.vague("vague", "", "Make it nice");
    w.task("patient", "needs: vague", "work");
    w.task("first", "ticket: T-1", "work");
    w.task("second", "ticket: T-1", "work");
    w.add();
    w.say("cancel gone", 0);
    w.say("run", 3);
    for (subject, option) in [("orphan", "go-on"), ("patient", "--as-is"), ("second", "--distinct")] {
        w.asked(subject);
        w.paste(option);
    }
    w.say("run", 0);
    assert_eq!(w.landed().len(), 5);
}

#[test]
fn a_red_base_is_one_question_however_many_lanes_it_holds() {
    let w = world("reviewers = []");
    w.check("test -f mended || { echo 'error: no database'; exit 1; }");
    ["a", "b", "c"].into_iter().for_each(|id| w.task(id, "", "work"));
    w.run(3);
    assert_eq!(w.subjects(), ["base"]);
    let asked = w.asked("base");
    assert_eq!(asked["tasks"], serde_json::json!(["a", "b", "c"]));
    has(text(&asked["evidence"]), &["no database"]);

    w.commit("mended", "");
    w.paste("fix main");
    assert_eq!(sorted(w.started()), ["a", "b", "c"]);
    assert_eq!(w.landed().len(), 3);
}

#[test]
fn a_file_in_the_way_and_a_worktree_that_stays_are_questions() {
    let w = world(&format!("{NO_GATES}teardown = 'cat \"$W/let-go\"'"));
    w.task("a", "", "work");
    write(w.repo.join("a.txt"), "mine");
    w.run(3);
    has(text(&w.asked("a")["question"]), &["a.txt"]);
    has(text(&w.asked("worktree")["evidence"]), &["let-go"]);

    write(w.root.join("let-go"), "");
    w.paste("clean");
    w.sh("rm a.txt");
    w.paste("run");
    assert!(w.subjects().is_empty());
}

#[test]
fn what_holds_up_the_most_comes_first() {
    let w = world(NO_GATES);
    w.task("alone", "", "exit 1");
    w.task("root", "", "exit 1");
    w.task("next", "needs: root", "work");
    w.task("last", "needs: next", "work");
    w.run(3);
    assert_eq!(w.subjects(), ["root", "alone"]);
    assert_eq!(w.asked("root")["waiting"], 2);
}
