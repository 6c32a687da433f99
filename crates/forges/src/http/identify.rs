//! Asking a server which forge it is. No token is sent, and no redirect is followed.

use std::time::Duration;

use fleetlane_core::forge::Kind;
use serde_json::Value;

use super::Origin;

const PATIENCE: Duration = Duration::from_secs(3);
const LARGEST_BODY: u64 = 64 * 1024;

/// Nothing, if the server at this root is neither or does not answer.
pub fn identify(url: &str) -> Option<Kind> {
    let agent = Origin::of(url).map(|_| super::agent(url))?;
    let get = |path| agent.get(format!("{url}{path}")).config().timeout_global(Some(PATIENCE)).build().call().ok();
    let mut reply = get("/api/v1/version")?;
    let text = reply.body_mut().with_config().limit(LARGEST_BODY).read_to_string().unwrap_or_default();
    let body: Value = serde_json::from_str(&text).unwrap_or_default();
    let is_gitea = match reply.status().as_u16() {
        200 => body["version"].is_string() && body.as_object().is_some_and(|fields| fields.len() == 1),
        // One that shows nothing to strangers.
        403 => body["message"].as_str().is_some_and(|text| text.starts_with("Only signed in user")),
        _ => false,
    };
    if is_gitea {
        return Some(Kind::Gitea);
    }
    // A refusal has this header too.
    get("/api/v3/meta")?.headers().contains_key("x-github-request-id").then_some(Kind::GitHub)
}
