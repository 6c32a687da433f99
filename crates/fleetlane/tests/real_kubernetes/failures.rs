//! Each failure of the platform gets its true reason, and spends no attempt.

use fleetlane_testkit::write;

use crate::support::{Contained, GLUTTON, contained, interrupted};
use crate::{WORKER, await_removal, kubectl, names};

/// With its pod's name.
fn paused() -> (Contained, String) {
    let w = contained(WORKER, "");
    w.task("a", &interrupted("a.txt draft.txt"));
    w.dispatch();
    w.await_pause("a", 1);
    let [pod] = names(&w, "pods").try_into().unwrap();
    (w, pod)
}

#[track_caller]
fn assert_never_starts(role: &str, words: &str) {
    let w = contained(role, "");
    w.task("a", "work");
    w.run(3);
    w.assert_held("a", words, 0);
    await_removal(&w);
}

#[test]
fn a_deleted_pods_work_comes_back() {
    let (w, pod) = paused();
    kubectl(&w, &format!("delete pod {pod} --wait=false"));
    w.assert_recovers("a", "its pod was deleted");
}

#[test]
fn an_evicted_pods_work_comes_back() {
    let (w, pod) = paused();
    let eviction = format!(r#"{{"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {{"name": "{pod}"}}}}"#);
    write(w.root.join("eviction.json"), eviction);
    kubectl(&w, &format!("create --raw /api/v1/namespaces/fleet/pods/{pod}/eviction --filename ../eviction.json"));
    w.assert_recovers("a", "its pod was evicted");
}

#[test]
fn a_container_that_is_killed_whole_is_emptied_through_the_other() {
    let (w, pod) = paused();
    let id = kubectl(
        &w,
        &format!("get pod {pod} '--output=jsonpath={{.status.containerStatuses[?(@.name==\"job\")].containerID}}'"),
    );
    w.sh(&format!("ctr --namespace=k8s.io tasks kill --signal=KILL {}", id.trim_start_matches("containerd://")));
    w.assert_recovers("a", "its container was stopped");
}

#[test]
fn stop_keeps_the_work_and_removes_the_job() {
    let (w, _) = paused();
    w.fleetlane(&["stop", "a"], 0);
    assert_eq!(w.show("fleetlane/a", "draft.txt"), "draft");
    await_removal(&w);
}

#[test]
fn running_out_of_memory_is_named() {
    let w = contained(&format!("{WORKER}container.memory = '64MiB'"), "");
    w.task("a", &format!("if [ $N = 1 ]; then {GLUTTON}; else cat tries.txt; fi"));
    w.add();
    w.assert_recovers("a", "ran out of memory at 64.0 MiB");
}

#[test]
fn a_pod_that_fits_no_node_is_named() {
    let role = format!("{WORKER}container.start_timeout = '4s'\ncontainer.pod.spec.nodeSelector.kind = 'absent'");
    assert_never_starts(&role, "its pod cannot be scheduled: 0/1 nodes");
}

#[test]
fn an_image_that_cannot_be_pulled_is_named() {
    assert_never_starts(&WORKER.replace("worker:1", "absent:1"), "the image localhost/absent:1 cannot be pulled");
}

#[test]
fn a_bad_kubeconfig_or_missing_rights_are_named_before_any_claim() {
    let mut w = contained(&format!("{WORKER}container.namespace = 'default'"), "");
    w.task("a", "work");
    w.add();
    let own = std::fs::read_to_string(&w.env["KUBECONFIG"]).unwrap();
    let path = w.root.join("kubeconfig");
    w.env.insert("KUBECONFIG".into(), path.display().to_string());
    for (config, words) in [
        (own.clone(), "may not create Jobs in the namespace default"),
        (own.replace("token: ", "token: x"), "the cluster does not answer"),
        ("clusters: [".to_owned(), "the kubeconfig is of no use"),
    ] {
        write(&path, config);
        let ran = w.try_fleetlane(&["dispatch"]);
        assert!(ran.code > Some(1) && format!("{ran:?}").contains(words) && w.lane("a").is_null(), "{ran:?}");
    }
}
