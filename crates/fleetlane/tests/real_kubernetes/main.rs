//! Lanes on a real cluster, with only the rights in `deploy/rbac.yaml`. Run with `cargo xtask real kubernetes`.
#![allow(clippy::unwrap_used)]

mod failures;
#[path = "../real_containers/support.rs"]
mod support;

use fleetlane_testkit::until;
use support::{Contained, PASS, contained};

/// The cluster has no network for pods.
const WORKER: &str = "runner = 'kubernetes'\nimage = 'localhost/worker:1'\ncontainer.pod.spec.hostNetwork = true\n";

/// As the cluster's administrator. A shell reads the arguments.
#[track_caller]
fn kubectl(w: &Contained, arguments: &str) -> String {
    w.sh(&format!("kubectl --kubeconfig={} {arguments}", std::env::var("FLEETLANE_TEST_ADMIN").unwrap()))
}

fn names(w: &Contained, kinds: &str) -> Vec<String> {
    let listed = kubectl(w, &format!("get {kinds} --selector={} --output=name", w.label()));
    listed.lines().map(|line| line.split_once('/').unwrap().1.to_owned()).collect()
}

fn await_removal(w: &Contained) {
    assert_eq!(names(w, "jobs"), [""; 0]);
    until("the pods to go", || names(w, "pods").is_empty());
}

#[test]
fn a_lane_passes_its_gates_in_pods_across_a_conductors_death() {
    let changes = format!(
        r#"checks = 'test -e b.txt -a -d /tmp/fleetlane -a -z "$MODEL_KEY"'
        reviewers = ['first']
        pass_env = 'NPM_TOKEN'
        roles.first = {{ agent = 'command', command = ['sh', '-c', '''test -e b.txt && {PASS}'''] }}"#
    );
    let mut w = contained(&format!("{WORKER}container.secrets = 'model'"), &changes);
    w.env.insert("NPM_TOKEN".into(), "passed-0123".into());
    kubectl(&w, "create secret generic model --from-literal=MODEL_KEY=from-secret");
    let script = r#"test "$MODEL_KEY $NPM_TOKEN $(id -u)" = 'from-secret passed-0123 1000' -a ! -e /var/run/secrets || exit 1
        work; fleetlane pull | grep -q GOAL-a && fleetlane tick 1 --evidence in-a-pod && pause && echo b >b.txt"#;
    w.task("a", script);
    w.add();
    let mut conductor = w.spawn(&["run"]);
    w.await_pause("a", 1);
    conductor.kill().and_then(|()| conductor.wait()).unwrap();

    let [pod] = names(&w, "pods").try_into().unwrap();
    let [job] = names(&w, "jobs").try_into().unwrap();
    let job: serde_json::Value = serde_json::from_str(&kubectl(&w, &format!("get job {job} --output=json"))).unwrap();
    let (spec, labels) = (&job["spec"], &job["metadata"]["labels"]);
    assert!(spec["backoffLimit"] == 0 && spec["activeDeadlineSeconds"].is_u64(), "{spec}");
    assert_eq!([&labels["fleetlane/task"], &labels["fleetlane/attempt"]], ["a", "1"]);
    let manifest = kubectl(&w, &format!("get pod {pod} --output=json"));
    assert!(["passed-0123", "GOAL-a", "hostPath"].iter().all(|it| !manifest.contains(it)), "{manifest}");
    kubectl(&w, &format!("exec {pod} --container=job -- touch /tmp/go"));
    w.fleetlane(&["run"], 0);
    assert_eq!((w.git("diff --name-only main^ main"), &w.lane("a")["attempts"]), ("a.txt\nb.txt".into(), &1.into()));
    assert!(w.json(&["show", "a"]).to_string().contains("in-a-pod"));
    await_removal(&w);
}

#[test]
fn ten_lanes_land_from_ten_pods_at_once() {
    let w = contained(&format!("{WORKER}container.cpus = 0.05"), "limits.workers = 10");
    let tasks: Vec<_> = (0..10).map(|number| format!("t{number}")).collect();
    tasks.iter().for_each(|task| w.task(task, "pause; work"));
    w.dispatch();
    tasks.iter().for_each(|task| w.await_pause(task, 1));
    let pods = names(&w, "pods");
    assert_eq!(pods.len(), 10);
    pods.iter().for_each(|pod| drop(kubectl(&w, &format!("exec {pod} --container=job -- touch /tmp/go"))));
    w.fleetlane(&["run"], 0);
    assert_eq!(w.landed().len(), 10);
    await_removal(&w);
}
