//! `init`, `doctor`, and the stock that a campaign takes.

use crate::support::*;

/// The level of each finding with this subject.
fn levels(w: &World, subjects: &[&str]) -> Vec<String> {
    let told: serde_json::Value = serde_json::from_str(&w.try_fleetlane(&["doctor", "--json"]).stdout).unwrap();
    let level = |subject: &&str| {
        let found = told["findings"].as_array().unwrap().iter().find(|it| it["subject"] == *subject);
        text(&found.unwrap_or_else(|| panic!("no {subject} in {told:#}"))["level"]).to_owned()
    };
    subjects.iter().map(level).collect()
}

#[test]
fn init_recognizes_the_server_by_asking_it() {
    let (w, gitea) = (unwired(), Gitea::create());
    w.git(&format!("remote add origin {}", gitea.remote()));
    let expected = json!({"kind": "gitea", "url": gitea.url, "repo": gitea.repo, "until": "pr-open-green"});
    assert_eq!(w.json(&["init"])["forge"], expected);
}

#[test]
fn doctor_reads_the_policy_with_a_writers_token_and_changes_nothing() {
    let (mut w, gitea) = hosted("until = 'merged'\nmerge = 'squash'");
    gitea.bot().log_in(&mut w);
    has(&w.say("doctor", 0), &["demands no check", "`required_checks`", "1 warning"]);

    gitea.protect(&["build"], json!({"required_approvals": 1}));
    write_script(w.repo.join(".git/hooks/pre-push"), "exit 1");
    let said = w.say("doctor", 0);
    has(&said, &["bot's, from GITEA_TOKEN", "build", "1 approval", "accepts a dry run"]);
    lacks(&said, &[&gitea.bot().token]);
    assert_eq!(w.git("ls-remote --heads origin").lines().count(), 1);
    assert!(!w.repo.join(".git/fleetlane").exists());

    gitea.api("PATCH", "", json!({"has_pull_requests": true, "allow_squash_merge": false}));
    has(&w.say("doctor", 3), &["does not allow squash", "set merge = "]);
}

#[test]
fn doctor_finds_a_base_that_the_forge_lacks_and_a_run_that_nothing_would_check() {
    let (w, _) = hosted("checks = []");
    assert_eq!(levels(&w, &["required checks"]), ["stop"]);
    w.configure("forge = 'gitea'\nbase = 'next'");
    has(&w.say("doctor", 3), &["origin has no branch next"]);
}

#[test]
fn doctor_tells_the_tokens_rights_from_gits() {
    let (mut w, gitea) = hosted("");
    gitea.bot().log_in(&mut w);
    gitea.api("PUT", "collaborators/bot", json!({"permission": "read"}));
    assert_eq!(levels(&w, &["token", "permissions", "fetch"]), ["ok", "stop", "ok"]);

    gitea.log_in(&mut w);
    w.env.insert("GITEA_TOKEN".into(), "made-up-and-wrong".into());
    assert_eq!(levels(&w, &["token", "fetch", "push"]), ["stop", "ok", "ok"]);
    lacks(&w.say("doctor", 3), &["made-up"]);

    w.env.remove("GITEA_TOKEN");
    w.git("config --global --unset credential.helper");
    assert_eq!(levels(&w, &["token", "fetch", "push"]), ["stop"; 3]);
    has(&w.say("doctor", 3), &["set GITEA_TOKEN", "credential helper"]);
}

#[test]
fn a_campaign_takes_stock_and_names_what_is_in_its_way() {
    let (w, gitea) = hosted("required_checks = 'lint'");
    gitea.protect(&["build"], json!({}));
    gitea.issue("Wanted", "");
    for branch in ["theirs", "fleetlane/b", "fleetlane/other"] {
        gitea.api("POST", "contents/x", json!({"new_branch": branch, "content": "eA=="}));
    }
    gitea.bot().api("POST", "pulls", json!({"title": "Mine", "head": "theirs", "base": "main", "body": "Fixes #1"}));
    w.task("a", "ticket: '#1'", "");
    w.task("b", "", "");
    w.add();
    let mut campaign = w.json(&["campaign", "start", "Ship it"])["campaign"].take();
    let stock = campaign["stock"][0].take();
    assert_eq!(stock["counts"], json!({"open_issues": 1, "open_pulls": 1, "branches": 4}));
    assert_eq!((each(&stock["rivals"], "task"), &stock["taken"]), (vec![json!("a")], &json!(["b"])));

    gitea.api("DELETE", "", json!(null));
    has(&w.say("campaign", 0), &["build, lint", "#2 by bot would close its ticket", "fleetlane/b is someone else's"]);
    w.say("campaign end", 0);
    let said = w.say("campaign start 'Ship it again'", 0);
    has(&said, &["Campaign 2", "not known"]);
    lacks(&said, &["0 issues"]);
}
