//! What leaves Fleetlane for a person's own programs: the report in Chromium, completions, man pages and the schema.
#![allow(clippy::unwrap_used)]

use std::io::ErrorKind;
use std::net::TcpListener;

use fleetlane_testkit::{World, fleetlane_binary, jsonschema, write};

fn world() -> World {
    let mut w = World::bare(fleetlane_binary().unwrap());
    let path = format!("{}:{}", w.binary.parent().unwrap().display(), w.env["PATH"]);
    w.env.insert("PATH".to_owned(), path);
    w.configure("limits.review_rounds = 1");
    w
}

/// The page's elements, once Chromium has loaded and drawn it.
fn opened(w: &World, page: &str) -> String {
    // Its own sandbox needs namespaces that a test's may lack.
    w.sh(&format!(
        "cd \"$W\"; TMPDIR=. chromium --headless --no-sandbox --disable-gpu --no-first-run --disable-background-networking \
         --disable-component-update --disable-sync --user-data-dir=browser --screenshot=page.png --dump-dom \"file://$W/{page}\""
    ))
}

#[test]
fn the_report_opens_loads_nothing_and_shows_markup_as_text() {
    let (w, server) = (world(), TcpListener::bind("127.0.0.1:0").unwrap());
    server.set_nonblocking(true).unwrap();
    let image = format!("<img src=http://{}/a.png>", server.local_addr().unwrap());
    w.task("a", "", "work");
    w.task("b", "needs: a", "work");
    w.reviewer(
        "first",
        &format!("if [ $T = b ]; then block '{image}<script>document.title=1</script>'; else pass; fi"),
    );
    w.run(3);
    w.fleetlane(&["edit", "b", "--priority", "1"], 0);
    w.fleetlane(&["report", "--html", "../report.html"], 0);

    let page = opened(&w, "report.html");
    for part in
        ["<title>All tasks</title>", "aria-label=\"The task graph\"", "<rect class=\"worker\"", "&lt;img src=http"]
    {
        assert!(page.contains(part), "{part}: {page}");
    }
    assert!(!page.contains("<img") && !page.contains("<script"), "{page}");
    assert_eq!(server.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
    let drawn = std::fs::metadata(w.root.join("page.png")).unwrap().len();
    write(w.root.join("blank.html"), "");
    opened(&w, "blank.html");
    assert!(drawn > 4 * std::fs::metadata(w.root.join("page.png")).unwrap().len());
}

#[test]
fn shells_complete_commands_and_task_ids() {
    let w = world();
    w.task("parse-dates", "", "");
    w.add();
    for (shell, setup) in [
        ("bash --norc", "source <(fleetlane completions bash)"),
        ("zsh -f", "autoload compinit; compinit -u; source <(fleetlane completions zsh)"),
        ("fish --no-config", "fleetlane completions fish | source"),
    ] {
        let tmux = format!("tmux -S \"$W/{}\" -f /dev/null", &shell[..3]);
        let sees =
            |text: &str| fleetlane_testkit::until(text, || w.sh(&format!("{tmux} capture-pane -p")).contains(text));
        w.sh(&format!("{tmux} new-session -d -x 200 {shell} \\; send-keys '{setup}; expr 40 + 2 + 9000' Enter"));
        sees("9042");
        w.sh(&format!("{tmux} send-keys 'fleetlane disp' Tab"));
        sees("fleetlane dispatch");
        w.sh(&format!("{tmux} send-keys par Tab"));
        sees("fleetlane dispatch parse-dates");
        w.sh(&format!("{tmux} kill-server"));
    }
}

#[test]
fn man_shows_a_commands_page() {
    let page = world().sh("fleetlane man ../man >/dev/null; man --warnings -l ../man/fleetlane-run.1 2>&1");
    assert!(page.contains("--dry-run") && !page.contains("warning"), "{page}");
}

#[test]
fn the_schema_and_the_program_agree_on_a_file() {
    let w = world();
    let schema = jsonschema::validator_for(&w.json(&["schema"])).unwrap();
    let role = "[roles.builder]\nagent = 'claude'";
    for (more, is_valid) in [
        (format!("keep = 'target'\nlimits = {{ workers = 2, timeout = '9m', budget = ['$5'] }}\n{role}"), true),
        (format!("notify.command = 'x'\ntracker.state = ['x']\nrepos.api.path = '../api'\n{role}"), true),
        (format!("{role}\nrunner = 'container'\nimage = 'i'\ncontainer = {{ cpus = 1, memory = '1GiB' }}"), true),
        (format!("chekcs = []\n{role}"), false),
        (format!("limits.workers = 0\n{role}"), false),
        (format!("until = 'reported'\n{role}"), false),
        (format!("{role}\nrunner = 'screen'"), false),
        ("[roles.builder]\nmodel = 'm'".to_owned(), false),
    ] {
        let file = format!("checks = []\nreviewers = []\n{more}");
        write(w.repo.join("fleetlane.toml"), &file);
        let by_program = w.try_fleetlane(&["dispatch"]).code != Some(2);
        assert_eq!((schema.is_valid(&toml::from_str(&file).unwrap()), by_program), (is_valid, is_valid), "{file}");
    }
}
