//! The socket in a job's folder, at which its pane, its hooks and a visitor call on the supervisor.

use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::{UnixListener, UnixStream};

use serde::{Deserialize, Serialize};

use crate::panes::Pane;
use crate::{FOLDER_VARIABLE, Folder};

const DOOR: &str = "door";
/// A hook's payload can hold a whole file.
pub(crate) const LONGEST_CALL: usize = 8 << 20;

/// A call's first line.
#[derive(Serialize, Deserialize)]
pub(crate) enum Caller {
    /// It stays, and writes a byte whenever its size changes.
    Pane(Pane),
    /// Its payload follows.
    Hook,
    /// It stays for as long as a person is attached.
    Visitor,
}

pub(crate) enum Knock {
    Pane(Pane),
    Resized,
    PaneGone,
    Hook(String),
    VisitorLeft,
}

impl Folder {
    /// A socket's path may be only a hundred bytes long, so this process steps into the folder.
    pub(crate) fn call(&self, caller: &Caller) -> io::Result<UnixStream> {
        std::env::set_current_dir(self.path())?;
        let mut supervisor = UnixStream::connect(DOOR)?;
        supervisor.write_all(format!("{}\n", serde_json::to_string(caller)?).as_bytes()).map(|()| supervisor)
    }

    /// The job is left open for as long as the result is kept. It changes this process's working directory.
    pub fn visit(&self) -> io::Result<UnixStream> {
        self.call(&Caller::Visitor)
    }
}

/// Hands standard input to the supervisor of the job that this process is part of.
pub fn hook() -> io::Result<()> {
    let folder = Folder::new(std::env::var_os(FOLDER_VARIABLE).unwrap_or_default().into());
    io::copy(&mut io::stdin(), &mut folder.call(&Caller::Hook)?).map(drop)
}

struct Call {
    stream: UnixStream,
    caller: Option<Caller>,
    bytes: Vec<u8>,
}

pub(crate) struct Door {
    listener: UnixListener,
    calls: Vec<Call>,
}

impl Door {
    /// In the working directory.
    pub fn open() -> io::Result<Self> {
        drop(std::fs::remove_file(DOOR));
        let listener = UnixListener::bind(DOOR)?;
        listener.set_nonblocking(true).map(|()| Self { listener, calls: Vec::new() })
    }

    pub fn sources(&self) -> impl Iterator<Item = BorrowedFd<'_>> {
        self.calls.iter().map(|call| call.stream.as_fd()).chain([self.listener.as_fd()])
    }

    pub fn has_visitor(&self) -> bool {
        self.calls.iter().any(|call| matches!(call.caller, Some(Caller::Visitor)))
    }

    /// All that has happened, in the order of the calls.
    pub fn answer(&mut self) -> Vec<Knock> {
        while let Ok((stream, _)) = self.listener.accept() {
            self.calls.extend(stream.set_nonblocking(true).ok().map(|()| Call {
                stream,
                caller: None,
                bytes: Vec::new(),
            }));
        }
        let mut knocks = Vec::new();
        self.calls.retain_mut(|call| call.listen(&mut knocks));
        knocks
    }
}

impl Drop for Door {
    fn drop(&mut self) {
        drop(std::fs::remove_file(DOOR));
    }
}

impl Call {
    /// Says whether it goes on.
    fn listen(&mut self, knocks: &mut Vec<Knock>) -> bool {
        let room = LONGEST_CALL.saturating_sub(self.bytes.len()) as u64;
        let goes_on =
            (&self.stream).take(room).read_to_end(&mut self.bytes).is_err_and(|it| it.kind() == ErrorKind::WouldBlock);
        if let Some(end) = self.bytes.iter().position(|byte| *byte == b'\n').filter(|_| self.caller.is_none()) {
            let Ok(caller) = serde_json::from_slice(self.bytes.drain(..=end).as_slice()) else { return false };
            if let Caller::Pane(pane) = self.caller.insert(caller) {
                knocks.push(Knock::Pane(pane.clone()));
            }
        }
        knocks.extend(match (&self.caller, goes_on) {
            (Some(Caller::Pane(_)), true) => (!std::mem::take(&mut self.bytes).is_empty()).then_some(Knock::Resized),
            (Some(Caller::Pane(_)), false) => Some(Knock::PaneGone),
            (Some(Caller::Hook), false) => Some(Knock::Hook(String::from_utf8_lossy(&self.bytes).into_owned())),
            (Some(Caller::Visitor), false) => Some(Knock::VisitorLeft),
            _ => None,
        });
        goes_on
    }
}
