//! Secrets stay out of jobs, and their values out of all that is stored or shown.

use std::fs;

use fleetlane_testkit::{World, write, write_script};

use crate::processes;
use crate::support::*;

const PASSED: &str = "made-up-npm-0123456789";
const WITHHELD: &str = "made-up-forge-9876543210";

fn with_secrets(mut world: World) -> World {
    world.env.extend([("NPM_TOKEN".into(), PASSED.into()), ("GH_TOKEN".into(), WITHHELD.into())]);
    // A job can come by a value that it did not inherit.
    write(world.root.join("found"), WITHHELD);
    world
}

#[test]
fn no_kind_of_job_inherits_a_secret_unless_it_is_passed() {
    let dump = r#"env >"$W/env.$0""#;
    let hooks = format!("setup = '''sh -c '{dump}' setup'''\nteardown = '''sh -c '{dump}' teardown'''");
    let mut world = with_secrets(gated_world(&format!("pass_env = ['NPM_TOKEN']\n{hooks}")));
    let withheld = ["GITHUB_TOKEN", "GITEA_TOKEN", "SSH_AUTH_SOCK", "AWS_SECRET_ACCESS_KEY", "ANTHROPIC_API_KEY"];
    world.env.extend(withheld.map(|name| (name.into(), WITHHELD.into())));
    world.env.insert("EDITOR".into(), "ed".into());
    write(world.root.join("home/.config/gh/hosts.yml"), "a stored login");
    write_script(world.repo.join(".git/hooks/pre-commit"), r#"env >"$W/env.hook""#);
    world.git(r#"config --global credential.helper '!echo username=me; echo password=stored; :'"#);
    let script = r#"env >"$W/env.worker"; echo left >left.txt
        cat "${GH_CONFIG_DIR:-$HOME/.config/gh}/hosts.yml" >"$W/logins"
        echo url=https://forge.invalid | GIT_TERMINAL_PROMPT=0 git credential fill >>"$W/logins"; true"#;
    world.task("a", "", script);
    world.check(r#"env >"$W/env.check""#);
    world.reviewer("first", r#"env >"$W/env.review"; pass"#);
    world.run(0);
    for job in ["setup", "worker", "hook", "check", "review", "teardown"] {
        let env = world.read(&format!("env.{job}"));
        assert!(env.contains(PASSED) && env.contains("EDITOR=ed") && !env.contains(WITHHELD), "{job}: {env}");
    }
    assert_eq!(world.read("logins"), "");
}

#[test]
fn a_value_that_jobs_say_is_neither_stored_nor_shown() {
    let mut world = with_secrets(gated_world("pass_env = ['NPM_TOKEN', 'ODD_PASSWORD']"));
    world.env.insert("ODD_PASSWORD".into(), r#"made-up-"quoted"-value"#.into());
    let say = r#"said="said $NPM_TOKEN $(cat "$W/found")"; echo "$said"; printf %s "$said" >&2"#;
    let worker = r#"echo $N >a.txt; signal working; await go; [ $N != 3 ] || fleetlane release blocked --note "$said""#;
    world.task("a", "", &format!("{say}\n{worker}"));
    world.check(&format!("{say}\n! grep -qs 1 a.txt"));
    world.reviewer("first", &format!("{say}\nblock \"$said \"'made-up-\\\"quoted\\\"-value'"));
    world.add();
    let mut conductor = world.spawn(&["run"]);
    world.await_signal("working");
    let mut seen: String = processes::all(&world).iter().map(|process| process.command_line()).collect();
    world.signal("go");
    assert_eq!(exit_code(&mut conductor), Some(3));

    let lane = world.lane("a");
    assert_eq!(lane["report"]["note"], "said [secret] [secret]", "{lane}");
    assert!(world.prompt("a", 3).contains("said [secret] [secret] [secret]"));
    seen.extend(["show", "logs"].map(|command| world.fleetlane(&[command, "a"], 0).stdout));
    seen += &world.read("spawned");
    assert!(!seen.contains("made-up-"), "{seen}");
    for file in files_below(&data(&world)).iter().filter(|file| file.is_file() && !file.is_symlink()) {
        assert!(!String::from_utf8_lossy(&fs::read(file).unwrap()).contains("made-up-"), "{}", file.display());
    }
}

#[test]
fn a_secret_anywhere_in_a_lanes_commits_holds_it() {
    let world = with_secrets(solo_world(""));
    let leaks = [
        ("left", r#"echo "key=$key" >settings"#),
        ("deleted", r#"echo "$key" >settings; save; rm settings; work"#),
        ("message", r#"work; git commit -q --allow-empty -m "- use $key""#),
        ("name", r#": >"$key""#),
        ("binary", r#"{ head -c 1048570 /dev/zero; printf %s "$key"; } >blob"#),
        ("hidden", r#"echo '* -diff' >.gitattributes; echo "-$key" >settings"#),
    ];
    for (id, leak) in leaks {
        world.task(id, "", &format!("key=$(cat \"$W/found\")\n{leak}"));
    }
    world.task("clean", "", "work");
    let ran = world.run(3);
    assert_eq!(world.landed(), ["clean"]);
    for (id, _) in leaks {
        let lane = world.lane(id);
        assert!(lane["holds"][0]["reason"].as_str().unwrap().contains("GH_TOKEN"), "{lane}");
    }
    assert!(!format!("{ran:?}").contains(WITHHELD));
}

#[test]
fn the_conductor_signs_what_lands_and_a_job_needs_no_key() {
    let mut world = solo_world("");
    let signer = r#"[ -n "${SSH_AUTH_SOCK-}" ] || exit 1; cat >/dev/null
printf '\n[GNUPG:] SIG_CREATED \n' >&2
printf -- '-----BEGIN PGP SIGNATURE-----\n\nscripted\n-----END PGP SIGNATURE-----\n'"#;
    write_script(world.root.join("signer"), signer);
    world.env.insert("SSH_AUTH_SOCK".into(), world.root.join("signer").to_str().unwrap().into());
    world.sh(r#"git config gpg.program "$W/signer"; git config commit.gpgSign true"#);
    world.task("a", "", "work || exit 1; echo left >left.txt");
    world.run(0);
    assert!(world.git("cat-file commit main").contains("gpgsig -----BEGIN PGP SIGNATURE"));

    world.git("config gpg.program false");
    world.task("b", "", "work");
    world.run(3);
    assert_eq!(world.landed(), ["a"]);
}
