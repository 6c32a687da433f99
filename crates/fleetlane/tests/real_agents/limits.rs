//! A provider that turns its agent away, and a budget, through the real CLIs.

use fleetlane_testkit::{Model, Step, World, for_both, until};
use serde_json::{Value, json};

use super::{REVIEWERS, conversation, fleet, jobs};

for_both!(
    a_refused_key_raises_one_decision_and_spends_no_attempt,
    a_limit_pauses_the_agent_and_the_same_conversation_goes_on,
    a_usage_limit_pauses_until_the_time_that_the_provider_names,
    a_limited_reviewer_is_waited_for_and_never_replaced,
    a_spent_quota_gives_the_work_to_the_fallback,
    a_budget_in_tokens_starts_no_further_job,
);

fn role(name: &str, agent: &str, more: &str) -> String {
    format!("roles.{name} = {{ agent = '{agent}', model = '{name}'{more} }}\n")
}

fn other(agent: &str) -> &'static str {
    if agent == "claude" { "codex" } else { "claude" }
}

/// Waits until `status` tells of a pause, and returns what it says.
fn pause(w: &World) -> Value {
    let mut notice = Value::Null;
    until("the pause", || {
        let notices = w.json(&["status"])["notices"].take();
        notice = notices.as_array().unwrap().iter().find(|it| it["subject"] == "paused").cloned().unwrap_or_default();
        !notice.is_null()
    });
    notice
}

/// Proves claude in process, codex in process: an API failure
fn a_refused_key_raises_one_decision_and_spends_no_attempt(agent: &str) {
    let (w, model) = fleet(agent);
    w.configure(&(role("builder", agent, "") + "limits.workers = 1"));
    model.script("builder", [Step::Fail(401)]);
    w.task("b", "", "");
    w.run(3);
    assert_eq!(["a", "b"].map(|id| jobs(&w.lane(id), "worker").len()), [1, 0]);
    assert!(["a", "b"].iter().all(|id| w.lane(id)["state"] == "held" && w.lane(id)["attempts"] == 0));
    let decisions = w.json(&["decisions"])["decisions"].take();
    assert_eq!((decisions.as_array().unwrap().len(), &decisions[0]["tasks"]), (1, &json!(["a", "b"])));
    assert!(decisions[0]["evidence"].as_str().unwrap().contains("401"), "{decisions:#}");

    model.script("builder", [Step::run("touch $FLEETLANE_TASK.txt")]);
    w.fleetlane(&["resume"], 0);
    w.fleetlane(&["wait"], 0);
    assert_eq!((w.landed().len(), &w.lane("a")["attempts"]), (2, &json!(1)));
}

fn limited(agent: &str, refusal: Step) -> (World, Model, Value) {
    let (mut w, model) = fleet(agent);
    w.configure(&role("builder", agent, ""));
    // With its own settings, Claude would retry a 429 for three minutes.
    w.env.remove("CLAUDE_CODE_MAX_RETRIES");
    if matches!(refusal, Step::Limited(_)) {
        // Only a subscription has such a limit.
        let key = w.env.remove("ANTHROPIC_API_KEY").unwrap();
        w.env.insert("CLAUDE_CODE_OAUTH_TOKEN".to_owned(), key);
    }
    model.script("builder", [Step::run("echo THE-FIRST-HALF | tee -a a.txt"), refusal]);
    w.add();
    w.fleetlane(&["run", "--detach"], 0);
    let notice = pause(&w);
    (w, model, notice)
}

fn a_limit_pauses_the_agent_and_the_same_conversation_goes_on(agent: &str) {
    for refusal in [Step::Fail(429), Step::Fail(529), Step::NoCredit] {
        let (w, model, notice) = limited(agent, refusal.clone());
        let says_quota = notice["text"].as_str().unwrap().contains("spent its quota");
        assert!(notice["until"].is_string() && says_quota == (refusal == Step::NoCredit), "{notice}");
        model.script("builder", [Step::run("echo second >>a.txt")]);
        w.fleetlane(&["wait"], 0);

        let last = model.requests("builder").into_iter().rfind(|request| !request.tools().is_empty()).unwrap();
        assert!(conversation(&model).len() > 1 && last.text().contains("THE-FIRST-HALF"), "{refusal:?}");
        let landed = w.git("show main:a.txt");
        assert!(landed.starts_with("THE-FIRST-HALF") && landed.ends_with("second"), "{landed}");
        assert_eq!((&w.lane("a")["attempts"], &w.lane("a")["holds"]), (&json!(1), &json!([])));
    }
}

fn a_usage_limit_pauses_until_the_time_that_the_provider_names(agent: &str) {
    let (w, model, notice) = limited(agent, Step::Limited(4_102_491_600));
    // Codex names only the minute.
    assert_eq!(
        notice["until"],
        if agent == "codex" { "2100-01-01T13:01:00Z" } else { "2100-01-01T13:00:00Z" },
        "{notice}"
    );
    model.script("builder", [Step::say("Done.")]);
    w.fleetlane(&["resume"], 0);
    w.fleetlane(&["wait"], 0);
}

fn a_limited_reviewer_is_waited_for_and_never_replaced(agent: &str) {
    let (w, model) = fleet(agent);
    let [reviewer, spare] = REVIEWERS;
    let roles = role(reviewer, agent, &format!(", fallback = '{spare}'")) + &role(spare, other(agent), "");
    w.configure(&(roles + &format!("reviewers = ['{reviewer}']")));
    w.worker("a", "work");
    model.script(reviewer, [Step::NoCredit]);
    w.add();
    w.fleetlane(&["run", "--detach"], 0);
    pause(&w);
    assert_eq!(w.lane("a")["state"], "pr-draft");
    model.script(reviewer, [Step::pass()]);
    w.fleetlane(&["wait"], 0);
    assert!(model.requests(spare).is_empty() && w.started() == ["a"]);
}

fn a_spent_quota_gives_the_work_to_the_fallback(agent: &str) {
    let (w, model) = fleet(agent);
    w.configure(&(role("builder", agent, ", fallback = 'spare'") + &role("spare", other(agent), "")));
    model.script("builder", [Step::NoCredit]);
    model.script("spare", [Step::run("touch a.txt")]);
    w.run(0);
    let lane = w.lane("a");
    assert_eq!((&lane["owner"], &lane["attempts"]), (&json!("spare"), &json!(1)));
    assert!(lane["fallback"].as_str().unwrap().contains("quota") && model.saw("spare").contains("GOAL-a"), "{lane:#}");
}

fn a_budget_in_tokens_starts_no_further_job(agent: &str) {
    let (w, model) = fleet(agent);
    let configure =
        |budget| w.configure(&format!("{}limits = {{ workers = 1, budget = '{budget}' }}", role("builder", agent, "")));
    configure("200 tokens");
    model.script("builder", [Step::run("touch $FLEETLANE_TASK.txt")]);
    w.task("b", "", "");
    w.run(3);
    assert!(!model.saw("builder").contains("GOAL-b") && w.log("first").is_empty() && w.landed().is_empty());

    configure("1M tokens");
    w.fleetlane(&["run"], 0);
    assert_eq!((w.landed().len(), jobs(&w.lane("a"), "worker").len()), (2, 1));
}
