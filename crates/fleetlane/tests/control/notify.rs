//! `[notify]`.

use crate::support::*;

fn notifying(more: &str) -> World {
    let w = world(&format!("{NO_GATES}[notify]\ncommand = ['../notify.sh']\n{more}"));
    write_script(w.root.join("notify.sh"), r#"printf '%s\n==\n' "$1" >>"$W/told""#);
    write(w.root.join("told"), "");
    w
}

#[test]
fn a_new_decision_is_told_once_and_a_merge_or_the_operators_own_hold_is_not() {
    let w = notifying("cooldown = '1s'");
    w.task("fine", "", "work");
    w.task("mine", "", "work");
    w.add();
    w.say("hold mine --why later", 0);
    w.say("run", 3);
    assert_eq!(w.read("told"), "");

    w.task("asks", "", "fleetlane release blocked --note 'Which $(port)?'");
    w.run(3);
    w.say("run", 3);
    has(&w.read("told"), &["1 new decision", "asks: the worker reports blocked: Which $(port)?"]);
    assert_eq!(w.read("told").matches("==").count(), 1);
}

#[test]
fn nothing_is_told_during_the_cool_down_and_nothing_is_forgotten() {
    let w = notifying("cooldown = '1h'");
    w.task("a", "", "exit 1");
    w.run(3);
    w.task("b", "", "exit 1");
    w.task("c", "", "exit 1");
    w.run(3);
    assert_eq!(w.read("told").matches("==").count(), 1);

    w.configure(&format!("{NO_GATES}[notify]\ncommand = ['../notify.sh']\ncooldown = '1s'"));
    w.say("run", 3);
    until("the second message", || w.read("told").matches("==").count() == 2);
    has(w.read("told").split_once("==").unwrap().1, &["2 new decisions", "\nb: ", "\nc: "]);
}

#[test]
fn a_command_that_fails_shows_and_holds_nothing() {
    let w = notifying("");
    write_script(w.root.join("notify.sh"), "echo 'no such channel' >&2; exit 1");
    w.task("a", "", "exit 1");
    w.task("b", "", "work");
    has(&w.run(3).stdout, &["the `notify` command", "no such channel"]);
    assert_eq!(w.landed(), ["b"]);
}

#[test]
fn a_task_that_can_get_no_lane_is_told_of() {
    let w = notifying("cooldown = '1s'\n[repos.api]\npath = '../api'");
    w.sh("git init -q -b main ../api; cd ../api; echo 'checks = []' >fleetlane.toml; git add -A; git commit -qm first");
    w.task("a", "", "mv \"$W/api\" \"$W/gone\"; work");
    w.task("b", "needs: a\nrepo: api", "work");
    w.run(3);
    has(&w.read("told"), &["b: the repository api is missing"]);
}

#[test]
fn what_the_graph_asks_is_told_once() {
    let w = notifying("cooldown = '1ms'");
    [("gone", ""), ("left", "needs: gone"), ("one", ""), ("other", "")]
        .iter()
        .for_each(|(id, front)| w.task(id, front, "work"));
    w.add();
    let twin = "add 'Do left' --id twin";
    for command in ["cancel gone", twin, "hold one --until-merged other --why later", "edit other --needs one"] {
        w.say(command, 0);
    }
    w.say("run", 3);
    w.say("run", 3);
    has(&w.read("told"), &["3 new decisions", "left: needs gone", "twin: it seems to repeat", "one: held"]);
    assert_eq!(w.read("told").matches("==").count(), 1);
}
