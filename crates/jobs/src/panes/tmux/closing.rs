//! Which panes a tmux command line would close. tmux itself is asked what a target stands for.

use std::process::{Command, Stdio};

use fleetlane_core::guard::Word;

use crate::Pane;
use crate::brief_run::output_within;

const PLACE: &str = "#{socket_path},#{pid} #{pane_id}";

#[derive(Clone, Copy)]
enum Reach {
    Pane,
    Window,
    Session,
    Server,
}

/// Each with its alias, its reach, and its reach with `-a`.
const CLOSERS: [(&str, &str, Reach, Reach); 7] = [
    ("kill-pane", "killp", Reach::Pane, Reach::Window),
    ("respawn-pane", "respawnp", Reach::Pane, Reach::Pane),
    ("kill-window", "killw", Reach::Window, Reach::Session),
    ("respawn-window", "respawnw", Reach::Window, Reach::Window),
    ("unlink-window", "unlinkw", Reach::Window, Reach::Window),
    ("kill-session", "kill-session", Reach::Session, Reach::Server),
    ("kill-server", "kill-server", Reach::Server, Reach::Server),
];

/// The options at the start, each with its value if its letter is one of `valued`, and the words after them.
fn options<'w>(mut words: &'w [Word], valued: &str) -> (Vec<(char, Option<Word>)>, &'w [Word]) {
    let mut found = Vec::new();
    while let Some((word, rest)) = words.split_first().filter(|(word, _)| word.text.starts_with('-')) {
        words = rest;
        for (at, letter) in word.text.char_indices().skip(1) {
            if !valued.contains(letter) {
                found.push((letter, None));
                continue;
            }
            let value = match &word.text[at + 1..] {
                "" => words.split_off_first().cloned(),
                text => Some(word.cut_to(text)),
            };
            found.push((letter, value));
            break;
        }
    }
    (found, words)
}

/// A semicolon ends a command, alone or at a word's end.
fn commands(words: &[Word]) -> impl Iterator<Item = Vec<Word>> {
    let bare = |word: &Word| word.cut_to(word.text.trim_end_matches(';'));
    words.split_inclusive(|word| word.text.ends_with(';')).map(move |command| command.iter().map(bare).collect())
}

/// The arguments that list the panes which this command would close.
fn question(command: &[Word]) -> Option<Vec<String>> {
    let (name, arguments) = command.split_first()?;
    // Any beginning of a name will do, if it is the only one.
    let is_named = |full: &str, alias| name.text == alias || (name.text.contains('-') && full.starts_with(&name.text));
    let &(.., reach, wider) = CLOSERS.iter().find(|(full, alias, ..)| is_named(full, *alias))?;
    let (options, rest) = options(arguments, "cet");
    let reach = if options.iter().any(|(letter, _)| *letter == 'a') { wider } else { reach };
    let target = options.into_iter().rfind(|(letter, _)| *letter == 't').and_then(|(_, target)| target);
    let is_known = target.iter().chain(rest).all(|word| word.is_literal);
    let (words, target): (&[_], _) = match reach {
        Reach::Pane if is_known => (&["display-message", "-p"], target),
        Reach::Window if is_known => (&["list-panes"], target),
        Reach::Session if is_known => (&["list-panes", "-s"], target),
        _ => (&["list-panes", "-a"], None),
    };
    let target = target.into_iter().flat_map(|target| ["-t".to_owned(), target.text]);
    Some(words.iter().chain(&["-F", PLACE]).map(|word| (*word).to_owned()).chain(target).collect())
}

pub(super) fn closed_by(arguments: &[Word], panes: &[&Pane]) -> Option<usize> {
    let (mut server, rest) = options(arguments, "cfLST");
    server.retain(|(letter, _)| "LS".contains(*letter));
    commands(rest).filter_map(|command| question(&command)).find_map(|question| {
        let mut tmux = Command::new("tmux");
        for (letter, name) in &server {
            let Some(name) = name.as_ref().and_then(Word::literal) else { return Some(0) };
            tmux.arg(format!("-{letter}")).arg(name);
        }
        let Ok(answer) = output_within(tmux.args(question).stdin(Stdio::null())) else { return Some(0) };
        let closed = String::from_utf8_lossy(&answer.stdout);
        let place =
            |pane: &Pane| Some(format!("{} {}", pane.env.get("TMUX")?.rsplit_once(',')?.0, pane.env.get("TMUX_PANE")?));
        panes.iter().position(|pane| place(pane).is_some_and(|place| closed.lines().any(|line| line == place)))
    })
}
