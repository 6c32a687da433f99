//! A step as a streamed reply of OpenAI's Responses API.

use serde_json::{Value, json};

use super::http::Response;
use super::{Request, Step};

pub(super) fn reply(request: &Request, step: &Step, serial: usize) -> Response {
    let call_id = format!("call_{serial}");
    let call = |tool: &str, input: &Value| json!({ "type": "function_call", "call_id": call_id, "name": tool, "arguments": input.to_string() });
    let say = |words: &str| json!({ "type": "message", "role": "assistant", "content": [{ "type": "output_text", "text": words }] });
    let item = match step {
        Step::Run(command) => {
            // The longest wait that Codex grants before it hands back a command that is still running.
            let input = json!({ "cmd": command, "yield_time_ms": 30_000 });
            if request.tools().contains(&"exec_command") {
                call("exec_command", &input)
            } else {
                // The models of Codex's own catalog reach their tools through JavaScript.
                let code = format!("// @exec: {{\"yield_time_ms\": 30000}}\ntext(await tools.exec_command({input}))");
                json!({ "type": "custom_tool_call", "call_id": call_id, "name": "exec", "input": code })
            }
        }
        Step::Call(tool, input) => call(tool, input),
        Step::Say(words) => say(words),
        Step::Verdict(verdict) => say(&verdict.to_string()),
        Step::Fail(status) => return Response::error(*status, "the script fails here"),
        Step::NoCredit => return Response::json(429, &json!({ "error": { "type": "insufficient_quota" } })),
        Step::Limited(until) => {
            return Response::json(429, &json!({ "error": { "type": "usage_limit_reached", "resets_at": until } }));
        }
    };
    let id = format!("resp_{serial}");
    let usage = json!({
        "input_tokens": 120,
        "input_tokens_details": { "cached_tokens": 20 },
        "output_tokens": 10,
        "total_tokens": 130,
    });
    Response::events(&[
        json!({ "type": "response.created", "response": { "id": id } }),
        json!({ "type": "response.output_item.done", "output_index": 0, "item": item }),
        json!({ "type": "response.completed", "response": { "id": id, "usage": usage } }),
    ])
}
