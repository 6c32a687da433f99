//! A role's `container` table: the bounds and the place of its containers or pods.

use std::num::NonZeroU32;
use std::time::Duration;

use bytesize::ByteSize;
use schemars::JsonSchema;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize};

use super::{Role, Runner, list, read_duration, write_duration};

/// All that it takes to start a job away from the host.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Container {
    pub runner: Runner,
    pub image: String,
    pub settings: Settings,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// The limit. A pod requests 512 MiB of it.
    #[schemars(with = "String", extend("default" = Settings::default().memory.to_string()))]
    pub memory: Size,
    /// The limit. A pod requests 0.1.
    #[schemars(with = "f64")]
    pub cpus: Cpus,
    /// Its user and group, never root. It has no capabilities, and cannot gain any.
    pub user: NonZeroU32,
    /// The most that a job may add, packed or as files.
    #[schemars(with = "String", extend("default" = Settings::default().max_result.to_string()))]
    pub max_result: Size,
    /// How long a job waits for a node, its image, or a platform that is away.
    #[serde(serialize_with = "write_duration", deserialize_with = "read_duration")]
    #[schemars(with = "String")]
    pub start_timeout: Duration,

    /// For `container`. The default is Podman, if it is installed.
    pub engine: Option<Engine>,
    /// For `container`: `"none"`, `"host"` or a network's name. An agent needs to reach its model.
    pub network: Option<String>,
    /// For `container`: the limit, by default 2048.
    pub processes: Option<NonZeroU32>,

    /// For `kubernetes`. The default is the kubeconfig's.
    pub context: Option<String>,
    /// For `kubernetes`. The default is the kubeconfig's.
    pub namespace: Option<String>,
    /// For `kubernetes`: Secrets whose keys become variables of the role's agent. Checks get none. Fleetlane does not
    /// know their values, so it cannot mask them.
    #[serde(deserialize_with = "list")]
    #[schemars(with = "super::values::List")]
    pub secrets: Vec<String>,
    /// For `kubernetes`: a strategic merge patch for the pod's template. The job runs in the container named `job`; a
    /// worker's pod also has `rescue`.
    pub pod: Option<serde_json::Map<String, serde_json::Value>>,
}

impl Default for Settings {
    fn default() -> Self {
        let (engine, network, processes, context, namespace, secrets, pod) = Default::default();
        Self {
            memory: Size(4 << 30),
            cpus: Cpus { thousandths: 2000 },
            user: NonZeroU32::MIN.saturating_add(999),
            max_result: Size(1 << 30),
            start_timeout: Duration::from_secs(300),
            engine,
            network,
            processes,
            context,
            namespace,
            secrets,
            pod,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Engine {
    Podman,
    Docker,
}

/// In bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Size(pub u64);

impl TryFrom<String> for Size {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let bytes = text.parse().ok().map(|ByteSize(bytes)| bytes).filter(|bytes| *bytes > 0);
        bytes.map(Self).ok_or_else(|| format!("{text:?} is not a size such as \"512MiB\" or \"4GiB\""))
    }
}

impl From<Size> for String {
    fn from(Size(bytes): Size) -> Self {
        bytes.to_string()
    }
}

impl std::fmt::Display for Size {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        ByteSize(self.0).fmt(f)
    }
}

/// Why a result is refused.
pub fn too_large(limit: Size) -> String {
    format!("it is larger than {limit}, the role's `container.max_result`")
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(into = "f64")]
pub struct Cpus {
    pub thousandths: u32,
}

impl<'de> Deserialize<'de> for Cpus {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match f64::deserialize(deserializer)? {
            cpus @ 0.01..=4096.0 => Ok(Self { thousandths: (cpus * 1000.0).round() as u32 }),
            cpus => Err(D::Error::custom(format!("{cpus} is not a number of processors such as 2 or 0.5"))),
        }
    }
}

impl From<Cpus> for f64 {
    fn from(cpus: Cpus) -> Self {
        Self::from(cpus.thousandths) / 1000.0
    }
}

impl Role {
    /// Nothing, if its jobs run on the host.
    pub fn container(&self) -> Option<Box<Container>> {
        let image = self.image.clone().filter(|_| self.runner.is_contained())?;
        let settings = self.settings.as_deref().cloned().unwrap_or_default();
        Some(Container { runner: self.runner, image, settings }.into())
    }

    /// Unless it has a container of its own.
    pub fn confine_to(&mut self, container: &Container) {
        if !self.runner.is_contained() {
            let Container { runner, image, settings } = container.clone();
            (self.runner, self.image, self.settings) = (runner, Some(image), Some(settings.into()));
        }
    }

    /// A key that would be ignored must not pass for a bound.
    pub(super) fn validate_container(&self) -> Result<(), String> {
        let settings = self.settings.as_deref().cloned().unwrap_or_default();
        let Settings { engine, network, processes, context, namespace, secrets, pod, .. } = &settings;
        let of_engines =
            [("engine", engine.is_some()), ("network", network.is_some()), ("processes", processes.is_some())];
        let of_clusters = [
            ("context", context.is_some()),
            ("namespace", namespace.is_some()),
            ("secrets", !secrets.is_empty()),
            ("pod", pod.is_some()),
        ];
        let of_both = [("image", self.image.is_some()), ("container", self.settings.is_some())];
        let (foreign, runners) = match self.runner {
            Runner::Container => (of_clusters.as_slice(), "\"kubernetes\""),
            Runner::Kubernetes => (of_engines.as_slice(), "\"container\""),
            Runner::Process | Runner::Tmux | Runner::Herdr => (of_both.as_slice(), "\"container\" or \"kubernetes\""),
        };
        match foreign.iter().find(|(_, is_set)| *is_set) {
            Some((key, _)) => Err(format!("has `{key}`, which needs `runner` to be {runners}")),
            None if self.runner.is_contained() && self.image.as_ref().is_none_or(|it| it.trim().is_empty()) => {
                Err("needs an `image` that has git, a shell and its agent".to_owned())
            }
            None => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::Config;
    use super::*;

    fn parse(role: &str) -> Result<Config, String> {
        Config::parse(&format!("checks = []\nreviewers = []\n[roles.b]\nagent = 'a'\n{role}"))
            .map_err(|it| it.to_string())
    }

    #[test]
    fn bounds_are_read_as_people_write_them_and_stored_exactly() {
        let role = "runner = 'kubernetes'\nimage = 'i'\ncontainer = { memory = '1.5Gi', cpus = 3, secrets = 's', pod.spec.hostNetwork = true }";
        let role = parse(role).unwrap().roles.remove("b").unwrap();
        let settings = role.container().unwrap().settings;
        assert_eq!((settings.memory, settings.cpus.thousandths), (Size(3 << 29), 3000));
        assert_eq!(serde_json::from_str::<Role>(&serde_json::to_string(&role).unwrap()).unwrap(), role);
    }

    #[test]
    fn what_would_not_hold_is_refused() {
        for (role, error) in [
            ("runner = 'container'", "needs an `image`"),
            ("image = 'i'", "has `image`"),
            ("runner = 'kubernetes'\nimage = 'i'\ncontainer.network = 'none'", "has `network`"),
            ("runner = 'container'\nimage = 'i'\ncontainer.secrets = 's'", "has `secrets`"),
            ("runner = 'container'\nimage = 'i'\ncontainer.user = 0", "line 7"),
            ("runner = 'container'\nimage = 'i'\ncontainer.memory = 'lots'", "not a size"),
            ("runner = 'container'\nimage = 'i'\ncontainer.cpus = 0", "processors"),
            ("runner = 'container'\nimage = 'i'\nfallback = 'c'\n[roles.c]\nagent = 'a'", "on the host"),
        ] {
            assert!(parse(role).unwrap_err().contains(error), "{role}: {:?}", parse(role));
        }
    }
}
