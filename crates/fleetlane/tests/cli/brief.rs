//! What a worker is told, and the commands that it has.

use crate::support::*;

#[test]
fn the_brief_holds_the_task_its_bounds_and_the_bases_instructions() {
    let w = world("limits.attempts = 3\nshared = ['deps.lock']");
    w.commit("AGENTS.md", "RULE-FOR-AGENTS\n");
    w.commit("CLAUDE.md", "RULE-FOR-CLAUDE\n");
    let base = w.git("rev-parse main");
    w.git("switch -qc mine");
    w.commit("AGENTS.md", "NOT-ON-THE-BASE\n");
    w.task("a", "writes: [a.txt, 'src/a/**']\nmust_not_touch: src/a/frozen\nchecks: test -f a.txt", "work");
    w.run(0);

    let brief = w.prompt("a", 1);
    has(&brief, &["Do a", "GOAL-a", "It works.", "fleetlane/a", &base, "1 of 3"]);
    has(&brief, &["src/a/**", "src/a/frozen", "deps.lock", r#"sh "$W/check.sh""#, "test -f a.txt"]);
    has(&brief, &["RULE-FOR-AGENTS", "RULE-FOR-CLAUDE", "release done", "blocked"]);
    lacks(&brief, &["NOT-ON-THE-BASE"]);
}

#[test]
fn the_brief_names_the_paths_of_live_lanes_and_not_of_merged_ones() {
    let w = world("");
    w.task("live", "writes: [live.txt, 'live-paths/**']", "signal began; await go; work");
    w.task("over", "writes: [over.txt, 'merged-paths/**']", "await began; work");
    w.task("a", "needs: over", "work; signal go");
    w.run(0);
    has(&w.prompt("a", 1), &["live-paths/**"]);
    lacks(&w.prompt("a", 1), &["merged-paths"]);
}

#[test]
fn lanes_that_start_together_know_each_others_paths() {
    let w = world("");
    w.task("a", "writes: [a.txt, 'of-a/**']", "signal a; await b; work");
    w.task("b", "writes: [b.txt, 'of-b/**']", "signal b; await a; work");
    w.run(0);
    has(&w.prompt("a", 1), &["of-b/**"]);
    has(&w.prompt("b", 1), &["of-a/**"]);
}

#[test]
fn a_long_task_arrives_byte_for_byte_and_meets_no_shell() {
    let w = world("");
    let line =
        "$(touch \"$W/ran\") `touch \"$W/ran\"` 'é' \"日本\" \\n\t%s {brief} {id} {root} {{ x }} <b>&amp; $HOME\n";
    let goal = format!("{}The end.", line.repeat(6_000));
    assert!(goal.len() > 500_000);
    let title = "Quote `touch \"$W/ran\"` and $(touch \"$W/ran\")";
    write(w.root.join("tasks/a.md"), format!("# {title}\n\n## Goal\n{goal}\n\n## Acceptance\n- It works.\n"));
    w.worker("a", r#"fleetlane pull --json >"$W/pulled"; echo a >a.txt"#);
    w.run(0);

    for reader in ["1", "first", "second"] {
        assert!(w.prompt("a", reader).contains(&goal), "{reader} got another text");
    }
    let pulled: serde_json::Value = serde_json::from_str(&w.read("pulled")).unwrap();
    assert!(pulled["brief"] == w.prompt("a", 1));
    assert!(!w.root.join("ran").exists());
}

#[test]
fn an_agent_that_never_reads_a_long_brief_still_ends() {
    let w = world("roles.builder = { agent = 'command', command = ['sh', '-c', 'echo a >a.txt'] }");
    write(w.root.join("tasks/a.md"), format!("# A\n## Goal\n{}\n## Acceptance\n- It works.", "word ".repeat(60_000)));
    w.run(0);
    assert_eq!(w.landed(), ["a"]);
}

#[test]
fn a_tasks_role_wraps_its_brief() {
    let role =
        r#"roles.special = { agent = "command", command = ["sh", "{root}/special.sh"], prompt = "/do {id}\n{brief}" }"#;
    let w = world(role);
    write(w.repo.join("special.sh"), "cat >got.txt");
    w.task("a", "role: special", "exit 1");
    w.run(0);
    let got = w.git("show main:got.txt");
    assert!(got.starts_with("/do a\n"), "{got}");
    has(&got, &["GOAL-a"]);
}

#[test]
fn a_worker_is_refused_every_command_but_its_own() {
    let w = world("");
    let script = r#"for command in pull 'release done' 'skip other' 'add README.md' status run 'stop --all'; do
        fleetlane $command >/dev/null 2>&1; printf '%s ' $? >>"$W/codes"
    done; work"#;
    w.task("a", "", script);
    w.task("other", "needs: a", "work");
    w.run(0);
    assert_eq!(w.read("codes"), "0 0 3 3 3 3 3 ");
    assert_eq!(w.landed(), ["a", "other"]);
    w.fleetlane(&["release", "done"], 3);
}
