//! A new user's first commands: `demo`, and `init` and then `run`.

use serde_json::Value;

use crate::support::*;

/// Speaks just enough of Claude Code's stream.
const CLAUDE: &str = r#"[ "$1" != --version ] || exec echo 99.0.0
read -r prompt
echo '{"type":"system","subtype":"init","session_id":"one"}'
case "$*" in
*--json-schema*) answer=',"structured_output":{"verdict":"pass","findings":[]}'; echo "review $*" >>"$W/log" ;;
*) printf '%s' "$prompt" >fixed.txt ;;
esac
echo '{"type":"result","subtype":"success","is_error":false,"session_id":"one","result":"Done."'"${answer-}}""#;

#[test]
fn init_and_run_with_words_land_a_checked_and_reviewed_change() {
    let mut w = bare_world();
    w.git("branch -m trunk");
    w.commit("Cargo.toml", "[package]\nname = \"dates\"\n");
    let bin = w.without_agents();
    write_script(bin.join("claude"), CLAUDE);
    write_script(bin.join("cargo"), "test -f fixed.txt");

    has(&w.fleetlane(&["init"], 0).stdout, &["trunk", "cargo test", "security boundary", "fleetlane run"]);
    let run = w.json(&["run", "fix the failing date test"]);

    has(&w.git("show trunk:fixed.txt"), &["fix the failing date test"]);
    let lane = w.lane(text(&run["tasks"][0]["id"]));
    has(text(&lane["receipts"][0]["command"]), &["cargo test"]);
    let models = each(&lane["reviews"], "model");
    assert!(models.len() == 2 && models[0] != models[1], "{models:?}");
    assert_eq!(w.git("status --short"), "?? fleetlane.toml");
}

#[test]
fn init_picks_two_vendors_and_replaces_a_configuration_only_by_force() {
    let mut w = world("");
    let bin = w.without_agents();
    write_script(bin.join("claude"), "");
    write_script(bin.join("codex"), "");
    has(&w.fleetlane(&["init"], 2).stderr, &["--force"]);
    assert_eq!(w.git("status --short"), "");

    w.fleetlane(&["init", "--force"], 0);
    has(&w.local("fleetlane.toml"), &[r#"reviewers = ["claude-review", "codex-review"]"#, r#"agent = "codex""#]);
}

#[test]
fn the_demo_needs_no_repository_or_identity_and_shows_each_kind_of_setback() {
    let mut w = bare_world();
    write(w.root.join("home/.gitconfig"), "[user]\nuseConfigOnly = true\n");
    w.repo = w.root.join("tasks");
    let ran = w.fleetlane(&["demo", "--json"], 0);
    assert_eq!(w.repo.read_dir().unwrap().count(), 0);
    let demo: Value = serde_json::from_str(&ran.stdout).unwrap();
    assert_eq!(demo["scripted"], true);

    w.repo = text(&demo["repository"]).into();
    let tasks: Vec<_> = w.landed().iter().map(|id| w.json(&["show", id])).collect();
    assert!(tasks.len() >= 6 && tasks.len() == each(&demo["run"]["tasks"], "id").len());
    assert!(tasks.iter().any(|task| task["needs"][0].is_string()));
    assert!(tasks.iter().any(|task| each(&task["lane"]["receipts"], "exit_code").iter().any(|code| code != 0)));
    assert!(tasks.iter().any(|task| each(&task["lane"]["reviews"], "verdict").contains(&"fail".into())));
}
