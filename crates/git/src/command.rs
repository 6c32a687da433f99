//! Running the `git` program.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, Seek, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::sync::Arc;
use std::time::Duration;

use fleetlane_core::forge::Trouble;
use fleetlane_core::id::Sha;

use crate::deadline::{NETWORK_PATIENCE, PATIENCE, output_within};

/// Variables that point git at one repository. Inherited from a hook, they would misdirect every other.
pub const LOCATION_VARIABLES: &[&str] =
    &["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX", "GIT_OBJECT_DIRECTORY"];

/// No work in the background, and what git has acknowledged is on the disk before the store says so.
const SETTINGS: &[&str] = &[
    "gc.auto=0",
    "maintenance.auto=false",
    "core.fsmonitor=false",
    "submodule.recurse=false",
    "core.fsync=committed,reference",
];

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("git could not be run: {0}")]
    NotRun(io::Error),
    #[error("git {command}: {message}")]
    Failed { command: String, message: String, killed: bool },
    #[error("{}: {source}", path.display())]
    File { path: PathBuf, source: io::Error },
    #[error("{0}")]
    Unexpected(String),
    #[error(transparent)]
    Remote(Trouble),
}

impl Error {
    /// Whether a signal ended git, which then could not tidy up.
    pub(crate) fn is_kill(&self) -> bool {
        matches!(self, Self::Failed { killed: true, .. })
    }
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

pub(crate) trait At<T> {
    fn at(self, path: &Path) -> Result<T>;
}

impl<T> At<T> for io::Result<T> {
    fn at(self, path: &Path) -> Result<T> {
        self.map_err(|source| Error::File { path: path.to_owned(), source })
    }
}

/// Git, in one folder.
#[derive(Clone, Debug)]
pub(crate) struct Git {
    pub folder: PathBuf,
    /// Names the repository outright. Otherwise a damaged worktree would fall through to any repository above it.
    pub git_dir: Option<PathBuf>,
    /// A locked file that git gets as one of its standard streams, so that the lock lasts as long as any git of ours.
    pub tether: Option<Arc<File>>,
}

impl Git {
    pub fn run<S: AsRef<OsStr>>(&self, args: impl IntoIterator<Item = S>) -> Call {
        let (none, input, config, env) = Default::default();
        Call { git: self.clone(), args: none, input, config, env, hooks: false, asks: false, patience: PATIENCE }
            .args(args)
    }

    pub fn elsewhere(&self, folder: &Path, git_dir: Option<&Path>) -> Self {
        Self { folder: folder.to_owned(), git_dir: git_dir.map(Path::to_owned), tether: self.tether.clone() }
    }
}

enum Input {
    Bytes(Vec<u8>),
    File(File),
}

#[must_use]
pub(crate) struct Call {
    git: Git,
    args: Vec<OsString>,
    config: Vec<&'static str>,
    input: Option<Input>,
    hooks: bool,
    asks: bool,
    env: Vec<(&'static str, OsString)>,
    patience: Duration,
}

impl Call {
    pub fn args<S: AsRef<OsStr>>(mut self, args: impl IntoIterator<Item = S>) -> Self {
        self.args.extend(args.into_iter().map(|arg| arg.as_ref().to_owned()));
        self
    }

    pub fn config(mut self, setting: &'static str) -> Self {
        self.config.push(setting);
        self
    }

    pub fn env(mut self, name: &'static str, value: impl AsRef<OsStr>) -> Self {
        self.env.push((name, value.as_ref().to_owned()));
        self
    }

    /// For a git that talks to a server: it fails where it would wait for a person, or for a dead connection.
    pub fn remote(self) -> Self {
        let call = self.config("http.lowSpeedLimit=1").config("http.lowSpeedTime=60").env("LC_ALL", "C");
        let call = if std::env::var_os("SSH_ASKPASS").is_some() { call } else { call.env("SSH_ASKPASS", "false") };
        Self { patience: NETWORK_PATIENCE, ..call.env("SSH_ASKPASS_REQUIRE", "force") }
    }

    pub fn input(self, input: impl Into<Vec<u8>>) -> Self {
        Self { input: Some(Input::Bytes(input.into())), ..self }
    }

    /// From where the file stands.
    pub fn read_from(self, file: File) -> Self {
        Self { input: Some(Input::File(file)), ..self }
    }

    /// Gives paths as input, each ended by a zero byte.
    pub fn paths<'a>(self, paths: impl IntoIterator<Item = &'a Path>) -> Self {
        self.input(
            paths
                .into_iter()
                .flat_map(|path| path.as_os_str().as_bytes().iter().copied().chain([0]))
                .collect::<Vec<_>>(),
        )
    }

    /// Hooks are off by default: a lane can change them, and here they would run unsupervised.
    pub fn with_hooks(self) -> Self {
        Self { hooks: true, ..self }
    }

    /// For a git that may need the terminal, to ask for a passphrase. Ctrl-C ends it, and no other.
    pub fn may_ask(self) -> Self {
        Self { asks: true, ..self }
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new("git");
        command.arg("-C").arg(&self.git.folder).args(["--no-optional-locks", "--literal-pathspecs"]);
        if let Some(git_dir) = &self.git.git_dir {
            command.arg("--git-dir").arg(git_dir).arg("--work-tree").arg(&self.git.folder);
        }
        if !self.asks {
            command.process_group(0);
        }
        let hooks = (!self.hooks).then_some("core.hooksPath=/dev/null");
        for setting in SETTINGS.iter().copied().chain(hooks).chain(self.config.iter().copied()) {
            command.args(["-c", setting]);
        }
        for variable in LOCATION_VARIABLES {
            command.env_remove(variable);
        }
        command.args(&self.args).env("GIT_TERMINAL_PROMPT", "0").envs(self.env.iter().cloned());
        command
    }

    fn stdin(&self) -> io::Result<Stdio> {
        Ok(match (&self.input, &self.git.tether) {
            // A file, unlike a pipe, cannot fill up, and is whole even if we are killed.
            (Some(Input::Bytes(input)), _) => {
                let mut file = tempfile::tempfile()?;
                file.write_all(input)?;
                file.rewind()?;
                file.into()
            }
            (Some(Input::File(file)), _) => file.try_clone()?.into(),
            (None, Some(tether)) => tether.try_clone()?.into(),
            (None, None) => Stdio::null(),
        })
    }

    fn output(&self, stdout: Option<&File>) -> Result<Output> {
        let run = || {
            let stdout = stdout.map(File::try_clone).transpose()?.map_or_else(Stdio::piped, Stdio::from);
            let child = self.command().stdin(self.stdin()?).stdout(stdout).stderr(Stdio::piped()).spawn()?;
            output_within(child, self.patience)
        };
        run().map_err(Error::NotRun)
    }

    fn succeed(&self, stdout: Option<&File>) -> Result<Vec<u8>> {
        let output = self.output(stdout)?;
        if output.status.success() { Ok(output.stdout) } else { Err(self.failure(&output)) }
    }

    pub fn failure(&self, output: &Output) -> Error {
        let said = if output.stderr.is_empty() { &output.stdout } else { &output.stderr };
        let message = match String::from_utf8_lossy(said).trim() {
            "" => output.status.to_string(),
            text => without_logins(text).chars().take(2000).collect(),
        };
        Error::Failed {
            command: self.args.first().map(|arg| arg.to_string_lossy().into_owned()).unwrap_or_default(),
            message,
            killed: output.status.code().is_none(),
        }
    }

    /// The output, and whether git said yes (0) or no (1). Any other status is an error, never a no.
    pub fn answer(self) -> Result<(bool, Vec<u8>)> {
        let output = self.output(None)?;
        match output.status.code() {
            Some(code @ (0 | 1)) => Ok((code == 0, output.stdout)),
            _ => Err(self.failure(&output)),
        }
    }

    pub fn bytes(self) -> Result<Vec<u8>> {
        self.succeed(None)
    }

    pub fn done(self) -> Result<()> {
        // With input of its own, it carries the tether on its output, which nobody reads.
        self.succeed(self.git.tether.as_deref().filter(|_| self.input.is_some())).map(drop)
    }

    pub fn write_to(self, file: &File) -> Result<()> {
        self.succeed(Some(file)).map(drop)
    }

    pub fn text(self) -> Result<String> {
        Ok(trimmed(&self.bytes()?))
    }

    /// The text, or nothing if git said no.
    pub fn optional(self) -> Result<Option<String>> {
        let (yes, output) = self.answer()?;
        Ok(yes.then(|| trimmed(&output)))
    }

    pub fn sha(self) -> Result<Sha> {
        Ok(Sha::new(&self.text()?))
    }
}

fn trimmed(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).trim_end_matches('\n').to_owned()
}

/// The fields of output that was asked for with `-z`.
pub(crate) fn fields(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output.split(|&byte| byte == 0).filter(|field| !field.is_empty())
}

pub(crate) fn path(bytes: &[u8]) -> PathBuf {
    OsStr::from_bytes(bytes).into()
}

/// People put tokens into a remote's URL, and git repeats them.
fn without_logins(text: &str) -> String {
    let mut parts: Vec<_> = text.split("://").collect();
    for part in &mut parts[1..] {
        let authority = part.split(['/', ' ', '\n']).next().unwrap_or_default();
        *part = &part[authority.rfind('@').map_or(0, |at| at + 1)..];
    }
    parts.join("://")
}

pub(crate) fn lossy(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}
