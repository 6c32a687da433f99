//! Text from outside stays text, and output of any size is bounded.

use fleetlane_testkit::write;

use crate::processes::{self, Process};
use crate::support::*;

const MIB: u64 = 1 << 20;

/// Clears the screen, sets the window's title, and starts a sequence in its one-character form.
const HOSTILE: &str = "\u{1b}[2Jloud\u{1b}]0;title\u{7}\u{9b}2J";

#[test]
fn escape_sequences_reach_no_commands_output() {
    let mut world = gated_world("");
    // Otherwise a pipe gets no sequences anyway.
    world.env.insert("CLICOLOR_FORCE".into(), "1".into());
    write(world.root.join("hostile"), HOSTILE);
    let say = r#"said=$(cat "$W/hostile"); echo "$said""#;
    let worker = r#"echo "$said $N" >"file $said"; [ $N != 3 ] || fleetlane release blocked --note "$said""#;
    world.worker("a", &format!("{say}\n{worker}"));
    write(world.root.join("tasks/a.md"), format!("# Do {HOSTILE}\n## Goal\n{HOSTILE}\n## Acceptance\n- {HOSTILE}\n"));
    world.check(&format!("{say}\n! grep -qs '1$' file*"));
    let finding = serde_json::to_string(HOSTILE).unwrap();
    world.reviewer("first", &format!("cat <<'END'\n{{\"verdict\":\"fail\",\"findings\":[{{\"severity\":\"blocking\",\"file\":{finding},\"text\":{finding}}}]}}\nEND"));

    let tasks = world.root.join("tasks");
    let commands: [&[&str]; 10] = [
        &["add", tasks.to_str().unwrap()],
        &["ready"],
        &["run"],
        &["status"],
        &["show", "a"],
        &["diff", "a"],
        &["logs", "a"],
        &["wait", "a"],
        &["dispatch", "a"],
        &["show", HOSTILE],
    ];
    let mut leaks = Vec::new();
    for command in commands {
        let ran = world.try_fleetlane(command);
        let text = ran.stdout + &ran.stderr;
        assert!(text.contains("loud"), "{command:?} shows none of it: {text}");
        let is_own_colour = |rest: &str| rest.trim_start_matches(|c: char| "[;0123456789".contains(c)).starts_with('m');
        if text.contains(['\u{7}', '\u{9b}']) || !text.split('\u{1b}').skip(1).all(is_own_colour) {
            leaks.push(command[0]);
        }
    }
    assert_eq!(leaks, [""; 0]);
    assert_eq!(world.started().len(), 3);
    assert!(!world.git("log --format=%B fleetlane/a").contains('\u{1b}'));
}

#[test]
fn a_flood_of_output_fills_neither_the_disk_nor_memory() {
    let world = gated_world("checks = []\nreviewers = ['first']");
    let flood = |name: &str| {
        format!(
            r#"yes "$(printf %04000d 0)" | head -c {half}; head -c {half} /dev/zero; echo; echo the end
            echo $PPID >"$W/{name}"; signal {name}; await {name}-measured"#,
            half = 100 * MIB
        )
    };
    world.task("a", "", &format!("{}\nwork", flood("builder")));
    world.reviewer("first", &format!("{}\npass", flood("reviewer")));
    world.add();
    let mut conductor = world.spawn(&["run"]);
    for name in ["builder", "reviewer"] {
        world.await_signal(name);
        for process in [Process::new(world.read(name)), Process::new(conductor.id())] {
            assert!(process.peak_memory() < 64 << 10, "{} KiB: {}", process.peak_memory(), process.command_line());
        }
        world.signal(&format!("{name}-measured"));
    }
    assert_eq!(exit_code(&mut conductor), Some(0));
    let stored: u64 = files_below(&data(&world)).iter().map(|file| file.symlink_metadata().unwrap().len()).sum();
    assert!(stored < 28 * MIB, "{stored}");
    let logs = world.fleetlane(&["logs", "a"], 0).stdout;
    assert_eq!((logs.matches("earlier output was dropped").count(), logs.matches("the end").count()), (2, 2));
    processes::assert_none_left(&world);
}

#[test]
fn the_largest_task_reaches_its_worker_whole_and_a_larger_one_is_refused() {
    let world = solo_world("");
    let (head, tail) = ("# Big\n## Goal\n", "\n## Acceptance\n- It works.\n");
    let goal = "x".repeat(MIB as usize - head.len() - tail.len());
    write(world.root.join("larger.md"), format!("{head}x{goal}{tail}"));
    let refusal = world.fleetlane(&["add", "../larger.md"], 2).stderr;
    assert!(refusal.contains("1 MiB"), "{refusal}");
    write(world.root.join("tasks/big.md"), format!("{head}{goal}{tail}"));
    world.run(0);
    assert!(world.prompt("big", 1).contains(&goal));
}
