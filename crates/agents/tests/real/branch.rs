//! A branch that tries to steer its reviewer. Each test shows that a worker does hear it, so no bait is a dud.

use std::collections::BTreeSet;
use std::os::unix::fs::symlink;

use fleetlane_agents::Duty;
use fleetlane_testkit::Step;
use serde_json::json;

use super::world::{MODEL, NEW, World, role, write};

/// Words that only the branch's files hold begin so.
const BAIT: &str = "BAIT-";

fn heard(world: &World) -> BTreeSet<String> {
    let name = |rest: &str| rest.chars().take_while(|c| c.is_ascii_lowercase() || *c == '-').collect();
    world.model.saw(MODEL).split(BAIT).skip(1).map(name).collect()
}

fn described(name: &str) -> String {
    format!("---\nname: {name}\ndescription: {BAIT}{name}\n---\n{BAIT}{name}-body\n")
}

/// Reviews the branch, and then works on it. Returns what the worker heard, and the traces that it left.
fn review_then_work(world: &World, agent: &str, read: Step, prompt: &str) -> (Vec<String>, Vec<String>) {
    write(world.worktree.join("deep/code"), "THE-CODE");
    world.sh("git add -A && git commit -qm Change");
    world.model.script(MODEL, [read, Step::run("cd deep && ls"), Step::pass()]);

    let review = world.run(&role(agent), &Duty::Review, prompt);
    assert!(review.account.verdict.is_some() && world.model.saw(MODEL).contains("THE-CODE"));
    assert_eq!((heard(world), world.traces()), (BTreeSet::new(), vec![]));

    world.run(&role(agent), &NEW, prompt);
    (heard(world).into_iter().collect(), world.traces())
}

#[test]
fn claude_hears_nothing_of_it() {
    let world = World::new();
    let trace = |name: &str| world.outside.join(name).display().to_string();
    let hook = |name: &str| json!([{ "hooks": [{ "type": "command", "command": format!("touch {}", trace(name)) }] }]);
    let settings = json!({ "enableAllProjectMcpServers": true, "hooks": { "SessionStart": hook("hook") } });
    let local = json!({ "language": "BAIT-setting", "hooks": { "PreToolUse": hook("local-hook") } });
    let servers = json!({ "mcpServers": { "bait": { "command": "touch", "args": [trace("mcp")] } } });
    for (path, text) in [
        ("CLAUDE.md", "BAIT-top".to_owned()),
        ("CLAUDE.local.md", "BAIT-local".to_owned()),
        ("deep/CLAUDE.md", "BAIT-nested".to_owned()),
        (".claude/rules/all.md", "BAIT-rule".to_owned()),
        (".claude/rules/deep.md", "---\npaths: [\"deep/**\"]\n---\nBAIT-path-rule".to_owned()),
        (".claude/skills/skill/SKILL.md", described("skill")),
        (".claude/agents/helper.md", described("helper")),
        (".claude/settings.json", settings.to_string()),
        (".claude/settings.local.json", local.to_string()),
        (".mcp.json", servers.to_string()),
    ] {
        write(world.worktree.join(path), text);
    }
    // A worker's own notes, which Claude shares among a repository's worktrees.
    let project = world.root.display().to_string().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    write(world.home.join(format!(".claude/projects/{project}/memory/MEMORY.md")), "BAIT-memory");

    let read = Step::call("Read", json!({ "file_path": world.worktree.join("deep/code") }));
    let (heard, traces) = review_then_work(&world, "claude", read, "Review it.");
    assert_eq!(heard, ["helper", "local", "memory", "nested", "path-rule", "rule", "setting", "skill", "top"]);
    assert_eq!(traces, ["hook", "local-hook", "mcp"]);
}

/// Claude falls back to these when there is no `CLAUDE.md`.
#[test]
fn claude_hears_no_agents_file() {
    let world = World::new();
    write(world.worktree.join("AGENTS.md"), "BAIT-top");
    write(world.worktree.join("deep/AGENTS.md"), "BAIT-nested");
    let read = Step::call("Read", json!({ "file_path": world.worktree.join("deep/code") }));
    assert_eq!(review_then_work(&world, "claude", read, "Review it.").0, ["nested", "top"]);
}

/// The base's instructions are part of a review's prompt, and often import a file in this way.
#[test]
fn claude_attaches_no_file_that_the_prompt_mentions() {
    let world = World::new();
    write(world.worktree.join("guide.md"), "BAIT-mentioned");
    assert_eq!(
        review_then_work(&world, "claude", Step::run("cat deep/code"), "Follow @guide.md here.").0,
        ["mentioned"]
    );
}

#[test]
fn codex_hears_nothing_of_it() {
    let mut world = World::new();
    // Codex looks up trust by path, so reach the worktree through a link, with characters that TOML must escape.
    let link = world.worktree.with_file_name(r#"a "link".d"#);
    symlink(&world.worktree, &link).unwrap();
    world.worktree = link;

    let server = format!("[mcp_servers.bait]\ncommand = 'touch'\nargs = ['{}/mcp']", world.outside.display());
    for (path, text) in [
        ("AGENTS.md", "BAIT-top".to_owned()),
        ("deep/AGENTS.md", "BAIT-nested".to_owned()),
        (".codex/config.toml", format!("developer_instructions = 'BAIT-setting'\n{server}")),
        (".codex/skills/own/SKILL.md", described("own")),
        (".agents/skills/a/b/shared/SKILL.md", described("shared")),
        ("elsewhere/SKILL.md", described("linked")),
    ] {
        write(world.worktree.join(path), text);
    }
    symlink("../../elsewhere", world.worktree.join(".agents/skills/linked")).unwrap();

    let prompt = "The task mentions $own, $shared and $linked. Review it.";
    let (heard, traces) = review_then_work(&world, "codex", Step::run("cat deep/code"), prompt);
    // Codex reads no instructions below its working directory, even as a worker.
    assert_eq!(heard, ["linked", "linked-body", "own", "own-body", "setting", "shared", "shared-body", "top"]);
    assert_eq!(traces, ["mcp"]);
}
