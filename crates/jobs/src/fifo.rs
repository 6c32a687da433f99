//! Named pipes as bells: one process sleeps on its own, and any other can wake it.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use nix::sys::stat::Mode;
use rustix::fs::OFlags;

fn open(path: &Path, read: bool) -> io::Result<File> {
    File::options().read(read).write(true).custom_flags(OFlags::NONBLOCK.bits().cast_signed()).open(path)
}

/// Makes a bell at `path`. Reading it never blocks, and never meets an end.
pub fn listen(path: &Path) -> io::Result<File> {
    // It appears only once it has its reader, as a bell without one counts as abandoned.
    let draft = path.with_extension("new");
    drop(fs::remove_file(&draft));
    nix::unistd::mkfifo(&draft, Mode::S_IRUSR | Mode::S_IWUSR)?;
    let bell = open(&draft, true)?;
    fs::rename(draft, path)?;
    Ok(bell)
}

/// Rings every bell in a folder, and removes those that are abandoned.
pub fn ring_all(folder: &Path, except: Option<&str>) {
    for bell in fs::read_dir(folder).into_iter().flatten().flatten() {
        let path = bell.path();
        if bell.file_name().to_str() != except && path.extension().is_none() && ring(&path) {
            drop(fs::remove_file(path));
        }
    }
}

/// Rings the bell, and says whether it is abandoned.
pub(crate) fn ring(path: &Path) -> bool {
    match open(path, false) {
        // A full pipe has been rung enough.
        Ok(mut bell) => bell.write(&[0]).is_err_and(|error| error.kind() == io::ErrorKind::BrokenPipe),
        Err(error) => error.raw_os_error() == Some(rustix::io::Errno::NXIO.raw_os_error()),
    }
}
