//! Each failure of the platform gets its true reason, and spends no attempt.

use fleetlane_testkit::{until, write};
use serde_json::{Value, json};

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
fn a_second_pod_of_a_job_gets_nothing_and_changes_nothing() {
    let (w, pod) = paused();
    let original: Value = serde_json::from_str(&kubectl(&w, &format!("get pod {pod} --output=json"))).unwrap();
    let mut labels = original["metadata"]["labels"].as_object().unwrap().clone();
    // With the others, the Job's controller would delete one of the two.
    labels.retain(|name, _| name.starts_with("fleetlane/"));
    // It is listed first.
    let name = format!("a-{}", &pod[pod.len() - 5..]);
    let metadata = json!({ "name": name, "labels": labels });
    let copy = json!({ "apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": original["spec"] });
    write(w.root.join("copy.json"), copy.to_string());
    kubectl(&w, "create --filename=../copy.json");
    kubectl(&w, &format!("wait pod {name} --for=condition=Ready --timeout=10m"));
    assert_eq!(names(&w, "pods"), [name.as_str(), &pod]);
    let inside =
        |script: &str| kubectl(&w, &format!("exec --stdin {name} --container=job -- sh -c '{script}' <../copy.tar"));
    kubectl(&w, &format!("exec {pod} --container=job -- tar -cC /tmp fleetlane/work >../copy.tar"));
    assert_eq!(inside("ls -A /tmp; env | grep FLEETLANE || :"), "");
    inside("tar -xC /tmp && cd /tmp/fleetlane/work && echo >copy.txt && git add -A && git commit -qm copy");

    w.kill_supervisor();
    w.assert_recovers("a", "lost its supervisor");
    assert_eq!(w.git("diff --name-only main^ main"), "a.txt\ndraft.txt");
    assert_eq!(w.git("log --all --format=%H -- copy.txt"), "");
    await_removal(&w);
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
fn what_a_pod_waits_for_is_told() {
    let unplaceable = format!("{WORKER}container.pod.spec.nodeSelector.kind = 'absent'");
    let unpullable = WORKER.replace("worker:1", "absent:1");
    for (role, words) in
        [(unplaceable, "cannot be scheduled: 0/1 nodes"), (unpullable, "localhost/absent:1 cannot be pulled")]
    {
        let w = contained(&role, "");
        w.task("a", "work");
        w.dispatch();
        until(words, || w.logs("a").contains(words));
        w.fleetlane(&["stop", "a"], 0);
        await_removal(&w);
    }
}

#[test]
fn a_pod_that_does_not_start_in_time_spends_no_attempt() {
    let role = format!("{WORKER}container.start_timeout = '1s'\ncontainer.pod.spec.nodeSelector.kind = 'absent'");
    assert_never_starts(&role, "could not start: after 1s, its pod");
}

#[test]
fn the_restricted_standard_refuses_only_what_the_patch_adds() {
    let w = contained(WORKER, "");
    kubectl(&w, "create namespace strict");
    kubectl(&w, "label namespace strict pod-security.kubernetes.io/enforce=restricted");
    kubectl(
        &w,
        "create rolebinding test --namespace=strict --clusterrole=cluster-admin --serviceaccount=fleet:fleetlane",
    );
    let reason = r#"violates PodSecurity "restricted:latest": host namespaces (hostNetwork=true)"#;
    w.reconfigure(&format!("{WORKER}container.namespace = 'strict'"), "");
    w.task("a", "work");
    w.run(3);
    assert!(w.logs("a").contains(&format!("its pod is refused: {reason}]")), "{}", w.logs("a"));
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
