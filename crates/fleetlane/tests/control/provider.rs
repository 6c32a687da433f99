//! A stand-in for the `claude` program, which prints that program's events and reaches no network.

use crate::support::*;

pub const CLAUDE_WORKS: &str = "roles.builder = { agent = 'claude' }\n";
pub const CLAUDE_REVIEWS: &str = "roles.first = { agent = 'claude' }\nreviewers = ['first']\nchecks = []\n";

/// Each job that gets through costs a dollar and a thousand tokens.
const CLAUDE: &str = r#"[ "$1" != --version ] || exec echo 99.0.0
. "$W/helpers.sh"
read -r prompt
duty=work resumed=
for argument; do
    case $argument in --json-schema) duty=review ;; --resume=*) resumed=" ${argument#*=}" ;; esac
done
echo "claude $T $duty$resumed" >>"$W/log"
echo '{"type":"system","subtype":"init","session_id":"talk-'"$T"'"}'
refuse() {
    echo '{"type":"result","subtype":"success","is_error":true,"api_error_status":'"$1"',"result":"API Error '"$1"'"}'
    exit 1
}
once() { mkdir "$W/once-$1" 2>/dev/null; }
. "$W/provider"
[ $duty = review ] || work >&2
echo '{"type":"result","subtype":"success","is_error":false,"total_cost_usd":1,' \
    '"modelUsage":{"model":{"inputTokens":900,"outputTokens":100}},"structured_output":'"$(pass)"'}'"#;

pub fn claude_world(changes: &str) -> World {
    let mut w = world(changes);
    w.stand_in("claude", CLAUDE);
    provider(&w, "");
    w
}

/// What each job runs first. It may use `$duty`, `refuse STATUS`, and `once NAME`, which succeeds one time.
pub fn provider(w: &World, script: &str) {
    write(w.root.join("provider"), script);
}

/// Each job so far: its task, its duty, and the conversation that it resumed.
pub fn calls(w: &World) -> Vec<String> {
    w.log("claude").into_iter().map(|(task, rest)| format!("{task} {rest}")).collect()
}
