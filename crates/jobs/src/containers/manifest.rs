//! The Job that Kubernetes is given. It holds no code, no brief and no variable.

use fleetlane_core::config::Container;
use serde_json::{Map, Value, json};

use super::{ContainerSpec, Keeper};

pub(super) const NAME_LABEL: &str = "fleetlane/name";
pub(super) const JOB_CONTAINER: &str = "job";
/// When memory runs out, a node may kill every process of a container. The files are then read through this one.
pub(super) const RESCUE_CONTAINER: &str = "rescue";

/// The time to fetch the work from a pod that is being evicted or deleted.
const GRACE_SECONDS: u32 = 60;
/// An agent mostly waits for its model, so it asks for far less than its limits.
const REQUESTS: (u32, u64) = (100, 512 << 20);
const RESCUE_REQUESTS: (u32, u64) = (1, 16 << 20);
const RESCUE_LIMITS: (u32, u64) = (1000, 512 << 20);

pub(super) fn job(spec: &ContainerSpec, keeper: &Keeper) -> Value {
    let Container { image, settings, .. } = &spec.container;
    let amounts = |(cpu, memory): (u32, u64)| json!({ "cpu": format!("{cpu}m"), "memory": memory.to_string() });
    let container = |name: &str, requests, limits| {
        json!({
            "name": name,
            "image": image,
            // Kubernetes reads `$$` as one dollar sign.
            "command": ["sh", "-c", keeper.script.replace('$', "$$")],
            "workingDir": "/",
            "resources": { "requests": amounts(requests), "limits": amounts(limits) },
            "securityContext": { "allowPrivilegeEscalation": false, "capabilities": { "drop": ["ALL"] } },
            "volumeMounts": [{ "name": "tmp", "mountPath": "/tmp" }],
        })
    };
    let limits = (settings.cpus.thousandths, settings.memory.0);
    let mut own = container(JOB_CONTAINER, (REQUESTS.0.min(limits.0), REQUESTS.1.min(limits.1)), limits);
    own["envFrom"] = settings.secrets.iter().map(|name| json!({ "secretRef": { "name": name } })).collect();
    let rescue = spec.pack.as_ref().map(|_| container(RESCUE_CONTAINER, RESCUE_REQUESTS, RESCUE_LIMITS));

    let labels = spec.labels.iter().cloned().chain([(NAME_LABEL.to_owned(), spec.name.clone())]);
    let labels: Map<_, _> = labels.map(|(name, value)| (name, value.into())).collect();
    json!({
        "apiVersion": "batch/v1",
        "kind": "Job",
        "metadata": { "name": spec.name, "labels": labels },
        "spec": {
            // The conductor owns retries.
            "backoffLimit": 0,
            "podReplacementPolicy": "Failed",
            "activeDeadlineSeconds": keeper.lifetime.as_secs(),
            "ttlSecondsAfterFinished": 3600,
            "template": {
                "metadata": {
                    "labels": labels,
                    "annotations": { "cluster-autoscaler.kubernetes.io/safe-to-evict": "false" },
                },
                "spec": {
                    "restartPolicy": "Never",
                    "automountServiceAccountToken": false,
                    "enableServiceLinks": false,
                    "terminationGracePeriodSeconds": GRACE_SECONDS,
                    "securityContext": {
                        "runAsNonRoot": true,
                        "runAsUser": settings.user,
                        "runAsGroup": settings.user,
                        "seccompProfile": { "type": "RuntimeDefault" },
                    },
                    "containers": Value::from_iter([own].into_iter().chain(rescue)),
                    "volumes": [{ "name": "tmp", "emptyDir": {} }],
                },
            },
        },
    })
}

pub(super) fn patch(container: &Container) -> Option<Value> {
    container.settings.pod.as_ref().map(|pod| json!({ "spec": { "template": pod } }))
}
