//! Searching a lane's change for conflict markers and secrets, behind Git LFS's pointers too.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::process::Stdio;

use fleetlane_core::id::Sha;

use crate::Repo;
use crate::command::{At, Call, Error, Result, fields, lossy, path};
use crate::lfs::{OID, Objects};

const MARKER: &str = "^(<{7,}|>{7,}|[|]{7,})( |\r?$)";
/// This also underlines headings, so it counts only in a file that has had a conflict.
const DIVIDER: &str = "^={7}\r?$";
/// An endless line is searched in pieces of this size, which overlap.
const PIECE: u64 = 1 << 20;
const OVERLAP: usize = 8192;

/// Names the secret that is in some text.
pub type FindSecret<'a> = &'a dyn Fn(&[u8]) -> Option<String>;

impl Repo {
    /// The files that have more conflict markers in `head` than in `base`.
    pub(crate) fn marked(&self, base: &Sha, head: &Sha, conflicted: &BTreeSet<String>) -> Result<Vec<String>> {
        let touching = |lines: &str| {
            let search = self.git.run(["diff-tree", "-r", "-z", "--name-only", "--no-renames", "--text", "-G", lines]);
            search.args([base.as_str(), head.as_str()]).bytes()
        };
        let touched = touching(MARKER)?;
        let suspects = fields(&touched).map(|file| (file, MARKER));
        let mut marked = BTreeSet::new();
        for (file, marker) in suspects.chain(conflicted.iter().map(|file| (file.as_bytes(), DIVIDER))) {
            let markers = |commit| count(self.grep(&["--count", marker], commit, file));
            if markers(head)? > markers(base)? {
                marked.insert(lossy(file));
            }
        }
        if let Some(objects) = self.lfs_objects()? {
            for file in fields(&touching(&format!("^{OID}"))?) {
                let markers = self.markers_behind_pointer(&objects, head, file)?;
                if markers > 0 && markers > self.markers_behind_pointer(&objects, base, file)? {
                    marked.insert(lossy(file));
                }
            }
        }
        Ok(marked.into_iter().collect())
    }

    /// Two pointers conflict as text, and staging that text makes it the file's contents.
    fn markers_behind_pointer(&self, objects: &Objects, commit: &Sha, file: &[u8]) -> Result<u64> {
        let (_, line) = self.grep(&["--max-count=1", &format!("^{OID}")], commit, file).answer()?;
        let Some(object) = objects.file(&line) else { return Ok(0) };
        let grep = self.git.elsewhere(object.parent().unwrap_or(&object), None).run(["grep", "--no-index"]);
        // Binary contents may look like anything.
        count(grep.args(["--no-color", "-I", "--count", "-h", "-E", MARKER, "--"]).args(object.file_name()))
    }

    fn grep(&self, search: &[&str], commit: &Sha, file: &[u8]) -> Call {
        let grep = self.git.run(["grep", "--no-color", "--no-line-number", "--no-column", "--text", "-h", "-E"]);
        grep.args(search).args([commit.as_str(), "--"]).args([path(file)])
    }

    /// Searches the messages, paths and added lines of every commit: a later one that deletes a secret does not unsay it.
    pub(crate) fn secret_in(&self, base: &Sha, head: &Sha, find: FindSecret) -> Result<Option<String>> {
        let stored = self.lfs_objects()?;
        let options =
            ["--patch", "--unified=0", "--text", "--no-textconv", "--no-ext-diff", "--no-color", "--remerge-diff"];
        let call = self.git.run(["log", "--format=%w(0,1,1)%B", "--no-show-signature"]).args(options);
        let call = call.args([&format!("{base}..{head}"), "--"]);
        let git = call.command().stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn();
        let (mut git, mut objects) = (git.map_err(Error::NotRun)?, BTreeSet::new());
        let in_patch = |line: &[u8]| {
            objects.extend(line.strip_prefix(b"+").and_then(|line| stored.as_ref()?.file(line)));
            if line.starts_with(b"-") || line.starts_with(b"@@") { None } else { find(line) }
        };
        let found = git.stdout.take().map_or(Ok(None), |patches| first_in(patches, in_patch));
        let output = git.wait_with_output().map_err(Error::NotRun)?;
        match found.map_err(Error::NotRun)? {
            None if output.status.success() => {}
            None => return Err(call.failure(&output)),
            found => return Ok(found),
        }
        let in_object = |object| File::open(object).and_then(|file| first_in(file, find)).at(object).transpose();
        objects.iter().map(AsRef::as_ref).find_map(in_object).transpose()
    }
}

fn count(grep: Call) -> Result<u64> {
    Ok(grep.optional()?.map_or(0, |count| count.parse().unwrap_or(u64::MAX)))
}

/// The first that `find` finds in a line. Each piece of an endless line keeps that line's first character.
fn first_in(text: impl Read, mut find: impl FnMut(&[u8]) -> Option<String>) -> io::Result<Option<String>> {
    let (mut text, mut line) = (BufReader::new(text), Vec::new());
    while text.by_ref().take(PIECE).read_until(b'\n', &mut line)? > 0 {
        if let Some(found) = find(&line) {
            return Ok(Some(found));
        }
        let done = if line.ends_with(b"\n") { 0..line.len() } else { 1..line.len().saturating_sub(OVERLAP).max(1) };
        line.drain(done);
    }
    Ok(None)
}
