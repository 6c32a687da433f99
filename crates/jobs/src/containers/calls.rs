//! A worker's commands, passed out of its container, and files for its agent, passed in.
//!
//! The commands run here, as the job's own, so they can do no more than a worker on the host.

use std::ffi::OsString;
use std::fs;
use std::io::{self, BufRead, Write};
use std::os::unix::ffi::OsStringExt;
use std::path::Path;
use std::process::{ChildStdin, Command, Stdio};
use std::sync::{Mutex, PoisonError};

use fleetlane_agents::HOOK;

use super::script::quote;
use super::{COURIER_BELL, FOLDER, OUTGOING, ROOT, SAVE};
use crate::door::LONGEST_CALL;
use crate::{FOLDER_VARIABLE, Folder, JOB_VARIABLE, fifo};

const MOST_ARGUMENTS: usize = 1024;

#[derive(Debug, PartialEq)]
pub(super) struct Call {
    id: String,
    arguments: Vec<OsString>,
    input: Vec<u8>,
}

/// The input of the shell inside.
pub(super) struct Line(pub Mutex<ChildStdin>);

impl Call {
    /// Nothing, at the end or for what is no call.
    pub fn read(from: impl BufRead) -> Option<Self> {
        let mut from = from.take(LONGEST_CALL as u64);
        let mut field = || {
            let mut bytes = Vec::new();
            from.read_until(0, &mut bytes).ok()?;
            bytes.pop().filter(|last| *last == 0).map(|_| bytes)
        };
        let id = String::from_utf8(field()?).ok().filter(|id| id.chars().all(|c| c.is_ascii_digit() || c == '-'))?;
        let count = str::from_utf8(&field()?).ok()?.parse().ok().filter(|count| *count <= MOST_ARGUMENTS)?;
        let arguments = (0..count).map(|_| field().map(OsString::from_vec)).collect::<Option<_>>()?;
        Some(Self { id, arguments, input: field()? })
    }

    /// The shell that ends the caller as the command has ended here.
    pub fn perform(&self, fleetlane: &Path, env: &[(String, String)], save: impl FnOnce()) -> String {
        let run = || {
            // Without it, every command would be on offer.
            env.iter().find(|(name, _)| name == JOB_VARIABLE).ok_or(io::ErrorKind::PermissionDenied)?;
            let mut command = Command::new(fleetlane);
            command.args(&self.arguments).envs(env.iter().cloned()).env(FOLDER_VARIABLE, ".");
            let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
            drop(child.stdin.take().map(|mut input| input.write_all(&self.input)));
            child.wait_with_output()
        };
        let first = self.arguments.first().map(|first| first.to_string_lossy()).unwrap_or_default();
        let (output, errors, status) = match &*first {
            SAVE => {
                save();
                Default::default()
            }
            // The binary's other parts, which ask nobody who is calling.
            name if name.starts_with("__") && name != HOOK => (Vec::new(), b"error: no such command\n".to_vec(), 3),
            _ => match run() {
                Ok(output) => (output.stdout, output.stderr, output.status.code().unwrap_or(1)),
                Err(error) => (Vec::new(), format!("error: {error}\n").into(), 1),
            },
        };
        let [output, errors] = [output, errors].map(|bytes| quote(&String::from_utf8_lossy(&bytes)));
        format!("printf %s {output}; printf %s {errors} >&2; exit {status}")
    }
}

/// Has the courier put a file into the job's folder inside.
pub(crate) fn send_file(folder: &Folder, name: &str, contents: &str) -> io::Result<()> {
    let outgoing = folder.path().join(OUTGOING);
    fs::create_dir_all(&outgoing)?;
    folder.save(name, contents.as_bytes())?;
    fs::rename(folder.path().join(name), outgoing.join(name))?;
    fifo::ring(&folder.path().join(COURIER_BELL));
    Ok(())
}

impl Line {
    fn run(&self, command: &str) -> io::Result<()> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).write_all(format!("{command}\n").as_bytes())
    }

    /// In the background, as the caller may have gone.
    pub fn answer(&self, call: &Call, answer: &str) -> io::Result<()> {
        self.run(&format!("printf %s {} >{ROOT}/calls/{}/answer &", quote(answer), call.id))
    }

    /// Each appears whole in the job's folder inside.
    pub fn send_files(&self) -> io::Result<()> {
        for file in fs::read_dir(OUTGOING)? {
            let (path, name) = file.map(|file| (file.path(), quote(&file.file_name().to_string_lossy())))?;
            let text = quote(&fs::read_to_string(&path)?);
            self.run(&format!("printf %s {text} >{FOLDER}/.new && mv {FOLDER}/.new {FOLDER}/{name}"))?;
            fs::remove_file(path)?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_whole_call_with_a_plain_id_is_read() {
        let call = Call::read(&b"7-0\x002\0tick\0\0body\0next"[..]).unwrap();
        assert_eq!(call, Call { id: "7-0".into(), arguments: vec!["tick".into(), "".into()], input: b"body".into() });
        for bad in ["7-0\x002\0tick\0", "7;x\x000\0\0", "7\x0099999999\0", ""] {
            assert_eq!(Call::read(bad.as_bytes()), None, "{bad:?}");
        }
    }
}
