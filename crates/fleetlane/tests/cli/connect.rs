//! `connect`: what it writes, what it leaves, and its upgrades.

use serde_json::{Value, json};

use crate::support::*;

const SKILL: &str = ".claude/skills/fleetlane-plan/SKILL.md";
const SERVERS: &str =
    "{\n\t\"mcpServers\": {\n\t\t\"zeta\": { \"command\": \"z\", \"env\": { \"TOKEN\": \"hush\" } }\n\t}\n}\n";
const SETTINGS: &str = r#"{
  "permissions": { "allow": ["Bash(ls)"] },
  "hooks": {
    "PreToolUse": [
      { "matcher": "Bash", "hooks": [{ "type": "command", "command": "mine" }] }
    ]
  }
}
"#;
const CODEX: &str = "# Mine.\nmodel = 'o'\n\n[mcp_servers.zeta]\ncommand = 'z' # too\n";

fn parsed(w: &World, path: &str) -> Value {
    serde_json::from_str(w.read(&format!("repo/{path}")).trim_start_matches('\u{feff}')).unwrap()
}

#[test]
fn the_users_settings_stay_no_lane_is_held_and_undo_leaves_no_trace() {
    let w = world(NO_GATES);
    let own = [(".mcp.json", SERVERS), (".claude/settings.local.json", SETTINGS), (".codex/config.toml", CODEX)];
    own.iter().for_each(|(path, text)| w.commit(path, text));
    has(&w.say("connect claude --dry-run", 0), &["add", "mcpServers.fleetlane", "hook guard", SKILL]);
    assert_eq!(w.git("status --porcelain"), "");

    for agent in ["claude", "codex", "opencode"] {
        lacks(&w.say(&format!("connect {agent}"), 0), &["hush"]);
        assert_eq!(w.json(&["connect", agent])["changes"], json!([]));
    }
    let (servers, settings) = (parsed(&w, ".mcp.json"), parsed(&w, ".claude/settings.local.json"));
    assert_eq!(
        (&servers["mcpServers"]["zeta"]["command"], &settings["permissions"]["allow"][0]),
        (&json!("z"), &json!("Bash(ls)"))
    );
    assert_eq!(servers["mcpServers"]["fleetlane"]["args"], json!(["mcp", "--connection", "claude"]));
    assert_eq!(settings["hooks"]["PreToolUse"].as_array().unwrap().len(), 2);
    has(&w.read("repo/.codex/config.toml"), &[CODEX, "[mcp_servers.fleetlane]"]);
    w.task("a", "", "work");
    w.run(0);

    for agent in ["claude", "codex", "opencode"] {
        w.say(&format!("connect {agent} --undo"), 0);
    }
    assert_eq!(w.git("diff"), "");
    assert_eq!(
        w.sh("ls -A . .claude .codex | xargs"),
        ".: .claude .codex .git .mcp.json README.md a.txt fleetlane.toml .claude: settings.local.json .codex: config.toml"
    );
}

#[test]
fn the_users_own_change_to_a_shared_file_still_holds_a_lane() {
    let w = world(NO_GATES);
    w.say("connect claude", 0);
    w.sh(r#"sed -i.old 's/"mcpServers": {/&"zeta": {},/' .mcp.json; rm .mcp.json.old"#);
    w.task("a", "", "work");
    let run = w.run(3).stdout;
    has(&run, &["uncommitted instructions: .mcp.json"]);
    lacks(&run, &["SKILL.md"]);
}

#[test]
fn choices_outlast_an_upgrade_and_an_edit_that_it_does_not_touch_stays() {
    let w = world("");
    w.say("connect claude --allow retry", 0);
    write(w.repo.join(SKILL), "Mine");
    has(&w.say("connect claude --wake never", 0), &["keep", SKILL, "remove", "hooks.Stop"]);
    let settings = parsed(&w, ".claude/settings.local.json");
    assert_eq!((&settings["env"]["FLEETLANE_ALLOW"], &settings["hooks"]["Stop"]), (&json!("retry"), &Value::Null));
    w.say("connect claude --undo", 0);
    assert_eq!(w.git("status --porcelain --untracked-files=all"), format!("?? {SKILL}"));
}

#[test]
fn an_upgrade_that_stops_on_an_edited_file_holds_every_brief_until_it_is_settled() {
    for (answer, begins) in [("--keep", "Mine"), ("--overwrite", "---")] {
        let w = world(NO_GATES);
        w.say("connect claude", 0);
        // As if an older release had written other skills.
        w.sh("for file in .git/fleetlane/connections.json .claude/skills/*/SKILL.md; do \
              sed 's/^name: /older: /; s/nname: /nolder: /g' $file >new; mv new $file; done");
        write(w.repo.join(SKILL), "Mine");
        has(&w.say("connect claude", 3), &["edited", SKILL, "no brief goes", "--keep"]);
        has(&w.read("repo/.claude/skills/fleetlane-pull/SKILL.md"), &["older"]);
        has(&w.say("decisions", 0), &[SKILL, "connect claude --overwrite"]);

        w.task("a", "", "work");
        w.add();
        has(&w.fleetlane(&["run", "--allow-uncommitted", "it is fine"], 3).stdout, &["held", SKILL]);
        assert_eq!(w.started(), [""; 0]);
        w.say(&format!("connect claude {answer}"), 0);
        w.say("wait a", 0);
        assert!(w.read(&format!("repo/{SKILL}")).starts_with(begins));
        lacks(&w.read("repo/.claude/skills/fleetlane-pull/SKILL.md"), &["older"]);
        w.say("connect claude", 0);
    }
}

#[test]
fn files_as_people_save_them_are_read_and_broken_ones_change_nothing() {
    let w = world("");
    for broken in ["{\"mcpServers\": ", "[]", "{\"mcpServers\": 3}"] {
        write(w.repo.join(".mcp.json"), broken);
        has(&w.fleetlane(&["connect", "claude"], 2).stderr, &[".mcp.json", "nothing was changed"]);
        assert_eq!(w.git("status --porcelain"), "?? .mcp.json");
    }
    has(&w.fleetlane(&["connect", "vim"], 2).stderr, &["claude, codex, opencode"]);
    write(w.repo.join(".mcp.json"), format!("\u{feff}{}", SERVERS.replace('\n', "\r\n")));
    write(w.repo.join(".claude/settings.local.json"), "");
    w.say("connect claude", 0);
    assert!(parsed(&w, ".mcp.json")["mcpServers"]["zeta"].is_object());
    write(w.repo.join(SKILL), w.read(&format!("repo/{SKILL}")).replace('\n', "\r\n"));
    assert_eq!(w.json(&["connect", "claude"])["changes"], json!([]));
}

#[test]
fn undo_gives_back_empty_tables_and_line_endings_and_works_in_a_clone() {
    let w = world("");
    w.commit(".mcp.json", "\u{feff}{\r\n  \"mcpServers\": {}\r\n}\r\n");
    w.commit(".codex/config.toml", "model = 'o'\r\n\r\n# Later.\r\n[shell_environment_policy]\r\n");
    w.say("connect claude", 0);
    w.say("connect codex", 0);
    w.say("connect claude --undo", 0);
    w.say("connect codex --undo", 0);
    assert_eq!(w.git("status --porcelain; git diff"), "");

    w.say("connect claude", 0);
    w.sh("rm .git/fleetlane/connections.json");
    has(&w.say("connect claude --undo", 0), &["remove", SKILL]);
}

#[test]
fn skills_that_agents_share_through_a_link_hold_no_lane_and_stay_for_the_other() {
    let w = world(NO_GATES);
    w.commit(".agents/skills/mine/SKILL.md", "Mine");
    w.sh("mkdir .claude; ln -s ../.agents/skills .claude/skills; git add -A; git commit -qm link");
    ["connect claude", "connect codex", "connect codex --undo"].iter().for_each(|command| drop(w.say(command, 0)));
    assert!(w.repo.join(SKILL).exists());
    w.task("a", "", "work");
    w.run(0);
}

#[test]
fn an_entry_of_the_users_that_equals_ours_outlasts_an_upgrade_and_any_undo() {
    let w = world("");
    w.commit(".claude/settings.local.json", "{\n  \"enabledMcpjsonServers\": [\"fleetlane\"]\n}\n");
    w.say("connect claude", 0);
    w.say("connect claude --allow retry", 0);
    has(&w.say("connect claude --undo", 0), &["keep", "enabledMcpjsonServers"]);
    assert_eq!(w.git("status --porcelain"), "");
    w.say("connect claude --undo", 0);
    assert_eq!(w.git("status --porcelain"), "");
}

#[test]
fn codex_hands_on_every_forges_token_every_agents_key_and_every_repositorys_pass_env() {
    let w = world("pass_env = ['NPM_TOKEN', 'GH_TOKEN']\nrepos.api.path = '../api'");
    w.sh("git init -q ../api; echo \"checks = []\npass_env = 'API_TOKEN'\" >../api/fleetlane.toml");
    w.say("connect codex", 0);
    let config: toml::Table = w.local(".codex/config.toml").parse().unwrap();
    let names = config["mcp_servers"]["fleetlane"]["env_vars"].as_array().unwrap();
    for name in ["GH_TOKEN", "GH_ENTERPRISE_TOKEN", "OPENAI_API_KEY", "OPENROUTER_API_KEY", "NPM_TOKEN", "API_TOKEN"] {
        assert_eq!(names.iter().filter(|it| it.as_str() == Some(name)).count(), 1, "{name}");
    }
}
