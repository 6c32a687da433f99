//! A role that cannot be honoured is refused before any claim.

use crate::support::*;

#[test]
fn what_a_role_lacks_is_named_and_nothing_is_claimed() {
    let cases = [
        ("2.0.9", "", "2.0.9 is too old"),
        ("9.0.0", ", persona = 'smith'", "the base has no .claude/agents/smith.md"),
        ("9.0.0", ", permissions = 'ask'", "needs a pane"),
    ];
    for (version, keys, complaint) in cases {
        let mut w = world("");
        w.task("a", "", "");
        w.add();
        w.stand_in("claude", &format!("echo '{version} (Claude Code)'"));
        w.configure(&format!("roles.builder = {{ agent = 'claude'{keys} }}"));
        let ran = w.try_fleetlane(&["dispatch", "a"]);
        has(&(ran.stdout + &ran.stderr), &[complaint]);
        assert!(w.lane("a").is_null());
    }
}

#[test]
fn a_persona_that_only_the_checkout_has_is_missing() {
    let w = crate::provider::claude_world("roles.builder = { agent = 'claude', persona = 'smith' }");
    w.git("switch -qc mine");
    w.commit(".claude/agents/smith.md", "Be a smith.");
    w.task("a", "", "");
    w.add();
    has(&w.say("dispatch a", 2), &["the base has no .claude/agents/smith.md"]);
    assert!(w.lane("a").is_null());
}
