//! Secrets in the environment: which a job does not inherit, and keeping their values out of all that is stored.

use std::borrow::Cow;
use std::path::Path;

use aho_corasick::{AhoCorasick, MatchKind};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

const MASK: &[u8] = b"[secret]";

/// Whether a variable of this name holds a secret, or leads to one.
pub(crate) fn is_secret(name: &str) -> bool {
    const WORDS: &[&str] = &["KEY", "PASS", "PAT", "AUTH", "CREDS", "JWT", "DSN", "COOKIE", "WEBHOOK"];
    const ENDINGS: &[&str] = &[
        "TOKEN",
        "SECRET",
        "PASSWORD",
        "PASSWD",
        "PASSPHRASE",
        "APIKEY",
        "CREDENTIAL",
        "SECRETKEY",
        "PRIVATEKEY",
        "ACCESSKEY",
        "ASKPASS",
    ];
    let name = name.to_ascii_uppercase();
    let is_secret_word = |word: &str| WORDS.contains(&word) || ENDINGS.iter().any(|ending| word.ends_with(ending));
    let words = || name.split(['_', '-', '.']).map(|word| word.trim_end_matches(|c: char| c.is_ascii_digit()));
    // As in MAX_THINKING_TOKENS.
    let is_a_count = words().any(|word| matches!(word, "MAX" | "MIN" | "LIMIT" | "BUDGET"));
    let plurals = words().filter_map(|word| word.strip_suffix('S')).filter(|_| !is_a_count);
    !name.starts_with("GIT_CONFIG_KEY_") && (words().chain(plurals).any(is_secret_word) || name.ends_with("_PWD"))
}

/// A short value, a plain word such as `postgres`, or a server's bare address would match ordinary text.
fn is_distinctive(value: &str) -> bool {
    let is_address =
        value.split_once("://").is_some_and(|(_, rest)| !rest.trim_end_matches('/').contains(['@', '/', '?']));
    !is_address && value.len() >= if value.bytes().all(|byte| byte.is_ascii_lowercase()) { 12 } else { 8 }
}

/// The secret values that are known.
pub struct Secrets {
    /// For each pattern, the variable that it came from.
    names: Vec<String>,
    finder: Option<AhoCorasick>,
}

impl Secrets {
    pub fn of_this_process() -> Self {
        Self::new(
            std::env::vars_os().map(|(name, value)| (name.to_string_lossy().into(), value.to_string_lossy().into())),
        )
    }

    fn new(variables: impl Iterator<Item = (String, String)>) -> Self {
        let (mut names, mut values) = (Vec::new(), Vec::new());
        // The path of a key or a socket is itself no secret.
        let is_path = |value: &str| value.starts_with('/') && Path::new(value).exists();
        for (name, value) in variables.filter(|(name, value)| is_secret(name) && !is_path(value)) {
            // Output is read by the line, so each line of a key is a secret of its own, but not its armour.
            for line in value.lines().map(str::trim).filter(|line| is_distinctive(line) && !line.starts_with("-----")) {
                // Agents and reviewers speak JSON, which spells some characters differently.
                let quoted = Value::from(line).to_string();
                let escaped = quoted.get(1..quoted.len() - 1).filter(|escaped| *escaped != line);
                for spelling in [line].into_iter().chain(escaped) {
                    names.push(name.clone());
                    values.push(spelling.to_owned());
                }
            }
        }
        let build = || AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(&values).ok();
        Self { finder: if values.is_empty() { None } else { build() }, names }
    }

    pub fn is_empty(&self) -> bool {
        self.finder.is_none()
    }

    /// The name of a variable whose value is in `text`.
    pub fn find(&self, text: &[u8]) -> Option<&str> {
        self.finder.as_ref()?.find(text).map(|found| self.names[found.pattern().as_usize()].as_str())
    }

    pub(crate) fn redact<'a>(&self, text: &'a [u8]) -> Cow<'a, [u8]> {
        match &self.finder {
            Some(finder) if finder.is_match(text) => {
                finder.replace_all_bytes(text, &vec![MASK; self.names.len()]).into()
            }
            _ => text.into(),
        }
    }

    pub fn redact_text(&self, text: &str) -> String {
        String::from_utf8_lossy(&self.redact(text.as_bytes())).into_owned()
    }

    /// How much of `text` can be redacted alone, when more of the same line is still to come.
    pub(crate) fn safe_cut(&self, text: &[u8]) -> usize {
        let Some(finder) = &self.finder else { return text.len() };
        let cut = text.len().saturating_sub(finder.max_pattern_len());
        finder.find_iter(text).find(|found| found.range().contains(&cut)).map_or(cut, |found| found.start())
    }

    /// The record with every string in it redacted.
    pub fn redact_record<T: Serialize + DeserializeOwned>(&self, record: &T) -> serde_json::Result<T> {
        let mut value = serde_json::to_value(record)?;
        let mut open = vec![&mut value];
        while let Some(value) = open.pop() {
            match value {
                Value::String(text) => *text = self.redact_text(text),
                Value::Array(items) => open.extend(items),
                Value::Object(fields) => {
                    // These are words of ours, which must still read back if a secret happens to be one of them.
                    let free_text = fields.iter_mut().filter(|(name, value)| {
                        !(value.is_string()
                            && matches!(name.as_str(), "ending" | "verdict" | "severity" | "result" | "kind"))
                    });
                    open.extend(free_text.map(|(_, value)| value));
                }
                _ => {}
            }
        }
        serde_json::from_value(value)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_are_known_by_their_names() {
        for name in [
            "GH_TOKEN",
            "AWS_SECRET_ACCESS_KEY",
            "PGPASSWORD",
            "SSH_AUTH_SOCK",
            "npm_config__authToken",
            "MYSQL_PWD",
            "GH_TOKEN2",
            "GH_TOKENS",
            "SECRETKEY",
            "GOOGLE_APPLICATION_CREDENTIALS",
        ] {
            assert!(is_secret(name), "{name}");
        }
        for name in [
            "PATH",
            "PWD",
            "JAVA_HOME",
            "GIT_AUTHOR_NAME",
            "GIT_CONFIG_KEY_0",
            "TOKENIZERS_PARALLELISM",
            "KEYMAP",
            "MAX_THINKING_TOKENS",
        ] {
            assert!(!is_secret(name), "{name}");
        }
    }

    #[test]
    fn a_secret_is_masked_wherever_a_long_line_is_cut() {
        let secrets = Secrets::new([("A_TOKEN".to_owned(), "made-up-value".to_owned())].into_iter());
        let line = b"some text, made-up-value and some more text after it";
        for arrived in 0..=line.len() {
            let cut = secrets.safe_cut(&line[..arrived]);
            let whole = [secrets.redact(&line[..cut]), secrets.redact(&line[cut..])].concat();
            assert_eq!(whole, b"some text, [secret] and some more text after it", "{arrived}");
        }
    }
}
