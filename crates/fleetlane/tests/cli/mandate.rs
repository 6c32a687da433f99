//! What an agent's own commands may do.

use crate::support::*;

#[test]
fn each_level_lends_only_what_it_names() {
    let mut w = world(&format!("limits.review_rounds = 1\n{PLANNERS}"));
    w.task("held", "writes: held.txt", "work");
    w.reviewer("first", "block wrong");
    w.run(3);
    w.task("after", "needs: [gone]", "work");
    ["ordered", "gone", "free"].iter().for_each(|id| w.task(id, "", "work"));
    w.add();
    ["hold ordered --why legal", "cancel gone", "pause", "campaign start 'Ship it' held"]
        .iter()
        .for_each(|it| drop(w.say(it, 0)));
    let retries = [
        "retry held",
        "send held Hello",
        "cancel held",
        "plan --rework held",
        "add A\tpart --parent held",
        "cancel ordered",
        "queue gone",
        "pause --for 1s",
        "resume",
    ];
    let decisions = [
        "decide held overrule --why fine",
        "decide held done --why fine",
        "edit held --writes **",
        "edit after --needs free",
        "hold ordered --for 1s --why soon",
        "queue free --distinct",
        "resume --new-budget",
        "run --allow-uncommitted fine",
        "campaign add free --why more",
        "campaign end",
        "clean --all --yes",
        "connect claude --allow decide",
        "protect --clear",
    ];
    let before = w.say("events", 0);
    for (level, refused) in
        [("steer", [&retries[..], &decisions].concat()), ("?", retries.into()), ("retry", decisions.into())]
    {
        w.env.insert("FLEETLANE_ALLOW".to_owned(), level.to_owned());
        for command in refused {
            has(&w.fleetlane(&command.split(' ').collect::<Vec<_>>(), 3).stderr, &["not for an agent", "--allow"]);
        }
    }
    assert_eq!(w.say("events", 0), before);

    w.say("resume", 0);
    w.env.insert("FLEETLANE_ALLOW".to_owned(), "steer".to_owned());
    ["edit free --priority 0", "cancel free"].iter().for_each(|command| drop(w.say(command, 0)));
    w.env.insert("FLEETLANE_ALLOW".to_owned(), "decide".to_owned());
    w.say("decide held overrule --why fine", 0);
    w.say("wait held", 0);
    assert_eq!(w.lane("held")["decisions"][0]["by"], "an agent of Test");
}

#[test]
fn an_agents_campaign_does_not_renew_the_budget() {
    let mut w = world("limits.budget = '$1'");
    w.task("a", "", "work");
    w.add();
    w.env.insert("FLEETLANE_ALLOW".to_owned(), "retry".to_owned());
    w.say("campaign start 'Ship it'", 0);
    lacks(&w.say("events", 0), &["renewed the budget"]);
}
