//! Agents' instructions that the operator has not committed.

use crate::inbox::Inbox;
use crate::support::*;

#[test]
fn every_kind_of_uncommitted_instruction_holds_every_brief_and_is_listed() {
    let w = world(NO_GATES);
    w.commit("CLAUDE.md", "Use spaces.\n");
    w.commit("old/AGENTS.md", "Be brief.\n");
    let paths = ["CLAUDE.md", "AGENTS.md", "src/deep er/AGENTS.md", ".claude/commands/go.md", ".codex/config.toml"];
    paths.iter().for_each(|path| write(w.repo.join(path), "Use tabs.\n"));
    w.sh("git add AGENTS.md; rm old/AGENTS.md");
    w.task("a", "", "work");
    w.task("b", "", "work");
    w.add();
    has(&w.say("run --dry-run", 0), &["uncommitted", "AGENTS.md"]);
    has(&w.say("run", 3), &paths);
    assert!(w.started().is_empty());
    assert_eq!(w.subjects(), ["instructions"]);
    has(text(&w.asked("instructions")["evidence"]), &[&paths[..], &["old/AGENTS.md"]].concat());

    w.sh("git add -A; git commit -qm instructions");
    w.paste("commit them");
    has(&w.prompt("a", 1), &["Use tabs."]);
    assert_eq!(w.lane("a")["attempts"], 1);
}

#[test]
fn ignored_personal_and_other_files_hold_nothing() {
    let w = world(NO_GATES);
    w.commit(".gitignore", "vendor/\n.claude/cache\n");
    let paths = ["vendor/AGENTS.md", ".claude/cache", "CLAUDE.local.md", ".claude/settings.local.json", "MY-AGENTS.md"];
    paths.iter().for_each(|path| write(w.repo.join(path), "Mine.\n"));
    w.task("a", "", "work");
    w.run(0);
}

#[test]
fn the_reason_for_going_on_reaches_each_worker_of_that_run_and_no_other() {
    let w = world(NO_GATES);
    write(w.repo.join("AGENTS.md"), "Use tabs.\n");
    w.task("a", "", "work");
    w.task("b", "needs: a", "work");
    w.run(3);
    w.say("run --allow-uncommitted ''", 2);
    w.paste("--allow-uncommitted");
    for id in ["a", "b"] {
        has(&w.prompt(id, 1), &["MY-WORDS"]);
    }
    w.task("c", "", "work");
    w.run(3);
}

#[test]
fn following_a_run_does_not_take_its_reason_away() {
    let w = world(NO_GATES);
    write(w.repo.join("AGENTS.md"), "Use tabs.\n");
    w.task("a", "", "await go; work");
    w.task("b", "needs: a", "work");
    w.add();
    w.say("run --detach --allow-uncommitted 'Only a draft'", 0);
    w.say("run --detach", 0);
    w.signal("go");
    w.settle(0);
}

#[test]
fn dispatch_warns_and_lets_just_the_named_lanes_through() {
    let w = world(NO_GATES);
    write(w.repo.join("AGENTS.md"), "Use tabs.\n");
    ["held", "left", "new"].into_iter().for_each(|id| w.task(id, "", "work"));
    w.add();
    has(&w.say("dispatch held left", 0), &["AGENTS.md", "--allow-uncommitted"]);
    w.settle(3);
    w.say("dispatch held new --allow-uncommitted 'Only a draft'", 0);
    w.settle(3);
    assert_eq!(sorted(w.landed()), ["held", "new"]);
    has(&w.prompt("held", 1), &["Only a draft"]);
}

#[test]
fn a_lane_that_has_begun_is_not_held() {
    let w = world("checks = []\nreviewers = []");
    w.task("a", "", "if [ $N = 1 ]; then echo new >\"$W/repo/AGENTS.md\"; exit 1; fi; work");
    w.run(0);
}

#[test]
fn if_git_cannot_answer_the_brief_goes_and_the_record_says_so() {
    let mut w = world(NO_GATES);
    let git = w.sh("command -v git");
    w.stand_in("git", &format!("case \"$*\" in *status*AGENTS.md*) exit 128 ;; esac\nexec {git} \"$@\""));
    write(w.repo.join("AGENTS.md"), "Use tabs.\n");
    w.task("a", "", "work");
    w.run(0);
    has(&w.say("show a", 0), &["unverified"]);
}
