//! What a role may ask of each agent, and which variables each one owns.

use std::path::Path;

use fleetlane_agents::{Duty, Invocation, Launch, Unsupported, find};
use fleetlane_core::config::Role;
use serde_json::Value;

use crate::NEW;

pub(crate) fn invocation(role: &str, duty: &Duty) -> Result<Invocation, Unsupported> {
    let role: Role = toml::from_str(role).unwrap();
    let [root, worktree, folder] = ["/no such/main", "/no such/lane", "/no such/job"].map(Path::new);
    find(&role.agent).unwrap().invocation(&Launch {
        role: &role,
        duty,
        root,
        worktree,
        worktree_here: worktree,
        folder,
        writable: &[],
        fleetlane: "fleetlane".as_ref(),
        prompt: "",
    })
}

#[test]
fn what_an_agent_cannot_honour_is_refused() {
    for (role, names) in [
        ("agent = 'command'", "needs a program"),
        ("agent = 'command'\ncommand = ['']", "needs a program"),
        ("agent = 'command'\ncommand = ['x']\neffort = 'high'", "`effort`"),
        ("agent = 'command'\ncommand = ['x']\npermissions = 'read-only'", "`permissions`"),
        ("agent = 'claude'\ncommand = ['x']", "`command`"),
        ("agent = 'claude'\npersona = 'smith'\npermissions = 'read-only'", "`persona`"),
        ("agent = 'claude'\neffort = 'hihg'", "low, medium, high"),
        ("agent = 'codex'\neffort = 'hihg'", "low, medium, high"),
        ("agent = 'codex'\ncommand = ['x']", "`command`"),
    ] {
        for duty in [NEW, Duty::Review] {
            let Unsupported(message) = invocation(role, &duty).unwrap_err();
            assert!(message.contains(names), "{role}: {message}");
        }
    }
}

#[test]
fn acp_and_opencode_refuse_what_they_cannot_promise() {
    let (acp, opencode) = ("agent = 'acp'\ncommand = ['x']", "agent = 'opencode'");
    for (agent, keys, duty, names) in [
        ("agent = 'acp'", "", NEW, "needs a program"),
        (acp, "model = 'm'", NEW, "`model`"),
        (acp, "effort = 'high'", NEW, "`effort`"),
        (acp, "permissions = 'ask'", NEW, "`permissions`"),
        (acp, "permissions = 'read-only'", NEW, "read-only"),
        (acp, "", Duty::Review, "read-only"),
        (acp, "", Duty::Shape, "read-only"),
        (opencode, "model = 'm'", NEW, "provider"),
        (opencode, "effort = 'high'", NEW, "`effort`"),
        (opencode, "permissions = 'ask'", NEW, "pane"),
        (opencode, "permissions = 'read-only'", NEW, "read-only"),
    ] {
        let Unsupported(message) = invocation(&format!("{agent}\n{keys}"), &duty).unwrap_err();
        assert!(message.contains(names), "{agent} {keys}: {message}");
    }
}

#[test]
fn claude_asks_only_in_a_pane() {
    assert!(invocation("agent = 'claude'\npermissions = 'ask'", &NEW).unwrap_err().0.contains("only in a pane"));
    assert!(invocation("agent = 'claude'\npermissions = 'ask'\nrunner = 'tmux'", &NEW).is_ok());
}

#[test]
fn a_command_finds_the_checkout_and_its_model_is_only_a_label() {
    let role = "agent = 'command'\nmodel = 'label'\ncommand = ['{root}/run', '--in={root}', '$HOME']";
    assert_eq!(invocation(role, &NEW).unwrap().argv, ["/no such/main/run", "--in=/no such/main", "$HOME"]);
}

#[test]
fn a_roles_permissions_do_not_reach_its_reviews() {
    for agent in ["claude", "codex", "opencode"] {
        let review = |keys: &str| invocation(&format!("agent = '{agent}'\n{keys}"), &Duty::Review).unwrap();
        assert_eq!(review("permissions = 'bypass'"), review(""));
    }
}

#[test]
fn the_verdicts_schema_meets_strict_mode() {
    let (_, schema) = invocation("agent = 'codex'", &Duty::Review).unwrap().files.remove(0);
    let schema: Value = serde_json::from_str(&schema).unwrap();
    for object in [&schema, &schema["properties"]["findings"]["items"]] {
        let mut required: Vec<_> = object["required"].as_array().unwrap().iter().filter_map(Value::as_str).collect();
        let mut keys: Vec<_> = object["properties"].as_object().unwrap().keys().map(String::as_str).collect();
        required.sort_unstable();
        keys.sort_unstable();
        assert_eq!(required, keys);
        assert_eq!(object["additionalProperties"], false);
    }
}

#[test]
fn an_agent_owns_only_its_own_credentials() {
    let owners = |name| fleetlane_agents::names().filter(|a| find(a).unwrap().owns_variable(name)).collect::<Vec<_>>();
    assert_eq!(owners("ANTHROPIC_API_KEY"), ["claude", "opencode"]);
    assert_eq!(owners("OPENAI_API_KEY"), ["codex", "opencode"]);
    assert_eq!(owners("OPENCODE_API_KEY"), ["opencode"]);
    for name in ["CLAUDE_CODE_OAUTH_TOKEN", "AWS_BEARER_TOKEN_BEDROCK", "ANTHROPIC_FOUNDRY_API_KEY"] {
        assert_eq!(owners(name), ["claude"]);
    }
    for name in ["CODEX_ACCESS_TOKEN", "CODEX_API_KEY"] {
        assert_eq!(owners(name), ["codex"]);
    }
    for name in ["AWS_SECRET_ACCESS_KEY", "GOOGLE_APPLICATION_CREDENTIALS", "GH_TOKEN", "OPENAI_ADMIN_KEY"] {
        assert!(owners(name).is_empty(), "{name}");
    }
}
