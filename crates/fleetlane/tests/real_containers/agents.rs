//! The real CLIs inside a container, with the scripted model on the other side of its network.

use fleetlane_testkit::{API_KEY, Model, Step, sealed_environment, until, write};

use crate::support::{Contained, contained};
use crate::{WORKER, containers, resume};

/// The builder and its reviewer are the same agent.
fn fleet(agent: &str, model_name: &str) -> (Contained, Model) {
    let (mut w, model) = (contained(WORKER, ""), Model::start().unwrap());
    let sealed = sealed_environment(&w.root.join("home"), &w.repo, &model).unwrap();
    let is_a_switch =
        |name: &&String| ["CLAUDE_", "DISABLE_", "OPENCODE_", "npm_"].iter().any(|it| name.starts_with(it));
    let passed: Vec<_> =
        sealed.iter().map(|(name, _)| name).filter(is_a_switch).cloned().chain(["CODEX_SETTINGS".into()]).collect();
    let mounts = std::env::var("FLEETLANE_TEST_AGENTS").unwrap();
    let mounts: Vec<_> = mounts.split(' ').map(|agent| format!("{agent}:{agent}:ro")).collect();
    write(w.root.join("mounts.conf"), format!("containers.volumes = {mounts:?}"));
    let more = [
        ("CONTAINERS_CONF_OVERRIDE", w.root.join("mounts.conf").display().to_string()),
        ("CODEX_SETTINGS", w.read("home/.codex/config.toml")),
    ];
    w.env.extend(sealed.into_iter().chain(more.map(|(name, value)| (name.to_owned(), value))));
    let role = |name: &str| format!("agent = '{agent}'\nmodel = '{}'", model_name.replace("ROLE", name));
    let changes = format!(
        r#"pass_env = {passed:?}
        setup = 'test -z "$ANTHROPIC_API_KEY$OPENAI_API_KEY" && mkdir ~/.codex && echo "$CODEX_SETTINGS" >~/.codex/config.toml'
        reviewers = ['first']
        [roles.first]
        {}"#,
        role("other")
    );
    w.reconfigure(&format!("{WORKER}{}", role("builder")), &changes);
    w.task("a", "");
    (w, model)
}

fn works_and_reviews(agent: &str, model_name: &str, review: Vec<Step>, takes_messages: bool) {
    let (w, model) = fleet(agent, model_name);
    let pause = "touch /tmp/paused; until [ -e /tmp/go ]; do sleep 0.05; done";
    let commit = "id -u >a.txt && git add -A && git commit -qm 'By the worker'";
    let steps = [commit, "/tmp/fleetlane/job/bin/fleetlane release done --note all-well", pause].map(Step::run);
    model.turns("builder", [steps.to_vec(), vec![]]);
    model.script("other", review);
    w.dispatch();
    until("the worker's pause", || {
        assert_ne!(w.lane("a")["state"], "held", "{:#}\n{}", w.lane("a"), w.logs("a"));
        w.logs("a").contains("Recorded a as done")
    });
    assert!(!w.sh(&format!("podman inspect {}", containers(&w))).contains(API_KEY));
    if takes_messages {
        w.fleetlane(&["send", "a", "MID-TURN"], 0);
        until("the receipt", || {
            w.lane("a")["messages"]
                .as_array()
                .unwrap()
                .iter()
                .any(|it| it["number"] == 1 && it["state"] != "stored" && it["state"] != "sent")
        });
    }
    resume(&w);
    w.fleetlane(&["run"], 0);
    let lane = w.lane("a");
    assert_eq!((w.show("main", "a.txt"), &lane["reviews"][0]["verdict"]), ("1000".to_owned(), &"pass".into()));
    assert!(model.saw("other").contains("+1000"), "{}", w.logs("a"));
    assert_eq!(model.saw("builder").contains("MID-TURN"), takes_messages, "{}", w.logs("a"));
    assert_eq!(lane["jobs"].as_array().unwrap().iter().filter(|job| job["kind"] == "worker").count(), 1, "{lane:#}");
}

/// Proves claude in container: reviewing, a message mid-turn
#[test]
fn claude() {
    works_and_reviews("claude", "ROLE", vec![Step::run("git diff HEAD~ HEAD"), Step::pass()], true);
}

/// Proves codex in container: reviewing
#[test]
fn codex() {
    works_and_reviews("codex", "ROLE", vec![Step::run("git diff HEAD~ HEAD"), Step::pass()], false);
}

/// Proves opencode in container: reviewing, a message mid-turn
#[test]
fn opencode() {
    let diff = Step::call("git", serde_json::json!({ "args": ["diff", "HEAD~", "HEAD"] }));
    works_and_reviews("opencode", "scripted/ROLE", vec![diff, Step::say(r#"{"verdict":"pass","findings":[]}"#)], true);
}
