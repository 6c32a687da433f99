//! A provider's failures, as each CLI reports them.

use fleetlane_agents::Trouble;
use fleetlane_core::control::RefusalKind::{Busy, Login};
use fleetlane_testkit::{Step, for_both};

use super::world::{MODEL, NEW, World, role};

for_both!(
    a_refused_key_is_known_at_the_first_retry,
    a_missing_key_is_a_failed_authentication,
    a_failing_provider_is_trouble_only_at_the_end,
    a_bad_request_is_the_agents_own_failure,
    a_limited_job_resumes_and_loses_no_tokens,
);

fn a_refused_key_is_known_at_the_first_retry(agent: &str) {
    let world = World::new();
    world.model.script(MODEL, [Step::Fail(401)]);
    let job = world.run(&role(agent), &NEW, "Go.");
    let troubled = job.history.iter().filter(|account| account.trouble.is_some()).count();
    assert!(troubled >= 3, "the retry comes before the two events that end the turn: {troubled}");
    assert!(matches!(job.account.trouble, Some(Trouble::Refused { kind: Login, why, .. }) if why.contains("401")));
}

fn a_missing_key_is_a_failed_authentication(agent: &str) {
    let mut world = World::new();
    world.env.retain(|(name, _)| !fleetlane_agents::find(agent).unwrap().owns_variable(name));
    assert!(matches!(world.run(&role(agent), &NEW, "Go.").account.trouble, Some(Trouble::Refused { kind: Login, .. })));
}

fn a_failing_provider_is_trouble_only_at_the_end(agent: &str) {
    let world = World::new();
    for status in [429, 500, 503, 529] {
        world.model.script(MODEL, [Step::Fail(status)]);
        let job = world.run(&role(agent), &NEW, "Go.");
        assert!(
            matches!(job.account.trouble, Some(Trouble::Refused { kind: Busy, .. })),
            "{status}: {:?}",
            job.account
        );
        assert_eq!(job.history.iter().filter(|account| account.trouble.is_some()).count(), 1, "{status}");
        assert_eq!(job.account.last_words, None);
    }
}

fn a_bad_request_is_the_agents_own_failure(agent: &str) {
    let world = World::new();
    world.model.script(MODEL, [Step::Fail(400)]);
    let trouble = world.run(&role(agent), &NEW, "Go.").account.trouble;
    assert!(matches!(trouble, Some(Trouble::Failed(text)) if text.contains("the script fails here")));
}

fn a_limited_job_resumes_and_loses_no_tokens(agent: &str) {
    let world = World::new();
    world
        .model
        .turns(MODEL, [vec![Step::run("true"), Step::Fail(429)], vec![Step::Fail(429)], vec![Step::say("Back.")]]);
    let first = world.run(&role(agent), &NEW, "Go.");
    let second = world.run(&role(agent), &first.resume(), "Go on.");
    let third = world.run(&role(agent), &second.resume(), "Go on again.");
    assert!(matches!(second.account.trouble, Some(Trouble::Refused { kind: Busy, .. })));
    assert_eq!((third.account.last_words.as_deref(), &third.account.trouble), (Some("Back."), &None));
    assert_eq!((first.account.usage + second.account.usage + third.account.usage).tokens(), 2 * 130);
}
