//! Finds the most readable valid path that some globs all match, and others do not.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};
use std::iter::successors;

use super::automaton::{Automaton, DEAD, START, State};

/// The answer is unknown: finding it would take too much work.
pub struct TooHard;

/// The steps that searches may still take. It bounds their memory too.
pub struct Budget(usize);

/// Looking a position up takes about as long as this many steps.
const LOOKUP: usize = 10;

impl Budget {
    pub fn full() -> Self {
        Self(2_000_000)
    }

    fn spend(&mut self, steps: usize) -> Result<(), TooHard> {
        self.0 = self.0.checked_sub(steps).ok_or(TooHard)?;
        Ok(())
    }
}

/// A set of paths, recognized a byte at a time.
#[derive(Clone, Copy)]
pub enum Reader<'a> {
    Glob(&'a Automaton),
    /// This path and all below it. The state counts the bytes read, up to the slash that follows it.
    Folder(&'a str),
}

impl Reader<'_> {
    fn step(self, state: State, byte: u8) -> State {
        match self {
            Self::Glob(glob) => glob.step(state, byte),
            Self::Folder(_) if state == DEAD => DEAD,
            Self::Folder(name) if state - START > name.len() => state,
            Self::Folder(name) if byte == *name.as_bytes().get(state - START).unwrap_or(&b'/') => state + 1,
            Self::Folder(_) => DEAD,
        }
    }

    fn accepts(self, state: State) -> bool {
        match self {
            Self::Glob(glob) => glob.accepts(state),
            Self::Folder(name) => state >= START + name.len(),
        }
    }
}

/// How far a valid path has come in its last component.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Place {
    Empty,
    Dot,
    DotDot,
    Name,
    /// Globs match bytes, but a path is UTF-8: the bytes that this character lacks, and the range of the next one.
    Character(u8, u8, u8),
}

/// Where the ranges in `Place::step` begin and end.
const UTF8_BOUNDARIES: [u8; 13] = [0x80, 0x90, 0xA0, 0xC0, 0xC2, 0xE0, 0xE1, 0xED, 0xEE, 0xF0, 0xF1, 0xF4, 0xF5];

impl Place {
    fn step(self, byte: u8) -> Option<Self> {
        Some(match (self, byte) {
            (Self::Character(_, low, high), _) if !(low..=high).contains(&byte) => return None,
            (Self::Character(1, ..), _) => Self::Name,
            (Self::Character(left, ..), _) => Self::Character(left - 1, 0x80, 0xBF),
            (Self::Name, b'/') => Self::Empty,
            (Self::Empty, b'.') => Self::Dot,
            (Self::Dot, b'.') => Self::DotDot,
            (_, 0 | b'/' | 0x80..=0xC1 | 0xF5..) => return None,
            (_, ..0x80) => Self::Name,
            (_, 0xC2..=0xDF) => Self::Character(1, 0x80, 0xBF),
            (_, 0xE0) => Self::Character(2, 0xA0, 0xBF),
            (_, 0xED) => Self::Character(2, 0x80, 0x9F),
            (_, 0xE1..=0xEF) => Self::Character(2, 0x80, 0xBF),
            (_, 0xF0) => Self::Character(3, 0x90, 0xBF),
            (_, 0xF1..=0xF3) => Self::Character(3, 0x80, 0xBF),
            (_, 0xF4) => Self::Character(3, 0x80, 0x8F),
        })
    }

    /// A name that opens with punctuation costs more than one more letter, so that `x.rs` beats `.rs`.
    fn cost(self, byte: u8) -> usize {
        match byte {
            b'a'..=b'z' => 2,
            _ if byte.is_ascii_alphanumeric() => 3,
            _ if byte.is_ascii_graphic() && self != Self::Empty => 4,
            _ if byte.is_ascii_graphic() => 8,
            _ => 16,
        }
    }
}

/// One byte for each run of bytes that nothing here tells apart, the most readable first.
fn alphabet(readers: &[Reader]) -> Vec<u8> {
    let mut opens_run = [false; 257];
    let mut open = |byte: u8, width: usize| opens_run[byte.into()..][..width].fill(true);
    for reader in readers.iter().chain(&[Reader::Folder("\0./")]) {
        match reader {
            Reader::Glob(glob) => glob.boundaries().for_each(|byte| open(byte, 1)),
            Reader::Folder(name) => name.bytes().for_each(|byte| open(byte, 2)),
        }
    }
    // Otherwise the last run of ASCII stands for all that follows it.
    if opens_run[0x80..].contains(&true) {
        UTF8_BOUNDARIES.iter().for_each(|&byte| opens_run[usize::from(byte)] = true);
    }
    let mut run_of = [0; 256];
    for byte in 1..256 {
        run_of[byte] = run_of[byte - 1] + usize::from(opens_run[byte]);
    }
    let mut taken = [false; 256];
    let ranked = [b'x'..=b'z', b'a'..=b'w', b'0'..=b'9', b'A'..=b'Z', b'_'..=b'_', b'!'..=b'~', 1..=u8::MAX];
    let first_of_run = |&byte: &u8| !std::mem::replace(&mut taken[run_of[usize::from(byte)]], true);
    ranked.into_iter().flatten().filter(first_of_run).collect()
}

/// Where a path has led: its own place, and the state of each reader.
type Position = (Place, Vec<State>);

/// The best path that starts with `prefix`, that all of `wanted` match and none of `unwanted`.
pub fn search(
    prefix: &str,
    wanted: &[&Automaton],
    unwanted: &[Reader],
    budget: &mut Budget,
) -> Result<Option<String>, TooHard> {
    let readers: Vec<_> = wanted.iter().map(|glob| Reader::Glob(glob)).chain(unwanted.iter().copied()).collect();
    budget.spend(prefix.len().saturating_mul(readers.len()))?;
    let Some(place) = prefix.bytes().try_fold(Place::Empty, Place::step) else { return Ok(None) };
    let after_prefix = |reader: &Reader| prefix.bytes().fold(START, |state, byte| reader.step(state, byte));
    let mut next: Position = (place, readers.iter().map(after_prefix).collect());
    let alphabet = alphabet(&readers);

    // Dijkstra's search. Each entry of the trail is the entry before it, and the byte that led on from there.
    let mut trail: Vec<(usize, u8)> = vec![(0, 0)];
    let mut cheapest = BTreeMap::from([(next.clone(), 0)]);
    let mut queue = BinaryHeap::from([Reverse((0, 0, next.clone()))]);
    while let Some(Reverse((cost, entry, (place, states)))) = queue.pop() {
        let as_asked = |index: usize| readers[index].accepts(states[index]) == (index < wanted.len());
        if place == Place::Name && (0..readers.len()).all(as_asked) {
            let back = successors(Some(entry), |&entry| Some(trail[entry].0)).take_while(|&entry| entry != 0);
            let mut path: Vec<u8> = back.map(|entry| trail[entry].1).chain(prefix.bytes().rev()).collect();
            path.reverse();
            return String::from_utf8(path).map(Some).map_err(|_| TooHard);
        }
        for &byte in &alphabet {
            if wanted.iter().zip(&states).any(|(glob, &state)| glob.step(state, byte) == DEAD) {
                continue;
            }
            let Some(next_place) = place.step(byte) else { continue };
            budget.spend(readers.len() + LOOKUP)?;
            next.0 = next_place;
            next.1.clear();
            next.1.extend(readers.iter().zip(&states).map(|(reader, &state)| reader.step(state, byte)));
            let cost = cost + place.cost(byte);
            if cheapest.get(&next).is_none_or(|&known| cost < known) {
                cheapest.insert(next.clone(), cost);
                queue.push(Reverse((cost, trail.len(), next.clone())));
                trail.push((entry, byte));
            }
        }
    }
    Ok(None)
}
