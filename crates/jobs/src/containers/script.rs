//! The shell that runs inside, with its variables.

use std::time::Duration;

use super::{AFTERLIFE, ContainerSpec, Keeper, ROOT};
use crate::Spec;

/// A zero byte cannot be in a variable or an argument anyway.
pub(super) fn quote(word: &str) -> String {
    shlex::try_quote(&word.replace('\0', "")).unwrap_or_default().into_owned()
}

fn assign(variables: &[(&str, &str)]) -> String {
    variables.iter().map(|(name, value)| format!("{name}={}\n", quote(value))).collect()
}

fn is_name(name: &str) -> bool {
    name.starts_with(|c: char| !c.is_ascii_digit()) && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

fn export(variables: impl Iterator<Item = (String, String)>) -> String {
    variables
        .filter(|(name, _)| is_name(name))
        .map(|(name, value)| format!("export {name}={}\n", quote(&value)))
        .collect()
}

fn ended(container: &ContainerSpec) -> String {
    format!("/tmp/{}.ended", container.name)
}

pub(super) fn keeper(container: &ContainerSpec, timeout: Duration) -> Keeper {
    let lifetime = timeout.saturating_add(AFTERLIFE).min(Duration::from_secs(1 << 30));
    let variables = assign(&[("ended", &ended(container)), ("lifetime", &lifetime.as_secs().to_string())]);
    Keeper { script: variables + include_str!("keeper.sh"), lifetime }
}

/// What the job, `setup` and `teardown` have in common. Of the host's variables, only those that are named get in.
fn surroundings(spec: &Spec, container: &ContainerSpec) -> String {
    let passed = spec.pass_env.iter().filter_map(|name| Some((name.clone(), std::env::var(name).ok()?)));
    let exports = export(passed.chain(spec.set_env.iter().cloned()));
    assign(&[("root", ROOT), ("ended", &ended(container))]) + include_str!("common.sh") + &exports
}

pub(super) fn job(spec: &Spec, container: &ContainerSpec) -> String {
    let agent = fleetlane_agents::find(spec.agent_name());
    let own =
        std::env::vars_os().filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)));
    let own = own.filter(|(name, _)| is_name(name) && agent.is_some_and(|agent| agent.owns_variable(name)));
    // One that the container has, from a Secret, was meant for it.
    let credentials: String =
        own.map(|(name, value)| format!("[ -n \"${{{name}-}}\" ] || export {name}={}\n", quote(&value))).collect();
    let flag = |is_set: bool| if is_set { "yes" } else { "" };
    let variables = assign(&[
        ("unpack", &container.unpack),
        ("settle", &container.settle),
        ("setup", container.setup.as_deref().unwrap_or_default()),
        ("may_mend_setup", flag(container.may_mend_setup)),
        ("exports", &(credentials + &export(container.env.iter().cloned()))),
        ("has_volume", flag(container.volume.is_some())),
        ("is_agent", flag(agent.is_some())),
        ("takes_calls", flag(spec.is_worker())),
        ("has_version", flag(agent.and_then(|agent| agent.oldest_version()).is_some())),
        ("has_protocol", flag(spec.has_protocol())),
    ]);
    let argv: Vec<_> = spec.argv.iter().map(|word| quote(word)).collect();
    format!("{}{variables}set -- {}\n{}", surroundings(spec, container), argv.join(" "), include_str!("job.sh"))
}

/// The last time, it first ends every process of the job's.
pub(super) fn pack(pack: &str, is_last: bool) -> String {
    let first = if is_last { "last=yes; kill -KILL -1 2>/dev/null" } else { "last=" };
    format!("trap '' TERM\n{first}\n(eval {}) </dev/null\nmark $?", quote(pack))
}

pub(super) fn teardown(spec: &Spec, container: &ContainerSpec, command: &str) -> String {
    let run = format!("kill -KILL -1 2>/dev/null\ncd \"$root/work\" && sh -c {} </dev/null >&2", quote(command));
    format!("{}{run}\nfinish $?", surroundings(spec, container))
}

pub(super) fn calls() -> String {
    assign(&[("root", ROOT)]) + include_str!("calls.sh")
}
