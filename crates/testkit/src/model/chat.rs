//! A step as a streamed reply of OpenAI's Chat Completions API.

use serde_json::{Value, json};

use super::http::Response;
use super::{Request, Step};

pub(super) fn reply(request: &Request, step: &Step, serial: usize) -> Response {
    let call = |tool: &str, input: &Value| {
        let function = json!({ "name": tool, "arguments": input.to_string() });
        let call = json!({ "index": 0, "id": format!("call_{serial}"), "type": "function", "function": function });
        (json!({ "role": "assistant", "tool_calls": [call] }), "tool_calls")
    };
    let say = |words: &str| (json!({ "role": "assistant", "content": words }), "stop");
    let (delta, reason) = match step {
        Step::Run(command) => call("bash", &json!({ "command": command, "description": "A scripted command" })),
        Step::Call(tool, input) => call(tool, input),
        Step::Say(words) => say(words),
        Step::Verdict(verdict) => say(&verdict.to_string()),
        // The protocol of some clients passes on nothing but the words.
        Step::Fail(401) => return Response::error(401, "Incorrect API key provided"),
        Step::Fail(status) => return Response::error(*status, "the script fails here"),
        Step::NoCredit => return Response::error(429, "You exceeded your current quota"),
        Step::Limited(until) => {
            let now = std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs().cast_signed();
            return Response::error(429, "Rate limit reached")
                .with_headers(format!("retry-after: {}\r\n", until - now));
        }
    };
    let usage = json!({
        "prompt_tokens": 120,
        "prompt_tokens_details": { "cached_tokens": 20 },
        "completion_tokens": 10,
        "total_tokens": 130,
    });
    let chunk = |choice: Value, usage: Value| json!({ "id": format!("chat_{serial}"), "model": request.model(), "choices": [choice], "usage": usage });
    Response::events(&[
        chunk(json!({ "index": 0, "delta": delta }), Value::Null),
        chunk(json!({ "index": 0, "delta": {}, "finish_reason": reason }), usage),
    ])
}
