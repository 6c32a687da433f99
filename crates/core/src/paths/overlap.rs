//! Whether two write sets can match one path, existing or not, decided on the patterns alone.

use std::sync::{Arc, OnceLock};

use super::automaton::{Automaton, DEAD};
use super::search::{Budget, Reader, TooHard, search};
use super::{Pattern, WILDCARDS};

/// A path that both write sets can match, and `shared` does not.
///
/// Any name may be a folder, so `README.md` overlaps `**/*.rs` in `README.md/x.rs`: waiting is safe.
///
/// Patterns mean what they mean to [`Matcher`](super::Matcher), but two spellings are not taken for folders:
/// - one with `*` or `?`, or `**/*.rs` would meet `**/*.md` in a folder named `*.rs`;
/// - one that `shared` matches, since whoever shares `*.lock` means all of `Cargo.lock`.
///
/// Patterns too intricate to decide are taken to overlap, and the answer is the text of one of them.
/// It is fastest when `b` is the set that recurs from call to call.
pub fn overlap(a: &[Pattern], b: &[Pattern], shared: &[Pattern]) -> Option<String> {
    let mut question = Question { shared, budget: Budget::full() };
    for a in a {
        for b in b.iter().filter(|b| !plainly_apart(a, b)) {
            match question.witness(a, b) {
                Ok(None) => {}
                Ok(witness) => return witness,
                Err(TooHard) => return Some(a.text.clone()),
            }
        }
    }
    None
}

/// What a pattern keeps about itself, since it is compared with many others.
#[derive(Clone)]
pub(super) struct Outline {
    /// Every match starts with this many bytes of the text.
    head: usize,
    /// Every match ends with this many bytes of the text.
    tail: usize,
    may_be_folder: bool,
    /// Absent from a literal. Compiled on first use, since most patterns are told apart by their ends.
    glob: Option<Arc<OnceLock<Option<Compiled>>>>,
}

struct Compiled {
    automaton: Automaton,
    example: Option<String>,
}

impl Outline {
    pub(super) fn of(text: &str) -> Self {
        let Some(wildcard) = text.find(WILDCARDS) else {
            return Self { head: text.len(), tail: 0, may_be_folder: true, glob: None };
        };
        let head = text[..wildcard].find('\\').unwrap_or(wildcard);
        let may_be_folder = !text.contains(['*', '?']);
        // `**/a` matches `a`, without the slash.
        let end = text.rsplit(['*', '?', ']', '}', '\\']).next().unwrap_or_default().trim_start_matches('/');
        Self { head, tail: if may_be_folder { 0 } else { end.len() }, may_be_folder, glob: Some(Arc::default()) }
    }
}

impl Pattern {
    fn head(&self) -> &str {
        &self.text[..self.outline.head]
    }

    fn tail(&self) -> &[u8] {
        &self.text.as_bytes()[self.text.len() - self.outline.tail..]
    }

    /// `None` for a literal.
    fn compiled(&self) -> Result<Option<&Compiled>, TooHard> {
        let compile = || {
            let automaton = Automaton::new(&self.text)?;
            let example = search(self.head(), &[&automaton], &[], &mut Budget::full()).ok().flatten();
            Some(Compiled { automaton, example })
        };
        self.outline.glob.as_ref().map(|glob| glob.get_or_init(compile).as_ref().ok_or(TooHard)).transpose()
    }

    fn automaton(&self) -> Result<Option<&Automaton>, TooHard> {
        Ok(self.compiled()?.map(|glob| &glob.automaton))
    }

    fn example(&self) -> Result<Option<&str>, TooHard> {
        Ok(self.compiled()?.map_or(self.spelling(), |glob| glob.example.as_deref()))
    }

    /// The text, if it is a valid path. Parsing has checked all but this.
    fn spelling(&self) -> Option<&str> {
        Some(self.as_str()).filter(|text| !text.contains('\0'))
    }

    fn glob_matches(&self, path: &str) -> Result<bool, TooHard> {
        Ok(agree(self.head(), path) && self.automaton()?.is_some_and(|glob| glob.accepts(glob.read(path.bytes()))))
    }
}

/// Whether one starts with the other.
fn agree(a: &str, b: &str) -> bool {
    a.bytes().zip(b.bytes()).all(|(a, b)| a == b)
}

fn plainly_apart(a: &Pattern, b: &Pattern) -> bool {
    let (head_a, head_b) = (&a.text.as_bytes()[..a.outline.head], &b.text.as_bytes()[..b.outline.head]);
    let common = head_a.len().min(head_b.len());
    head_a[..common] != head_b[..common] || a.tail().iter().rev().zip(b.tail().iter().rev()).any(|(a, b)| a != b)
}

struct Question<'a> {
    shared: &'a [Pattern],
    budget: Budget,
}

impl<'a> Question<'a> {
    /// A pattern is its glob, its spelling and what is below its spelling. Each may meet each of the other's.
    fn witness(&mut self, a: &Pattern, b: &Pattern) -> Result<Option<String>, TooHard> {
        if self.shared.contains(a) || self.shared.contains(b) {
            return Ok(None);
        }
        // Many queued sets meet the same few running ones, which then do all the compiling.
        let a = if a == b { b } else { a };
        let both_ways = [(a, b), (b, a)];
        // This settles equal and nested patterns without a search.
        for (one, other) in both_ways {
            if let Some(path) = one.example()?
                && self.claims(other, path)?
            {
                return Ok(Some(path.to_owned()));
            }
        }
        if let (Some(glob_a), Some(glob_b)) = (a.automaton()?, b.automaton()?) {
            let head = std::cmp::max_by_key(a.head(), b.head(), |head| head.len());
            if let Some(path) = self.search(head, "", &[glob_a, glob_b])? {
                return Ok(Some(path));
            }
        }
        for (one, other) in both_ways {
            if let Some(glob) = other.automaton()?
                && self.is_folder(one)?
                && let Some(path) = self.search(&one.text, "/", &[glob])?
            {
                return Ok(Some(path));
            }
        }
        // Last, as the least readable. Two folders that meet do so in the deeper one's spelling.
        for (one, other) in both_ways {
            if let Some(path) = one.outline.glob.as_ref().and_then(|_| one.spelling())
                && self.claims(other, path)?
            {
                return Ok(Some(path.to_owned()));
            }
        }
        Ok(None)
    }

    /// Whether `pattern` matches `path`, and it is not shared.
    fn claims(&self, pattern: &Pattern, path: &str) -> Result<bool, TooHard> {
        let named = pattern.text == path || (pattern.names(path) && self.is_folder(pattern)?);
        Ok((named || pattern.glob_matches(path)?) && self.shared_by(path)?.is_none())
    }

    fn is_folder(&self, pattern: &Pattern) -> Result<bool, TooHard> {
        Ok(pattern.outline.may_be_folder && self.shared_by(&pattern.text)?.is_none())
    }

    fn shared_by(&self, path: &str) -> Result<Option<&'a Pattern>, TooHard> {
        for pattern in self.shared {
            if pattern.names(path) || pattern.glob_matches(path)? {
                return Ok(Some(pattern));
            }
        }
        Ok(None)
    }

    /// A path that starts with `head` and `slash`, matches all of `globs` and is not shared.
    fn search(&mut self, head: &str, slash: &str, globs: &[&Automaton]) -> Result<Option<String>, TooHard> {
        // Most searches end here, before anything is allocated.
        if globs.iter().any(|glob| glob.read(head.bytes().chain(slash.bytes())) == DEAD) {
            return Ok(None);
        }
        let prefix = [head, slash].concat();
        let mut unwanted = Vec::new();
        // Each reader multiplies the states, so a shared pattern joins in only once it has ruled out a path.
        while let Some(path) = search(&prefix, globs, &unwanted, &mut self.budget)? {
            let Some(pattern) = self.shared_by(&path)? else { return Ok(Some(path)) };
            unwanted.push(Reader::Folder(&pattern.text));
            unwanted.extend(pattern.automaton()?.map(Reader::Glob));
        }
        Ok(None)
    }
}
