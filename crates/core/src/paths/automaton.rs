//! A glob as a table of states, so that several can be read side by side, a byte at a time.

use std::collections::BTreeMap;

use regex_automata::hybrid::dfa::DFA;
use regex_automata::nfa::thompson;
use regex_automata::util::alphabet::ByteClasses;
use regex_automata::util::{start, syntax};
use regex_automata::{Anchored, MatchKind};

pub type State = usize;

/// Nothing that follows can match.
pub const DEAD: State = 0;
pub const START: State = 1;

/// Each `?` in `*a????` doubles the states, so their memory is bounded.
const MAX_BYTES: usize = 1 << 20;

pub struct Automaton {
    classes: ByteClasses,
    /// A row for each state, and in it a column for each class of bytes.
    next: Vec<u16>,
    width: usize,
    accepts: Vec<bool>,
}

impl Automaton {
    /// `None` if the glob is too large.
    pub fn new(glob: &str) -> Option<Self> {
        // Clearing the cache would renumber the states, so a full one must fail instead.
        let config =
            DFA::config().match_kind(MatchKind::All).cache_capacity(MAX_BYTES).minimum_cache_clear_count(Some(0));
        let dfa = DFA::builder()
            .configure(config)
            // As globset reads its own regexes.
            .syntax(syntax::Config::new().utf8(false).dot_matches_new_line(true))
            .thompson(thompson::Config::new().utf8(false).nfa_size_limit(Some(MAX_BYTES / 4)))
            .build(super::glob(glob).ok()?.regex())
            .ok()?;
        let classes = *dfa.byte_classes();
        let bytes: Vec<u8> = classes.representatives(..).filter_map(|unit| unit.as_u8()).collect();
        let mut table = Self { classes, next: vec![0; bytes.len()], width: bytes.len(), accepts: vec![false] };

        // The library's own table can only be read through a mutable cache, so it is copied out once.
        let mut cache = dfa.create_cache();
        let start = dfa.start_state(&mut cache, &start::Config::new().anchored(Anchored::Yes)).ok()?;
        let mut found = vec![start];
        let mut numbers = BTreeMap::from([(start, START)]);
        while let Some(&from) = found.get(table.accepts.len() - START) {
            table.accepts.push(dfa.next_eoi_state(&mut cache, from).ok()?.is_match());
            for &byte in &bytes {
                let to = dfa.next_state(&mut cache, from, byte).ok()?;
                let number = match to.is_dead() {
                    true => DEAD,
                    false => *numbers.entry(to).or_insert_with(|| {
                        found.push(to);
                        found.len()
                    }),
                };
                table.next.push(number.try_into().ok()?);
            }
        }
        Some(table)
    }

    pub fn step(&self, state: State, byte: u8) -> State {
        self.next[state * self.width + usize::from(self.classes.get(byte))].into()
    }

    /// The state after `text`.
    pub fn read(&self, text: impl IntoIterator<Item = u8>) -> State {
        let alive = |state, byte| Some(self.step(state, byte)).filter(|&next| next != DEAD);
        text.into_iter().try_fold(START, alive).unwrap_or(DEAD)
    }

    pub fn accepts(&self, state: State) -> bool {
        self.accepts[state]
    }

    /// The bytes that may be treated differently from the byte before them.
    pub fn boundaries(&self) -> impl Iterator<Item = u8> {
        (1..=u8::MAX).filter(|&byte| self.classes.get(byte) != self.classes.get(byte - 1))
    }
}
