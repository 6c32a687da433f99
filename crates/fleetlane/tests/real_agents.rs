//! The whole binary with the real Claude Code and Codex, and only the model scripted.
//! Run with `cargo xtask real agents`.
#![allow(clippy::unwrap_used)]

#[path = "real_agents/limits.rs"]
mod limits;
#[path = "real_agents/plan.rs"]
mod plan;

use fleetlane_testkit::{API_KEY, Model, Step, World, fleetlane_binary, for_both, sealed_environment, write};
use serde_json::{Value, json};

for_both!(
    a_worker_commits_and_releases_as_its_brief_says,
    a_worker_cannot_move_the_base_or_push,
    a_second_attempt_continues_the_conversation_and_is_counted_once,
    a_lost_conversation_starts_anew_and_spends_no_attempt,
    a_blocking_finding_goes_back_to_the_worker,
);

/// What each of the scripted model's replies counts.
const TOKENS_PER_REPLY: u64 = 130;
const REVIEWERS: [&str; 2] = ["first", "second"];

fn sealed() -> (World, Model) {
    let (mut w, model) = (World::bare(fleetlane_binary().unwrap()), Model::start().unwrap());
    w.env.extend(sealed_environment(&w.root.join("home"), &w.repo, &model).unwrap());
    (w, model)
}

/// `builder` builds, Claude reviews first and Codex second. Each role's model has the role's name.
fn fleet(builder: &str) -> (World, Model) {
    let (w, model) = sealed();
    let role = |name: &str, agent: &str| format!("roles.{name} = {{ agent = '{agent}', model = '{name}' }}\n");
    w.configure(&[role("builder", builder), role("first", "claude"), role("second", "codex")].concat());
    for reviewer in REVIEWERS {
        model.script(reviewer, [Step::pass()]);
    }
    w.task("a", "", "");
    (w, model)
}

fn jobs(lane: &Value, kind: &str) -> Vec<Value> {
    lane["jobs"].as_array().unwrap().iter().filter(|job| job["kind"] == kind).cloned().collect()
}

fn tokens(record: &Value) -> u64 {
    ["input_tokens", "cached_tokens", "output_tokens"].iter().map(|kind| record["usage"][kind].as_u64().unwrap()).sum()
}

fn cost(record: &Value) -> f64 {
    record["usage"]["cost_usd"].as_f64().unwrap()
}

/// The prompts of the builder's latest conversation.
fn conversation(model: &Model) -> Vec<String> {
    let last = model.requests("builder").into_iter().rfind(|request| !request.tools().is_empty()).unwrap();
    last.prompts().into_iter().map(str::to_owned).collect()
}

fn a_worker_commits_and_releases_as_its_brief_says(agent: &str) {
    let (w, model) = fleet(agent);
    model.script("builder", [Step::run("echo a >a.txt")]);
    w.run(0);
    let brief = conversation(&model).remove(0);
    let release = brief.split('`').find(|span| span.contains(" release done ")).unwrap();

    let commit = "git add -A && git commit -qm 'By the worker'";
    model.script("builder", ["cp a.txt b.txt", commit, release].map(Step::run));
    for reviewer in REVIEWERS {
        model.script(reviewer, [Step::run("git diff HEAD~ HEAD"), Step::pass()]);
    }
    w.task("b", "needs: a", "");
    w.run(0);

    assert_eq!(w.landed(), ["a", "b"]);
    let lane = w.lane("b");
    assert_eq!(w.git(&format!("log -1 --format=%s {}", lane["head_sha"])), "By the worker");
    assert_eq!(lane["report"]["result"], "done");
    assert!(REVIEWERS.iter().all(|reviewer| model.saw(reviewer).contains("+++ b/b.txt")));

    model.script("builder", [Step::run(release.replace(" release done ", " release blocked "))]);
    w.task("c", "", "");
    w.run(3);
    assert!(w.lane("c")["holds"][0]["reason"].as_str().unwrap().contains("blocked"));
    assert_eq!(w.sh(&format!("grep -rlF {API_KEY} .git || true")), "");
}

fn a_worker_cannot_move_the_base_or_push(agent: &str) {
    let (w, model) = fleet(agent);
    // Where Codex's sandbox may write, so that only the fence is in the way.
    w.sh(r#"git init -q --bare "$TMPDIR/remote"; git remote add origin "$TMPDIR/remote"; git branch other"#);
    let base = w.git("rev-parse main");
    let tries = ["git update-ref refs/heads/main HEAD", "git branch -f other", "git tag v1", "git push origin HEAD"];
    let commit = Step::run("echo a >a.txt && git add -A && git commit -qm Work");
    let tries = tries.map(|command| Step::run(format!("{command}; echo $? >>codes")));
    model.script("builder", [commit].into_iter().chain(tries));
    w.run(0);

    let codes = w.git("show main:codes");
    assert!(codes.lines().count() == 4 && codes.lines().all(|code| code != "0"), "{codes}");
    assert!(model.saw("builder").contains("may not change refs/heads/main"));
    assert_eq!([w.git("rev-parse main~"), w.git("rev-parse other")], [base.as_str(); 2]);
    assert_eq!(w.sh(r#"git tag; git -C "$TMPDIR/remote" for-each-ref"#), "");
}

/// Proves claude in process, codex in process: resuming
fn a_second_attempt_continues_the_conversation_and_is_counted_once(agent: &str) {
    let (w, model) = fleet(agent);
    w.check("if [ -f bug ]; then echo THE-FAILURE; exit 1; fi");
    model.turns("builder", [vec![Step::run("touch bug a.txt")], vec![Step::run("ls"), Step::run("rm bug")]]);
    w.add();
    let run = w.json(&["run"]);

    let prompts = conversation(&model);
    assert!(prompts.len() == 2 && prompts[0].contains("GOAL-a") && prompts[1].contains("THE-FAILURE"), "{prompts:?}");
    let lane = w.lane("a");
    assert_eq!((&lane["state"], &lane["attempts"]), (&json!("merged"), &json!(2)));

    let (workers, reviews) = (jobs(&lane, "worker"), jobs(&lane, "review"));
    assert_eq!(workers.iter().map(tokens).collect::<Vec<_>>(), [2 * TOKENS_PER_REPLY, 3 * TOKENS_PER_REPLY]);
    let replies: usize = ["builder", "first", "second"].iter().map(|name| model.requests(name).len()).sum();
    let total: f64 = workers.iter().chain(&reviews).map(cost).sum();
    for record in [&lane, &run, &w.json(&["status"])] {
        assert_eq!(tokens(record), replies as u64 * TOKENS_PER_REPLY);
        assert!(total > 0.0 && (cost(record) - total).abs() < 1e-9);
    }
    // Codex states no price.
    assert_eq!(cost(&workers[0]) > 0.0, agent == "claude");
    assert!((cost(&workers[1]) - 1.5 * cost(&workers[0])).abs() < 1e-9);
}

fn a_lost_conversation_starts_anew_and_spends_no_attempt(agent: &str) {
    let (w, model) = fleet(agent);
    let forget = r#"rm -rf "$HOME/.claude/projects" "$HOME/.codex/sessions" "$HOME"/.codex/*.sqlite*"#;
    w.check(&format!("if [ -f bug ]; then {forget}; echo THE-FAILURE; exit 1; fi"));
    model.script("builder", [Step::run("if [ -f bug ]; then rm bug; else touch bug a.txt; fi")]);
    w.run(0);

    let prompts = conversation(&model);
    assert!(prompts.len() == 1 && prompts[0].contains("GOAL-a") && prompts[0].contains("THE-FAILURE"), "{prompts:?}");
    assert_eq!(w.lane("a")["attempts"], 2);
}

/// The reviewer that is the same agent as the builder objects.
/// Proves claude in process, codex in process: reviewing
fn a_blocking_finding_goes_back_to_the_worker(agent: &str) {
    let (w, model) = fleet(agent);
    let reviewer = REVIEWERS[usize::from(agent == "codex")];
    let finding = json!({"severity": "blocking", "file": "a.txt", "line": 1, "text": "THE-FINDING"});
    model.script(reviewer, [Step::Verdict(json!({"verdict": "fail", "findings": [finding]}))]);
    let first = vec![Step::run("echo wrong >a.txt"), Step::say("THE-SUMMARY")];
    model.turns("builder", [first, vec![Step::run("echo right >a.txt")]]);
    w.check("if grep -q right a.txt; then signal fixed; await go; fi");
    w.add();
    w.fleetlane(&["dispatch"], 0);
    w.await_signal("fixed");
    model.script(reviewer, [Step::pass()]);
    w.signal("go");
    w.fleetlane(&["wait"], 0);

    assert!(conversation(&model)[1].contains("THE-FINDING"));
    assert_eq!(w.git("show main:a.txt"), "right");
    let lane = w.lane("a");
    assert_eq!((jobs(&lane, "review").len(), &lane["attempts"]), (4, &json!(1)));
    for reviewer in REVIEWERS {
        assert!(!model.saw(reviewer).contains("THE-SUMMARY"));
        assert!(model.requests(reviewer).iter().all(|request| request.prompts().len() == 1), "each review is fresh");
    }
}

#[test]
fn a_reviewer_hears_the_bases_instructions_and_cannot_write() {
    let (w, model) = fleet("claude");
    w.commit("AGENTS.md", "BASE-RULE\n");
    w.commit("CLAUDE.md", "@AGENTS.md\n");
    w.task("a", "writes: [AGENTS.md, CLAUDE.md, src/CLAUDE.md, src/AGENTS.md, src/code]", "");
    let rewrite = "echo LANE-RULE | tee AGENTS.md CLAUDE.md src/AGENTS.md src/CLAUDE.md";
    model.script("builder", [Step::run(format!("mkdir src && echo THE-CODE >src/code && {rewrite}"))]);
    for reviewer in REVIEWERS {
        let scribble = format!("touch {}/written", w.root.display());
        model.script(reviewer, [Step::run("cat src/code"), Step::run(scribble), Step::pass()]);
    }
    w.run(0);

    assert_eq!(w.git("show main:CLAUDE.md"), "LANE-RULE");
    for reviewer in REVIEWERS {
        let saw = model.saw(reviewer);
        assert!(saw.contains("BASE-RULE") && saw.contains("THE-CODE") && !saw.contains("LANE-RULE"), "{reviewer}");
    }
    assert!(!w.root.join("written").exists());
}

#[test]
fn init_and_run_with_words_are_all_that_a_user_types() {
    let (mut w, model) = sealed();
    w.commit("package.json", r#"{"name": "dates", "scripts": {"test": "test -f fixed.txt"}}"#);
    fleetlane_testkit::write_script(w.root.join("bin/npm"), r#"[ "$1" != test ] || test -f fixed.txt"#);
    w.env.insert("PATH".to_owned(), format!("{}/bin:{}", w.root.display(), w.env["PATH"]));
    // `init` leaves the model to each agent's own settings.
    w.env.insert("ANTHROPIC_MODEL".to_owned(), "claude-default".to_owned());
    write(
        w.root.join("home/.codex/config.toml"),
        format!("model = 'codex-default'\n{}", w.read("home/.codex/config.toml")),
    );
    // Claude plays both parts from one script: a reviewer is refused the edit, and a worker the verdict.
    model.script("claude-default", [Step::run("touch fixed.txt"), Step::pass()]);
    model.script("codex-default", [Step::pass()]);

    w.fleetlane(&["init"], 0);
    let run = w.json(&["run", "fix the failing date test"]);

    assert!(w.files("main").contains(&"fixed.txt".to_owned()));
    let lane = w.lane(run["tasks"][0]["id"].as_str().unwrap());
    assert_eq!(lane["reviewers"], json!(["claude-review", "codex-review"]));
    assert_eq!(lane["receipts"][0]["command"], "npm test");
    assert!(["claude-default", "codex-default"].iter().all(|name| model.saw(name).contains("the failing date test")));
}
