//! The guard, on what real tmux makes of a target. Nothing here runs the commands that it is asked about.

use crate::support::scripted;

#[test]
fn only_the_panes_of_running_jobs_and_protected_ones_are_kept_from_closing() {
    let w = scripted("tmux");
    w.task("a", "", "await go; work");
    w.dispatch("a");
    let pane = w.pane("a");
    let session = w.tmux(&format!("display-message -p -t {pane} '#S'"));
    w.tmux("new-session -d -s other cat");
    w.open((80, 24), &format!("'{}' protect", w.binary.display()));
    w.sees("may not close");
    w.person("new-window -d -n spare cat");

    for command in [
        format!("kill-pane -t {pane}"),
        format!("ls \\; killw -t{pane}"),
        format!("kill-ses -t {}", &session[..8]),
        format!("respawn-pane -k -t {session}"),
        "kill-session -a -t other".to_owned(),
        "kill-session -t \"$name\"".to_owned(),
        "kill-server".to_owned(),
    ] {
        let objection = w.objection(&format!("tmux -L fleetlane {command}")).unwrap_or_default();
        assert!(objection.contains("the pane of a, mid-turn"), "{command}: {objection}");
    }
    assert!(w.objection("pkill -9 tmux").is_some());
    assert!(w.objection("tmux -L person kill-window -t :0").unwrap().contains("a protected pane"));
    for command in ["-L fleetlane kill-session -t other", "-L fleetlane ls", "-L person killw -t spare", "kill-server"]
    {
        assert_eq!(w.objection(&format!("tmux {command}")), None, "{command}");
    }
    w.signal("go");
    w.await_merge("a");
    assert_eq!(w.objection("tmux -L fleetlane kill-server"), None);
}
