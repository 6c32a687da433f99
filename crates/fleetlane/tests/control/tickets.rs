//! `[tracker]`: a ticket is claimed before its brief, and closed after its last merge.

use crate::inbox::Inbox;
use crate::support::*;

const ALL_COMMANDS: &str = "claim = ['../tracker.sh', 'claim']\nclose = ['../tracker.sh', 'close']\n";

const TRACKER: &str = r#"echo "tracker $*" >>"$W/log"
[ ! -f "$W/fault" ] || . "$W/fault"
case $1 in
    state) cat "$W/tickets/$2" ;;
    claim) echo 'in-progress us' >"$W/tickets/$2" ;;
    close) echo 'closed -' >"$W/tickets/$2" ;;
esac"#;

fn tracked(keys: &str, tickets: &[(&str, &str)]) -> World {
    let w = world(&format!("{NO_GATES}[tracker]\nstate = ['../tracker.sh', 'state']\n{keys}"));
    write_script(w.root.join("tracker.sh"), TRACKER);
    tickets.iter().for_each(|(id, line)| set(&w, id, line));
    w
}

fn set(w: &World, id: &str, line: &str) {
    write(w.root.join("tickets").join(id), format!("{line}\n"));
}

/// What the tracker was asked and which workers began, in order.
fn story(w: &World) -> Vec<String> {
    w.read("log").lines().map(|line| line.split(' ').take(2).last().unwrap().to_owned()).collect()
}

#[test]
fn a_ticket_is_claimed_before_the_brief_and_closed_after_the_merge_each_read_back() {
    let w = tracked(ALL_COMMANDS, &[("T-1", "open -")]);
    w.task("a", "ticket: T-1", "work");
    has(&w.run(0).stdout, &["T-1 is claimed by us", "T-1 is closed"]);
    assert_eq!(story(&w), ["state", "claim", "state", "a", "close", "state"]);
}

#[test]
fn doctor_names_a_command_that_cannot_be_run() {
    let said = tracked("close = './no-such.sh'", &[]).say("doctor", 0);
    has(&said, &["./no-such.sh cannot be run", "[tracker]"]);
    lacks(&said, &["tracker.sh"]);
}

#[test]
fn a_closed_foreign_or_unclaimable_ticket_gets_no_brief_and_the_others_go_on() {
    let tickets = [("C", "Done -"), ("F", "in-progress alice"), ("U", "unclaimed -")];
    let w = tracked(&format!("{ALL_COMMANDS}assignee = 'us'"), &tickets);
    write(w.root.join("fault"), "[ \"$*\" != 'claim U' ] || exit 0");
    ["C", "F", "U"].into_iter().for_each(|id| w.task(&id.to_lowercase(), &format!("ticket: {id}"), "work"));
    w.task("plain", "", "work");
    w.run(3);
    assert_eq!(w.started(), ["plain"]);
    for (id, why) in [("c", "C is Done"), ("f", "F is assigned to alice"), ("u", "U is unclaimed")] {
        has(&w.held(id), &[why]);
        w.asked(id);
    }
    assert_eq!(w.read("tickets/F"), "in-progress alice\n");

    set(&w, "C", "open -");
    w.paste("f waive");
    w.say("run", 3);
    assert_eq!(sorted(w.landed()), ["c", "f", "plain"]);
}

#[test]
fn a_parents_ticket_is_closed_after_its_last_task_and_no_sooner() {
    let w = tracked(ALL_COMMANDS, &[("T-1", "open -")]);
    w.vague("epic", "ticket: T-1", "The epic");
    w.task("a", "parent: epic", "work");
    w.task("b", "parent: epic\nneeds: a", "work");
    w.add();
    w.say("run a", 0);
    assert_eq!(w.read("tickets/T-1"), "in-progress us\n");
    w.say("dispatch b", 0);
    w.say("wait b", 0);
    assert_eq!(w.read("tickets/T-1"), "closed -\n");
}

#[test]
fn a_parents_ticket_is_closed_by_a_last_child_that_has_its_own_unless_no_lane_has_claimed_it() {
    let w = tracked(ALL_COMMANDS, &["P", "Q", "B", "C"].map(|ticket| (ticket, "open -")));
    w.vague("p", "ticket: P", "One parent");
    w.task("a", "parent: p", "work");
    w.task("b", "parent: p\nneeds: a\nticket: B", "work");
    w.vague("q", "ticket: Q", "Another");
    w.task("c", "parent: q\nticket: C", "work");
    has(&w.run(0).stdout, &["Q is left open"]);
    assert_eq!(["P", "B", "Q"].map(|it| w.read(&format!("tickets/{it}"))), ["closed -\n", "closed -\n", "open -\n"]);
}

#[test]
fn a_ticket_that_two_tasks_name_stays_open_for_the_second() {
    let w = tracked("", &[("T-1", "in-progress us")]);
    w.task("a", "ticket: T-1", "work");
    w.task("b", "ticket: T-1\nneeds: a", "work");
    w.run(0);
    has(text(&w.asked("ticket T-1")["question"]), &["b has merged"]);
}

#[test]
fn a_ticket_that_will_not_close_holds_every_brief_until_that_is_waived() {
    let w = tracked(ALL_COMMANDS, &[("T-1", "open -")]);
    write(w.root.join("fault"), "[ $1 != close ] || { echo 'not allowed' >&2; exit 1; }");
    w.task("a", "ticket: T-1", "work");
    w.task("b", "needs: a", "work");
    w.task("c", "needs: a", "work");
    w.run(3);
    assert_eq!(w.started(), ["a"]);
    assert_eq!(w.subjects(), ["ticket T-1"]);
    has(text(&w.asked("ticket T-1")["evidence"]), &["T-1 is still in-progress", "not allowed"]);

    w.paste("waive");
    w.settle(0);
    has(&w.say("decisions --all", 0), &["waived the ticket T-1: MY-WORDS"]);
}

#[test]
fn a_tracker_that_fails_hangs_or_talks_nonsense_holds_nothing_and_is_asked_again() {
    // Only the one that hangs has a short time, which a busy machine could use up before the others have answered.
    for (fault, timeout, cause) in [
        ("exit 7", "", "status 7"),
        ("echo '<h1>Bad Gateway</h1>'; exit", "", "Bad Gateway"),
        ("exec sleep 600", "timeout = '1s'", "timed out"),
    ] {
        let w = tracked(&format!("{ALL_COMMANDS}{timeout}"), &[("T-1", "in-progress us")]);
        write(w.root.join("fault"), fault);
        w.task("a", "ticket: T-1", "work");
        w.run(0);
        has(&w.say("status", 0), &["T-1 is unverified", cause]);
        assert!(w.subjects().is_empty());

        w.configure(&format!("{NO_GATES}[tracker]\nstate = ['../tracker.sh', 'state']\n{ALL_COMMANDS}"));
        write(w.root.join("fault"), "");
        until("the ticket to be closed", || {
            w.say("run", 0);
            !w.say("status", 0).contains("unverified")
        });
        assert_eq!(w.read("tickets/T-1"), "closed -\n");
    }
}

#[test]
fn an_absent_tracker_holds_nothing_and_the_step_is_unverified() {
    for tracker in ["", "tracker.state = ['./no-such-tracker']"] {
        let w = world(&format!("{NO_GATES}{tracker}"));
        w.task("a", "ticket: T-1", "work");
        w.run(0);
        has(&w.say("show a", 0), &["T-1 is unverified"]);
    }
}

#[test]
fn the_tracker_keeps_its_token_and_no_record_does() {
    let mut w = tracked("", &[]);
    w.env.insert("TRACKER_TOKEN".to_owned(), "made-up-token-123456".to_owned());
    write(w.root.join("fault"), "echo \"$TRACKER_TOKEN\" | tee \"$W/seen\" >&2; exit 1");
    w.task("a", "ticket: T-1", "test -z \"$TRACKER_TOKEN\" && work");
    let said = w.run(0).stdout;
    has(&said, &["unverified"]);
    lacks(&said, &["made-up-token"]);
    assert_eq!(w.read("seen"), "made-up-token-123456\n");
    assert_eq!(w.sh("grep -rl made-up-token .git/fleetlane || true"), "");
}

#[test]
fn a_skip_is_posted_on_the_ticket_with_its_reason_and_closes_nothing() {
    let w = tracked(&format!("{ALL_COMMANDS}comment = ['../tracker.sh', 'comment']"), &[("T-1", "open -")]);
    w.task("a", "ticket: T-1", "exit 1");
    w.run(3);
    w.say("skip a --why 'No longer wanted'", 0);
    let (what, comment) = w.log("tracker").pop().unwrap();
    assert_eq!(what, "comment");
    has(&comment, &["a was skipped by Test", "No longer wanted T-1"]);
    assert_eq!(w.read("tickets/T-1"), "in-progress us\n");
}

#[test]
fn a_lane_that_is_marked_done_says_so_on_its_ticket() {
    let w = tracked(&format!("{ALL_COMMANDS}comment = ['../tracker.sh', 'comment']"), &[("T-1", "open -")]);
    w.task("a", "ticket: T-1", "exit 1");
    w.run(3);
    w.say("decide a done --why 'It was there already'", 0);
    until("the comment", || w.read("log").contains("It was there already"));
}
