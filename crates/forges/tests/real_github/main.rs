//! The GitHub adapter against the double, which holds every request to GitHub's published specifications.
#![allow(clippy::unwrap_used)]

mod checks;
mod issues;
mod merges;
mod policy;
mod polling;
mod proposals;
mod troubles;

use std::fmt::Debug;

use fleetlane_core::forge::{Address, Kind, Pull, Trouble};
use fleetlane_forges::{Answer, Host, connect_in};
use fleetlane_github_double::{GitHub, REPO, TOKEN};

fn connect(github: &GitHub, variables: &[(&str, &str)]) -> Answer<Box<dyn Host>> {
    let address = Address { kind: Kind::GitHub, url: github.url(), repo: REPO.into() };
    connect_in(&address, &|name| variables.iter().find(|it| it.0 == name).map(|it| it.1.to_owned()))
}

fn start() -> (GitHub, Box<dyn Host>) {
    let github = GitHub::start();
    let host = connect(&github, &[("GH_ENTERPRISE_TOKEN", TOKEN)]).unwrap();
    (github, host)
}

/// With one open pull request, whose number is 1.
fn start_with_pull() -> (GitHub, Box<dyn Host>) {
    let (github, host) = start();
    github.state().open_pull("work", "");
    (github, host)
}

#[track_caller]
fn facts(host: &dyn Host, number: u64) -> Pull {
    host.pulls(&[number]).unwrap().remove(&number).unwrap().unwrap()
}

#[track_caller]
fn assert_denied(answer: Answer<impl Debug>, words: &str) {
    assert!(matches!(&answer, Err(Trouble::Denied(why)) if why.contains(words)), "{answer:?}");
}

#[track_caller]
fn assert_unknown(answer: Answer<impl Debug>) {
    assert!(matches!(answer, Err(Trouble::Unknown(_))), "{answer:?}");
}
