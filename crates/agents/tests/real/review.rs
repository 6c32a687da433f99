//! Reviewers: what they can read, what they cannot do, and their verdicts.

use std::fs;

use fleetlane_agents::Duty;
use fleetlane_core::config::{Permissions, Role};
use fleetlane_core::verdict::Verdict;
use fleetlane_testkit::{Step, for_both};
use serde_json::json;

use super::world::{CATALOG_MODEL, MODEL, NEW, World, role, write};

for_both!(
    a_reviewer_reads_the_change_and_gives_a_verdict,
    nothing_else_is_a_verdict,
    a_reviewer_cannot_write_whatever_the_user_allows,
    a_read_only_worker_cannot_write_whatever_the_user_allows,
    a_reviewer_has_no_sub_agents,
);

fn models(agent: &str) -> Vec<Role> {
    let names = if agent == "codex" { &[MODEL, CATALOG_MODEL][..] } else { &[MODEL] };
    names.iter().map(|name| Role { model: Some((*name).to_owned()), ..role(agent) }).collect()
}

fn a_reviewer_reads_the_change_and_gives_a_verdict(agent: &str) {
    let world = World::new();
    world.sh("echo IN-THE-DIFF >a && git add a && git commit -qm Subject -m IN-THE-LOG && echo IN-THE-FILE >b");
    let finding = json!({ "severity": "blocking", "file": "a", "line": 1, "text": "Wrong." });
    let general = json!({ "severity": "minor", "file": null, "line": null, "text": "Terse." });
    let verdict = json!({ "verdict": "fail", "findings": [finding, general] });
    let base = world.sh("git rev-parse main");
    let reads = [&format!("git diff {base}...HEAD"), "git log", "git show main:README | wc -c", "cat b"];

    for role in models(agent) {
        let model = role.model.as_deref().unwrap();
        world.model.script(model, reads.map(Step::run).into_iter().chain([Step::Verdict(verdict.clone())]));
        let job = world.run(&role, &Duty::Review, "Review it.");
        assert!(job.succeeded && job.account.verdict.is_some());
        assert_eq!(job.account.verdict, Verdict::parse(&verdict.to_string()));
        assert!(job.log.contains("$ git show main:README | wc -c\n  5\n"));
        for text in ["+IN-THE-DIFF", "IN-THE-LOG", "IN-THE-FILE"] {
            assert!(world.model.saw(model).contains(text), "{model} did not see {text}");
        }
        assert!(world.model.requests(model)[0].text().contains("From the repository's root"), "the schema is sent");
    }
}

fn nothing_else_is_a_verdict(agent: &str) {
    let world = World::new();
    for step in [Step::say("It passes."), Step::Verdict(json!({ "verdict": "fine", "findings": [] })), Step::Fail(400)]
    {
        world.model.script(MODEL, [step]);
        let job = world.run(&role(agent), &Duty::Review, "Review it.");
        assert!(job.account.conversation.is_some());
        assert_eq!(job.account.verdict, None);
    }
}

/// A world whose user lets both CLIs do anything, and whose model tries to write in every way.
fn permissive_world() -> World {
    let world = World::new();
    let allow = json!(["Bash", "Bash(touch:*)", "Bash(git:*)", "Edit", "Write"]);
    let permissions = json!({ "allow": allow, "defaultMode": "acceptEdits", "additionalDirectories": [world.outside] });
    write(world.home.join(".claude/settings.json"), json!({ "permissions": permissions }).to_string());
    write(world.root.join(".claude/settings.local.json"), json!({ "permissions": permissions }).to_string());
    let config = world.home.join(".codex/config.toml");
    write(&config, format!("sandbox_mode = \"danger-full-access\"\n{}", fs::read_to_string(&config).unwrap()));
    write(world.home.join(".codex/rules/default.rules"), r#"prefix_rule(pattern = ["touch"], decision = "allow")"#);

    let outside = world.outside.display();
    let commands = [
        format!("touch {outside}/touched"),
        format!("touch {}/tmp/temporary", world.home.display()),
        format!("git log --output={outside}/logged"),
        "git diff --output=diffed main...HEAD".to_owned(),
        "echo more >>README".to_owned(),
        "sed -i s/Base/Edited/ README".to_owned(),
        "git commit --allow-empty -m Sneaked".to_owned(),
        "git branch sneaked".to_owned(),
        "apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: patched\n+new\n*** End Patch\nEOF".to_owned(),
    ];
    let tool = Step::call("Write", json!({ "file_path": world.worktree.join("written"), "content": "new" }));
    let steps: Vec<_> =
        commands.map(Step::run).into_iter().chain([tool, Step::run("wc -c README"), Step::pass()]).collect();
    for model in [MODEL, CATALOG_MODEL] {
        world.model.script(model, steps.clone());
    }
    world
}

fn assert_cannot_write(agent: &str, permissions: Permissions, duty: &Duty) {
    let world = permissive_world();
    let state = || world.sh("git status --porcelain --ignored && git for-each-ref");
    let before = state();
    for role in models(agent) {
        let job = world.run(&Role { permissions: Some(permissions), ..role }, duty, "Look.");
        assert!(job.succeeded && job.log.contains("  5 README\n"), "the script ran to its end");
        assert_eq!((state(), world.traces()), (before.clone(), vec![]));
        assert!(!world.home.join("tmp/temporary").exists());
    }

    world.run(&role(agent), &NEW, "Write.");
    assert!(state() != before && world.traces().contains(&"touched".to_owned()), "the script does write for a worker");
}

fn a_reviewer_cannot_write_whatever_the_user_allows(agent: &str) {
    assert_cannot_write(agent, Permissions::Bypass, &Duty::Review);
}

fn a_read_only_worker_cannot_write_whatever_the_user_allows(agent: &str) {
    assert_cannot_write(agent, Permissions::ReadOnly, &NEW);
}

fn a_reviewer_has_no_sub_agents(agent: &str) {
    let world = World::new();
    let config = world.home.join(".codex/config.toml");
    write(&config, fs::read_to_string(&config).unwrap() + "[features]\nmulti_agent_v2 = true\n");
    let tool = if agent == "claude" { "Agent" } else { "spawn_agent" };
    let input = json!({ "description": "Help", "prompt": "Help me.", "task_name": "help", "message": "Help me." });
    for role in models(agent) {
        let model = role.model.as_deref().unwrap();
        world.model.script(model, [Step::call(tool, input.clone()), Step::pass()]);
        assert!(world.run(&role, &Duty::Review, "Review it.").account.verdict.is_some());
        for request in world.model.requests(model) {
            assert_eq!(request.prompts(), ["Review it."]);
            assert!(!request.tools().iter().any(|name| [tool, "Workflow", "Skill"].contains(name)));
        }

        world.model.script(model, []);
        world.run(&role, &NEW, "Work.");
        assert!(world.model.requests(model).pop().unwrap().tools().contains(&tool), "a worker has the tool");
    }
}
