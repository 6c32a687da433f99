//! What a pod's status says, in our words.

use fleetlane_core::config::Container;
use fleetlane_core::outcome::Ending;
use serde_json::Value;

use super::manifest::JOB_CONTAINER;
use super::{lost, out_of_memory};

/// For `kubectl wait`.
pub(super) const RUNS: &str = "--for=condition=ContainersReady";

#[derive(Debug, PartialEq)]
pub(super) enum Start {
    Running,
    Waiting(Option<String>),
    Failed(String),
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn find<'a>(list: &'a Value, key: &str, wanted: &str) -> &'a Value {
    list.as_array().and_then(|items| items.iter().find(|item| item[key] == wanted)).unwrap_or(&Value::Null)
}

fn state(pod: &Value) -> &Value {
    &find(&pod["status"]["containerStatuses"], "name", JOB_CONTAINER)["state"]
}

pub(super) fn start(container: &Container, pod: &Value) -> Start {
    let (scheduled, waiting) = (find(&pod["status"]["conditions"], "type", "PodScheduled"), &state(pod)["waiting"]);
    let pull = || format!("the image {} cannot be pulled: {}", container.image, text(&waiting["message"]));
    match (fate(container, pod), text(&waiting["reason"])) {
        (Some(Ending::Platform(why) | Ending::NotLaunched(why)), _) => Start::Failed(why),
        (Some(ending), _) => Start::Failed(format!("its pod {ending}")),
        _ if state(pod)["running"].is_object() => Start::Running,
        // The node tries again, and the registry may be back by then.
        (_, "ErrImagePull" | "ImagePullBackOff") if !pull().contains("not found") => Start::Waiting(Some(pull())),
        (_, "ErrImagePull" | "ImagePullBackOff" | "InvalidImageName" | "ErrImageNeverPull") => Start::Failed(pull()),
        (_, "CreateContainerConfigError" | "CreateContainerError") => {
            Start::Failed(format!("its container cannot be made: {}", text(&waiting["message"])))
        }
        // A node may come, or another job may end.
        _ if scheduled["status"] == "False" => {
            Start::Waiting(Some(format!("its pod cannot be scheduled: {}", text(&scheduled["message"]))))
        }
        (_, "") => Start::Waiting(None),
        _ => Start::Waiting(Some(format!("its pod is being made, on the node {}", text(&pod["spec"]["nodeName"])))),
    }
}

/// From the warnings about a Job that has no pod.
pub(super) fn absent(events: &Value) -> Start {
    let Some(message) = events["items"].as_array().and_then(|events| events.last()?["message"].as_str()) else {
        return Start::Waiting(Some("its Job has no pod".to_owned()));
    };
    // Without the pod's name, which differs with each try.
    let why = format!("its pod is refused: {}", message.split_once("is forbidden: ").map_or(message, |(_, why)| why));
    if message.contains("exceeded quota") { Start::Waiting(Some(why)) } else { Start::Failed(why) }
}

pub(super) fn fate(container: &Container, pod: &Value) -> Option<Ending> {
    let (status, ended) = (&pod["status"], &state(pod)["terminated"]);
    let disruption = find(&status["conditions"], "type", "DisruptionTarget");
    Some(if status["reason"] == "Evicted" {
        lost("its pod was evicted", text(&status["message"]))
    } else if disruption["status"] == "True" {
        lost("its pod was evicted", text(&disruption["message"]))
    } else if ended["reason"] == "OOMKilled" {
        out_of_memory(container)
    } else if pod["metadata"]["deletionTimestamp"].is_string() {
        lost("its pod was deleted", "")
    } else if ended["reason"] == "StartError" || ended["exitCode"] == 127 {
        Ending::NotLaunched(format!("{} needs sh and sleep: {}", container.image, text(&ended["message"])))
    } else if ended.is_object() {
        lost("its container was stopped", &format!("{}, status {}", text(&ended["reason"]), ended["exitCode"]))
    } else if status["phase"] == "Failed" {
        lost("its pod failed", text(&status["message"]))
    } else {
        return None;
    })
}
