use fleetlane_core::config::MergeMethod::{Merge, Rebase, Squash};
use fleetlane_core::forge::{Policy, Protection};
use fleetlane_github_double::{Call, Classic, Fault, Method, PolicyView, Required, Role, Rule};

use crate::{assert_denied, assert_unknown, start};

fn required(policy: &Policy) -> Vec<(&str, Option<u64>)> {
    policy.required.iter().map(|it| (&*it.name, it.app)).collect()
}

#[test]
fn an_unprotected_branch_is_known_to_demand_nothing() {
    let (github, host) = start();
    let nothing = Policy {
        protection: Protection::Known,
        required: Vec::new(),
        approvals: 0,
        up_to_date: false,
        has_queue: false,
        methods: vec![Squash, Merge, Rebase],
        default_branch: "main".into(),
    };
    for role in [Role::Write, Role::Admin] {
        github.state().role = role;
        assert_eq!(host.policy("main").unwrap(), nothing);
    }
    let usage = github.state().usage.clone();
    assert_eq!(host.take_spent().points, usage.points + usage.requests);
    assert_denied(host.policy("gone"), "no branch gone");
}

#[test]
fn protection_and_every_page_of_rules_add_up() {
    let (github, host) = start();
    let (mut state, base) = (github.state(), "release/1#é");
    state.role = Role::Admin;
    state.commit(base, "a.txt", "a");
    state.protect(base, Classic { strict: true, approvals: 2, linear: true, ..Classic::requiring(&["build", "lint"]) });
    state.rule(base, Rule::Pull { approvals: 1, methods: vec![Method::Merge, Method::Rebase] });
    for _ in 0..100 {
        state.rule(base, Rule::Other("deletion"));
    }
    state.rule(base, Rule::Checks { required: vec![Required { name: "lint".into(), app: Some(7) }], strict: false });
    state.rule(base, Rule::requiring(&["build", "audit"]));
    drop(state);
    let policy = host.policy(base).unwrap();
    assert_eq!(required(&policy), [("build", None), ("lint", Some(7)), ("audit", None)]);
    assert_eq!((policy.approvals, policy.up_to_date, policy.has_queue), (2, true, false));
    assert_eq!((policy.protection, policy.methods), (Protection::Known, vec![Rebase]));
}

#[test]
fn a_writer_reads_what_binds_a_writer() {
    let (github, host) = start();
    let checks = vec![Required { name: "build".into(), app: Some(7) }];
    github.state().protect("main", Classic { checks, approvals: 1, linear: true, queue: true, ..Classic::default() });
    github
        .state()
        .rule("main", Rule::Checks { required: vec![Required { name: "lint".into(), app: None }], strict: true });
    github.state().methods = vec![Method::Merge, Method::Squash];
    let policy = host.policy("main").unwrap();
    assert_eq!(required(&policy), [("build", Some(7)), ("lint", None)]);
    assert_eq!((policy.approvals, policy.up_to_date, policy.has_queue), (1, true, true));
    assert_eq!((policy.protection, policy.methods), (Protection::Known, vec![Squash]));
}

#[test]
fn what_cannot_be_read_is_never_taken_for_nothing() {
    let (github, host) = start();
    github.state().protect("main", Classic::requiring(&["build"]));
    github.state().rule("main", Rule::requiring(&["lint"]));
    let is_unreadable = || matches!(host.policy("main").unwrap().protection, Protection::Unreadable(_));

    github.once(Call::Named("repos/get-branch-rules"), Fault::Refuse(404, "Not Found"));
    assert!(is_unreadable());
    github.once(Call::Named("repos/get-branch-rules"), Fault::Tamper(|it| it[0]["parameters"] = "new".into()));
    assert!(is_unreadable());
    for route in ["repos/get-branch", "repos/get-branch-protection", "repos/get-branch-rules"] {
        github.once(Call::Named(route), Fault::Page(503));
        assert_unknown(host.policy("main"));
    }
    github.once(Call::Any, Fault::FieldError("Repository.mergeQueue", "INTERNAL"));
    assert_unknown(host.policy("main"));
    github.once(Call::Any, Fault::FieldError("Ref.refUpdateRule", "FORBIDDEN"));
    assert!(!is_unreadable());

    github.state().policy_view = PolicyView::AdminsOnly;
    assert!(is_unreadable());
    assert_eq!(required(&host.policy("main").unwrap()), [("lint", None)]);
    github.state().policy_view = PolicyView::Forbidden;
    github.state().role = Role::Admin;
    assert!(is_unreadable());
}

#[test]
fn a_plan_without_protection_says_so() {
    let (github, host) = start();
    github.state().policy_view = PolicyView::NotInPlan;
    assert_eq!(host.policy("main").unwrap().protection, Protection::NotOffered);
}
