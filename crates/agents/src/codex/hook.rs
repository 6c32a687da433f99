//! The one hook that a pane is given, which names the conversation and its transcript.

use super::setting;
use crate::launch::utf8;
use crate::{HOOK, Launch, Unsupported};

/// The binary's path goes through this variable, so that the hook, and with it its hash, is the same everywhere.
const VARIABLE: &str = "FLEETLANE_HOOK";
const KEY: &str = "/<session-flags>/config.toml:user_prompt_submit:0:0";
/// Trusts this hook and no other. It is the `currentHash` that `hooks/list` of `codex app-server` states for it.
const HASH: &str = "sha256:abad7b5aca20f2cc92602de7c7e3eb5c20aadf002e75bfbd6f21259f4c464bfa";

pub(super) fn flags() -> [String; 2] {
    let command = format!("\"${VARIABLE}\" {HOOK}");
    let group = toml::toml! { hooks = [{ type = "command", command = command }] };
    let state = toml::Table::from_iter([(KEY.to_owned(), toml::toml! { trusted_hash = HASH }.into())]);
    [setting("hooks.UserPromptSubmit", vec![group]), setting("hooks.state", state)]
}

pub(super) fn variable(launch: &Launch) -> Result<(String, String), Unsupported> {
    Ok((VARIABLE.to_owned(), utf8(launch.fleetlane)?.to_owned()))
}
