//! A GitHub that refuses or does not answer: the cause shows, no attempt is spent, and nothing happens twice.

use jiff::SignedDuration;

use crate::support::*;

/// It is in no output, no file of the world (the store, jobs' folders, prompts), and no text sent to GitHub.
#[track_caller]
fn keeps_the_token_secret(world: &World, github: &GitHub) {
    for command in ["status", "show a", "show a --json", "why a", "events", "decisions", "doctor"] {
        let ran = world.try_fleetlane(&command.split(' ').collect::<Vec<_>>());
        lacks(&format!("{}{}", ran.stdout, ran.stderr), &[TOKEN]);
    }
    assert_eq!(world.sh(&format!(r#"grep -rlsF -D skip '{TOKEN}' "$W" || true"#)), "");
    github.requests(Call::Any).iter().for_each(|it| lacks(&format!("{} {}", it.path, it.body), &[TOKEN]));
}

#[test]
fn without_a_token_no_worker_starts_and_that_of_github_com_is_not_sent() {
    let (mut world, github) = green(MERGES);
    world.env.remove("GH_ENTERPRISE_TOKEN");
    world.env.insert("GH_TOKEN".into(), TOKEN.into());
    world.run(3);
    has(&world.held("a"), &["GH_ENTERPRISE_TOKEN"]);
    assert_eq!((world.workers("a"), github.count(Call::Any)), (0, 0));

    world.env.insert("GITHUB_ENTERPRISE_TOKEN".into(), TOKEN.into());
    world.fleetlane(&["run"], 0);
    has_landed_once(&world, &github);
}

#[test]
fn a_bad_token_holds_the_lane_until_the_next_run() {
    let (world, github) = green(MERGES);
    github.state().token = "another".into();
    world.task("a", "", "env; env >$W/environment; work");
    lacks(&world.run(3).stdout, &[TOKEN]);
    has(&world.held("a"), &["Bad credentials"]);
    assert_eq!(world.workers("a"), 0);
    keeps_the_token_secret(&world, &github);

    github.state().token = TOKEN.into();
    lacks(&world.fleetlane(&["run"], 0).stdout, &[TOKEN]);
    has_landed_once(&world, &github);
    keeps_the_token_secret(&world, &github);
}

#[test]
fn a_token_that_the_server_echoes_is_not_shown_or_stored() {
    let (world, github) = green(MERGES);
    github.always(Call::CreatePull, Fault::Refuse(403, format!("{TOKEN} is not welcome").leak()));
    lacks(&world.run(3).stdout, &[TOKEN]);
    has(&world.held("a"), &["is not welcome"]);
    keeps_the_token_secret(&world, &github);
}

#[test]
fn missing_rights_hold_the_lane_at_whatever_step() {
    let (world, github) = green(MERGES);
    github.state().role = Role::Stranger;
    world.run(3);
    has(&world.held("a"), &[REPO]);
    github.state().role = Role::Write;
    for call in [Call::CreatePull, Call::MarkReady, Call::Merge] {
        github.once(call, Fault::before(|state| state.role = Role::Read));
        world.fleetlane(&["run"], 3);
        has(&world.held("a"), &["Resource not accessible"]);
        github.state().role = Role::Write;
    }
    world.fleetlane(&["run"], 0);
    has_landed_once(&world, &github);
}

#[test]
fn without_a_network_the_lane_is_held_after_the_wait_and_goes_on_later() {
    let (world, github) = green(IMPATIENT);
    github.always(Call::Any, Fault::Disconnect);
    world.run(3);
    has(&world.held("a"), &["still no answer", "127.0.0.1"]);
    keeps_the_token_secret(&world, &github);
    github.heal();
    configure(&world, &github, MERGES);
    world.retry("a", &[], 0);
    has_landed_once(&world, &github);
}

#[test]
fn a_servers_error_at_every_step_only_delays_the_lane() {
    let (world, github) = green(MERGES);
    github.once(Call::CreatePull, Fault::Refuse(503, "Down for a moment"));
    github.once(Call::ReadPolicy, Fault::Refuse(500, "Server Error"));
    github.once(Call::ReadPulls, Fault::Page(200));
    github.once(Call::MarkReady, Fault::Page(502));
    github.once(Call::Merge, Fault::Page(504));
    world.run(0);
    has(&world.say("events", 0), &["503", "Down for a moment"]);
    has_landed_once(&world, &github);
    assert_eq!((github.count(Call::MarkReady), github.count(Call::Merge)), (2, 2));
}

#[test]
fn after_a_lost_reply_it_reads_and_does_nothing_twice() {
    for (fault, merge) in [(Fault::LoseReply, "pulls/merge-async"), (Fault::FailAfter(502), "pulls/merge")] {
        let (world, github) = green(MERGES);
        github.state().lacks.extend((merge == "pulls/merge").then_some("pulls/merge-async"));
        let calls = [Call::CreatePull, Call::MarkReady, Call::Named(merge)];
        calls.iter().for_each(|call| github.always(*call, fault.clone()));
        world.run(0);
        has_landed_once(&world, &github);
        assert_eq!(calls.map(|call| github.count(call)), [1, 1, 1]);
    }
}

#[test]
fn a_new_field_is_ignored_and_a_new_state_is_not_guessed_at() {
    fn each_pull(reply: &mut Value, change: fn(&mut Value)) {
        let fields = reply["data"]["repository"].as_object_mut().unwrap().values_mut();
        fields.filter(|field| field.get("headRefOid").is_some()).for_each(change);
    }
    let (world, github) = green(MERGES);
    github.always(Call::ReadPulls, Fault::Tamper(|reply| each_pull(reply, |pull| pull["state"] = json!("PARKED"))));
    world.start();
    waits_for(&world, "a", &["PARKED"]);
    assert_eq!((github.count(Call::MarkReady), github.count(Call::Merge)), (0, 0));
    github.heal();
    github.always(Call::ReadPulls, Fault::Tamper(|reply| each_pull(reply, |pull| pull["novelty"] = json!([1]))));
    world.settle(0);
    has_landed_once(&world, &github);
}

/// The limit strikes a poll while `a` waits for its check. `b` finishes its work during the pause.
fn pauses_every_lane(limit: Fault, at_least: SignedDuration) {
    let (world, github) = protected(MERGES);
    world.task("b", "", "signal running; await go; work");
    world.start();
    world.await_signal("running");
    waits_for(&world, "a", &["build (not reported)"]);
    github.once(Call::ReadPulls, limit);
    until("the pause", || world.say("events", 0).contains("GitHub is not asked until"));
    on_push(&github, |_| vec![passed("build")]);
    github.state().report(1, passed("build"));
    world.signal("go");
    world.settle(0);

    assert_eq!((sorted(landed(&github)), world.started().len()), (vec!["a".into(), "b".into()], 2));
    let requests = github.requests(Call::Any);
    let limited = requests.iter().position(|request| request.had_fault).unwrap();
    // A lower bound, which a slow machine cannot break.
    let pause = requests[limited + 1].at.duration_since(requests[limited].at);
    assert!(pause >= at_least, "after {pause} came {:?}", requests[limited + 1].names);
}

#[test]
fn a_spent_allowance_pauses_every_lane_until_its_reset() {
    // The reset is a whole second, and so up to one earlier.
    pauses_every_lane(Fault::PrimaryLimit(5), SignedDuration::from_secs(4));
}

#[test]
fn a_secondary_limit_pauses_every_lane_for_as_long_as_it_says() {
    pauses_every_lane(Fault::SecondaryLimit(Some(4)), SignedDuration::from_secs(4));
}

#[test]
fn a_persona_that_the_forges_base_lacks_launches_nothing() {
    let (mut world, _github) = green("roles.builder = { agent = 'claude', persona = 'smith' }");
    write_script(world.root.join("clis/claude"), r#"[ "$1" != --version ] || exec echo 99.0.0; : >"$W/launched""#);
    let path = format!("{}/clis:{}", world.root.display(), world.env["PATH"]);
    world.env.insert("PATH".into(), path);
    world.commit(".claude/agents/smith.md", "Not pushed.");
    world.run(3);
    has(&world.held("a"), &["the base has no .claude/agents/smith.md"]);
    assert!(!world.root.join("launched").exists());
}
