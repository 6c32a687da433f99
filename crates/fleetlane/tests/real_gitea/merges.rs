//! Fleetlane's own merges: trains, methods, conflicts, signatures, and a forge that turns it away.

use rustix::process::Signal;

use crate::pulls::*;
use crate::support::*;

#[test]
fn lanes_that_fail_only_together_do_not_both_merge() {
    let (world, gitea) = hosted(MERGES);
    gitea.protect(&["build"], json!({}));
    world.check("! { [ -e a.txt ] && [ -e b.txt ]; }");
    world.task("a", "", "work");
    world.task("b", "", "if [ $N = 1 ]; then work; else git mv b.txt d.txt; save; fi");
    world.task("c", "", "work");
    world.start();
    ["a", "b", "c"].map(|id| gitea.awaited(&world, id)).iter().for_each(|pull| gitea.report(pull, "build", "success"));
    until("b's second worker", || world.workers("b") == 2);
    has(&world.prompt("b", 2), &["other work has landed"]);
    gitea.pass(&world, "b");
    world.settle(0);
    assert_eq!(sorted(landed(&world)), ["a", "b", "c"]);
    assert_eq!(world.files("origin/main"), ["README.md", "a.txt", "c.txt", "d.txt", "fleetlane.toml"]);
}

#[test]
fn a_busy_base_does_not_restart_a_train() {
    let (world, gitea) = started(MERGES, "", "work");
    world.check("[ -n \"$T\" ] || { signal train; await go; }");
    let pull = gitea.awaited(&world, "a");
    push_as_a_person(&world, &gitea, "main", "echo 1 >first.txt");
    gitea.report(&pull, "build", "success");
    world.await_signal("train");
    push_as_a_person(&world, &gitea, "main", "echo 2 >second.txt");
    world.signal("go");
    world.settle(0);
    assert_eq!((landed(&world).len(), world.checked("train").len()), (1, 1));
}

#[test]
fn the_merge_follows_a_fresh_read_though_the_server_would_allow_it() {
    let (world, gitea) = hosted("until = 'merged'\nlimits.attempts = 1\nrequired_checks = 'build'");
    world.check("[ -n \"$T\" ] || { signal train; await go; }");
    world.task("a", "", "work");
    world.start();
    let pull = gitea.awaited(&world, "a");
    push_as_a_person(&world, &gitea, "main", "echo 1 >first.txt");
    gitea.report(&pull, "build", "success");
    world.await_signal("train");
    gitea.report(&pull, "build", "failure");
    world.signal("go");
    world.settle(3);
    has(&world.held("a"), &["build failed on the forge"]);
    assert_eq!(landed(&world).len(), 0);
}

#[test]
fn where_branches_must_be_up_to_date_they_are_updated_one_at_a_time() {
    let (world, gitea) = hosted(MERGES);
    gitea.protect(&["build"], json!({"block_on_outdated_branch": true}));
    let ids = ["a", "b", "c"];
    ids.iter().for_each(|id| world.task(id, "", "work"));
    world.start();
    ids.iter().for_each(|id| drop(gitea.awaited(&world, id)));
    let mut heads = std::collections::BTreeSet::new();
    until("all to merge", || {
        let open = gitea.get("pulls?state=open");
        for pull in open.as_array().unwrap().iter().filter(|pull| heads.insert(pull["head"]["sha"].to_string())) {
            gitea.report(pull, "build", "success");
        }
        open == json!([])
    });
    world.settle(0);
    assert_eq!(sorted(landed(&world)), ids);
    assert_eq!((heads.len(), world.started().len(), world.log("first").len()), (5, 3, 3));
}

#[test]
fn a_conflict_with_the_base_goes_back_to_the_worker() {
    let (world, gitea) = started("", "", "echo $N >README.md; save");
    gitea.pass(&world, "a");
    world.settle(0);
    push_as_a_person(&world, &gitea, "main", "echo theirs >README.md");
    until("the server to see the conflict", || gitea.again(&world.lane("a")["pull"])["mergeable"] == false);
    let run = world.spawn(&["run"]);
    until("a second worker", || world.workers("a") == 2);
    gitea.pass(&world, "a");
    assert_eq!(exit_code(run), Some(0));
    has(&world.prompt("a", 2), &["conflicted with yours", "README.md"]);
    assert_eq!(world.lane("a")["attempts"], 1);
}

#[test]
fn only_an_allowed_method_is_used_and_each_leaves_the_trailer() {
    let (world, gitea) = hosted("until = 'merged'\nmerge = 'squash'");
    gitea.api(
        "PATCH",
        "",
        json!({"has_pull_requests": true, "allow_squash_merge": false, "default_merge_style": "merge"}),
    );
    world.task("a", "", "work");
    world.run(3);
    has(&world.held("a"), &["does not allow the method squash"]);
    world.configure("forge = 'gitea'\nuntil = 'merged'\nmerge = 'rebase'");
    world.retry("a", &[], 0);
    world.configure("forge = 'gitea'\nuntil = 'merged'");
    world.task("b", "", "work");
    world.run(0);
    assert_eq!(landed(&world), ["a", "b"]);
    assert_eq!(world.git("rev-list --count --merges origin/main"), "1");
}

#[test]
fn what_is_published_is_signed_where_the_user_signs() {
    let (world, gitea) = hosted("");
    let signer = world.root.join("sign");
    let armour = "-----BEGIN PGP SIGNATURE-----\\n\\nmade-up\\n-----END PGP SIGNATURE-----\\n";
    write_script(&signer, &format!("cat >/dev/null; printf '\\n[GNUPG:] SIG_CREATED D\\n' >&2; printf -- '{armour}'"));
    world.sh(&format!("git config gpg.program {}; git config commit.gpgSign true", signer.display()));
    world.task(
        "a",
        "",
        "work; echo 2 >b.txt; git add -A; git commit -qm second --author 'Tool <tool@example.invalid>'",
    );
    world.run(0);
    let head = text(&gitea.again(&world.lane("a")["pull"])["head"]["sha"]).to_owned();
    assert_eq!(world.log("first"), [("a".to_owned(), head.clone())]);
    has(&world.git(&format!("cat-file commit {head}")), &["gpgsig", "author Tool <tool@example.invalid>"]);
    has(&world.git(&format!("cat-file commit {head}^")), &["gpgsig", "work on a"]);
}

#[test]
fn a_secret_is_never_pushed() {
    let (mut world, _gitea) = hosted("pass_env = 'DEPLOY_TOKEN'");
    world.env.insert("DEPLOY_TOKEN".into(), "made-up-0123456789".into());
    world.task("a", "", "echo \"$DEPLOY_TOKEN ${GITEA_TOKEN-none}\" >a.txt; save");
    world.run(3);
    has(&world.held("a"), &["DEPLOY_TOKEN"]);
    has(&world.git("show fleetlane/a:a.txt"), &[" none"]);
    assert_eq!(world.git("ls-remote origin 'refs/heads/fleetlane/*'"), "");
}

#[test]
fn without_a_good_token_no_worker_starts_and_the_next_run_goes_on() {
    let (mut world, gitea) = hosted(MERGES);
    world.task("a", &format!("ticket: '#{}'", gitea.issue("Add it", "")), "work");
    world.env.remove("GITEA_TOKEN");
    has(&world.run(3).stdout, &["GITEA_TOKEN"]);
    world.env.insert("GITEA_TOKEN".into(), "0123456789abcdef-made-up".into());
    lacks(&world.say("run", 3), &["0123456789abcdef"]);
    assert_eq!((&world.lane("a")["attempts"], world.started().len()), (&json!(0), 0));
    gitea.log_in(&mut world);
    world.fleetlane(&["run"], 0);
    assert_eq!(world.sh(&format!("grep -rlF {} .git/fleetlane | wc -l", gitea.token)), "0");
}

#[test]
fn a_remote_that_does_not_answer_makes_the_lane_wait() {
    let (world, gitea) = hosted(MERGES);
    world.configure(&format!("forge = 'gitea'\n{MERGES}forge_url = '{}'\nforge_repo = '{}'", gitea.url, gitea.repo));
    let closed = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    world.git(&format!("remote set-url origin http://{closed}/{}.git", gitea.repo));
    world.task("a", "", "work");
    world.start();
    waits_for(&world, "a", &["git fetch", "it asks again at"]);
    world.git(&format!("remote set-url origin {}", gitea.remote()));
    world.settle(0);
    assert_eq!(world.lane("a")["holds"], json!([]));
}

#[test]
fn a_conductor_that_is_killed_at_each_step_opens_and_merges_once() {
    let (world, gitea) = hosted(MERGES);
    world.task("a", "", "work");
    world.add();
    for stage in ["publish", "forge", "merge"] {
        let run = world.spawn(&["run"]);
        until(stage, || [stage, "merged"].contains(&text(&world.json(&["show", "a"])["standing"]["stage"])));
        end(run, Signal::KILL);
    }
    world.fleetlane(&["run"], 0);
    assert_eq!((landed(&world).len(), each(&gitea.get("pulls?state=all"), "merged")), (1, vec![json!(true)]));
}
