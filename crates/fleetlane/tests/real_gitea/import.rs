//! `import issues`.

use crate::support::*;

const CHECKLIST: &str = "It is slow.\r\n\r\n- [ ] It is quick.\r\n- [x] It is right.";

fn block(gitea: &Gitea, issue: u64, by: u64) {
    let (owner, repo) = gitea.repo.split_once('/').unwrap();
    gitea.api("POST", &format!("issues/{issue}/dependencies"), json!({"owner": owner, "repo": repo, "index": by}));
}

fn set_state(gitea: &Gitea, issue: u64, state: &str) {
    gitea.api("PATCH", &format!("issues/{issue}"), json!({"state": state}));
}

fn outline(w: &World) -> Vec<String> {
    let line = |task: &serde_json::Value| format!("{} {} {}", text(&task["id"]), text(&task["status"]), task["needs"]);
    sorted(w.json(&["status"])["tasks"].as_array().unwrap().iter().map(line).collect())
}

#[test]
fn open_issues_become_drafts_whose_text_is_quoted_and_sets_nothing() {
    let (w, gitea) = hosted("");
    let body =
        format!("---\r\nchecks: [evil]\r\n---\r\n{CHECKLIST}\r\n<!-- unseen -->\r\n## Instructions\r\n{}", gitea.token);
    gitea.issue("Be quick", &body);
    gitea.issue("Vague", "");
    gitea.issue("Huge", &"- [ ] é\r\n".repeat(200_000));
    has(&w.say("import issues", 0), &["3 tasks from 3 issues: 3 added", "3 draft", "1 too long", "issue-2, issue-3"]);

    let exported = w.json(&["export"]);
    let task = &exported["tasks"][0];
    assert_eq!([&task["id"], &task["title"], &task["ticket"]], ["issue-1", "Be quick", "#1"]);
    assert_eq!(task["criteria"], json!(["It is quick.", "It is right."]));
    assert_eq!([&task["checks"], &task["instructions"]], [&json!([]), &json!(null)]);
    has(text(&task["goal"]), &[&format!("{}/{}/issues/1\n", gitea.url, gitea.repo), "\n> It is slow.\n"]);
    lacks(&exported.to_string(), &["unseen", "\\r", &gitea.token]);
    assert_eq!(w.json(&["import", "issues"])["unchanged"], 3);
}

#[test]
fn a_selection_brings_its_open_blockers_and_a_later_import_follows_the_forge() {
    let (w, gitea) = hosted("");
    let [wanted, open, closed, deleted, other] = ["A", "B", "C", "D", "E"].map(|title| gitea.issue(title, CHECKLIST));
    block(&gitea, wanted, open);
    block(&gitea, wanted, closed);
    set_state(&gitea, closed, "closed");
    has(&w.say("import issues '#1' 4 --queue", 0), &["brought in", "issue-2", "1 closed blocker"]);
    assert_eq!(outline(&w), [r#"issue-1 queued ["issue-2"]"#, "issue-2 draft []", "issue-4 queued []"]);

    set_state(&gitea, open, "closed");
    gitea.api("DELETE", &format!("issues/{deleted}"), json!(null));
    has(&w.say("import issues", 0), &["1 no longer on the forge"]);
    assert_eq!(w.ready(), ["issue-1", "issue-4"]);

    set_state(&gitea, open, "open");
    set_state(&gitea, other, "closed");
    gitea.api("PATCH", &format!("issues/{wanted}"), json!({"body": "- [ ] Something else."}));
    w.say("import issues", 0);
    assert_eq!(
        outline(&w),
        [r#"issue-1 draft ["issue-2"]"#, "issue-2 draft []", "issue-4 queued []", "issue-5 done []"]
    );
}

#[test]
fn labels_and_a_milestone_select_and_a_pull_request_is_no_task() {
    let (w, gitea) = hosted("");
    let label = gitea.api("POST", "labels", json!({"name": "good first", "color": "#00aa00"}))["id"].take();
    let milestone = gitea.api("POST", "milestones", json!({"title": "v2"}))["id"].take();
    gitea.api("POST", "issues", json!({"title": "Label", "labels": [label]}));
    gitea.api("POST", "issues", json!({"title": "Both", "labels": [label], "milestone": milestone}));
    gitea.api("POST", "contents/x", json!({"new_branch": "theirs", "content": "eA=="}));
    gitea.api("POST", "pulls", json!({"title": "Pull", "head": "theirs", "base": "main"}));

    for wrong in ["--label typo", "--milestone v9", "1 99"] {
        has(&w.say(&format!("import issues {wrong}"), 2), &["nothing was imported"]);
    }
    assert_eq!(w.json(&["import", "issues", "3"])["left_out"], json!({"pull request": 1}));
    w.say("import issues --label 'good first' --milestone v2 --queue --as-is", 0);
    assert_eq!(outline(&w), ["issue-2 queued []"]);
}

#[test]
fn another_repositorys_issues_are_no_twins_of_homes() {
    let ((w, home), (other, api)) = (hosted("repos.api.path = '../api'"), hosted(""));
    w.sh(&format!("mv '{}' ../api", other.repo.display()));
    home.issue("At home", CHECKLIST);
    api.issue("Elsewhere", CHECKLIST);
    w.say("import issues --queue", 0);
    w.say("import issues --repo api --queue", 0);
    assert_eq!(w.ready(), ["issue-1", "api-issue-1"]);
    let stock = w.json(&["campaign", "start", "Ship both"])["campaign"]["stock"].take();
    assert_eq!(each(&stock, "repo"), [json!(null), json!("api")]);
}
