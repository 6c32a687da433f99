//! What a CLI sent to the model, read alike for both providers.

use serde_json::Value;

/// How the texts begin that the CLIs add to a conversation by themselves, in the user's role.
const INSERTIONS: &[&str] = &[
    "<environment_context>",
    "<skill>",
    "<system-reminder>",
    "<turn_aborted>",
    "# AGENTS.md instructions",
    "[Request interrupted",
    "[structured-output-enforce]",
    "Continue from where you left off.",
];

#[derive(Clone, Debug)]
pub struct Request {
    pub body: Value,
}

/// A conversation holds more, but a script moves on only by these.
pub(super) enum Move<'a> {
    Prompt(&'a str),
    Call,
}

impl Request {
    pub fn model(&self) -> &str {
        self.body["model"].as_str().unwrap_or_default()
    }

    /// Every string in the request, each on a line of its own.
    pub fn text(&self) -> String {
        fn strings(value: &Value) -> String {
            match value {
                Value::String(text) => format!("{text}\n"),
                Value::Array(values) => values.iter().map(strings).collect(),
                Value::Object(fields) => fields.values().map(strings).collect(),
                _ => String::new(),
            }
        }
        strings(&self.body)
    }

    /// The names of the tools on offer, those within namespaces too.
    pub fn tools(&self) -> Vec<&str> {
        fn within(holder: &Value) -> Vec<&str> {
            let tools = items(&holder["tools"]).map(|tool| tool.get("function").unwrap_or(tool));
            tools.flat_map(|tool| tool["name"].as_str().into_iter().chain(within(tool))).collect()
        }
        [&self.body].into_iter().chain(self.entries()).flat_map(within).collect()
    }

    /// The conversation's prompts so far, without what the CLI added to them.
    pub fn prompts(&self) -> Vec<&str> {
        self.moves().filter_map(|step| if let Move::Prompt(text) = step { Some(text) } else { None }).collect()
    }

    pub(super) fn moves(&self) -> impl Iterator<Item = Move<'_>> {
        self.entries().flat_map(|entry| {
            let content = &entry["content"];
            [entry, content].into_iter().chain(items(content)).chain(items(&entry["tool_calls"])).filter_map(|part| {
                if matches!(part["type"].as_str(), Some("tool_use" | "function" | "function_call" | "custom_tool_call"))
                {
                    return Some(Move::Call);
                }
                let text = part.as_str().or(part["text"].as_str()).filter(|_| entry["role"] == "user")?;
                (!INSERTIONS.iter().any(|start| text.trim_start().starts_with(start))).then_some(Move::Prompt(text))
            })
        })
    }

    fn entries(&self) -> impl Iterator<Item = &Value> {
        items(&self.body["messages"]).chain(items(&self.body["input"]))
    }
}

fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}
