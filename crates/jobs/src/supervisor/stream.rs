//! A job's output on its way to the log: by the line, redacted, and never more than one line in memory.

use std::fs::File;
use std::io::{self, BufRead, BufReader, ErrorKind, PipeReader, Read};
use std::path::PathBuf;

use fleetlane_agents::Protocol;

use crate::log::Writer;
use crate::secrets::Secrets;

/// An agent's event can hold a whole file. A longer line goes to the log unread.
const LONGEST_EVENT: usize = 4 << 20;
const LONGEST_LINE: usize = 64 << 10;

/// Nothing for output that is only logged.
pub(super) type Reader = Option<Box<dyn Protocol>>;

#[derive(Default)]
pub(super) struct Stream {
    /// Gone at the end of the output. A terminal's output comes without one.
    pub pipe: Option<PipeReader>,
    line: Vec<u8>,
    /// The beginning of `line` has gone to the log already.
    overlong: bool,
}

impl Stream {
    pub fn new(pipe: PipeReader) -> io::Result<Self> {
        rustix::io::ioctl_fionbio(&pipe, true)?;
        Ok(Self { pipe: Some(pipe), ..Self::default() })
    }

    /// Reads once, and says whether there may be more at once.
    pub fn pump(&mut self, protocol: &mut Reader, log: &mut Writer, secrets: &Secrets) -> bool {
        let mut buffer = [0; 16 << 10];
        match self.pipe.as_mut().map(|pipe| pipe.read(&mut buffer)) {
            Some(Ok(read @ 1..)) => {
                self.take(&buffer[..read], protocol, log, secrets);
                return true;
            }
            Some(Err(error)) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => {}
            _ => self.pipe = None,
        }
        false
    }

    pub fn take(&mut self, bytes: &[u8], protocol: &mut Reader, log: &mut Writer, secrets: &Secrets) {
        let whole = bytes.iter().rposition(|&byte| byte == b'\n').map_or(0, |end| end + 1);
        if whole > 0 {
            self.line.extend(&bytes[..whole]);
            self.flush(protocol, log, secrets);
        }
        self.line.extend(&bytes[whole..]);
        if self.line.len() > if protocol.is_some() && !self.overlong { LONGEST_EVENT } else { LONGEST_LINE } {
            let cut = secrets.safe_cut(&self.line);
            log.write(&secrets.redact(self.line.drain(..cut).as_slice()));
            self.overlong = true;
        }
    }

    /// Passes on all that is held, a last line without an ending too.
    pub fn flush(&mut self, protocol: &mut Reader, log: &mut Writer, secrets: &Secrets) {
        let mut text = std::mem::take(&mut self.line);
        if let Some(protocol) = protocol {
            let mut read = String::new();
            for line in String::from_utf8_lossy(&text).lines() {
                let logged = match std::mem::take(&mut self.overlong) {
                    // Its end alone must not pass for an event or a verdict.
                    true => protocol.read("…").and(Some(line.to_owned())),
                    // Before it is read, too: the agent's module may shorten the text in the middle of a secret.
                    false => protocol.read(&secrets.redact_text(line)),
                };
                read.extend(logged.iter().flat_map(|logged| [logged, "\n"]));
            }
            text = read.into_bytes();
        }
        log.write(&secrets.redact(&text));
    }
}

/// The lines of a file that is still being written, and may not exist yet.
pub(super) struct Follower {
    path: PathBuf,
    file: Option<BufReader<File>>,
    line: Vec<u8>,
}

impl Follower {
    pub fn new(path: PathBuf) -> Self {
        Self { path, file: None, line: Vec::new() }
    }

    /// One that is too long comes in pieces.
    pub fn next_line(&mut self) -> Option<String> {
        if self.file.is_none() {
            self.file = File::open(&self.path).ok().map(BufReader::new);
        }
        let room = LONGEST_EVENT - self.line.len();
        self.file.as_mut()?.take(room as u64).read_until(b'\n', &mut self.line).ok()?;
        let is_whole = self.line.ends_with(b"\n") || self.line.len() == LONGEST_EVENT;
        is_whole.then(|| String::from_utf8_lossy(&std::mem::take(&mut self.line)).trim_end().to_owned())
    }
}
