//! The home folder and the variables that the real CLIs get. `cargo xtask real` provides the rest.

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use serde_json::json;

use crate::Model;

pub const API_KEY: &str = "sk-scripted-0123456789abcdefghij";

/// Fills `home` with settings that point the agents at `model` and make them trust `checkout`.
/// OpenCode knows the models `scripted/builder`, which has a price, and `scripted/other`, its default.
/// Returns a whole environment, git's identity included, to be used after `Command::env_clear`.
///
/// Fails unless the network has only loopback, so that no CLI can reach a real provider.
pub fn sealed_environment(home: &Path, checkout: &Path, model: &Model) -> Result<Vec<(String, String)>> {
    let devices = fs::read_to_string("/proc/self/net/dev").context("cannot list the network's interfaces")?;
    require_only_loopback(&devices)?;
    let tools = provided("FLEETLANE_TEST_PATH")?;
    let (home, checkout) = (utf8(home)?, utf8(checkout)?);
    let url = model.url();

    let claude = json!({
        "hasCompletedOnboarding": true,
        "projects": { checkout: { "hasTrustDialogAccepted": true } },
    });
    let codex = format!(
        r#"model_provider = "scripted"
check_for_update_on_startup = false

[analytics]
enabled = false

[projects.{checkout}]
trust_level = "trusted"

[model_providers.scripted]
name = "scripted"
base_url = "{url}/v1"
env_key = "OPENAI_API_KEY"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 1
"#,
        checkout = json!(checkout),
    );
    let opencode = json!({
        "model": "scripted/other",
        "enabled_providers": ["scripted"],
        "provider": { "scripted": {
            "npm": "@ai-sdk/openai-compatible",
            "options": { "baseURL": format!("{url}/v1"), "apiKey": "{env:OPENAI_API_KEY}" },
            "models": { "builder": { "cost": { "input": 10, "output": 100 } }, "other": {} },
        } },
    });
    for folder in [".claude", ".codex", "tmp"] {
        fs::create_dir_all(format!("{home}/{folder}"))?;
    }
    fs::write(format!("{home}/.claude.json"), claude.to_string())?;
    fs::write(format!("{home}/.codex/config.toml"), codex)?;
    fs::write(format!("{home}/.gitconfig"), "[user]\nname = Tester\nemail = tester@example.com\n")?;

    let variables = [
        ("HOME", home),
        ("PATH", &format!("{tools}:/usr/local/bin:/usr/bin:/bin")),
        // Codex's sandbox leaves this folder writable, so it must not hold a test's other files.
        ("TMPDIR", &format!("{home}/tmp")),
        ("GIT_CONFIG_NOSYSTEM", "1"),
        ("ANTHROPIC_BASE_URL", &url),
        ("ANTHROPIC_API_KEY", API_KEY),
        ("OPENAI_API_KEY", API_KEY),
        ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
        ("CLAUDE_CODE_MAX_RETRIES", "1"),
        ("DISABLE_AUTOUPDATER", "1"),
        ("OPENCODE_CONFIG_CONTENT", &opencode.to_string()),
        ("OPENCODE_DISABLE_AUTOUPDATE", "1"),
        ("OPENCODE_DISABLE_DEFAULT_PLUGINS", "1"),
        ("OPENCODE_DISABLE_LSP_DOWNLOAD", "1"),
        ("OPENCODE_DISABLE_MODELS_FETCH", "1"),
        // OpenCode would wait for minutes for a package that its plugins might need.
        ("npm_config_offline", "true"),
    ];
    Ok(variables.map(|(name, value)| (name.to_owned(), value.to_owned())).into())
}

/// A copy of the binary that the test's user can run, even when the target folder is closed to that user.
pub fn fleetlane_binary() -> Result<PathBuf> {
    provided("FLEETLANE_TEST_BINARY").map(PathBuf::from)
}

fn provided(name: &str) -> Result<String> {
    env::var(name).with_context(|| format!("{name} is missing: run this test with `cargo xtask real`"))
}

fn utf8(path: &Path) -> Result<&str> {
    path.to_str().with_context(|| format!("{} is not valid UTF-8", path.display()))
}

fn require_only_loopback(devices: &str) -> Result<()> {
    let names: Vec<_> = devices.lines().filter_map(|line| Some(line.split_once(':')?.0.trim())).collect();
    ensure!(names == ["lo"], "the network has {names:?}, not loopback alone: run this test with `cargo xtask real`");
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_interface_but_loopback_is_refused() {
        let devices = "Inter-|   Receive\n face |bytes    packets\n    lo:       0       0\n";
        require_only_loopback(devices).unwrap();
        let error = require_only_loopback(&format!("{devices}  eth0:  12  1\n")).unwrap_err();
        assert!(error.to_string().contains("eth0"), "{error}");
        assert!(require_only_loopback("").is_err());
    }
}
