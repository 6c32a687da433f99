//! A job's log. It is two files at most, so that only the newest output is kept.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

const NEW: &str = "log";
const OLD: &str = "log.old";
/// Present once the beginning is gone.
const CUT: &str = "log.cut";
const FILE_BYTES: usize = 4 << 20;
const DROPPED: &[u8] = b"[fleetlane: earlier output was dropped]\n";

pub(crate) struct Writer {
    folder: PathBuf,
    file: File,
    written: usize,
    has_news: bool,
    /// What a pane that shows the log has yet to get.
    echo: Option<Vec<u8>>,
}

impl Writer {
    pub fn create(folder: &Path) -> io::Result<Self> {
        Ok(Self {
            folder: folder.to_owned(),
            file: File::create(folder.join(NEW))?,
            written: 0,
            has_news: false,
            echo: None,
        })
    }

    pub fn keep_echo(&mut self) {
        self.echo = Some(Vec::new());
    }

    /// As plain text.
    pub fn take_echo(&mut self) -> Option<String> {
        let bytes = std::mem::take(self.echo.as_mut()?);
        Some(anstream::adapter::strip_str(&String::from_utf8_lossy(&bytes)).to_string())
    }

    /// Whether anything has been written since this was last asked.
    pub fn take_news(&mut self) -> bool {
        std::mem::take(&mut self.has_news)
    }

    /// A log that cannot be written does not fail its job.
    pub fn write(&mut self, bytes: &[u8]) {
        self.has_news |= !bytes.is_empty();
        self.echo.iter_mut().for_each(|echo| echo.extend(bytes));
        if self.written >= FILE_BYTES {
            if self.folder.join(OLD).exists() {
                drop(File::create(self.folder.join(CUT)));
            }
            let turned =
                fs::rename(self.folder.join(NEW), self.folder.join(OLD)).and_then(|()| Self::create(&self.folder));
            match turned {
                Ok(writer) => (self.file, self.written) = (writer.file, 0),
                Err(_) => return,
            }
        }
        self.written += bytes.len();
        drop(self.file.write_all(bytes));
    }
}

/// For a job whose writer has gone.
pub(crate) fn append(folder: &Path, bytes: &[u8]) {
    drop(File::options().append(true).create(true).open(folder.join(NEW)).and_then(|mut log| log.write_all(bytes)));
}

/// The last `bytes` of the log, from the start of a line where there is one.
pub(crate) fn tail(folder: &Path, bytes: u64) -> String {
    let last = |name: &str, bytes: u64| -> io::Result<Vec<u8>> {
        let (mut file, mut text) = (File::open(folder.join(name))?, Vec::new());
        file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(bytes)))?;
        file.take(bytes).read_to_end(&mut text).map(|_| text)
    };
    let new = last(NEW, bytes).unwrap_or_default();
    let text = [last(OLD, bytes - new.len() as u64).unwrap_or_default(), new].concat();
    let whole = anstream::adapter::strip_str(&String::from_utf8_lossy(&text)).to_string();
    match whole.trim_end().split_once('\n') {
        Some((_, rest)) if text.len() as u64 == bytes => format!("…\n{rest}"),
        _ => whole.trim_end().to_owned(),
    }
}

/// Reads a log from its beginning, and goes on from where it stopped.
pub struct Reader {
    folder: PathBuf,
    file: Option<File>,
}

impl Reader {
    pub fn new(folder: &crate::Folder) -> Self {
        Self { folder: folder.path().to_owned(), file: None }
    }

    /// Copies all that is new.
    pub fn copy_to(&mut self, out: &mut dyn Write) -> io::Result<()> {
        if self.file.is_none() {
            self.file = File::open(self.folder.join(OLD)).ok();
            if self.file.is_some() && self.folder.join(CUT).exists() {
                out.write_all(DROPPED)?;
            }
        }
        loop {
            // Opened first: once the log has turned over, the file before it is complete.
            let newest = File::open(self.folder.join(NEW)).ok();
            if let Some(file) = &mut self.file {
                io::copy(file, out)?;
            }
            let inode = |file: &File| file.metadata().map(|metadata| metadata.ino()).ok();
            match newest {
                Some(newest) if self.file.as_ref().and_then(inode) != inode(&newest) => self.file = Some(newest),
                _ => return Ok(()),
            }
        }
    }
}
