//! Closing keywords: the words by which a pull request or a commit closes an issue.

use std::sync::LazyLock;

use regex::Regex;

use super::Address;

const KEYWORD: &str = r"\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?|reopen(?:s|ed)?)";
const REFERENCE: &str = r"(?:[\w.-]+/[\w.-]+)?[#!]\d+|GH-\d+|https?://[!-~]+?/(?:issues|pulls?)/\d+";

fn pattern(between: &str) -> Regex {
    Regex::new(&format!("(?i-u)({KEYWORD})(?u-i:{between})({REFERENCE})")).expect("a valid pattern")
}

/// The issues that `text` closes, as `home` refers to them.
pub fn closed_by(text: &str, home: &Address) -> Vec<String> {
    static PLAIN: LazyLock<Regex> = LazyLock::new(|| pattern(r":?[ \t]+"));
    let closing = PLAIN.captures_iter(text).filter(|found| !found[1].to_lowercase().starts_with("reopen"));
    let references = closing.map(|found| found[2].replace('!', "#").replace("GH-", "#").replace("gh-", "#"));
    let mut closed: Vec<_> =
        references.filter_map(|it| home.locate(&it)).map(|(at, it)| home.reference(&at, it)).collect();
    closed.sort();
    closed.dedup();
    closed
}

/// The text with a word between each keyword and its issue, so that it closes none.
pub fn defuse(text: &str) -> String {
    // A forge may take the markup out before it looks.
    static LOOSE: LazyLock<Regex> = LazyLock::new(|| pattern("[^0-9A-Za-z]*?"));
    let apart = |found: &regex::Captures| format!("{} issue{}", &found[1], &found[0][found[1].len()..]);
    LOOSE.replace_all(text, apart).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::forge::Kind;

    #[test]
    fn a_defused_text_closes_nothing_and_still_reads() {
        let home = Address { kind: Kind::GitHub, url: "https://github.com".into(), repo: "o/app".into() };
        let text =
            "Fixes #1, closes: o/lib#2 and RESOLVED https://github.com/o/app/issues/3; fix GH-4. Prefix #5, see #6";
        assert_eq!(closed_by(text, &home), ["#1", "#3", "#4", "o/lib#2"]);
        assert_eq!(closed_by(&defuse(text), &home), [""; 0]);
        assert_eq!(
            defuse("Fixes #1. **Closes**\n#2. Fix the date"),
            "Fixes issue #1. **Closes issue**\n#2. Fix the date"
        );
    }
}
