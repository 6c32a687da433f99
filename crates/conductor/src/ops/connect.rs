//! `connect`: installs, upgrades or removes what lets an agent dispatch.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use fleetlane_agents::{Dispatcher, Setup};
use fleetlane_core::connection::{Change, Edits, Piece, Slot, Terms, Wake, change};
use fleetlane_core::control::Control;
use fleetlane_core::mandate::Mandate;
use fleetlane_core::step::Observation;
use fleetlane_forges::TOKEN_VARIABLES;
use serde::Serialize;

use super::checkout::others;
use crate::connections::{self, Connection, Connections, Document, real_path};
use crate::data::replace;
use crate::home::decide;
use crate::lock::binary;
use crate::{Error, Home, Result, mandate};

const SKILLS: [(&str, &str); 5] = [
    ("plan", include_str!("../../templates/skills/plan.md")),
    ("dispatch", include_str!("../../templates/skills/dispatch.md")),
    ("reconcile", include_str!("../../templates/skills/reconcile.md")),
    ("campaign", include_str!("../../templates/skills/campaign.md")),
    ("pull", include_str!("../../templates/skills/pull.md")),
];

/// Where a conductor finds its runners, its agents' settings and the operator's keys.
const PLACES: &[&str] = &[
    "CLAUDE_CONFIG_DIR",
    "CODEX_HOME",
    "DOCKER_HOST",
    "HERDR_SOCKET_PATH",
    "HERDR_WORKSPACE_ID",
    "KUBECONFIG",
    "SSH_AUTH_SOCK",
    "TMUX_TMPDIR",
    "XDG_CONFIG_HOME",
    "XDG_DATA_HOME",
    "XDG_RUNTIME_DIR",
    "XDG_STATE_HOME",
];

#[derive(Clone, Debug, Default)]
pub struct Connect {
    pub agent: String,
    /// What is not given stays as it was.
    pub allow: Option<Mandate>,
    pub wake: Option<Wake>,
    pub edits: Option<Edits>,
    pub undo: bool,
    pub dry_run: bool,
}

#[derive(Clone, Debug, Serialize)]
pub struct Connected {
    pub agent: String,
    pub terms: Terms,
    /// Without what is as it should be.
    pub changes: Vec<Touched>,
    pub applied: bool,
    /// An upgrade has stopped, so no brief goes.
    pub holds_briefs: bool,
    pub next_step: &'static str,
}

#[derive(Clone, Debug, Serialize)]
pub struct Touched {
    pub change: Change,
    #[serde(flatten)]
    pub piece: Piece,
}

impl Connected {
    pub fn conflicts(&self) -> Vec<String> {
        let conflicts = self.changes.iter().filter(|it| it.change == Change::Conflict);
        let mut paths: Vec<_> = conflicts.map(|it| it.piece.path.clone()).collect();
        paths.dedup();
        paths
    }
}

pub(super) fn dispatcher(agent: &str) -> Result<&'static dyn Dispatcher> {
    let find = |name| fleetlane_agents::find(name)?.dispatcher();
    find(agent).ok_or_else(|| {
        let names: Vec<_> = fleetlane_agents::names().filter(|name| find(name).is_some()).collect();
        Error::usage(format!("{agent} cannot be connected"), format!("name one of {}", names.join(", ")))
    })
}

pub(super) fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok()
}

/// What `connect` has allowed this agent.
pub fn mandate_of(home: &Home, agent: &str) -> Result<Mandate> {
    Ok(home.data.read::<Connections>(connections::FILE)?.remove(agent).unwrap_or_default().terms.allow)
}

/// By its name if the `PATH` leads to it, which holds after an upgrade and on a colleague's machine.
fn program() -> String {
    let found = which::which("fleetlane").ok().and_then(|path| path.canonicalize().ok());
    if found == binary().canonicalize().ok() { "fleetlane".to_owned() } else { binary().display().to_string() }
}

/// All that a conductor needs of its environment.
fn variables(home: &Home) -> Result<Vec<String>> {
    let credentials = fleetlane_agents::names().filter_map(fleetlane_agents::find).flat_map(|it| it.credentials());
    let known = PLACES.iter().chain(&TOKEN_VARIABLES).chain(credentials).map(|name| (*name).to_owned());
    let config = home.config()?;
    let of_others = others(home, &config).into_iter().flat_map(|(_, own)| own.pass_env);
    Ok(known.chain(of_others).chain(config.pass_env).collect::<BTreeSet<_>>().into_iter().collect())
}

fn pieces(home: &Home, dispatcher: &dyn Dispatcher, terms: Terms) -> Result<Vec<Piece>> {
    let skill = |(name, text)| Piece::file(format!("{}/fleetlane-{name}/SKILL.md", dispatcher.skills()), text);
    let own = dispatcher.pieces(&Setup { program: &program(), terms, variables: &variables(home)? });
    Ok(own.into_iter().chain(SKILLS.map(skill)).collect())
}

/// On a conflict it changes no file.
pub fn connect(home: &mut Home, request: &Connect) -> Result<Connected> {
    mandate::require(Mandate::Decide, "changing an agent's connection")?;
    let (agent, dispatcher) = (&request.agent, dispatcher(&request.agent)?);
    let mut all: Connections = home.data.read(connections::FILE)?;
    let Connection { terms, pieces: mut installed, found, mut created, mut empty } =
        all.remove(agent).unwrap_or_default();
    let terms = Terms { allow: request.allow.unwrap_or(terms.allow), wake: request.wake.unwrap_or(terms.wake) };
    let wanted = if request.undo { Vec::new() } else { pieces(home, dispatcher, terms)? };
    // Agents may share their skills through a link.
    let of_others: Vec<_> = all.values().flat_map(|it| &it.pieces).map(|it| real_path(home.root(), it)).collect();
    let is_shared = |piece: &Piece| of_others.contains(&real_path(home.root(), piece));
    if request.undo && installed.is_empty() {
        // A clone has the files that were committed, and no record. Without the skills, no `connect` has been here.
        let unrecorded = pieces(home, dispatcher, terms)?;
        if unrecorded.iter().any(|it| it.slot == Slot::File && !is_shared(it) && home.root().join(&it.path).exists()) {
            installed = unrecorded;
            created = installed.iter().map(|piece| piece.path.clone()).collect();
        }
    }
    installed.retain(|piece| !(request.undo && (is_shared(piece) || found.contains(piece))));

    let (mut changes, documents) = work_out(home.root(), &installed, &wanted, request.edits, &mut empty)?;
    let spared = found.iter().filter(|_| request.undo);
    changes.extend(spared.map(|piece| Touched { change: Change::Keep, piece: piece.clone() }));
    let was_there = |piece: &&Piece| {
        let is_new = !is_shared(piece) && !installed.iter().any(|old| old.has_the_place_of(piece));
        (is_new || found.contains(piece)) && !changes.iter().any(|it| it.piece == **piece)
    };
    let found = wanted.iter().filter(was_there).cloned().collect();
    let next_step = dispatcher.next_step();
    let mut connected =
        Connected { agent: agent.clone(), terms, changes, applied: false, holds_briefs: false, next_step };
    if request.dry_run {
        return Ok(connected);
    }
    let conflicts = connected.conflicts();
    (connected.applied, connected.holds_briefs) =
        (conflicts.is_empty(), !conflicts.is_empty() && !installed.is_empty());
    if connected.applied {
        created.extend(documents.iter().filter(|(_, document)| !document.exists).map(|(path, _)| path.clone()));
        for (path, document) in &documents {
            match document.text().filter(|_| !(document.is_blank() && created.contains(path))) {
                Some(text) => replace(&home.root().join(path), &text),
                None => remove(home.root(), path),
            }?;
        }
        all.extend(
            (!request.undo).then(|| (agent.clone(), Connection { terms, pieces: wanted, found, created, empty })),
        );
        home.data.write(connections::FILE, &all)?;
    }
    let unsettled = if connected.holds_briefs { conflicts } else { Vec::new() };
    home.change_graph(|txn| decide(txn, vec![Observation::Control(Control::Upgrade(agent.clone(), unsettled))]))?;
    Ok(connected)
}

/// The changes, and the files that they touch, as those will be.
fn work_out(
    root: &Path,
    installed: &[Piece],
    wanted: &[Piece],
    edits: Option<Edits>,
    empty: &mut BTreeMap<String, BTreeSet<Vec<String>>>,
) -> Result<(Vec<Touched>, BTreeMap<String, Document>)> {
    let (mut changes, mut documents) = (Vec::new(), BTreeMap::new());
    let dropped = installed.iter().filter(|old| !wanted.iter().any(|new| new.has_the_place_of(old)));
    for piece in wanted.iter().chain(dropped) {
        let document = match documents.entry(piece.path.clone()) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => entry.insert(Document::open(root, &piece.path, piece.slot == Slot::File)?),
        };
        let [old, new] = [installed, wanted].map(|all| Some(&all.iter().find(|it| it.has_the_place_of(piece))?.value));
        let change = change(old, document.get(&piece.slot).as_ref(), new, edits);
        if change.writes() {
            let empty = empty.entry(piece.path.clone()).or_default();
            empty.extend(document.empty_holder(&piece.slot));
            document.set(&piece.slot, new, empty)?;
        }
        changes.extend((change != Change::None).then(|| Touched { change, piece: piece.clone() }));
    }
    documents.retain(|path, _| changes.iter().any(|it| it.piece.path == *path && it.change.writes()));
    Ok((changes, documents))
}

/// With the folders that this leaves empty.
fn remove(root: &Path, path: &str) -> Result<()> {
    fs::remove_file(root.join(path)).map_err(|error| Error::file(Path::new(path), error))?;
    let folders = Path::new(path).ancestors().skip(1).filter(|folder| !folder.as_os_str().is_empty());
    drop(folders.map(|folder| root.join(folder)).try_for_each(fs::remove_dir));
    Ok(())
}
