//! Any program in a pane of tmux.

use fleetlane_testkit::until;

use crate::support::scripted;

const CUT_OFF: &str = "if [ $N = 1 ]; then echo half >half.txt; signal written; await never; else work; fi";

#[test]
fn a_pane_is_labelled_shows_its_job_and_takes_keys() {
    let mut w = scripted("tmux");
    w.env.insert("NPM_TOKEN".into(), "a-made-up-secret-value".into());
    w.task("a", "", "echo \"in $TMUX_PANE\"; read -r said </dev/tty; echo \"$said\" >a.txt; save");
    w.dispatch("a");
    let pane = w.pane("a");
    assert_eq!(w.tmux(&format!("display -p -t {pane} '#W'")), "ticket:a");
    until("its output", || w.tmux(&format!("capture-pane -p -t {pane}")).contains(&format!("in {pane}")));
    assert!(!w.tmux("show-environment -g").contains("a-made-up-secret-value"));
    assert!(w.fleetlane(&["attach", "a"], 0).stdout.contains(&format!("attach-session -t '{pane}'")));
    w.tmux(&format!("send-keys -t {pane} typed Enter"));
    w.fleetlane(&["wait", "a"], 0);
    assert_eq!(w.git("show main:a.txt"), "typed");
    assert!(w.fleetlane(&["logs", "a"], 0).stdout.contains(&format!("in {pane}")));
    assert!(w.fleetlane(&["attach", "a"], 3).stderr.contains("no job of a is running in a pane"));
}

#[test]
fn a_closed_pane_and_a_dead_server_cost_no_work_and_no_attempt() {
    for end in ["kill-pane", "kill-server"] {
        let w = scripted("tmux");
        w.task("a", "", CUT_OFF);
        w.dispatch("a");
        w.await_signal("written");
        w.tmux(end);
        w.fleetlane(&["wait", "a"], 0);
        assert_eq!((w.git("show main:half.txt").as_str(), &w.lane("a")["attempts"]), ("half", &1.into()));
        assert!(w.fleetlane(&["events"], 0).stdout.contains("lost its pane"));
    }
}

#[test]
fn a_pane_outlives_its_conductor_and_clean() {
    let w = scripted("tmux");
    w.task("a", "", "signal running; await go; work");
    w.add();
    let mut conductor = w.spawn(&["run"]);
    w.await_signal("running");
    let pane = w.pane("a");
    conductor.kill().and_then(|()| conductor.wait()).unwrap();
    w.try_fleetlane(&["clean"]);
    assert_eq!(w.tmux("list-panes -a -F '#{pane_id}'"), pane);
    w.signal("go");
    w.fleetlane(&["run"], 0);
    assert_eq!((w.landed(), w.started().len()), (vec!["a".to_owned()], 1));
}

#[test]
fn stop_closes_the_pane_and_keeps_the_work() {
    let w = scripted("tmux");
    w.task("a", "", CUT_OFF);
    w.dispatch("a");
    w.await_signal("written");
    w.fleetlane(&["stop", "a"], 0);
    assert_eq!(w.git("show fleetlane/a:half.txt"), "half");
    until("the pane to close", || w.tmux("list-panes -a 2>/dev/null || true").is_empty());
}

#[test]
fn a_person_attaches_from_another_terminal() {
    let w = scripted("tmux");
    w.task("a", "", "echo ASKING; read -r said </dev/tty; echo \"$said\" >a.txt; save");
    w.dispatch("a");
    w.pane("a");
    let binary = fleetlane_testkit::fleetlane_binary().unwrap();
    w.sh(&format!("tmux -L person new-session -d '{}' attach a", binary.display()));
    until("the job's screen", || w.sh("tmux -L person capture-pane -p").contains("ASKING"));
    w.sh("tmux -L person send-keys hello Enter");
    w.fleetlane(&["wait", "a"], 0);
    assert_eq!(w.git("show main:a.txt"), "hello");
}

#[test]
fn a_workers_own_tmux_and_pager_harm_no_pane() {
    let w = scripted("tmux");
    let own = "mkdir $W/own; export TMUX_TMPDIR=$W/own; tmux new-session -d cat; tmux kill-server";
    w.task("a", "", &format!("{own}; seq 500 >a.txt; save; git show"));
    w.run(0);
    assert_eq!(w.started(), ["a"]);
}

#[test]
fn a_reviewers_pane_has_its_own_label() {
    let w = scripted("tmux");
    let first =
        "roles.first = { agent = 'command', command = ['sh', '{root}/../reviewer.sh', 'first'], runner = 'tmux' }";
    w.configure(first);
    w.reviewer("first", "signal reviewing; await go; pass");
    w.task("a", "", "work");
    w.dispatch("a");
    w.await_signal("reviewing");
    assert_eq!(w.tmux("list-windows -a -F '#W'"), "review:a");
    w.signal("go");
    w.fleetlane(&["wait", "a"], 0);
}
