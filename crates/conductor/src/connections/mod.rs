//! The record of what `connect` has installed in a checkout.

mod document;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

pub(crate) use document::Document;
use fleetlane_core::connection::{Piece, Slot, Terms};
use fleetlane_git::Repo;
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::data::Data;

/// Beside the store, which `clean --all` removes while the agents stay connected.
pub(crate) const FILE: &str = "connections.json";

/// By agent.
pub(crate) type Connections = BTreeMap<String, Connection>;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Connection {
    pub terms: Terms,
    /// As Fleetlane last wanted them, whatever the operator has made of them.
    pub pieces: Vec<Piece>,
    /// Those of them that were there before, just as Fleetlane would have written them.
    pub found: Vec<Piece>,
    /// The files that were not there before.
    pub created: BTreeSet<String>,
    /// By file, the user's tables and lists that were empty before.
    pub empty: BTreeMap<String, BTreeSet<Vec<String>>>,
}

/// Where its file is, if links lead elsewhere.
pub(crate) fn real_path(root: &Path, piece: &Piece) -> PathBuf {
    root.join(&piece.path).canonicalize().unwrap_or_else(|_| root.join(&piece.path))
}

/// Of these uncommitted paths, those that have more to them than what `connect` wrote.
pub(crate) fn without_ours(repo: &Repo, paths: Vec<String>) -> Result<Vec<String>> {
    if paths.is_empty() {
        return Ok(paths);
    }
    // A record that cannot be read excuses nothing.
    let connections: Connections = Data::of(repo.common_dir()).read(FILE).unwrap_or_default();
    let pieces = connections.values().flat_map(|connection| &connection.pieces);
    let (pieces, mut others): (Vec<_>, _) =
        (pieces.map(|it| (real_path(repo.root(), it), &it.slot)).collect(), Vec::new());
    for path in paths {
        let slots: Vec<_> = pieces.iter().filter(|(real, _)| *real == repo.root().join(&path)).map(|it| it.1).collect();
        if slots.is_empty() || !(slots.contains(&&Slot::File) || differs_only_in(repo, &path, &slots)?) {
            others.push(path);
        }
    }
    Ok(others)
}

fn differs_only_in(repo: &Repo, path: &str, slots: &[&Slot]) -> Result<bool> {
    let committed = repo.head()?.map(|head| repo.read_files(&head, &[path.to_owned()])).transpose()?;
    let committed = Document::parse(path, false, committed.into_iter().flatten().next().map(|(_, text)| text));
    let [committed, present] = [committed, Document::open(repo.root(), path, false)].map(|document| {
        let mut document = document.ok()?;
        slots.iter().try_for_each(|slot| document.set(slot, None, &BTreeSet::new())).ok().map(|()| document.value())
    });
    Ok(present.is_some() && present == committed)
}
