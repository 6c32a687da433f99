//! Writing for git's and the shell's own languages: ignore rules, configuration values and words.

use fleetlane_core::paths::Pattern;

/// The patterns in the syntax of `.gitignore`, which has no `{a,b}`.
pub(super) fn ignore_rules(patterns: &[Pattern]) -> impl Iterator<Item = String> {
    let mut open: Vec<String> = patterns.iter().map(|pattern| format!("/{pattern}")).collect();
    std::iter::from_fn(move || {
        loop {
            let rule = open.pop()?;
            let innermost = rule.split_once('}').and_then(|(before, after)| Some((before.rsplit_once('{')?, after)));
            let Some(((before, choices), after)) = innermost else { return Some(rule) };
            open.extend(choices.split(',').map(|choice| format!("{before}{choice}{after}")));
        }
    })
}

/// A value in git's configuration syntax.
pub(super) fn quote(value: &str) -> String {
    format!("\"{}\"", value.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"))
}

/// A path as a pattern that matches only itself.
pub(super) fn escape(path: &str) -> String {
    path.chars()
        .flat_map(|c| matches!(c, '*' | '?' | '[' | '\\' | ' ').then_some('\\').into_iter().chain([c]))
        .collect()
}

pub(super) fn shell(word: &str) -> String {
    shlex::try_quote(word).unwrap_or_default().into_owned()
}
