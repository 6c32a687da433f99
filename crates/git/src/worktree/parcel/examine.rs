//! What a job sends back is not trusted. It is opened in a folder of its own, and measured there.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::Path;
use std::process::Stdio;

use fleetlane_core::config::{Size, too_large};
use fleetlane_core::event::gist;
use fleetlane_core::id::Sha;

use super::super::Worktree;
use super::State;
use crate::command::{At, Call, Error, Result, lossy};

const LONGEST_STATE: u64 = 16 << 20;
/// What even an empty file costs on a disk.
pub(super) const BLOCK: u64 = 4096;

pub(super) struct Examined {
    pub state: State,
    /// At its first byte.
    pub pack: File,
    pub objects: usize,
}

impl Worktree<'_> {
    /// The inner error says what is wrong with it. `sent` is the commit of the files that the job was given.
    pub(super) fn examine(&self, result: &Path, sent: &Sha, limit: Size) -> Result<Result<Examined, String>> {
        let corrupt = |why: &str| Ok(Err(format!("it is corrupt: {}", gist(why))));
        let too_large = || Ok(Err(too_large(limit)));
        let mut pack = File::open(result).at(result)?;
        let lines = BufReader::new((&pack).take(LONGEST_STATE)).split(b'\n').map_while(|line| line.ok());
        let lines: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
        let start = SeekFrom::Start(lines.iter().map(|line| line.len() as u64 + 1).sum::<u64>() + 1);
        let Some(state) = State::read(&lossy(&lines.join(&b'\n'))) else { return corrupt("it names no commits") };

        let quarantine = tempfile::tempdir_in(result.parent().unwrap_or(result)).at(result)?;
        let alternates = quarantine.path().join("info/alternates");
        let git = |args: &[&str]| self.git.run(args).env("GIT_OBJECT_DIRECTORY", quarantine.path());
        let objects = self.repo.common_dir().join("objects").into_os_string().into_encoded_bytes();
        fs::create_dir(quarantine.path().join("info"))
            .and_then(|()| fs::write(&alternates, objects))
            .at(&alternates)?;

        pack.seek(start).at(result)?;
        let index = git(&["index-pack", "--stdin", "--strict"]).config("core.fsync=none");
        match index.read_from(pack.try_clone().at(result)?).bytes() {
            Err(Error::Failed { message, killed: false, .. }) if !message.contains("No space left") => {
                return corrupt(&message);
            }
            indexed => drop(indexed?),
        }
        let names = state.commits().map(|commit| format!("{commit}\n"));
        let names: String = names.chain(state.conflicting_blobs().map(|blob| format!("{blob}\n"))).collect();
        let kinds = git(&["cat-file", "--batch-check=%(objecttype)"]).input(names).text()?;
        if !kinds.lines().eq(state.commits().map(|_| "commit").chain(state.conflicting_blobs().map(|_| "blob"))) {
            return corrupt("it lacks an object that it names");
        }
        // A few small trees can stand for more files than any disk holds.
        let listing = |commit: &Sha| git(&["ls-tree", "-r", "-t", "--format=%(objectsize)", commit.as_str()]);
        let mut room = None;
        for commit in [&state.files, &state.head].into_iter().chain((state.tip != state.head).then_some(&state.tip)) {
            if weigh(listing(commit), BLOCK, room.unwrap_or(limit.0))?.is_none() {
                let given = weigh(listing(sent), BLOCK, u64::MAX)?.map_or(0, |(bytes, _)| bytes);
                if weigh(listing(commit), BLOCK, *room.insert(given.saturating_add(limit.0)))?.is_none() {
                    return too_large();
                }
            }
        }
        fs::remove_file(&alternates).at(&alternates)?;
        let all = git(&["cat-file", "--batch-all-objects", "--unordered", "--batch-check=%(objectsize)"]);
        let Some((_, objects)) = weigh(all, 0, limit.0)? else { return too_large() };
        pack.seek(start).at(result)?;
        Ok(Ok(Examined { state, pack, objects }))
    }
}

/// The sum and the number of the sizes that git prints, with `each` added to each. Nothing, as soon as it is over `most`.
pub(super) fn weigh(call: Call, each: u64, most: u64) -> Result<Option<(u64, usize)>> {
    let mut git = call.command().stdout(Stdio::piped()).stderr(Stdio::null()).spawn().map_err(Error::NotRun)?;
    let lines = git.stdout.take().into_iter().flat_map(|out| BufReader::new(out).lines().map_while(|line| line.ok()));
    let total = { lines }.try_fold((0u64, 0), |(sum, count), size| {
        let sum = sum.saturating_add(each).saturating_add(size.parse().unwrap_or(0));
        (sum <= most).then_some((sum, count + 1))
    });
    // With its output closed, it ends at its next line.
    let status = git.wait().map_err(Error::NotRun)?;
    if total.is_some() && !status.success() {
        return Err(Error::Unexpected(format!("git could not measure the job's result: {status}")));
    }
    Ok(total)
}
