//! A step as a streamed reply of Anthropic's Messages API.

use serde_json::{Value, json};

use super::http::Response;
use super::{Request, Step};

pub(super) fn reply(request: &Request, step: &Step, serial: usize) -> Response {
    let call = |tool: &str, input: &Value| {
        let block = json!({ "type": "tool_use", "id": format!("toolu_{serial}"), "name": tool, "input": {} });
        (block, json!({ "type": "input_json_delta", "partial_json": input.to_string() }), "tool_use")
    };
    let (block, delta, stop_reason) = match step {
        Step::Run(command) => call("Bash", &json!({ "command": command })),
        Step::Call(tool, input) => call(tool, input),
        Step::Verdict(verdict) => call("StructuredOutput", verdict),
        Step::Say(words) => {
            (json!({ "type": "text", "text": "" }), json!({ "type": "text_delta", "text": words }), "end_turn")
        }
        Step::Fail(status) => return Response::error(*status, "the script fails here"),
        Step::NoCredit => return Response::error(400, "Your credit balance is too low to access the Anthropic API."),
        Step::Limited(until) => {
            let limit = [("status", "rejected"), ("representative-claim", "five_hour"), ("reset", &until.to_string())];
            let headers = limit.map(|(name, value)| format!("anthropic-ratelimit-unified-{name}: {value}\r\n"));
            return Response::error(429, "the script fails here").with_headers(headers.concat());
        }
    };
    let usage = json!({ "input_tokens": 100, "cache_read_input_tokens": 20, "output_tokens": 10 });
    let message = json!({
        "type": "message",
        "id": format!("msg_{serial}"),
        "role": "assistant",
        "model": request.model(),
        "content": [],
        "usage": usage,
    });
    Response::events(&[
        json!({ "type": "message_start", "message": message }),
        json!({ "type": "content_block_start", "index": 0, "content_block": block }),
        json!({ "type": "content_block_delta", "index": 0, "delta": delta }),
        json!({ "type": "content_block_stop", "index": 0 }),
        json!({ "type": "message_delta", "delta": { "stop_reason": stop_reason }, "usage": usage }),
        json!({ "type": "message_stop" }),
    ])
}
