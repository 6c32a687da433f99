//! What a container gets, and what runs in one.

use fleetlane_testkit::{write, write_script};

use crate::support::{PASS, contained};
use crate::{WORKER, containers, resume, world};

#[test]
fn a_job_is_unprivileged_bounded_and_gets_only_what_is_named() {
    let limits = "container = { memory = '256MiB', cpus = 0.5, processes = 99, network = 'none' }";
    let mut w = contained(&format!("{WORKER}{limits}"), "pass_env = ['NPM_TOKEN', 'GH_TOKEN']");
    let variables = [("NPM_TOKEN", "it's-passed-0123"), ("GH_TOKEN", "forge-token-0123"), ("http_proxy", "http://p:1")];
    w.env.extend(variables.map(|(name, value)| (name.to_owned(), value.to_owned())));
    w.git("remote add origin https://user:hush-hush@example.invalid/r.git");
    let script = format!(
        r#"test "$NPM_TOKEN" = "it's-passed-0123" && test ! -e {} -a -z "$GH_TOKEN$http_proxy$W$DOCKER_HOST" || exit 1
        grep -rq hush-hush /tmp/fleetlane/job .git/config; test $? = 1 || exit 1
        id -u; grep -E 'CapBnd|NoNewPrivs' /proc/self/status; pause; work"#,
        w.root.display()
    );
    w.task("a", &script);
    w.dispatch();
    w.await_pause("a", 1);
    assert!(w.logs("a").contains("1000\nCapBnd:\t0000000000000000\nNoNewPrivs:\t1\n"), "{}", w.logs("a"));

    let name = containers(&w);
    let record = w.sh(&format!("podman inspect {name}"));
    let facts = &serde_json::from_str::<serde_json::Value>(&record).unwrap()[0];
    let (host, labels) = (&facts["HostConfig"], &facts["Config"]["Labels"]);
    assert_eq!([&host["Memory"], &host["CpuQuota"], &host["PidsLimit"]], [256 << 20, 50_000, 99]);
    assert!(host["NetworkMode"] == "none" && facts["Mounts"].as_array().unwrap().is_empty(), "{record}");
    assert!(
        name.starts_with("fleetlane-a-1-") && labels["fleetlane/task"] == "a" && labels["fleetlane/attempt"] == "1"
    );
    let lines = w.sh("cat /proc/[0-9]*/cmdline 2>/dev/null | tr '\\0' ' '");
    assert!(lines.contains(&name) && !(record + &lines).contains("passed-0123"));
    w.sh("! grep -rq 'passed-012[3]' .git/fleetlane");
    resume(&w);
    w.fleetlane(&["run"], 0);
    assert_eq!((w.landed(), containers(&w)), (vec!["a".to_owned()], String::new()));
}

#[test]
fn checks_hooks_and_reviews_run_inside_the_least_image_and_furniture_never_lands() {
    let inside = "test -d /tmp/fleetlane -a -e made -a -e .env";
    let changes = format!(
        r#"checks = ['{inside} -a -e b.txt']
        reviewers = ['first']
        roles.first = {{ agent = 'command', command = ['sh', '{{root}}/review.sh'] }}
        setup = 'echo >made; echo by-setup >>README.md'
        teardown = 'echo TORN-DOWN; exit 1'
        copy = ['.env']"#
    );
    let w = contained("runner = 'container'\nimage = 'localhost/least:1'", &changes);
    write(w.repo.join(".env"), "SETTING=1");
    w.commit(
        "review.sh",
        &format!("{inside} && test \"$(git diff --name-only $FLEETLANE_BASE...HEAD -- b.txt)\" && {PASS}"),
    );
    write_script(
        w.repo.join(".git/hooks/commit-msg"),
        &format!("[ -z \"$FLEETLANE_JOB\" ] || {{ {inside} && echo Hooked >>\"$1\"; }}"),
    );
    w.task("a", &format!("{inside} && echo edited >made && git config core.hooksPath .git/hooks && work && echo b >b.txt && fleetlane release done"));
    w.run(0);
    assert_eq!(w.git("diff --name-only main^ main"), "a.txt\nb.txt");
    let head = w.lane("a")["head_sha"].as_str().unwrap().to_owned();
    assert_eq!(w.git(&format!("log -2 --format=%B {head}")).matches("Hooked").count(), 2);
    assert!(w.events().contains("`teardown` failed: TORN-DOWN"), "{}", w.events());
    assert_ne!(w.git("log --glob=refs/fleetlane/saved --format=%H -Sedited -- made"), "");
    assert_eq!(w.git("log --all --format=%H -- .env"), "");
    assert_eq!(containers(&w), "");
}

#[test]
fn a_train_takes_no_host_lanes_checks_into_a_container_nor_the_reverse() {
    let host = "roles.host = { agent = 'command', command = ['sh', '-c', 'echo h >h.txt'] }";
    let w = world(host);
    w.task("a", "work");
    write(
        w.root.join("tasks/a.md"),
        w.read("tasks/a.md").replace("id: a", "id: a\nchecks: test -d /tmp/fleetlane/work"),
    );
    fleetlane_testkit::World::task(&w, "h", "role: host\nchecks: until [ -e $W/signals/h ]; do sleep 0.05; done", "");
    // While the checkout is in the way, both become ready and neither lands.
    w.sh("echo mine >a.txt; echo mine >h.txt");
    w.signal("h");
    w.run(3);
    w.sh("rm a.txt h.txt");
    w.fleetlane(&["run"], 0);
    assert!(
        w.landed().len() == 2 && !w.events().contains("with a, h") && !w.events().contains("with h, a"),
        "{}",
        w.events()
    );
}

#[test]
fn only_the_commits_since_the_base_travel() {
    let w = world("");
    w.task("a", "git rev-list --count HEAD; git cat-file --batch-all-objects --batch-check | grep -c ' 300$'; work");
    let commit =
        "commit refs/heads/main\\ncommitter a <a@b> 0 +0000\\ndata 0\\n%bM 644 inline churn\\ndata 300\\n%0300d\\n";
    w.sh(&format!(
        "from=\"from $(git rev-parse main)\\n\"; for n in $(seq 500); do printf '{commit}' \"$from\" $n; from=; done | git fast-import --quiet
        git reset -q --hard"
    ));
    w.run(0);
    assert!(w.logs("a").ends_with("2\n2\n"), "{}", w.logs("a"));
}

#[test]
fn dockers_client_lands_a_lane_with_warm_caches_and_tells_a_failed_check() {
    let changes = "keep = ['cache', 'src']\nlimits = { workers = 1, lanes = 1, attempts = 1 }\nchecks = 'test ! -e cache/by-a -a ! -e bad || exit 9'";
    let w = contained(&format!("{WORKER}container.engine = 'docker'"), changes);
    w.commit("src/tracked", "");
    w.task("held", "echo >src/by-held; save; exit 1");
    w.run(3);
    w.task("a", "mkdir cache; echo >cache/by-a; echo >\"$HOME/note\"; echo >/tmp/note; work");
    w.run(3);
    w.task("b", "test -e cache/by-a -a ! -e src/by-held -a ! -e \"$HOME/note\" -a ! -e /tmp/note && echo >bad");
    w.run(3);
    assert_eq!((w.landed(), &w.lane("b")["receipts"][0]["exit_code"]), (vec!["a".to_owned()], &9.into()));
    assert!(!w.files("main").contains(&"cache/by-a".to_owned()));

    let volumes = || w.sh(&format!("podman volume ls --quiet | grep -c {} || :", w.label().split_once('=').unwrap().1));
    assert_eq!((volumes(), containers(&w)), ("2".to_owned(), String::new()));
    w.fleetlane(&["clean"], 0);
    assert_eq!(volumes(), "0");
}
