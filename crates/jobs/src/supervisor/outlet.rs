//! Writing without ever waiting for the reader.

use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};

pub(super) struct Outlet {
    pub file: File,
    pending: Vec<u8>,
}

impl Outlet {
    pub fn new(fd: impl Into<OwnedFd>) -> io::Result<Self> {
        let file = File::from(fd.into());
        rustix::io::ioctl_fionbio(&file, true)?;
        Ok(Self { file, pending: Vec::new() })
    }

    pub fn put(&mut self, bytes: &[u8]) {
        self.pending.extend(bytes);
        self.flush();
    }

    pub fn flush(&mut self) {
        while !self.pending.is_empty() {
            match self.file.write(&self.pending) {
                Ok(written @ 1..) => drop(self.pending.drain(..written)),
                Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => return,
                // The reader has gone, which is noticed elsewhere.
                _ => self.pending.clear(),
            }
        }
    }

    pub fn backlog(&self) -> usize {
        self.pending.len()
    }

    /// What to watch for room, if any is needed.
    pub fn sink(&self) -> Option<BorrowedFd<'_>> {
        (!self.pending.is_empty()).then(|| self.file.as_fd())
    }
}
