//! The board, on a terminal of 80 by 24.

use fleetlane_testkit::{until, write};

use crate::support::{Panes, scripted};

fn board(w: &Panes, before: &str) {
    w.open((80, 24), &format!("{before} '{}' board", w.binary.display()));
}

#[test]
fn a_person_reads_the_evidence_and_answers_a_decision_without_colour() {
    let w = scripted("process");
    w.task("held", "", r"printf 'said \033]0;title\007this\n'; echo $N >held.txt");
    w.task("next", "needs: held", "work");
    w.reviewer("first", "if [ $T = held ]; then block 'Off by one'; else pass; fi");
    w.run(3);
    board(&w, "NO_COLOR=1");
    let screen = w.sees("q quit");
    for words in ["1 for you", "Needs you", "> held", "Waiting", "needs held", "→ fleetlane retry held", "y decide"] {
        assert!(screen.contains(words), "{words}\n{screen}");
    }
    assert!(!["[31m", "[38;"].iter().any(|colour| w.person("capture-pane -p -e").contains(colour)));
    w.keys("Enter", "Evidence of held");
    w.keys("Space", "Off by one");
    w.keys("d", "+++ b/held.txt");
    w.keys("l", "review by second");
    w.keys("g", "said this");
    assert_ne!(w.person("display-message -p '#{pane_title}'"), "title");
    w.keys("q y", "2 sets the failed reviews aside");
    w.keys("2 Enter", "reason:");
    w.keys("'It is right' Enter", "2 merged");
    assert_eq!(w.lane("held")["decisions"][0]["why"], "It is right");
    w.keys("y", "Nothing needs you");
    w.keys("q", "ended with 0");
}

#[test]
fn a_person_dispatches_attaches_sends_stops_and_retries() {
    let w = scripted("tmux");
    w.task("a", "", "echo 'At work'; [ $N != 1 ] || await never; work");
    board(&w, "");
    w.sees("There are no tasks");
    w.add();
    w.sees("Ready");
    w.keys("a", "has not started");
    w.keys("n Enter", "Running");
    w.await_screen("a", "At work");
    w.keys("a", "leaves the job running");
    w.keys("C-b d", "q quit");
    w.keys("s '--mind the gap' Enter", "The message is stored");
    w.keys("x", "fleetlane stop a");
    w.keys("Escape", "q quit");
    assert_eq!(w.lane("a")["state"], "running");
    w.keys("x Enter", "Needs you");
    w.keys("r Enter", "1 merged");
    assert!(w.prompt("a", 2).contains("--mind the gap"));
}

#[test]
fn ten_thousand_tasks_can_be_browsed_and_an_idle_board_sleeps() {
    let w = scripted("process");
    let bead = |number| format!("{{\"id\":\"t-{number}\",\"title\":\"日本語 number {number}\",\"status\":\"open\"}}\n");
    write(w.root.join("beads.jsonl"), (1..=10_000).map(bead).collect::<String>());
    w.fleetlane(&["import", "beads", "../beads.jsonl", "--queue", "--as-is"], 0);
    board(&w, "exec");
    w.sees("Ready 10000");
    w.keys("G", "> t-10000");
    w.keys("/ 'number 777' Enter Down", "> t-7770");
    w.person("resize-window -x 12 -y 3");
    w.person("resize-window -x 120 -y 40");
    w.keys("Escape", "Ready 10000");

    // Every thread goes on sleeping, however often it is looked at.
    let pid = w.person("display-message -p '#{pane_pid}'");
    let wakings = || w.sh(&format!("cat /proc/{pid}/task/*/status | grep -E 'ctxt_switches|^State'"));
    until("the board to sleep", || {
        let first = wakings();
        !first.contains("running") && (0..200).all(|_| wakings() == first)
    });
}
