//! Podman and Docker, through the command line that they share.

use std::process::Command;

use fleetlane_core::config::{Container, Engine};
use serde_json::Value;

use super::{ContainerSpec, Fate, Keeper, Platform, Started, Unfit, ask, lost, out_of_memory};

const PROCESSES: u32 = 2048;
/// Even without a terminal, Podman would take two bytes of a pack for them.
const NO_DETACH_KEYS: &str = "--detach-keys=";

pub(super) struct Engines;

fn program(engine: Engine) -> &'static str {
    match engine {
        Engine::Podman => "podman",
        Engine::Docker => "docker",
    }
}

fn installed(container: &Container) -> Result<Engine, String> {
    let choices = container.settings.engine.map_or(vec![Engine::Podman, Engine::Docker], |engine| vec![engine]);
    let names: Vec<_> = choices.iter().map(|engine| program(*engine)).collect();
    let found = choices.into_iter().find(|engine| which::which(program(*engine)).is_ok());
    found.ok_or_else(|| format!("there is no {} on PATH", names.join(" or ")))
}

fn is_podman(container: &Container) -> bool {
    container.settings.engine != Some(Engine::Docker)
}

fn command(container: &Container, words: &[&str]) -> Command {
    let mut command = Command::new(program(container.settings.engine.unwrap_or(Engine::Podman)));
    command.args(words);
    command
}

fn is_unknown(complaint: &str) -> bool {
    let complaint = complaint.to_lowercase();
    ["no such container", "no such image", "no such object", "image not known"].iter().any(|it| complaint.contains(it))
}

impl Platform for Engines {
    fn probe(&self, container: &Container) -> Result<(), Unfit> {
        let engine = program(installed(container).map_err(|why| (why, "install Podman or Docker".to_owned()))?);
        let image = &container.image;
        match ask(Command::new(engine).args(["image", "inspect", "--format={{.Id}}", "--", image])) {
            Ok(_) => Ok(()),
            Err(why) if is_unknown(&why) => {
                Err((format!("{engine} has no image {image}"), format!("build it, or run `{engine} pull {image}`")))
            }
            Err(why) => Err((format!("{engine} does not work: {why}"), format!("see what `{engine} info` says"))),
        }
    }

    fn pin(&self, container: &mut Container) -> Result<(), String> {
        installed(container).map(|engine| container.settings.engine = Some(engine))
    }

    fn start(&self, spec: &ContainerSpec, keeper: &Keeper, _tell: &mut dyn FnMut(&str)) -> Result<Started, String> {
        let (container, settings) = (&spec.container, &spec.container.settings);
        // The job has the first process's own input and output, as an `exec` would take as long again to start.
        let mut run = command(container, &["run", "--interactive", "--sig-proxy=false", "--log-driver=none"]);
        run.args(["--pull=never", "--no-healthcheck", "--init=false"]);
        run.args(["--cap-drop=ALL", "--security-opt=no-new-privileges", "--workdir=/", "--entrypoint=sh"]);
        // Its first process would sit the time out, and a stopped container can be started again for its files.
        run.arg("--stop-timeout=0");
        run.args([
            format!("--name={}", spec.name),
            format!("--user={0}:{0}", settings.user),
            format!("--memory={}", settings.memory.0),
            format!("--memory-swap={}", settings.memory.0),
            // Docker refuses more `--cpus` than the machine has.
            "--cpu-period=100000".to_owned(),
            format!("--cpu-quota={}", settings.cpus.thousandths * 100),
            format!("--pids-limit={}", settings.processes.map_or(PROCESSES, Into::into)),
        ]);
        run.args(settings.network.iter().map(|network| format!("--network={network}")));
        run.args(spec.volume.iter().map(|volume| format!("--volume={volume}:/tmp")));
        run.args(spec.labels.iter().map(|(name, value)| format!("--label={name}={value}")));
        if is_podman(container) {
            // Left to itself, it would pass variables of the host's on.
            run.args(["--http-proxy=false", "--env-host=false", "--pid=private", NO_DETACH_KEYS])
                .arg(format!("--timeout={}", keeper.lifetime.as_secs()));
        }
        run.args(["--", &container.image]);
        Ok(Started { instance: spec.name.clone(), shell: run, afterwards: keeper.script.clone() })
    }

    fn exec(&self, container: &Container, instance: &str) -> Command {
        let mut exec = command(container, &["exec", "--interactive"]);
        exec.args(is_podman(container).then_some(NO_DETACH_KEYS)).args([instance, "sh"]);
        exec
    }

    fn rescue(&self, container: &Container, instance: &str) -> Command {
        // The `exec` tells if this did not work.
        drop(ask(&mut command(container, &["start", instance])));
        self.exec(container, instance)
    }

    fn fate(&self, container: &Container, instance: &str) -> Result<Option<Fate>, String> {
        let inspect = ["container", "inspect", "--format={{json .State}}", instance];
        let removed = Fate { ending: lost("its container was removed", ""), keeps_files: false };
        let state: Value = match ask(&mut command(container, &inspect)) {
            Ok(state) => serde_json::from_str(&state).map_err(|error| error.to_string())?,
            Err(why) if is_unknown(&why) => return Ok(Some(removed)),
            Err(why) => return Err(why),
        };
        let ending = match state["Status"].as_str() {
            Some("running") => return Ok(None),
            Some("removing") => return Ok(Some(removed)),
            _ if state["OOMKilled"] == true => out_of_memory(container),
            _ => lost("its container was stopped", state["Error"].as_str().unwrap_or_default()),
        };
        Ok(Some(Fate { ending, keeps_files: true }))
    }

    fn remove(&self, ContainerSpec { container, name, .. }: &ContainerSpec) -> Result<(), String> {
        match ask(&mut command(container, &["rm", "--force", "--volumes", name])) {
            Err(why) if !is_unknown(&why) => Err(why),
            _ => Ok(()),
        }
    }

    fn has_volumes(&self) -> bool {
        true
    }

    fn remove_volume(&self, container: &Container, name: &str) -> Result<(), String> {
        ask(&mut command(container, &["volume", "rm", "--force", name])).map(drop)
    }
}
