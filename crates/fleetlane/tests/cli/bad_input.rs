//! Bad input gets a cause and a next step, and changes nothing.

use serde_json::Value;

use crate::support::*;

/// Expects exit status 2, with these words in the error, as text and as JSON.
#[track_caller]
fn refused(w: &World, arguments: &[&str], words: &[&str]) {
    let ran = w.fleetlane(arguments, 2);
    has(&ran.stderr, &[&["error: ", "hint: "], words].concat());
    assert_eq!(ran.stdout, "");
    let json: Value = serde_json::from_str(&w.fleetlane(&[arguments, &["--json"]].concat(), 2).stdout).unwrap();
    for field in ["kind", "message", "hint"] {
        assert_ne!(text(&json["error"][field]), "");
    }
}

/// All that a command could have changed.
fn state(w: &World) -> (String, Vec<Value>, Vec<Value>) {
    let tasks = w.json(&["status"])["tasks"].take();
    (w.sh("git for-each-ref; git status --short; git worktree list"), each(&tasks, "id"), each(&tasks, "status"))
}

#[test]
fn outside_a_repository_nothing_is_made() {
    let mut w = bare_world();
    w.without_agents();
    w.repo = w.root.join("tasks");
    for arguments in [&["init"][..], &["status"], &["run", "fix the test"], &["add", "fix the test"]] {
        refused(&w, arguments, &["git init"]);
    }
    assert_eq!(w.repo.read_dir().unwrap().count(), 0);
}

#[test]
fn a_repository_without_commits_is_told_to_make_one() {
    let mut w = world("");
    w.sh("rm -rf .git; git init -q -b main; mv fleetlane.toml ..");
    let path = w.env["PATH"].clone();
    w.without_agents();
    refused(&w, &["init"], &["commit"]);
    assert!(!w.repo.join("fleetlane.toml").exists());

    w.env.insert("PATH".to_owned(), path);
    w.sh("mv ../fleetlane.toml .");
    refused(&w, &["run", "fix the test"], &["commit"]);
    assert!(state(&w).1.is_empty());
}

#[test]
fn without_a_configuration_every_command_points_to_init() {
    let w = bare_world();
    for arguments in [&["status"][..], &["ready"], &["dispatch"], &["run", "fix the test"], &["add", "fix the test"]] {
        refused(&w, arguments, &["fleetlane init"]);
    }
    assert!(!w.repo.join(".git/fleetlane").exists());
}

#[test]
fn a_configuration_that_cannot_work_claims_nothing() {
    let mut w = world("");
    w.without_agents();
    w.task("a", "", "work");
    w.add();
    let faults = [
        ("roles.builder = { agent = 'claude' }", &["claude", "install"][..]),
        ("roles.second = { agent = 'codex' }", &["codex", "install"]),
        ("roles.builder = { agent = 'command', command = ['no-such-agent'] }", &["no-such-agent"]),
        ("roles.builder = { agent = 'clod' }", &["clod", "claude"]),
        ("reviewers = ['nobody']", &["nobody"]),
        ("base = 'trunk'", &["trunk"]),
        ("limits.workers = 0", &["line"]),
        ("limits.timeout = 'soon'", &["soon"]),
    ];
    for (change, words) in faults {
        w.configure(change);
        let before = state(&w);
        for arguments in [&["run"][..], &["dispatch", "a"], &["run", "fix the test"]] {
            refused(&w, arguments, words);
        }
        assert_eq!(state(&w), before, "{change}");
    }
}

#[test]
fn an_unknown_key_names_its_line_and_a_missing_one_its_name() {
    let w = world("");
    let good = w.local("fleetlane.toml");
    write(w.repo.join("fleetlane.toml"), format!("\n\nchekcs = []\n{good}"));
    refused(&w, &["run", "fix the test"], &["chekcs", "line 3"]);
    for key in ["checks", "reviewers"] {
        let without: Vec<_> = good.lines().filter(|line| !line.starts_with(key)).collect();
        write(w.repo.join("fleetlane.toml"), without.join("\n"));
        refused(&w, &["run", "fix the test"], &[key]);
    }
    assert!(state(&w).1.is_empty());
}

#[test]
fn a_mistyped_id_never_becomes_a_task_or_acts_on_the_others() {
    let w = world("");
    w.task("a", "", "work");
    w.add();
    let before = state(&w);
    for command in ["run", "dispatch", "wait", "stop", "skip"] {
        refused(&w, &[command, "a", "typo"], &["typo"]);
    }
    for command in ["run", "add", "show", "diff", "logs", "retry"] {
        refused(&w, &[command, "typo"], &["typo"]);
    }
    assert_eq!(state(&w), before);
}

#[test]
fn one_bad_file_refuses_the_whole_batch() {
    let w = world("");
    w.task("good", "", "work");
    w.task("other", "needs: bad", "work");
    let faults = [
        ("needs: other", &["bad needs other, other needs bad"][..]),
        ("needs: bad", &["bad"]),
        ("needs: nowhere", &["nowhere"]),
        ("wirtes: src", &["wirtes", "bad.md"]),
        ("priority: 9", &["priority", "bad.md"]),
        ("writes: ['../outside']", &["../outside"]),
        ("writes: [", &["bad.md"]),
    ];
    for (front, words) in faults {
        w.task("bad", front, "work");
        refused(&w, &["add", "../tasks"], words);
        assert!(state(&w).1.is_empty(), "{front}");
    }
}

#[test]
fn a_task_with_an_unknown_role_is_not_claimed_and_the_others_go_on() {
    let w = world("");
    w.task("odd", "role: nobody", "work");
    w.task("good", "", "work");
    w.add();
    let before = state(&w);
    refused(&w, &["run", "odd"], &["nobody"]);
    refused(&w, &["dispatch", "odd"], &["nobody"]);
    assert_eq!(state(&w), before);

    has(&w.fleetlane(&["run"], 3).stdout, &["nobody"]);
    assert_eq!(w.started(), ["good"]);
}

#[test]
fn bad_usage_is_an_error_document_too() {
    let w = world("");
    for arguments in [&["frobnicate"][..], &["show"], &["stop"], &["wait", "--timeout", "soon"]] {
        assert_eq!(w.fleetlane(arguments, 2).stdout, "");
        let json: Value = serde_json::from_str(&w.fleetlane(&[arguments, &["--json"]].concat(), 2).stdout).unwrap();
        assert_eq!(json["error"]["kind"], "usage");
    }
}

#[test]
fn without_a_git_identity_no_worker_is_paid() {
    let w = world("");
    write(w.root.join("home/.gitconfig"), "[user]\nuseConfigOnly = true\n");
    refused(&w, &["run", "fix the test"], &["user.email"]);
    assert!(w.started().is_empty());
}
