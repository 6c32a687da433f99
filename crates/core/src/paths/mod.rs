//! Path patterns: globs from the repository's root.

mod automaton;
mod overlap;
mod search;

use std::fmt;

use globset::{Glob, GlobBuilder, GlobSet};
use serde::{Deserialize, Serialize, Serializer};

use overlap::Outline;
pub use overlap::overlap;

const WILDCARDS: [char; 4] = ['*', '?', '[', '{'];

/// A valid glob. `*` stops at `/`, and a folder named without wildcards covers all below it.
#[derive(Clone, Deserialize)]
#[serde(try_from = "String")]
pub struct Pattern {
    text: String,
    outline: Outline,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("{pattern:?} is not a path pattern: {why}")]
pub struct BadPattern {
    pattern: String,
    why: String,
}

impl Pattern {
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// The part before the first wildcard.
    pub fn literal_prefix(&self) -> &str {
        self.text.split(WILDCARDS).next().unwrap_or_default()
    }

    /// Whether this is `path`, or a folder above it, letter for letter.
    pub fn names(&self, path: &str) -> bool {
        path.strip_prefix(&self.text).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    }

    pub fn has_wildcards(&self) -> bool {
        self.literal_prefix().len() < self.text.len()
    }
}

fn glob(text: &str) -> Result<Glob, globset::Error> {
    GlobBuilder::new(text).literal_separator(true).backslash_escape(true).build()
}

impl std::str::FromStr for Pattern {
    type Err = BadPattern;

    fn from_str(text: &str) -> Result<Self, BadPattern> {
        let bad = |why: String| BadPattern { pattern: text.to_owned(), why };
        let trimmed = text.trim().trim_start_matches("./").trim_start_matches('/');
        let clean = match trimmed.strip_suffix('/') {
            Some(folder) if folder.contains('*') => format!("{folder}/**"),
            Some(folder) => folder.to_owned(),
            None if trimmed == "." => "**".to_owned(),
            None => trimmed.to_owned(),
        };
        if clean.split('/').any(|part| matches!(part, "" | "." | "..")) {
            return Err(bad("write it from the repository's root, as in \"src/**\"".to_owned()));
        }
        if clean.starts_with('!') {
            return Err(bad("patterns cannot be negated; use must_not_touch".to_owned()));
        }
        glob(&clean).map_err(|error| bad(error.kind().to_string()))?;
        Ok(Self { outline: Outline::of(&clean), text: clean })
    }
}

impl TryFrom<String> for Pattern {
    type Error = BadPattern;

    fn try_from(text: String) -> Result<Self, BadPattern> {
        text.parse()
    }
}

impl PartialEq for Pattern {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}

impl Eq for Pattern {}

impl Serialize for Pattern {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.text)
    }
}

impl fmt::Debug for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Pattern").field(&self.text).finish()
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.text)
    }
}

/// Patterns, compiled.
pub struct Matcher<'a> {
    patterns: &'a [Pattern],
    globs: GlobSet,
}

impl<'a> Matcher<'a> {
    /// Fails only on patterns too large to compile.
    pub fn new(patterns: &'a [Pattern]) -> Result<Self, globset::Error> {
        let globs = patterns.iter().filter(|pattern| pattern.has_wildcards()).map(|pattern| glob(&pattern.text));
        Ok(Self { patterns, globs: GlobSet::new(globs.collect::<Result<Vec<_>, _>>()?)? })
    }

    /// A pattern also matches its own spelling, so `app/[id]/page.tsx` means the file of that name.
    pub fn matches(&self, path: &str) -> bool {
        self.patterns.iter().any(|pattern| pattern.names(path)) || self.globs.is_match(path)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn matches(pattern: &str, path: &str) -> bool {
        Matcher::new(&[pattern.parse().unwrap()]).unwrap().matches(path)
    }

    #[test]
    fn a_star_stops_at_a_slash_and_a_folder_covers_all_below_it() {
        assert!(matches("src/*.rs", "src/a.rs") && !matches("src/*.rs", "src/deep/a.rs"));
        assert!(matches("src/**", "src/deep/a.rs") && matches("**/*.rs", "a.rs"));
        for folder in ["src", "src/", "./src", "/src"] {
            assert!(matches(folder, "src/deep/a.rs") && !matches(folder, "src2/a.rs"), "{folder}");
        }
        assert!(matches("app/[id]/page.tsx", "app/[id]/page.tsx"));
        assert!(matches("crates/*/", "crates/a/src/lib.rs"));
    }

    #[test]
    fn a_pattern_that_could_never_match_is_refused() {
        for bad in ["", "../other", "a//b", "src/[", "!src"] {
            assert!(bad.parse::<Pattern>().is_err(), "{bad:?}");
        }
    }
}
