//! What git and the token can do on a hosted forge, and what the base demands there.

use fleetlane_core::config::{Config, Hosted};
use fleetlane_core::diagnosis::{self, Finding};
use fleetlane_core::forge::Trouble;
use fleetlane_git::Repo;

use super::stop;
use crate::forge;

pub fn examine(repo: &Repo, config: &Config) -> Vec<Finding> {
    let hosted = match forge::hosted(repo, config) {
        Ok(Some(hosted)) => hosted,
        Ok(None) => {
            return vec![Finding::ok("forge", format!("local: lanes land on {} in this repository", config.base))];
        }
        Err(error) => return vec![stop("forge", error)],
    };
    let mut findings = vec![Finding::ok("forge", format!("{} at {}", hosted.address.kind, hosted.address))];
    findings.extend(transport(repo, &hosted.remote, &config.base));
    findings.extend(api(&hosted, config));
    findings
}

fn transport(repo: &Repo, remote: &str, base: &str) -> [Finding; 2] {
    let failed = |subject, error: fleetlane_git::Error| {
        let next =
            format!("make `git {subject} {remote}` work without a prompt: by a credential helper or an SSH agent");
        Finding::stop(subject, error.to_string(), next)
    };
    let fetch = match repo.try_fetch(remote, base) {
        Ok(true) => Finding::ok("fetch", format!("{remote} has {base}")),
        Ok(false) => {
            Finding::stop("fetch", format!("{remote} has no branch {base}"), format!("git push {remote} {base}"))
        }
        Err(error) => failed("fetch", error),
    };
    let push = repo.try_push(remote).map(|()| Finding::ok("push", format!("{remote} accepts a dry run")));
    [fetch, push.unwrap_or_else(|error| failed("push", error))]
}

fn api(hosted: &Hosted, config: &Config) -> Vec<Finding> {
    let (access, host) = match fleetlane_forges::connect(&hosted.address).and_then(|host| Ok((host.access()?, host))) {
        Ok(reached) => reached,
        Err(trouble) => return vec![unanswered("token", trouble)],
    };
    let policy = host.policy(&config.base).map(|policy| diagnosis::policy(&policy, hosted, config));
    [diagnosis::access(&access), policy.unwrap_or_else(|trouble| vec![unanswered("required checks", trouble)])].concat()
}

fn unanswered(subject: &str, trouble: Trouble) -> Finding {
    let first = match trouble {
        Trouble::Denied(_) => "put that right",
        Trouble::Limited { .. } => "wait for the limit to end",
        Trouble::Unknown(_) => "check the network and `forge_url`",
    };
    Finding::stop(subject, trouble.to_string(), format!("{first}, and run `fleetlane doctor` again for the rest"))
}
