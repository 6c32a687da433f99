//! A job's output on its way to the log: by the line, redacted, and never more than one line in memory.

use std::io::{self, ErrorKind, PipeReader, Read};

use fleetlane_agents::Protocol;

use crate::log::Writer;
use crate::secrets::Secrets;

/// An agent's event can hold a whole file. A longer line goes to the log unread.
const LONGEST_EVENT: usize = 4 << 20;
const LONGEST_LINE: usize = 64 << 10;

pub(super) struct Stream {
    /// Gone at the end of the output.
    pub pipe: Option<PipeReader>,
    pub protocol: Option<Box<dyn Protocol>>,
    line: Vec<u8>,
    /// The beginning of `line` has gone to the log already.
    overlong: bool,
}

impl Stream {
    pub fn new(pipe: PipeReader, protocol: Option<Box<dyn Protocol>>) -> io::Result<Self> {
        rustix::io::ioctl_fionbio(&pipe, true)?;
        Ok(Self { pipe: Some(pipe), protocol, line: Vec::new(), overlong: false })
    }

    /// Reads once, and says whether there may be more at once.
    pub fn pump(&mut self, log: &mut Writer, secrets: &Secrets) -> bool {
        let mut buffer = [0; 16 << 10];
        let read = match self.pipe.as_mut().map(|pipe| pipe.read(&mut buffer)) {
            Some(Ok(read @ 1..)) => read,
            Some(Err(error)) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => return false,
            _ => {
                self.pipe = None;
                return false;
            }
        };
        let whole = buffer[..read].iter().rposition(|&byte| byte == b'\n').map_or(0, |end| end + 1);
        if whole > 0 {
            self.line.extend(&buffer[..whole]);
            self.flush(log, secrets);
        }
        self.line.extend(&buffer[whole..read]);
        if self.line.len() > if self.protocol.is_some() && !self.overlong { LONGEST_EVENT } else { LONGEST_LINE } {
            let cut = secrets.safe_cut(&self.line);
            log.write(&secrets.redact(self.line.drain(..cut).as_slice()));
            self.overlong = true;
        }
        true
    }

    /// Passes on all that is held, a last line without an ending too.
    pub fn flush(&mut self, log: &mut Writer, secrets: &Secrets) {
        let mut text = std::mem::take(&mut self.line);
        if let Some(protocol) = &mut self.protocol {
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
