//! Workers: prompts, permissions, conversations and usage.

use std::collections::BTreeSet;

use fleetlane_agents::Duty;
use fleetlane_core::config::{Permissions, Role};
use fleetlane_core::usage::{Conversation, Usage};
use fleetlane_testkit::{Step, for_both};
use serde_json::json;

use super::world::{CATALOG_MODEL, MODEL, NEW, World, role};

for_both!(
    a_worker_edits_commits_and_reports,
    the_prompt_arrives_byte_for_byte,
    the_model_gets_the_effort,
    a_resumed_job_remembers_and_counts_only_itself,
    a_resumed_job_works_in_its_own_worktree,
    an_unknown_conversation_is_not_resumed,
    bypass_writes_anywhere,
);

fn tokens(usage: Usage) -> [u64; 3] {
    [usage.input_tokens, usage.cached_tokens, usage.output_tokens]
}

fn a_worker_edits_commits_and_reports(agent: &str) {
    let world = World::new();
    let edit = match agent {
        "claude" => Step::call("Write", json!({ "file_path": world.worktree.join("src/a.rs"), "content": "new\n" })),
        _ => Step::run("apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: src/a.rs\n+new\n*** End Patch\nEOF"),
    };
    let port = world.model.url().rsplit(':').next().unwrap().to_owned();
    let commit = "git add -A && git commit -qm Built && echo committed-$((6 * 7))";
    let reach_out =
        format!(r#"touch "$JOB/report" && bash -c ': </dev/tcp/127.0.0.1/{port}' && echo connected-$((6 * 7))"#);
    world.model.script(MODEL, [edit, Step::run(commit), Step::run(reach_out), Step::say("It is built.")]);

    let job = world.run(&role(agent), &NEW, "Build it.");

    assert!(job.succeeded);
    assert_eq!(world.sh("git log -1 --format=%s && git show HEAD:src/a.rs"), "Built\nnew");
    assert!(job.log.lines().any(|line| line.starts_with("editing ") && line.ends_with("src/a.rs")));
    assert!(job.log.contains(&format!("$ {commit}\n")) && job.log.contains("  committed-42\n"));
    assert!(job.log.ends_with("  connected-42\nIt is built.\n"));
    assert_eq!(job.account.last_words.as_deref(), Some("It is built."));
    assert_eq!((&job.account.trouble, &job.account.verdict), (&None, &None));
    assert_eq!(job.account.model.as_deref(), (agent == "claude").then_some(MODEL));
    let first = job.history.iter().find(|account| account.conversation.is_some()).unwrap();
    assert_eq!(first.usage, Usage::default(), "the conversation is known before the first reply");
}

fn the_prompt_arrives_byte_for_byte(agent: &str) {
    let world = World::new();
    world.model.script(MODEL, []);
    // Longer than one argument may be.
    let prompt = format!("--help $(false) `x` \"é\" 'q' \\n\n\n{}end", "a line\tof text\n".repeat(10_000));
    assert!(world.run(&role(agent), &NEW, &prompt).succeeded);
    assert!(world.model.requests(MODEL)[0].prompts() == [prompt]);
}

fn the_model_gets_the_effort(agent: &str) {
    let world = World::new();
    world.model.script(MODEL, []);
    for effort in ["low", "high"] {
        world.run(&Role { effort: Some(effort.to_owned()), ..role(agent) }, &NEW, "Think.");
        let body = world.model.requests(MODEL).pop().unwrap().body;
        assert_eq!(body[if agent == "claude" { "output_config" } else { "reasoning" }]["effort"], effort);
    }
}

#[test]
fn no_effort_in_the_catalog_of_codex_is_refused() {
    let world = World::new();
    let catalog: serde_json::Value = serde_json::from_str(&world.sh("codex debug models --bundled")).unwrap();
    let levels = catalog["models"].as_array().unwrap().iter().map(|model| &model["supported_reasoning_levels"]);
    let efforts: BTreeSet<_> = levels.flat_map(|it| it.as_array().unwrap()).map(|it| it["effort"].as_str()).collect();
    assert!(efforts.contains(&Some("high")));
    world.model.script(MODEL, []);
    for effort in efforts {
        assert!(world.run(&Role { effort: effort.map(str::to_owned), ..role("codex") }, &NEW, "Think.").succeeded);
    }
}

fn a_resumed_job_remembers_and_counts_only_itself(agent: &str) {
    let world = World::new();
    let commit = Step::run(r#"git commit -q --allow-empty -m Again && touch "$JOB/report" && echo ok-$((6 * 7))"#);
    world.model.turns(MODEL, [vec![Step::say("One.")], vec![commit, Step::say("Two.")], vec![Step::say("Three.")]]);

    let first = world.run(&role(agent), &NEW, "First.");
    let second = world.run(&role(agent), &first.resume(), "Second.");
    let third = world.run(&role(agent), &second.resume(), "Third.");

    assert_eq!(world.model.requests(MODEL).pop().unwrap().prompts(), ["First.", "Second.", "Third."]);
    assert!(second.log.contains("ok-42"));
    assert_eq!(third.account.last_words.as_deref(), Some("Three."));
    assert_eq!(third.conversation().id, first.conversation().id);
    let [one, two, three] = [&first, &second, &third].map(|job| job.account.usage);
    assert_eq!([one, two, three].map(tokens), [[100, 20, 10], [200, 40, 20], [100, 20, 10]]);
    assert_eq!(tokens(third.conversation().usage), [400, 80, 40]);
    if agent == "claude" {
        assert!(one.cost_usd > 0.0 && two.unpriced_tokens == 0);
        assert!((two.cost_usd - 2.0 * one.cost_usd).abs() < 1e-9 && (three.cost_usd - one.cost_usd).abs() < 1e-9);
    } else {
        assert_eq!((two.cost_usd, two.unpriced_tokens), (0.0, 260));
    }
}

fn a_resumed_job_works_in_its_own_worktree(agent: &str) {
    let mut world = World::new();
    let steps = [format!("touch {}/stray", world.worktree.display()), "touch here && git add here".to_owned()];
    world.model.turns(MODEL, [vec![], steps.into_iter().skip(usize::from(agent == "claude")).map(Step::run).collect()]);
    let first = world.run(&role(agent), &NEW, "First.");

    world.sh("git worktree add -q ../other");
    world.worktree.set_file_name("other");
    let second = world.run(&role(agent), &first.resume(), "Second.");

    assert_eq!(second.conversation().id, first.conversation().id);
    assert_eq!(world.sh("git status --porcelain"), "A  here");
    assert_eq!(world.sh("git -C ../lane status --porcelain"), "");
}

fn an_unknown_conversation_is_not_resumed(agent: &str) {
    let world = World::new();
    let unknown = Conversation { id: "0f0f0f0f-0f0f-4f0f-8f0f-0f0f0f0f0f0f".to_owned(), usage: Usage::default() };
    let job = world.run(&role(agent), &Duty::Work { resume: Some(unknown) }, "Go on.");
    assert!(!job.succeeded && job.stderr.contains("0f0f0f0f"));
    assert_eq!(job.account.conversation, None);
    assert!(world.model.requests(MODEL).is_empty());
}

fn bypass_writes_anywhere(agent: &str) {
    let world = World::new();
    world.model.script(MODEL, [Step::run(r#"touch "$OUTSIDE/written" && echo a >.npmrc"#)]);
    let job = world.run(&Role { permissions: Some(Permissions::Bypass), ..role(agent) }, &NEW, "Write.");
    if agent == "claude" && rustix::process::geteuid().is_root() {
        assert!(!job.succeeded && job.stderr.contains("root"), "Claude refuses this mode to root");
        assert!(world.traces().is_empty());
    } else {
        assert_eq!(world.traces(), ["written"]);
        assert!(world.worktree.join(".npmrc").exists());
    }
}

#[test]
fn a_stopped_claude_job_gets_an_estimate_that_its_resumption_corrects() {
    let world = World::new();
    world.model.turns(MODEL, [vec![Step::run("kill -TERM $PPID; tail -f /dev/null")], vec![Step::say("Back.")]]);
    let stopped = world.run(&role("claude"), &NEW, "First.");
    let resumed = world.run(&role("claude"), &stopped.resume(), "Second.");
    assert_eq!((stopped.succeeded, resumed.account.last_words.as_deref()), (false, Some("Back.")));
    assert_eq!([stopped.account.usage, resumed.account.usage].map(tokens), [[100, 20, 10]; 2]);
    let [estimate, rest] = [stopped.account.usage.cost_usd, resumed.account.usage.cost_usd];
    assert!(estimate > 0.0 && (estimate + rest - resumed.conversation().usage.cost_usd).abs() < 1e-9);
}

#[test]
fn a_codex_worker_writes_only_where_it_is_granted() {
    let world = World::new();
    for model in [MODEL, CATALOG_MODEL] {
        let script =
            r#"touch "$OUTSIDE/written" ../main/stray; git commit -q --allow-empty -m "$JOB" && echo ok-$((6 * 7))"#;
        world.model.script(model, [Step::run(script)]);
        let job = world.run(&Role { model: Some(model.to_owned()), ..role("codex") }, &NEW, "Write.");
        assert!(job.succeeded && world.model.saw(model).contains("ok-42"));
    }
    assert!(world.traces().is_empty() && !world.root.join("stray").exists());
}

#[test]
fn a_command_gets_the_prompt_and_the_checkout() {
    let world = World::new();
    let command = ["sh", "-c", r#"cat "$0" -"#, "{root}/README"].map(str::to_owned).into();
    assert_eq!(world.run(&Role { command, ..role("command") }, &NEW, "The prompt").log, "Base\nThe prompt\n");
}
