//! The tools, and the commands that each stands for. Their comments are what the agent reads.

use fleetlane_core::mandate::Mandate;
use rmcp::model::{JsonObject, Tool, ToolAnnotations};
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::cli::embedded::words;

const LOG_LINES: &str = "30";

pub enum Act {
    Call(Vec<String>),
    /// A command that waits, or may conduct.
    Apart(Vec<String>),
    Add {
        texts: Vec<(String, String)>,
        draft: bool,
    },
}

trait Request: JsonSchema + DeserializeOwned {
    fn acts(self) -> Vec<Act>;
}

struct Entry {
    name: &'static str,
    only_reads: bool,
    offered_from: Mandate,
    schema: fn() -> JsonObject,
    acts: fn(JsonObject) -> serde_json::Result<Vec<Act>>,
}

const fn entry<R: Request>(name: &'static str, only_reads: bool, offered_from: Mandate) -> Entry {
    let schema = || {
        let settings = SchemaSettings::default().with(|it| (it.inline_subschemas, it.meta_schema) = (true, None));
        std::mem::take(settings.into_generator().into_root_schema_for::<R>().ensure_object())
    };
    Entry { name, only_reads, offered_from, schema, acts: |input| serde_json::from_value(input.into()).map(R::acts) }
}

const TOOLS: [Entry; 8] = [
    entry::<Status>("status", true, Mandate::Steer),
    entry::<Show>("show", true, Mandate::Steer),
    entry::<Add>("add", false, Mandate::Steer),
    entry::<Plan>("plan", false, Mandate::Steer),
    entry::<Dispatch>("dispatch", false, Mandate::Steer),
    entry::<Wait>("wait", true, Mandate::Steer),
    entry::<Steer>("steer", false, Mandate::Steer),
    entry::<Decide>("decide", false, Mandate::Decide),
];

/// Leaving one out only saves tokens: the operations refuse what is not allowed.
pub fn offered(mandate: Mandate) -> Vec<Tool> {
    let tool = |entry: &Entry| {
        let mut schema = (entry.schema)();
        schema.remove("title");
        let about = schema.remove("description").unwrap_or_default().as_str().unwrap_or_default().replace('\n', " ");
        Tool::new(entry.name, about, schema).annotate(ToolAnnotations::new().read_only(entry.only_reads))
    };
    TOOLS.iter().filter(|entry| entry.offered_from <= mandate).map(tool).collect()
}

pub fn acts(name: &str, input: JsonObject) -> Option<serde_json::Result<Vec<Act>>> {
    TOOLS.iter().find(|entry| entry.name == name).map(|entry| (entry.acts)(input))
}

/// An option without a value is left out, and no operand can pass for an option.
fn line(command: &[&str], options: &[(&str, &str)], operands: &[String]) -> Vec<String> {
    let options =
        options.iter().filter(|(_, value)| !value.is_empty()).map(|(name, value)| format!("--{name}={value}"));
    words(command).into_iter().chain(options).chain(["--".to_owned()]).chain(operands.iter().cloned()).collect()
}

/// What needs the user, what is running and what waits, with the command that moves each. Call it first.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct Status {
    /// Only these tasks, and all below them.
    ids: Vec<String>,
    /// Only tasks with this in their id or title.
    matching: String,
    /// In its place, the questions for the user, each with its evidence and options.
    decisions: bool,
}

impl Request for Status {
    fn acts(self) -> Vec<Act> {
        let status = line(&["status"], &[("match", &self.matching)], &self.ids);
        vec![Act::Call(if self.decisions { words(&["decisions"]) } else { status })]
    }
}

/// One task: its text, receipts and findings; or why it waits, the end of its logs, or its change.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Show {
    id: String,
    #[serde(default)]
    part: Part,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Part {
    #[default]
    Task,
    Why,
    Log,
    Diff,
    Files,
}

impl Request for Show {
    fn acts(self) -> Vec<Act> {
        let command: &[_] = match self.part {
            Part::Task => &["show"],
            Part::Why => &["why"],
            Part::Log => &["logs", "--tail", LOG_LINES],
            Part::Diff => &["diff"],
            Part::Files => &["diff", "--stat"],
        };
        vec![Act::Call(line(command, &[], &[self.id]))]
    }
}

/// Adds or updates tasks, all or none. They start only with `dispatch`, or if a run is watching.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Add {
    tasks: Vec<TaskText>,
    /// Keep them as drafts, for the user to read first.
    #[serde(default)]
    draft: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct TaskText {
    /// Such as parse-dates.
    id: String,
    #[schemars(description = "Optional YAML front matter (needs: [ids], parent, writes: [globs], priority: 0 to 4), \
                              then `# Title`, `## Goal` and a list under `## Acceptance`.")]
    markdown: String,
}

impl Request for Add {
    fn acts(self) -> Vec<Act> {
        let texts = self.tasks.into_iter().map(|task| (task.id, task.markdown)).collect();
        vec![Act::Add { texts, draft: self.draft }]
    }
}

/// Has the shaper read the repository and cut an objective into draft tasks. It takes minutes, and costs tokens.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct Plan {
    objective: Option<String>,
    /// The id of a vague or failed task to plan from.
    rework: String,
}

impl Request for Plan {
    fn acts(self) -> Vec<Act> {
        vec![Act::Apart(line(&["plan"], &[("rework", &self.rework)], self.objective.as_slice()))]
    }
}

/// Has the conductor take these tasks to their merges in the background, each as soon as it is ready. Returns at once.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct Dispatch {
    /// A parent stands for all below it. With none, every queued task.
    ids: Vec<String>,
    /// Queue the drafts among `ids` first, as the user has agreed to them.
    queue_drafts: bool,
    /// A goal: begins a campaign, outside which nothing starts.
    campaign: Option<String>,
}

impl Request for Dispatch {
    fn acts(self) -> Vec<Act> {
        let queue = self.queue_drafts.then(|| line(&["queue"], &[], &self.ids));
        let campaign = self.campaign.map(|goal| line(&["campaign", "start"], &[], &[&[goal], &self.ids[..]].concat()));
        queue.into_iter().chain(campaign).chain([line(&["run", "--detach"], &[], &self.ids)]).map(Act::Call).collect()
    }
}

/// Blocks until these tasks, or all under way, are finished or need the user.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct Wait {
    ids: Vec<String>,
    /// Return already when a worker's turn ends, with its last words.
    turn_end: bool,
    /// With turn_end: the cursor of the last answer, so that no turn is missed.
    since: Option<i64>,
    /// Such as 10m. The default is 50s.
    timeout: Option<String>,
}

impl Request for Wait {
    fn acts(self) -> Vec<Act> {
        let since = self.since.map(|since| since.to_string()).unwrap_or_default();
        let until = if self.turn_end { "turn-end" } else { "settled" };
        let options = [("for", until), ("since", &since), ("timeout", self.timeout.as_deref().unwrap_or("50s"))];
        vec![Act::Apart(line(&["wait"], &options, &self.ids))]
    }
}

/// Sends a worker a message; stops, retries or cancels tasks; or pauses or resumes the fleet. No work is lost. Moving
/// what is held for the user needs their leave.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Steer {
    action: Action,
    /// One for send, and none for stop-all, pause and resume.
    #[serde(default)]
    ids: Vec<String>,
    /// The message, a retry's note for the worker, or else the reason.
    #[serde(default)]
    text: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Action {
    Send,
    Stop,
    StopAll,
    Retry,
    Cancel,
    Pause,
    Resume,
}

impl Request for Steer {
    fn acts(self) -> Vec<Act> {
        let (ids, why) = (&self.ids, &[("why", self.text.as_str())]);
        vec![match self.action {
            Action::Send => Act::Call(line(&["send"], &[], &[ids, std::slice::from_ref(&self.text)].concat())),
            Action::Stop => Act::Apart(line(&["stop"], &[], ids)),
            Action::StopAll => Act::Apart(line(&["stop", "--all"], &[], ids)),
            Action::Retry => Act::Call(line(&["retry"], &[("note", &self.text)], ids)),
            Action::Cancel => Act::Apart(line(&["cancel"], why, ids)),
            Action::Pause => Act::Call(line(&["pause"], why, ids)),
            Action::Resume => Act::Call(line(&["resume"], why, ids)),
        }]
    }
}

/// Answers a decision for the user, on record.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Decide {
    id: String,
    /// As the decision offers it: overrule, done, go-on, choose, release, waive or ready.
    choice: String,
    why: String,
}

impl Request for Decide {
    fn acts(self) -> Vec<Act> {
        vec![Act::Call(line(&["decide"], &[("why", &self.why)], &[self.id, self.choice]))]
    }
}
