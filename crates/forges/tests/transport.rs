//! Redirects, cached replies and bounds, against a server that plays back a script.
#![allow(clippy::unwrap_used)]

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::mpsc::{self, Receiver};

use fleetlane_core::forge::{Address, CheckState, Kind, Trouble};
use fleetlane_forges::{Host, connect_in};

/// Its root, and the requests that it has had. `{root}` in a reply stands for that root.
fn serve(replies: Vec<String>) -> (String, Receiver<String>) {
    let (listener, (report, requests)) = (TcpListener::bind("127.0.0.1:0").unwrap(), mpsc::channel());
    let root = format!("http://{}", listener.local_addr().unwrap());
    let replies: Vec<_> = replies.iter().map(|reply| reply.replace("{root}", &root)).collect();
    std::thread::spawn(move || {
        for reply in replies {
            let (mut stream, mut request) = (BufReader::new(listener.accept().unwrap().0), String::new());
            while stream.read_line(&mut request).unwrap() > 2 {}
            let length = request.lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
            stream.by_ref().take(length.unwrap_or(0)).read_to_string(&mut request).unwrap();
            // The test may not look, and the client may hang up.
            let _ = report.send(request);
            let _ = stream.get_mut().write_all(reply.as_bytes());
        }
    });
    (root, requests)
}

fn reply(status: u16, header: &str, body: &str) -> String {
    let header = if header.is_empty() { String::new() } else { format!("{header}\r\n") };
    format!("HTTP/1.1 {status} -\r\nconnection: close\r\ncontent-length: {}\r\n{header}\r\n{body}", body.len())
}

fn host(kind: Kind, replies: Vec<String>) -> (Box<dyn Host>, Receiver<String>) {
    let (url, requests) = serve(replies);
    (connect_in(&Address { kind, url, repo: "o/app".into() }, &|_| Some("hush".into())).unwrap(), requests)
}

#[test]
fn a_write_follows_a_renamed_repository_whole() {
    let moved = reply(307, "location: {root}/api/v3/repositories/7/pulls/1", "");
    let (host, requests) = host(Kind::GitHub, vec![moved, reply(200, "", "{}")]);
    host.set_body(1, "New").unwrap();
    let second = requests.try_iter().nth(1).unwrap();
    assert!(second.starts_with("PATCH /api/v3/repositories/7/pulls/1 "), "{second}");
    assert!(second.contains("authorization: token hush") && second.ends_with(r#"{"body":"New"}"#), "{second}");
}

#[test]
fn neither_a_redirect_nor_a_next_page_leads_to_another_origin() {
    let (other, strays) = serve(vec![reply(200, "", "[]")]);
    let moved = reply(301, &format!("location: {other}/hush"), "");
    let page = reply(200, &format!(r#"link: <{other}/more>; rel="next""#), "[]");
    let (host, _) = host(Kind::GitHub, vec![moved, page]);
    for _ in 0..2 {
        let answer = host.comment(1, "Hello");
        assert!(
            matches!(&answer, Err(Trouble::Denied(why)) if why.contains(&other) && !why.contains("hush")),
            "{answer:?}"
        );
    }
    assert_eq!(strays.try_iter().count(), 0);
}

#[test]
fn a_circle_of_redirects_and_a_cut_or_huge_reply_are_unknown() {
    let whole = reply(200, "", "[]  ");
    let huge = reply(200, "", &format!("[]{}", " ".repeat(64 << 20)));
    for (replies, words) in [
        (vec![reply(301, "location: /again", ""); 5], "circle"),
        (vec![whole.trim_end().to_owned()], "unreadable"),
        (vec![huge], "larger than"),
    ] {
        let answer = host(Kind::Gitea, replies).0.comment(1, "Hello");
        assert!(matches!(&answer, Err(Trouble::Unknown(why)) if why.contains(words)), "{answer:?}");
    }
}

#[test]
fn a_policy_that_has_not_changed_costs_only_its_query() {
    let settings = r#"{"data": {"rateLimit": {"cost": 1, "limit": 5000}, "repository": {"squashMergeAllowed": true,
        "mergeCommitAllowed": true, "rebaseMergeAllowed": true, "defaultBranchRef": {"name": "main"}, "base": {}}}}"#;
    let (settings, same) = (reply(200, "", settings), reply(304, "", ""));
    let protection = reply(200, r#"etag: "a""#, r#"{"required_status_checks": {"contexts": ["build"]}}"#);
    let rules = reply(200, r#"etag: "b""#, r#"[{"type": "merge_queue"}]"#);
    let (host, requests) = host(Kind::GitHub, vec![settings.clone(), protection, rules, settings, same.clone(), same]);
    let first = host.policy("main").unwrap();
    assert_eq!((first.required.len(), first.has_queue, host.take_spent().points), (1, true, 3));
    assert_eq!((host.policy("main").unwrap(), host.take_spent().points), (first, 1));
    assert!(requests.try_iter().last().unwrap().contains(r#"if-none-match: "b""#));
}

fn gitea_pull() -> String {
    let side = format!(r#"{{"label": "main", "sha": "{}", "repo_id": 1}}"#, "1".repeat(40));
    format!(
        r#"{{"number": 1, "html_url": "", "title": "", "state": "open", "draft": false, "mergeable": true,
        "merged": false, "head": {side}, "base": {side}}}"#
    )
}

#[test]
fn two_of_giteas_statuses_with_one_name_both_count() {
    let status = |id, state| {
        format!(r#"{{"id": {id}, "context": "a", "status": "{state}", "created_at": "2027-01-02T00:00:00Z"}}"#)
    };
    let page = format!(r#"{{"statuses": [{}, {}]}}"#, status(2, "success"), status(1, "failure"));
    let replies = vec![reply(200, "", &gitea_pull()), reply(200, "x-total-count: 2", &page), reply(200, "", "[]")];
    let pull = host(Kind::Gitea, replies).0.pulls(&[1]).unwrap().remove(&1).unwrap().unwrap();
    let states: Vec<_> = pull.checks.into_iter().map(|check| check.state).collect();
    assert_eq!(states, [CheckState::Failed, CheckState::Passed]);
}

#[test]
fn statuses_that_shift_between_giteas_pages_are_no_answer() {
    let green =
        r#"{"statuses": [{"id": 1, "context": "a", "status": "success", "created_at": "2027-01-02T00:00:00Z"}]}"#;
    let repository = r#"{"full_name": "o/app", "default_branch": "main", "archived": false, "has_issues": true,
        "open_issues_count": 0, "allow_squash_merge": true, "allow_merge_commits": true, "allow_rebase": true}"#;
    let page = reply(200, "x-total-count: 2", green);
    let (host, _) =
        host(Kind::Gitea, vec![reply(200, "", &gitea_pull()), page.clone(), page, reply(200, "", repository)]);
    let pulls = host.pulls(&[1]).unwrap();
    assert!(pulls[&1].as_ref().is_err_and(|why| why.contains("changed while")), "{pulls:?}");
}
