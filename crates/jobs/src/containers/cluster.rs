//! Kubernetes, through `kubectl`: one Job for each job.

use std::io::{Seek, Write};
use std::process::Command;
use std::time::{Duration, Instant};

use fleetlane_core::config::{Container, show_duration};
use serde_json::Value;

use super::manifest::{self, JOB_CONTAINER, NAME_LABEL, RESCUE_CONTAINER};
use super::pod::{self, Start};
use super::{ContainerSpec, Fate, Keeper, PATIENCE, Platform, Started, Unfit, answer, ask, lost};

const SHORTEST_WAIT: Duration = Duration::from_millis(100);
const LONGEST_WAIT: Duration = Duration::from_secs(15);
/// A Job's controller makes its pod at once, unless it is refused.
const POD_IS_LATE: Duration = Duration::from_secs(2);

pub(super) struct Cluster;

fn kubectl(container: &Container, words: &[&str]) -> Command {
    let mut command = Command::new("kubectl");
    command.args(container.settings.context.iter().map(|context| format!("--context={context}")));
    command.args(container.settings.namespace.iter().map(|namespace| format!("--namespace={namespace}"))).args(words);
    command
}

fn get(container: &Container, words: &[&str]) -> Result<Value, String> {
    serde_json::from_str(&ask(kubectl(container, words).arg("--output=json"))?).map_err(|error| error.to_string())
}

fn feed(command: &mut Command, text: &str) -> Result<String, String> {
    let file =
        tempfile::tempfile().and_then(|mut file| file.write_all(text.as_bytes()).and(file.rewind()).map(|()| file));
    answer(command, file.map_err(|error| error.to_string())?.into(), PATIENCE)
}

/// Whether the cluster may answer otherwise in a moment.
fn may_pass(complaint: &str) -> bool {
    let signs = [
        "refused",
        "Unable to connect",
        "no answer",
        "ServiceUnavailable",
        "TooManyRequests",
        "InternalError",
        "Timeout",
    ];
    signs.iter().any(|sign| complaint.contains(sign))
}

impl Cluster {
    fn manifest(spec: &ContainerSpec, keeper: &Keeper) -> Result<String, String> {
        let job = manifest::job(spec, keeper).to_string();
        let Some(patch) = manifest::patch(&spec.container) else { return Ok(job) };
        // The job's folder is the working directory. A command line would show the patch to everyone.
        std::fs::write("patch.json", patch.to_string()).map_err(|error| error.to_string())?;
        let words = ["patch", "--local", "--filename=-", "--patch-file=patch.json", "--output=json"];
        feed(&mut kubectl(&spec.container, &words), &job)
            .map_err(|why| format!("`container.pod` does not apply: {why}"))
    }

    fn look(spec: &ContainerSpec, waited: Duration) -> Result<(Option<String>, Start), String> {
        let pods = get(&spec.container, &["get", "pods", &format!("--selector={NAME_LABEL}={}", spec.name)])?;
        if let Some(pod) = pods["items"].get(0) {
            return Ok((pod["metadata"]["name"].as_str().map(str::to_owned), pod::start(&spec.container, pod)));
        } else if waited < POD_IS_LATE {
            return Ok((None, Start::Waiting(None)));
        }
        let selector = format!("--field-selector=involvedObject.name={},type=Warning", spec.name);
        Ok((None, pod::absent(&get(&spec.container, &["get", "events", &selector])?)))
    }
}

impl Platform for Cluster {
    fn probe(&self, container: &Container) -> Result<(), Unfit> {
        if which::which("kubectl").is_err() {
            return Err(("there is no kubectl on PATH".into(), "install kubectl".into()));
        }
        let mend = || "correct KUBECONFIG or the role's `container.context`".to_owned();
        let mut container = container.clone();
        self.pin(&mut container).map_err(|why| (why, mend()))?;
        let namespace = container.settings.namespace.as_deref().unwrap_or_default();
        for (what, words) in [
            ("create Jobs", ["jobs.batch", "--quiet"].as_slice()),
            ("exec in pods", &["pods", "--subresource=exec", "--quiet"]),
        ] {
            match ask(kubectl(&container, &["--request-timeout=15s", "auth", "can-i", "create"]).args(words)) {
                Ok(_) => {}
                // It says nothing when the answer is no.
                Err(why) if why.starts_with("kubectl: exit") => {
                    let why = format!("its user may not {what} in the namespace {namespace}");
                    return Err((why, "bind it to the Role in Fleetlane's deploy/rbac.yaml".into()));
                }
                Err(why) => return Err((format!("the cluster does not answer: {why}"), mend())),
            }
        }
        Ok(())
    }

    fn pin(&self, container: &mut Container) -> Result<(), String> {
        if container.settings.context.is_none() || container.settings.namespace.is_none() {
            let config = get(container, &["config", "view", "--minify"]);
            let context = &config.map_err(|why| format!("the kubeconfig is of no use: {why}"))?["contexts"][0];
            let namespace = context["context"]["namespace"].as_str().unwrap_or("default");
            container.settings.context = context["name"].as_str().map(str::to_owned);
            container.settings.namespace.get_or_insert_with(|| namespace.to_owned());
        }
        Ok(())
    }

    fn start(&self, spec: &ContainerSpec, keeper: &Keeper, tell: &mut dyn FnMut(&str)) -> Result<Started, String> {
        let (container, began, manifest) = (&spec.container, Instant::now(), Self::manifest(spec, keeper)?);
        let (mut is_created, mut reason) = (false, "its pod is not running yet".to_owned());
        while let Some(left) = container.settings.start_timeout.checked_sub(began.elapsed()) {
            let create =
                || match feed(&mut kubectl(container, &["create", "--validate=false", "--filename=-"]), &manifest) {
                    // The reply to an earlier try was lost.
                    Err(why) if !why.contains("AlreadyExists") => Err(why),
                    _ => Ok(()),
                };
            let created = if is_created { Ok(()) } else { create() };
            is_created = created.is_ok();
            let (pod, why) = match created.and_then(|()| Self::look(spec, began.elapsed())) {
                Ok((Some(pod), Start::Running)) => {
                    return Ok(Started { shell: self.exec(container, &pod), instance: pod, afterwards: String::new() });
                }
                Ok((_, Start::Failed(why))) => return Err(why),
                Ok((pod, Start::Waiting(why))) => (pod, why),
                Ok((None, Start::Running)) => (None, None),
                Err(why) if may_pass(&why) => (None, Some(format!("the cluster does not answer: {why}"))),
                Err(why) => return Err(why),
            };
            if let Some(why) = why.filter(|why| *why != reason) {
                tell(&why);
                reason = why;
            }
            let (pause, asked) = ((began.elapsed() / 2).clamp(SHORTEST_WAIT, LONGEST_WAIT).min(left), Instant::now());
            // This returns at the moment at which the pod runs.
            let timeout = format!("--timeout={}ms", pause.max(POD_IS_LATE).min(left).as_millis());
            let wait = |pod: String| ask(kubectl(container, &["wait", "pod", &pod, &timeout]).arg(pod::RUNS));
            if pod.map(wait).is_none_or(|waited| waited.is_err()) {
                std::thread::sleep(pause.saturating_sub(asked.elapsed()));
            }
        }
        Err(format!("after {}, {reason}", show_duration(container.settings.start_timeout)))
    }

    fn exec(&self, container: &Container, instance: &str) -> Command {
        kubectl(container, &["exec", "--stdin", instance, "--container", JOB_CONTAINER, "--", "sh"])
    }

    fn rescue(&self, container: &Container, instance: &str) -> Command {
        kubectl(container, &["exec", "--stdin", instance, "--container", RESCUE_CONTAINER, "--", "sh"])
    }

    fn fate(&self, container: &Container, instance: &str) -> Result<Option<Fate>, String> {
        let ending = match get(container, &["get", "pod", instance]) {
            Ok(pod) => pod::fate(container, &pod),
            Err(why) if why.contains("(NotFound)") => Some(lost("its pod was deleted", "")),
            Err(why) => return Err(why),
        };
        Ok(ending.map(|ending| Fate { ending, keeps_files: false }))
    }

    fn remove(&self, spec: &ContainerSpec) -> Result<(), String> {
        // The pod too, which would otherwise use its whole grace period.
        let selector = format!("--selector={NAME_LABEL}={}", spec.name);
        ask(&mut kubectl(
            &spec.container,
            &["delete", "jobs,pods", &selector, "--now", "--wait=false", "--ignore-not-found"],
        ))
        .map(drop)
    }
}
