//! Help, JSON, and the words that people and agents read.

use std::collections::BTreeSet;

use insta::assert_snapshot;
use serde_json::Value;

use crate::support::*;

pub fn commands(w: &World) -> BTreeSet<String> {
    listed_commands(&w.fleetlane(&["--help"], 0).stdout).map(str::to_owned).collect()
}

pub fn listed_commands(help: &str) -> impl Iterator<Item = &str> {
    let list = help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let names = list.filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    names.filter(|name| !["", "help"].contains(name))
}

#[test]
fn every_commands_help_has_an_example() {
    let w = bare_world();
    let commands = commands(&w);
    assert!(commands.contains("run"));
    for command in commands.iter().map(String::as_str).chain(["campaign start", "campaign add", "campaign end"]) {
        let help = w.say(&format!("{command} --help"), 0);
        has(help.split_once("Example").unwrap_or_default().1, &[&format!("fleetlane {command}")]);
    }
}

#[test]
fn every_command_prints_one_json_document_from_any_subfolder() {
    let mut w = world(PLANNERS);
    let script = r#"fleetlane pull --json >"$W/pull"; fleetlane tick 1 --evidence seen --json >"$W/tick"
        fleetlane release done --json >"$W/release"; work"#;
    w.task("a", "", script);
    write(w.root.join("beads.jsonl"), r#"{"id": "bd-1", "title": "From beads", "status": "open"}"#);
    w.task("b", "", "await never");
    fleetlane_testkit::write(w.root.join("later.md"), "# Later");
    write(w.root.join("rival.md"), "# Rival");
    w.commit("deep/er/file", "");
    w.repo.push("deep/er");
    w.without_agents();
    let calls = [
        "add ../../../tasks",
        "doctor",
        "completions bash",
        "man ../../../man",
        "schema",
        "connect claude --dry-run",
        "protect --clear",
        "board",
        "ready",
        "run --dry-run",
        "why a",
        "graph",
        "run a",
        "run a --detach",
        "dispatch b",
        "wait a",
        "status",
        "report",
        "show a",
        "diff a",
        "logs a",
        "logs a --tail 1",
        "send b Hello",
        "stop b",
        "retry b",
        "stop b",
        "decide b done --why elsewhere",
        "add ../../../later.md",
        "skip later",
        "queue later --as-is",
        "edit later --priority 0",
        "add ../../../rival.md --as-is",
        "hold later --why because",
        "collide later rival --why approach",
        "decisions --all",
        "decide later release --why now",
        "decide later choose --why better",
        "pause",
        "resume",
        "campaign start Ship\tit",
        "campaign add rival --why needed",
        "campaign",
        "campaign end",
        "cancel later",
        "plan ../../../later.md",
        "import beads ../../../beads.jsonl",
        "export",
        "clean",
        "init --force",
    ];
    // These have tests of their own.
    let mut covered = BTreeSet::from(["attach", "demo", "events", "mcp"].map(str::to_owned));
    for call in calls {
        let arguments: Vec<_> = call.split(' ').collect();
        assert!(w.json(&arguments).is_object(), "{call}");
        covered.insert(arguments[0].to_owned());
    }
    for command in ["pull", "tick", "release"] {
        assert!(serde_json::from_str::<Value>(&w.read(command)).unwrap().is_object());
        covered.insert(command.to_owned());
    }
    assert_eq!(covered, commands(&w));
}

#[test]
fn ready_lists_what_can_start_in_rank_order() {
    let w = world("");
    w.task("a-plain", "", "");
    w.task("b-needed", "", "");
    w.task("c-urgent", "priority: 0", "");
    w.task("d-waits", "needs: b-needed\npriority: 2", "");
    w.add();
    assert_eq!(each(&w.json(&["ready"])["tasks"], "id"), ["c-urgent", "b-needed", "a-plain"]);
    assert_eq!(each(&w.json(&["ready", "--limit", "1"])["tasks"], "id"), ["c-urgent"]);
}

#[test]
fn workers_start_by_priority_then_by_the_longest_chain_then_by_age() {
    let w = world(&format!("{NO_GATES}limits.workers = 1"));
    let roots = [("a-old", ""), ("b-young", ""), ("c-wide", ""), ("d-deep", ""), ("e-urgent", "priority: 1")];
    let waiting = [("c1", "needs: c-wide"), ("c2", "needs: c-wide"), ("d1", "needs: d-deep"), ("d2", "needs: d1")];
    roots.into_iter().chain(waiting).for_each(|(id, front)| w.task(id, front, "exit 1"));
    w.run(3);
    assert_eq!(w.started(), ["e-urgent", "d-deep", "c-wide", "a-old", "b-young"]);
}

#[test]
fn diff_shows_a_lanes_own_change_after_it_has_merged() {
    let w = world("");
    w.task("a", "", "work");
    w.task("b", "needs: a", "work");
    w.run(0);
    let diff = w.fleetlane(&["diff", "b"], 0).stdout;
    has(&diff, &["+++ b/b.txt", "+b"]);
    lacks(&diff, &["a.txt"]);
}

#[test]
fn a_workers_escape_sequences_never_reach_the_terminal() {
    let mut w = world("");
    w.env.insert("CLICOLOR_FORCE".to_owned(), "1".to_owned());
    let script = r#"say=$(printf '\033]0;TITLE\007'); echo "$say" | tee a.txt; fleetlane release failed --note "$say""#;
    w.task("a", "", script);
    lacks(&w.run(3).stdout, &["\x1b]", "\x07"]);
    for arguments in [&["status"][..], &["show", "a"], &["logs", "a"]] {
        lacks(&w.fleetlane(arguments, 0).stdout, &["\x1b]", "\x07"]);
    }
}

#[test]
fn a_closed_pipe_ends_a_command_quietly_and_no_color_is_obeyed() {
    let mut w = world(NO_GATES);
    w.task("a", "", "seq 100000 | tee a.txt");
    w.run(0);
    for command in ["--help", "status", "report", "schema", "diff a", "logs a", "logs a --tail 9", "events", "export"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let ended = w.command(&w.binary).args(command.split(' ')).stdout(writer).output().unwrap();
        assert_eq!((ended.status.code(), &*String::from_utf8_lossy(&ended.stderr)), (Some(0), ""), "{command}");
    }
    assert!(w.say("logs a --tail 2", 0).trim_end().ends_with("\n99999\n100000"));
    lacks(&w.say("logs a --tail 2", 0), &["99998"]);
    has(&w.say("--version", 0), &[env!("CARGO_PKG_VERSION")]);
    w.env.insert("CLICOLOR_FORCE".to_owned(), "1".to_owned());
    has(&w.say("show a", 0), &["\x1b["]);
    w.env.insert("NO_COLOR".to_owned(), "1".to_owned());
    lacks(&w.say("show a", 0), &["\x1b"]);
}

#[test]
#[cfg(target_os = "linux")]
fn output_that_cannot_be_written_is_an_error() {
    let w = world(NO_GATES);
    w.task("short", "", "work");
    w.task("long", "", "seq 100000 >long.txt");
    w.run(0);
    for command in ["status", "diff short", "diff long", "logs short", "events", "export"] {
        let full = std::fs::File::options().write(true).open("/dev/full").unwrap();
        let ended = w.command(&w.binary).args(command.split(' ')).stdout(full).output().unwrap();
        assert_eq!(ended.status.code(), Some(1), "{command}");
    }
}

#[test]
fn output_and_prompts_read_well() {
    let w = world("reviewers = ['first']\nlimits.workers = 1");
    w.commit("AGENTS.md", "Keep functions short.\n");
    w.check("if [ -f limit.txt ]; then echo 'limit.txt:1: too low'; exit 1; fi");
    w.task("dates", "writes: dates.txt", "work; fleetlane release done --note 'Dates parse.'");
    w.task("limit", "needs: dates", "echo $N >limit.txt");
    w.task("report", "needs: limit", "work");
    w.run(3);

    let mut settings = insta::Settings::clone_current();
    settings.add_filter(r"/\S*/fleetlane (release|pull|tick)", "[BIN]/fleetlane $1");
    settings.add_filter(r"\b[0-9a-f]{7,40}\b", "[SHA]");
    settings.add_filter(r"(\w{3} \d\d )?\d\d:\d\d(:\d\d)?", "[TIME]");
    settings.add_filter(r" +(\d+m ?)?\d+(\.\d+)?(ms|s|m)\b", " [DURATION]");
    settings.add_filter(r"job \d+", "job [N]");
    settings.set_omit_expression(true);
    settings.set_prepend_module_to_snapshot(false);
    settings.bind(|| {
        assert_snapshot!("status", w.fleetlane(&["status"], 0).stdout);
        assert_snapshot!("show_merged", w.fleetlane(&["show", "dates"], 0).stdout);
        assert_snapshot!("show_held", w.fleetlane(&["show", "limit"], 0).stdout);
        assert_snapshot!("error", w.fleetlane(&["run", "datse"], 2).stderr);
        assert_snapshot!("brief", w.prompt("dates", 1));
        assert_snapshot!("brief_after_a_failed_check", w.prompt("limit", 2));
        assert_snapshot!("review_prompt", w.prompt("dates", "first"));
    });
}
