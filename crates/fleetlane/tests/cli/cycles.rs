//! A cycle refuses its whole batch.

use crate::support::*;

#[test]
fn a_cycle_names_its_tasks_and_their_files_and_nothing_is_added() {
    let cycles: [&[(&str, &str)]; 5] = [
        &[("aa", "needs: bb"), ("bb", "needs: cc"), ("cc", "needs: aa")],
        &[("aa", "parent: bb"), ("bb", "parent: aa")],
        &[("aa", ""), ("bb", "parent: aa\nneeds: aa")],
        &[("aa", "needs: bb"), ("bb", "parent: aa")],
        &[("aa", "needs: cc"), ("bb", "parent: aa"), ("cc", "needs: bb")],
    ];
    for cycle in cycles {
        let w = world("");
        w.task("innocent", "", "");
        cycle.iter().for_each(|(id, front)| w.task(id, front, ""));
        let said = w.say("add ../tasks", 2);
        let first = said.lines().next().unwrap();
        has(first, &["nothing was added", "wait for each other"]);
        for (id, _) in cycle {
            has(first, &[&format!(" {id} ")]);
            has(&said, &[&format!("tasks/{id}.md")]);
        }
        lacks(&said, &["innocent"]);
        assert_eq!(w.say("export", 0), "");
    }
}

#[test]
fn an_edit_cannot_close_a_cycle_through_stored_tasks() {
    let w = world("");
    w.task("top", "", "");
    w.task("part", "parent: top", "");
    w.task("after", "needs: part", "");
    w.add();
    let before = w.say("export", 0);
    for edit in ["top --needs after", "top --parent part", "part --needs after --priority 0"] {
        has(&w.say(&format!("edit {edit}"), 2), &["nothing was changed", "wait for each other"]);
    }
    has(&w.say("edit top --parent nowhere", 2), &["nowhere", "no such task"]);
    assert_eq!(w.say("export", 0), before);
}
