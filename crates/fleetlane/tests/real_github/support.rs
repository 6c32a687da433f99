//! A world whose forge is the double. Its first pull request is number 1, unless the test has opened issues.

pub use fleetlane_github_double::*;
use fleetlane_testkit::fleetlane_binary;
pub use serde_json::{Value, json};

pub use crate::common::*;

pub const MERGES: &str = "until = 'merged'\n";
/// The polling budget ends at once.
pub const IMPATIENT: &str = "until = 'merged'\nlimits.forge_wait = '1s'\n";

/// Nothing is protected, and no CI runs. Keys in `changes` replace those of the scripted configuration.
pub fn hosted(changes: &str) -> (World, GitHub) {
    let (mut world, github) = (World::bare(fleetlane_binary().unwrap()), GitHub::empty());
    world.env.insert("GH_ENTERPRISE_TOKEN".into(), TOKEN.into());
    configure(&world, &github, changes);
    world.git(&format!("remote add origin '{}'", github.remote().display()));
    world.git("push -q origin main");
    (world, github)
}

pub fn configure(world: &World, github: &GitHub, changes: &str) {
    world.configure(&format!("forge = 'github'\nforge_url = '{}'\nforge_repo = '{REPO}'\n{changes}", github.url()));
}

/// `main` requires the check `build`, which is for the test to report. There is a task `a`.
pub fn protected(changes: &str) -> (World, GitHub) {
    let (world, github) = hosted(changes);
    github.state().protect("main", Classic::requiring(&["build"]));
    world.task("a", "", "echo $N >a.txt; save");
    (world, github)
}

/// As `protected`, but `build` passes on every push.
pub fn green(changes: &str) -> (World, GitHub) {
    let (world, github) = protected(changes);
    on_push(&github, |_| vec![passed("build")]);
    (world, github)
}

pub fn passed(name: &str) -> Check {
    Check::run(name, "SUCCESS")
}

/// CI with the default triggers, which leave out a draft's becoming ready.
pub fn on_push(github: &GitHub, checks: impl Fn(&Trigger) -> Vec<Check> + Send + 'static) {
    github.state().ci(move |trigger| if trigger.event == Event::Ready { Vec::new() } else { checks(trigger) });
}

/// Waits until the lane, which is not held, says that it waits for all of these.
#[track_caller]
pub fn waits_for(world: &World, id: &str, parts: &[&str]) {
    until(&format!("{id} to wait for {parts:?}"), || {
        let task = world.json(&["show", id]);
        assert!(!matches!(text(&task["lane"]["state"]), "held" | "merged"), "{task:#}");
        parts.iter().all(|part| task["standing"].to_string().contains(part))
    });
}

/// The tasks in the trailers of GitHub's `main`, oldest first.
pub fn landed(github: &GitHub) -> Vec<String> {
    let format = "--format=%(trailers:key=Task,valueonly)";
    let trailers = github.state().git(&["log", "--first-parent", "--reverse", format, "main"]);
    trailers.split_whitespace().map(str::to_owned).collect()
}

#[track_caller]
pub fn pull_of(github: &GitHub, id: &str) -> Pull {
    let mut state = github.state();
    let number = state.pull_from(&format!("fleetlane/{id}")).expect("a pull request");
    state.pull(number).clone()
}

/// The lane is held with these words, and no merge was so much as asked for.
#[track_caller]
pub fn is_held_unmerged(world: &World, github: &GitHub, id: &str, parts: &[&str]) {
    has(&world.held(id), parts);
    assert_eq!(github.count(Call::Merge), 0);
}

/// `a` has landed, with one worker, one attempt and one pull request.
#[track_caller]
pub fn has_landed_once(world: &World, github: &GitHub) {
    assert_eq!((landed(github), world.status("a")), (vec!["a".to_owned()], "done".to_owned()));
    assert_eq!((world.workers("a"), &world.lane("a")["attempts"]), (1, &json!(1)));
    assert_eq!(github.state().pulls.len(), 1);
}
