use super::*;
use crate::forge::Kind;

fn open(number: u64, children: &[&str], blocked_by: &[&str]) -> Issue {
    let [children, blocked_by] = [children, blocked_by].map(|list| list.iter().map(|it| it.to_string()).collect());
    Issue { number, is_open: true, children, blocked_by, ..Issue::default() }
}

fn closed(number: u64) -> Issue {
    Issue { number, ..Issue::default() }
}

/// Imports with `--queue` from a forge that has these issues, when those of `known` are drafts already.
fn import(forge: &[Issue], selected: &[u64], known: &[u64], repo: Option<&str>) -> Backlog {
    let read = |numbers: &[u64]| forge.iter().filter(|issue| numbers.contains(&issue.number)).cloned().collect();
    let address = Address { kind: Kind::GitHub, url: "https://github.com".into(), repo: "o/app".into() };
    let mut gathered = Gathered::new(address, repo.map(str::to_owned), &[], read(selected));
    gathered.known.extend(known.iter().map(|number| (*number, true)));
    while !gathered.missing().is_empty() {
        gathered.add(read(&gathered.missing()));
    }
    gathered.add(read(&gathered.unseen()));
    let backlog = gathered.backlog(Options { queue: true, as_is: false });
    let tally = &backlog.tally;
    assert_eq!(tally.records, backlog.entries.len() + tally.left_out.values().sum::<usize>());
    assert_eq!(tally.edges, tally.edges_kept + tally.edges_left_out + tally.edges_as_notes.values().sum::<usize>());
    backlog
}

fn outline(backlog: &Backlog) -> Vec<String> {
    let line = |Entry { task, wanted, .. }: &Entry| {
        let parent = task.parent.iter().map(|parent| format!(" in {parent}"));
        let needs = task.needs.iter().map(|need| format!(" needs {need}"));
        format!("{} {wanted:?}{}", task.id, parent.chain(needs).collect::<String>())
    };
    backlog.entries.iter().map(|(_, entry)| line(entry)).collect()
}

#[test]
fn a_parent_brings_its_sub_issues_and_does_not_wait_for_a_dropped_one() {
    let dropped = Issue { is_dropped: true, ..closed(4) };
    let forge = [open(1, &["#2", "#3", "#4"], &[]), open(2, &["#5"], &[]), closed(3), dropped, open(5, &[], &[])];
    let expected = [
        "issue-1 Queued",
        "issue-2 Queued in issue-1",
        "issue-3 Finished(Done) in issue-1",
        "issue-4 Finished(Cancelled)",
        "issue-5 Queued in issue-2",
    ];
    assert_eq!(outline(&import(&forge, &[1], &[], None)), expected);
}

#[test]
fn open_blockers_come_in_as_drafts_and_a_closed_one_is_met() {
    let forge = [open(1, &[], &["#2", "#3", "#2"]), open(2, &[], &["#4"]), closed(3), open(4, &[], &["#2"])];
    let backlog = import(&forge, &[1], &[], None);
    assert_eq!(
        outline(&backlog),
        ["issue-1 Queued needs issue-2", "issue-2 Draft needs issue-4", "issue-4 Draft needs issue-2"]
    );
    assert_eq!((backlog.tally.blockers.len(), backlog.tally.left_out["closed blocker"]), (2, 1));
}

#[test]
fn an_edge_to_what_is_no_task_is_a_note() {
    let issue = Issue { parent: Some("#9".into()), ..open(1, &["o/lib#1"], &["#2", "o/lib#3"]) };
    let backlog = import(&[issue, Issue { is_pull: true, ..closed(2) }], &[1, 2], &[], None);
    assert_eq!(outline(&backlog), ["issue-1 Queued"]);
    let notes = ["is a sub-issue of #9", "is blocked by #2", "is blocked by o/lib#3", "has the sub-issue o/lib#1"];
    assert_eq!(backlog.entries[0].1.task.notes, notes.map(|note| format!("On GitHub it {note}.")));
    assert_eq!(backlog.tally.left_out["pull request"], 1);
}

#[test]
fn a_task_outside_the_selection_keeps_its_edges_and_changes_only_by_closing() {
    let issue = Issue { parent: Some("#4".into()), ..open(1, &[], &["#2"]) };
    let backlog = import(&[issue, closed(2), closed(3), open(4, &["#1"], &[])], &[1], &[2, 3, 4], None);
    let expected = ["issue-1 Queued in issue-4 needs issue-2", "issue-2 Finished(Done)", "issue-3 Finished(Done)"];
    assert_eq!(outline(&backlog), expected);
}

#[test]
fn another_repositorys_ids_and_tickets_differ_from_homes() {
    for (repo, id, ticket) in [
        (None, "issue-1", "#1"),
        (Some("api"), "api-issue-1", "o/app#1"),
        (Some("my api"), "my-api-issue-1", "o/app#1"),
    ] {
        let task = import(&[open(1, &[], &[])], &[1], &[], repo).entries.remove(0).1.task;
        assert_eq!((task.id.as_str(), task.ticket.as_deref(), task.repo.as_deref()), (id, Some(ticket), repo));
    }
}
