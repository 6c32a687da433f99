//! Any program in a pane of tmux.

use fleetlane_testkit::{until, write};

use crate::support::scripted;

const CUT_OFF: &str = "if [ $N = 1 ]; then echo half >half.txt; signal written; await never; else work; fi";

#[test]
fn a_pane_is_labelled_shows_its_job_and_takes_keys() {
    let mut w = scripted("tmux");
    w.env.insert("NPM_TOKEN".into(), "a-made-up-secret-value".into());
    write(w.root.join("home/.tmux.conf"), "new-session -d -n their-own cat");
    w.task("a", "", "echo \"in $TMUX_PANE\"; read -r said </dev/tty; echo \"$said\" >a.txt; save");
    w.dispatch("a");
    let pane = w.pane("a");
    assert_eq!(w.tmux("list-windows -a -F '#W'"), "ticket:a");
    until("its output", || w.tmux(&format!("capture-pane -p -t {pane}")).contains(&format!("in {pane}")));
    assert!(!w.tmux("show-environment -g").contains("a-made-up-secret-value"));
    assert!(w.fleetlane(&["attach", "a"], 0).stdout.contains(&format!("attach-session -t '{pane}'")));
    w.tmux(&format!("send-keys -t {pane} typed Enter"));
    w.fleetlane(&["wait", "a"], 0);
    assert_eq!(w.git("show main:a.txt"), "typed");
    assert!(w.fleetlane(&["logs", "a"], 0).stdout.contains(&format!("in {pane}")));
    assert!(w.fleetlane(&["attach", "a"], 3).stderr.contains("its lane has ended"));
}

#[test]
fn a_closed_pane_a_dead_server_and_ctrl_c_cost_no_work_and_no_attempt() {
    for (end, event) in
        [("kill-pane", "lost its pane"), ("kill-server", "lost its pane"), ("send-keys C-c", "was stopped")]
    {
        let w = scripted("tmux");
        w.task("a", "", CUT_OFF);
        w.dispatch("a");
        w.await_signal("written");
        w.tmux(end);
        w.fleetlane(&["wait", "a"], 0);
        assert_eq!((w.git("show main:half.txt").as_str(), &w.lane("a")["attempts"]), ("half", &1.into()));
        assert!(w.fleetlane(&["events"], 0).stdout.contains(event));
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
    w.attach("a");
    until("the job's screen", || w.sh("tmux -L person capture-pane -p").contains("ASKING"));
    w.sh("tmux -L person send-keys hello Enter");
    w.fleetlane(&["wait", "a"], 0);
    assert_eq!(w.git("show main:a.txt"), "hello");
}

#[test]
fn a_persons_time_is_not_the_jobs() {
    let w = scripted("tmux");
    w.commit("fleetlane.toml", &format!("{}[limits]\ntimeout = '3s'\nattempts = 1\n", w.read("repo/fleetlane.toml")));
    w.task("a", "", "await go; work");
    w.task("b", "", "await never");
    w.dispatch("a");
    // On a slow machine the time can run out before the person has come. Then it begins again.
    until("a person in the running job", || {
        let (lane, sh) = (w.lane("a"), |script: &str| w.sh(&format!("{script} 2>/dev/null || :")));
        if lane["state"] == "held" {
            w.fleetlane(&["retry", "a"], 0);
        }
        sh(&format!("tmux -L person new-session -d -s one '{}' attach a", w.binary.display()));
        lane["pane"].as_str().is_some_and(|pane| sh("tmux -L fleetlane list-clients -F '#{pane_id}'") == pane)
    });
    // Its job is the younger one.
    w.fleetlane(&["dispatch", "b"], 0);
    assert!(w.fleetlane(&["wait", "b"], 3).stdout.contains("timed out"));
    w.signal("go");
    w.fleetlane(&["wait", "a"], 0);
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
fn each_kind_of_job_has_its_own_label() {
    let w = scripted("tmux");
    let role = |(name, script): (&str, &str)| {
        let command = format!("['sh', '{{root}}/../{script}.sh', '{name}']");
        format!("roles.{name} = {{ agent = 'command', command = {command}, runner = 'tmux' }}\n")
    };
    let roles = [("first", "reviewer"), ("shaper", "reviewer"), ("premise", "reviewer"), ("qa", "worker")];
    w.configure(&roles.map(role).concat());
    let label = |signal: &str| {
        w.await_signal(signal);
        until("one pane", || w.tmux("list-windows -a").lines().count() == 1);
        w.tmux("list-windows -a -F '#W'")
    };
    w.reviewer("first", "signal reviewing; await go; pass");
    w.task("a", "", "work");
    w.task("b", "needs: [a]\nworkflow: qa", "signal testing; await never");
    w.add();
    w.fleetlane(&["run", "--detach"], 0);
    assert_eq!(label("reviewing"), "review:a");
    w.signal("go");
    assert_eq!(label("testing"), "qa:b");
    w.fleetlane(&["stop", "b"], 0);

    w.reviewer("shaper", "signal planning; await never");
    let mut plan = w.spawn(&["plan", "Make it better"]);
    assert_eq!(label("planning"), "spec:plan");
    plan.kill().and_then(|()| plan.wait()).unwrap();
}
