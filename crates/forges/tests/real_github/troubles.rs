use fleetlane_core::forge::{Access, Trouble};
use fleetlane_github_double::{Call, Fault, Role, TOKEN, USER};
use jiff::{SignedDuration, Timestamp};

use crate::{assert_denied, assert_unknown, connect, start, start_with_pull};

#[test]
fn access_tells_what_the_token_may_do_and_only_a_yes_is_remembered() {
    let (github, host) = start();
    github.state().role = Role::Stranger;
    assert_denied(host.user(), "may see it");
    for (role, may_push, is_admin) in
        [(Role::Read, false, false), (Role::Write, true, false), (Role::Admin, true, true)]
    {
        github.state().role = role;
        let (user, token_source) = (USER.into(), "GH_ENTERPRISE_TOKEN".into());
        assert_eq!(
            host.access(),
            Ok(Access { user, token_source, may_push, is_admin, is_archived: false, has_issues: true })
        );
    }
    github.always(Call::Any, Fault::Disconnect);
    assert_eq!(host.user().unwrap(), USER);
}

#[test]
fn an_apps_rights_come_from_rest() {
    let (github, host) = start();
    github.once(Call::Any, Fault::Tamper(|it| it["data"]["repository"]["viewerPermission"] = ().into()));
    assert!(host.access().unwrap().may_push && github.count(Call::Named("repos/get")) == 1);
}

#[test]
fn an_enterprise_server_gets_only_an_enterprise_token() {
    let (github, _) = start();
    let others = [("GH_TOKEN", "for-github.com"), ("GITHUB_TOKEN", "for-github.com"), ("GITEA_TOKEN", "for-gitea")];
    assert_denied(connect(&github, &others).map(drop), "set GH_ENTERPRISE_TOKEN");
    let padded = format!(" {TOKEN}\r\n");
    let host = connect(&github, &[&others[..], &[("GITHUB_ENTERPRISE_TOKEN", &padded)]].concat()).unwrap();
    assert_eq!(github.count(Call::Any), 0);
    host.policy("main").unwrap();
    assert!(github.requests(Call::Any).iter().all(|request| request.token.as_deref() == Some(TOKEN)));
}

#[test]
fn a_bad_token_is_named_by_its_source_and_an_echo_of_it_is_struck_out() {
    let (github, host) = start_with_pull();
    for status in [401, 403, 404, 422, 429, 500] {
        github.times(2, Call::Any, Fault::Refuse(status, TOKEN));
        let said = format!("{:?} {:?}", host.pulls(&[1]), host.set_body(1, ""));
        assert!(said.matches("***").count() == 2 && !said.contains(TOKEN), "{said}");
    }
    github.state().token = "another".into();
    assert_denied(host.pulls(&[1]), "Replace the token from GH_ENTERPRISE_TOKEN");
}

#[test]
fn a_spent_allowance_is_a_limit_until_its_reset_in_both_apis() {
    let (github, host) = start_with_pull();
    github.once(Call::Any, Fault::PrimaryLimit(1800));
    let answers = [host.pulls(&[1]).map(drop), host.set_body(1, ""), host.policy("main").map(drop)];
    let reset = github.state().usage.reset;
    for answer in answers {
        assert!(matches!(answer, Err(Trouble::Limited { until: Some(until), .. }) if until >= reset), "{answer:?}");
    }
    assert_eq!(github.count(Call::Any), 3);
}

#[test]
fn the_last_point_of_an_allowance_still_buys_an_answer() {
    let (github, host) = start_with_pull();
    github.state().usage.hourly = 1;
    assert!(host.pulls(&[1, 99]).unwrap()[&1].is_ok());
}

#[test]
fn a_secondary_limit_is_never_taken_for_missing_rights() {
    let (github, host) = start();
    github.once(Call::ReadPolicy, Fault::SecondaryLimit(None));
    assert!(matches!(host.policy("main"), Err(Trouble::Limited { until: None, .. })));
    let earliest = Timestamp::now() + SignedDuration::from_secs(90);
    github.once(Call::Any, Fault::SecondaryLimit(Some(90)));
    assert!(matches!(host.stock(), Err(Trouble::Limited { until: Some(until), .. }) if until >= earliest));
}

#[test]
fn no_network_a_crash_and_a_proxys_page_are_unknown() {
    let (github, host) = start_with_pull();
    for fault in [Fault::Disconnect, Fault::Refuse(500, "Server Error"), Fault::Page(200), Fault::Page(503)] {
        github.times(3, Call::Any, fault);
        assert_unknown(host.pulls(&[1]));
        assert_unknown(host.find_pull("work"));
        assert_unknown(host.comment(1, "Hello"));
    }
    assert_eq!(github.count(Call::Any), 12);
}
