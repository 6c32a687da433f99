//! `init` finds the forge, and `doctor` finds what would stop a run.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::mpsc::{Receiver, channel};

use serde_json::Value;

use crate::support::*;

/// A server that gives this reply to every request, and hands over each request's head.
fn server(reply: &'static str) -> (String, Receiver<String>) {
    let (listener, (hand_over, requests)) = (TcpListener::bind("127.0.0.1:0").unwrap(), channel());
    let url = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let head = BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty());
            drop(hand_over.send(head.collect::<Vec<_>>().join("\n").to_lowercase()));
            drop(write!(stream, "HTTP/1.1 {reply}\r\nconnection: close\r\ncontent-length: 0\r\n\r\n"));
        }
    });
    (url, requests)
}

/// What is not ok, as `repository/subject: level`.
fn trouble(w: &World, code: i32) -> Vec<String> {
    let told: Value = serde_json::from_str(&w.fleetlane(&["doctor", "--json"], code).stdout).unwrap();
    assert_eq!(told["ok"], code == 0);
    let findings = told["findings"].as_array().unwrap().iter().filter(|finding| finding["level"] != "ok");
    let line = |it: &Value| {
        assert_ne!(text(&it["next_action"]), "");
        format!("{}/{}: {}", it["repo"].as_str().unwrap_or_default(), text(&it["subject"]), text(&it["level"]))
    };
    findings.map(line).collect()
}

#[test]
fn init_knows_github_by_its_name_and_leaves_the_merge_to_a_person_unless_told() {
    let mut w = bare_world();
    let (proxy, requests) = server("502 Bad Gateway");
    w.env.insert("ALL_PROXY".into(), proxy);
    w.git("remote add origin git@github.com:example/app.git");
    has(&w.say("init", 0), &["GitHub at https://github.com/example/app", "a person merges", "fleetlane doctor"]);
    has(&w.local("fleetlane.toml"), &["\nforge = \"github\"\n", "\nuntil = \"pr-open-green\"\n"]);
    assert_eq!(w.json(&["init", "--force", "--until", "merged"])["forge"]["until"], "merged");
    has(&w.local("fleetlane.toml"), &["\nuntil = \"merged\"\n"]);
    w.say("init --force --forge local", 0);
    lacks(&w.local("fleetlane.toml"), &["forge", "until"]);
    assert_eq!(requests.try_iter().count(), 0);
}

#[test]
fn init_asks_another_server_without_any_login_and_stays_local_if_it_is_no_forge() {
    let mut w = bare_world();
    w.env.extend(["GITEA_TOKEN", "GH_ENTERPRISE_TOKEN"].map(|name| (name.into(), "made-up-token".into())));
    let (url, requests) = server("404 Not Found");
    w.git(&format!("remote add origin {}/o/app.git", url.replace("//", "//me:made-up@")));
    let said = w.say("init", 0);
    has(&said, &["did not answer as GitHub or Gitea", "--forge gitea"]);
    assert_eq!(requests.try_iter().filter(|head| !head.contains("authorization")).count(), 2);
    lacks(&(said + &w.local("fleetlane.toml")), &["made-up", "forge ="]);

    w.say("init --force --forge gitea", 0);
    has(&w.local("fleetlane.toml"), &["forge = \"gitea\""]);
    assert_eq!(requests.try_iter().count(), 0);

    w.git(&format!("remote set-url origin {}/o/app.git", server("401 Unauthorized\r\nX-GitHub-Request-Id: 1").0));
    assert_eq!(w.json(&["init", "--force"])["forge"]["kind"], "github");
}

#[test]
fn init_writes_nothing_that_could_not_work() {
    let w = bare_world();
    has(&w.say("init --forge github", 2), &["no remote origin"]);
    has(&w.say("init --until pr-open-green", 2), &["no pull requests", "--forge"]);
    assert_eq!(w.git("status --short"), "");
}

#[test]
fn the_local_forge_has_no_issues_to_import_and_no_stock() {
    let w = world("");
    has(&w.say("import issues 12", 2), &["nothing was imported", "`forge`"]);
    has(&w.say("import issues twelve", 2), &["an issue's number"]);
    w.task("a", "", "");
    w.add();
    assert_eq!(w.json(&["campaign", "start", "Ship it"])["campaign"]["stock"], serde_json::json!([]));
}

#[test]
fn doctor_passes_a_sound_repository_and_leaves_it_as_it_is() {
    let w = world("");
    let before = w.sh("find . -type f | sort | xargs cksum");
    has(&w.say("doctor", 0), &["role builder", "local", "Nothing would stop a run."]);
    assert_eq!(w.sh("find . -type f | sort | xargs cksum"), before);
}

#[test]
fn doctor_reports_every_finding_and_tells_a_warning_from_a_stop() {
    let mut w = world(
        "base = 'gone'\nchecks = []\nroles.builder = { agent = 'claude', fallback = 'first' }\n\
         roles.second = { agent = 'codex', fallback = 'first' }\nroles.spare = { agent = 'nobody' }",
    );
    w.without_agents();
    w.env.insert("ANTHROPIC_API_KEY".into(), "made-up-key".into());
    write(w.repo.join("AGENTS.md"), "Be brief.");
    let expected = [
        "/repository: stop",
        "/checks: warning",
        "/role builder: warning",
        "/role second: stop",
        "/role spare: warning",
        "/billing: warning",
        "/instructions: stop",
    ];
    assert_eq!(trouble(&w, 3), expected);
    has(&w.say("doctor", 3), &["first stands in", "AGENTS.md", "3 findings would stop a run; 4 warnings."]);
}

#[test]
fn doctor_examines_each_repository_and_a_configuration_that_cannot_be_read() {
    assert_eq!(trouble(&bare_world(), 3), ["/configuration: stop"]);
    let w = world("repos.api.path = '../api'\nrepos.web.path = '../web'");
    w.sh("git clone -q . ../api; echo \"checks = 'true'\nforge = 'gitea'\nremote = 'hub'\" >../api/fleetlane.toml");
    assert_eq!(trouble(&w, 3), ["api/forge: stop", "web/configuration: stop"]);
}
