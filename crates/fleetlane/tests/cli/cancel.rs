//! `cancel`, the decisions that it raises, and the way back.

use crate::support::*;

#[test]
fn a_cancelled_need_raises_a_decision_with_two_answers() {
    let w = world(NO_GATES);
    w.task("need", "", "work");
    w.task("goes-on", "needs: need", "work");
    w.task("ends", "needs: need", "work");
    w.add();
    let said = w.say("cancel need", 0);
    has(&said, &["Needs you", "fleetlane decide goes-on go-on", "fleetlane cancel ends"]);
    w.say("run", 3);
    assert!(w.started().is_empty());

    // It is in the last run's scope, so no further command is needed.
    w.say("decide goes-on go-on --why 'It can do without'", 0);
    until("it to land", || w.landed() == ["goes-on"]);
    assert_eq!(each(&w.json(&["show", "goes-on"])["decisions"], "why"), ["It can do without"]);
    assert_eq!(w.json(&["show", "ends"])["standing"]["group"], "needs-you");
    w.say("cancel ends", 0);
    w.say("run", 0);
    assert_eq!(w.started(), ["goes-on"]);
}

#[test]
fn a_cancelled_child_keeps_its_parent_open_until_the_operator_decides() {
    let w = world(NO_GATES);
    for parent in ["kept", "dropped"] {
        w.vague(parent, "", parent);
        w.task(&format!("{parent}-a"), &format!("parent: {parent}"), "work");
        w.task(&format!("{parent}-b"), &format!("parent: {parent}"), "work");
    }
    w.add();
    has(&w.say("decide kept go-on --why early", 3), &["no cancelled need or child"]);
    w.say("cancel kept-b dropped-b", 0);
    has(&w.say("run", 3), &["its child kept-b is cancelled", "fleetlane decide kept go-on"]);
    w.say("decide kept go-on --why enough", 0);
    w.say("cancel dropped", 0);
    assert_eq!([w.status("kept"), w.status("dropped"), w.status("dropped-a")], ["done", "cancelled", "done"]);
    has(&w.say("cancel kept", 3), &["kept is done"]);
}

#[test]
fn cancelling_a_parent_ends_all_below_it_and_keeps_their_work() {
    let w = world(NO_GATES);
    w.vague("top", "", "Top");
    w.vague("middle", "parent: top", "Middle");
    w.task("busy", "parent: middle", "echo half >half.txt; signal began; await never");
    w.task("later", "parent: top\nneeds: busy", "work");
    w.task("outside", "needs: later", "work");
    w.start();
    w.await_signal("began");

    let cancelled = w.json(&["cancel", "top"]);
    assert_eq!(each(&cancelled["tasks"], "status"), ["cancelled"; 4]);
    assert_eq!(each(&cancelled["left_waiting"], "id"), ["outside"]);
    assert!(!is_alive(&w.log("worker")[0].1));
    assert_eq!(w.git("show fleetlane/busy:half.txt"), "half");
}

#[test]
fn queue_brings_back_a_cancelled_or_a_skipped_task() {
    let w = world(NO_GATES);
    w.task("cancelled", "", "work");
    w.task("skipped", "", "if [ $N = 1 ]; then echo old >old.txt; save; exit 1; fi; work");
    w.task("after", "needs: [cancelled, skipped]", "work");
    w.add();
    w.say("cancel cancelled", 0);
    w.say("run", 3);
    let old = w.git("rev-parse fleetlane/skipped");
    w.say("skip skipped", 0);

    w.say("queue cancelled skipped", 0);
    w.say("run", 0);
    assert_eq!(sorted(w.landed()), ["after", "cancelled", "skipped"]);
    assert!(!w.files("main").contains(&"old.txt".to_owned()));
    has(&w.git(&format!("for-each-ref --contains {old}")), &["refs/fleetlane/saved/"]);
}
