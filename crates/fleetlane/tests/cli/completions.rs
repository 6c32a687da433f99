//! `completions`, as a shell calls them.

use crate::support::*;

#[test]
fn commands_and_task_ids_are_completed() {
    let w = world("");
    ["dates", "days", "other"].iter().for_each(|id| w.task(id, "", ""));
    w.add();
    let complete =
        |words: &str| w.sh(&format!("FLEETLANE_COMPLETE=fish '{}' -- fleetlane {words}", w.binary.display()));
    assert_eq!(complete("show da"), "dates\tDo dates\ndays\tDo days");
    assert_eq!(complete("add --needs ot"), "other\tDo other");
    assert_eq!(complete("add --id ot"), "");
    has(&complete("disp"), &["dispatch"]);
    has(&w.say("completions fish", 0), &["FLEETLANE_COMPLETE=fish"]);
    w.fleetlane(&["completions", "csh"], 2);
}
