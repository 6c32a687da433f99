//! Starting a job's program: its files, its environment and its pipes.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use super::stream::Stream;
use crate::folder::{BRIEF, CRITERIA, PROMPT};
use crate::secrets::is_secret;
use crate::{FOLDER_VARIABLE, Folder, JOB_VARIABLE, Spec};

/// Returns the program's process id, and its output. An agent's standard output comes first.
pub(super) fn launch(folder: &Folder, spec: Spec) -> io::Result<(u32, Vec<Stream>)> {
    // Written here, by a process with one thread: a script cannot be run while any child holds it open for writing.
    for file in &spec.files {
        let path = folder.path().join(&file.name);
        fs::create_dir_all(path.parent().unwrap_or(&path))?;
        let mode = if file.executable { 0o777 } else { 0o666 };
        File::options()
            .write(true)
            .create(true)
            .truncate(true)
            .mode(mode)
            .open(path)?
            .write_all(file.contents.as_bytes())?;
    }
    let (program, arguments) = spec.argv.split_first().ok_or_else(|| io::Error::other("there is no command"))?;
    let mut command = Command::new(program);
    // A group of its own, so that a script's `kill 0` spares the supervisor.
    command.args(arguments).current_dir(&spec.worktree).process_group(0);

    let agent = spec.agent.as_ref().and_then(|job| Some((fleetlane_agents::find(&job.agent)?, job)));
    for (name, _) in std::env::vars_os() {
        let text = name.to_string_lossy();
        let passed = spec.is_errand
            || spec.pass_env.iter().any(|passed| *passed == text)
            || agent.is_some_and(|(agent, _)| agent.owns_variable(&text));
        if (is_secret(&text) && !passed) || spec.unset_env.iter().any(|unset| *unset == text) {
            command.env_remove(&name);
        }
    }
    if !spec.is_errand && !spec.pass_env.iter().any(|passed| passed == "GH_CONFIG_DIR") {
        command.env("GH_CONFIG_DIR", folder.mail().join("gh"));
    }
    command.envs(spec.set_env.iter().cloned()).env("PWD", &spec.worktree);
    command.env(FOLDER_VARIABLE, folder.path());
    command.envs(folder.path().file_name().filter(|_| !spec.is_errand).map(|number| (JOB_VARIABLE, number)));

    let (output, output_end) = io::pipe()?;
    let protocol =
        agent.filter(|(agent, job)| agent.has_protocol(&job.duty)).map(|(agent, job)| agent.protocol(&job.duty));
    let mut streams = vec![Stream::new(output, protocol.or_else(|| spec.is_errand.then(fleetlane_agents::last_line)))?];
    if streams[0].protocol.is_some() {
        let (errors, errors_end) = io::pipe()?;
        streams.push(Stream::new(errors, None)?);
        command.stderr(errors_end);
    } else {
        command.stderr(output_end.try_clone()?);
    }
    command.stdout(output_end).stdin(Stdio::null());
    if let Some((_, job)) = agent {
        if let Some(brief) = &job.brief {
            fs::write(folder.path().join(BRIEF), brief)?;
            folder.write(CRITERIA, &job.criteria)?;
            fs::create_dir_all(folder.mail())?;
        }
        fs::write(folder.path().join(PROMPT), &job.prompt)?;
        command.stdin(File::open(folder.path().join(PROMPT))?);
    }
    let child = command.spawn().map_err(|error| io::Error::new(error.kind(), format!("{program}: {error}")))?;
    Ok((child.id(), streams))
}
