//! What the operator should know about the bill before a run.

use std::collections::BTreeSet;

use fleetlane_core::config::Config;

use crate::Error;

pub(crate) fn warnings(config: &Config) -> Vec<Error> {
    let names: BTreeSet<&str> = config.roles.values().map(|role| role.agent.as_str()).collect();
    let mut warnings = Vec::new();
    for agent in names.into_iter().filter_map(fleetlane_agents::find) {
        let (name, Some(billing)) = (agent.name(), agent.billing()) else { continue };
        if let Some(key) = billing.keys.iter().find(|key| std::env::var_os(key).is_some_and(|value| !value.is_empty()))
        {
            let message =
                format!("{key} is set, so the use of {name} is billed to that API key, and not to a subscription");
            warnings.push(Error::usage(message, "unset it to use the subscription"));
        }
        if !billing.states_price && config.limits.budget.is_in_dollars_alone() {
            let message = format!("{name} states no price, so a budget in dollars does not bound it");
            warnings.push(Error::usage(message, "give tokens too, as in budget = [\"$50\", \"20M tokens\"]"));
        }
    }
    warnings
}
