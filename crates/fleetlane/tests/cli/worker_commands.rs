//! What a job may ask of Fleetlane, and what it may not.

use crate::interface::commands;
use crate::support::*;

/// A worker's `try NAME ARGUMENT...` keeps a command's output and exit status in `$W/NAME`.
const TRY: &str = r#"try() { name=$1; shift; fleetlane "$@" >"$W/$name" 2>&1; echo "exit $?" >>"$W/$name"; }
"#;

#[test]
fn tick_records_evidence_for_a_criterion_that_exists() {
    let w = world(NO_GATES);
    let script = "try zero tick 0 --evidence x; try two tick 2 --evidence x; try word tick one --evidence x
        try blank tick 1 --evidence ' '; try bare tick 1
        try first tick 1 --evidence draft; try again tick 1 --evidence '--flag works'; work";
    w.task("a", "", &format!("{TRY}{script}"));
    w.run(0);
    for name in ["zero", "two"] {
        has(&w.read(name), &["from 1 to 1", "fleetlane pull", "exit 2"]);
    }
    for name in ["word", "blank", "bare"] {
        has(&w.read(name), &["exit 2"]);
    }
    assert_eq!(w.lane("a")["ticks"], serde_json::json!({"1": "--flag works"}));
    has(&w.say("tick 1 --evidence x", 3), &["not a worker's job"]);
}

#[test]
fn every_other_command_is_refused_inside_a_job() {
    let w = world(NO_GATES);
    let mut others = commands(&w);
    others.retain(|name| !["pull", "tick", "release"].contains(&name.as_str()));
    let calls: String = others.iter().map(|name| format!("try 1.{name} {name}; try 2.{name} {name} other\n")).collect();
    w.task("a", "", &format!("{TRY}{calls}work"));
    w.task("other", "", "");
    w.add();
    w.say("run a", 0);
    for name in others.iter().flat_map(|name| [format!("1.{name}"), format!("2.{name}")]) {
        has(&w.read(&name), &["only `pull`, `tick` and `release`", "exit 3"]);
    }
    assert_eq!(w.ready(), ["other"]);
}

#[test]
fn a_finished_job_can_change_nothing() {
    let w = world(NO_GATES);
    let script = r#"if [ $N = 1 ]; then export -p | grep FLEETLANE_ >"$W/first"; exit 1; fi
        (. "$W/first"; try tick tick 1 --evidence late; try release release failed --note late); work"#;
    w.task("a", "", &format!("{TRY}{script}"));
    w.run(3);
    w.retry("a", &[], 0);
    for name in ["tick", "release"] {
        has(&w.read(name), &["this job has ended", "exit 3"]);
    }
    lacks(&w.say("show a --json", 0), &["\"late\""]);
}

#[test]
fn a_secret_in_evidence_is_masked() {
    const SECRET: &str = "made-up-0123456789abcdef";
    let mut w = world(&format!("pass_env = ['NPM_TOKEN']\n{NO_GATES}"));
    w.env.insert("NPM_TOKEN".to_owned(), SECRET.to_owned());
    w.task(
        "look",
        "workflow: qa",
        r#"fleetlane tick 1 --evidence "logged in with $NPM_TOKEN"; fleetlane release done"#,
    );
    w.run(0);
    assert_eq!(w.lane("look")["ticks"]["1"], "logged in with [secret]");
    assert_eq!(w.sh(&format!("find .git/fleetlane -type f -exec grep -l {SECRET} {{}} + || true")), "");
}
