//! Starting a job's program: its files, its environment, and its pipes or its terminal.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};

use fleetlane_agents::{Input, Protocol, Session};

use super::outlet::Outlet;
use super::screen::{LEAD, Screen};
use super::stream::{Reader, Stream};
use crate::folder::{BRIEF, CRITERIA, PROMPT};
use crate::secrets::is_secret;
use crate::{AgentJob, FOLDER_VARIABLE, Folder, Spec, containers};

pub(super) struct Launched {
    pub program: u32,
    /// The one that the protocol reads comes first.
    pub streams: Vec<Stream>,
    pub protocol: Reader,
    pub input: Option<Outlet>,
    /// It has a terminal of its own.
    pub is_on_screen: bool,
}

/// With the job's folder, environment and pane.
fn command(folder: &Path, spec: &Spec, argv: &[String], screen: Option<&Screen>) -> io::Result<Command> {
    let (program, arguments) = argv.split_first().ok_or_else(|| io::Error::other("there is no command"))?;
    let (mut command, agent) = (Command::new(program), fleetlane_agents::find(spec.agent_name()));
    command.args(arguments).current_dir(&spec.worktree);
    for (name, _) in std::env::vars_os() {
        let text = name.to_string_lossy();
        let passed = spec.is_errand
            || spec.pass_env.iter().any(|passed| *passed == text)
            || agent.is_some_and(|agent| agent.owns_variable(&text));
        // They would name the operator's own pane.
        let names_a_pane = !spec.is_errand && (text == "TMUX" || text == "TMUX_PANE" || text.starts_with("HERDR_"));
        if (is_secret(&text) && !passed) || names_a_pane || spec.unset_env.iter().any(|unset| *unset == text) {
            command.env_remove(&name);
        }
    }
    if !spec.is_errand && !spec.pass_env.iter().any(|passed| passed == "GH_CONFIG_DIR") {
        command.env("GH_CONFIG_DIR", Folder::new(folder.to_owned()).mail().join("gh"));
    }
    // With `TMUX`, a test's own `tmux kill-server` would close every lane's pane.
    command.envs(screen.iter().flat_map(|screen| &screen.pane.env).filter(|(name, _)| *name != "TMUX"));
    command.envs(spec.set_env.iter().cloned()).env("PWD", &spec.worktree).env(FOLDER_VARIABLE, folder);
    Ok(command)
}

fn write_files(folder: &Folder, spec: &Spec) -> io::Result<()> {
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
    let Some(job) = &spec.agent else { return Ok(()) };
    if let Some(brief) = &job.brief {
        fs::write(folder.path().join(BRIEF), brief)?;
        folder.write(CRITERIA, &job.criteria)?;
        fs::create_dir_all(folder.mail())?;
    }
    fs::write(folder.path().join(PROMPT), &job.prompt)
}

fn protocol(spec: &Spec) -> Box<dyn Protocol> {
    let agent = spec.agent.as_ref().zip(fleetlane_agents::find(spec.agent_name()));
    let Some((AgentJob { duty, role, input, .. }, agent)) = agent else { return fleetlane_agents::last_line() };
    let worktree = if spec.container.is_some() { containers::WORK.as_ref() } else { spec.worktree.as_path() };
    match *input {
        Input::Prompt => agent.protocol(duty),
        input => agent.session(&Session { role, duty, input, worktree }),
    }
}

/// It keeps the whole environment, which the platform's client may need, and passes on only what is named.
fn courier() -> io::Result<Command> {
    let mut command = Command::new(std::env::current_exe()?);
    command.arg(containers::CARRY);
    Ok(command)
}

pub(super) fn launch(folder: &Path, spec: &Spec, screen: Option<&mut Screen>) -> io::Result<Launched> {
    write_files(&Folder::new(folder.to_owned()), spec)?;
    let (protocol, mut streams) = (spec.has_protocol().then(|| protocol(spec)), Vec::new());
    // Any other job's pane shows its log.
    let is_on_screen = screen.is_some() && (spec.input() == Input::Terminal || protocol.is_none());
    let lead = is_on_screen.then(std::env::current_exe).transpose()?;
    let lead = lead.into_iter().flat_map(|binary| [binary.to_string_lossy().into_owned(), LEAD.to_owned()]);
    let mut command = match spec.container {
        Some(_) => courier()?,
        None => command(folder, spec, &lead.chain(spec.argv.clone()).collect::<Vec<_>>(), screen.as_deref())?,
    };
    if let Some(screen) = screen.filter(|_| is_on_screen) {
        let terminal = screen.connect()?;
        command.stdin(terminal.try_clone()?).stdout(terminal.try_clone()?).stderr(terminal);
        // Nobody is there to turn the pages.
        command.envs([("PAGER", "cat"), ("GIT_PAGER", "cat")]);
        streams.push(Stream::default());
    } else {
        let (output, output_end) = io::pipe()?;
        streams.push(Stream::new(output)?);
        if protocol.is_some() {
            let (errors, errors_end) = io::pipe()?;
            streams.push(Stream::new(errors)?);
            command.stderr(errors_end);
        } else {
            command.stderr(output_end.try_clone()?);
        }
        // A group of its own, so that a script's `kill 0` spares the supervisor.
        command.stdout(output_end).stdin(Stdio::null()).process_group(0);
    }
    match spec.agent.as_ref().map(|job| job.input) {
        Some(Input::Prompt) => command.stdin(File::open(folder.join(PROMPT))?),
        Some(Input::Pipe) => command.stdin(Stdio::piped()),
        Some(Input::Terminal) | None => &mut command,
    };
    let program = spec.argv.first().map_or("", String::as_str);
    let named = |error: io::Error| io::Error::new(error.kind(), format!("{program}: {error}"));
    let mut child = command.spawn().map_err(named)?;
    let input = child.stdin.take().map(Outlet::new).transpose()?;
    Ok(Launched { program: child.id(), streams, protocol, input, is_on_screen })
}
