//! What a dispatching agent's shell command would remove or close. This stops accidents, and is no sandbox.

mod shell;

use std::path::{Path, PathBuf};

use globset::GlobBuilder;
pub use shell::Word;
use shell::{ANY, HERE, Reader};

/// Those that are looked for behind a wrapper such as `sudo`.
const PROGRAMS: [&str; 12] =
    ["cd", "find", "git", "herdr", "kill", "killall", "mv", "pkill", "pushd", "rm", "tmux", "trash"];
const FOLDERS_FOLLOWED: usize = 32;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Threat {
    Removes(Target),
    /// `git worktree remove` or `move`, with a path that is not literal.
    RemovesSomeWorktree,
    /// A command that may close panes. Its multiplexer can tell which.
    Closes(Vec<Word>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Target {
    Path(PathBuf),
    /// Whatever this glob matches below this folder.
    Within(PathBuf, String),
    /// A path that ends so.
    Ending(PathBuf),
    Unknown,
}

impl Target {
    pub fn is_literal(&self) -> bool {
        matches!(self, Self::Path(_) | Self::Ending(_))
    }

    /// Whether removing it could take this worktree along. Its paths must have no links in them.
    pub fn reaches(&self, worktree: &Path) -> bool {
        match self {
            Self::Path(path) => worktree.join(".git").starts_with(path),
            Self::Within(folder, glob) => worktree.join(".git").strip_prefix(folder).is_ok_and(|below| {
                let glob = GlobBuilder::new(glob).literal_separator(true).build().map(|glob| glob.compile_matcher());
                glob.map_or(true, |glob| {
                    below.ancestors().any(|path| !path.as_os_str().is_empty() && glob.is_match(path))
                })
            }),
            Self::Ending(ending) => worktree.ancestors().any(|folder| folder.ends_with(ending)),
            Self::Unknown => true,
        }
    }

    /// `folder` is the working directory, if that is known.
    fn of(word: &Word, folder: Option<&Path>) -> Self {
        let shape =
            word.shape.replace(HERE, &folder.map_or(ANY.into(), |folder| folder.to_string_lossy().into_owned()));
        let varies = shape.find([ANY, '*', '?', '[', '{']).filter(|_| !word.is_literal);
        let folder =
            if shape.starts_with('/') { Some(Path::new("/")) } else { folder.filter(|_| !shape.starts_with(ANY)) };
        let known = folder.and(varies).and_then(|at| shape[..at].rfind('/')).map_or(0, |slash| slash + 1);
        let (known, rest) = (&shape[..known], shape[known..].trim_start_matches("./").trim_end_matches('/'));
        let is_names = !rest.is_empty() && rest.split('/').all(|name| !["", ".", ".."].contains(&name));
        // A variable may stand for several folders.
        let part = |name: &str| if name == ANY.to_string() { "**/*".to_owned() } else { name.replace(ANY, "*") };
        let glob = rest.split('/').map(part).collect::<Vec<_>>().join("/");
        match (folder, varies) {
            (Some(folder), None) => Self::Path(folder.join(shape)),
            _ if !is_names || rest == "{}" => Self::Unknown,
            (Some(folder), Some(_)) => Self::Within(folder.join(known), glob),
            (None, None) => Self::Ending(rest.into()),
            (None, Some(_)) => Self::Within("/".into(), format!("**/{glob}")),
        }
    }
}

/// `script` begins in `folder`, and `home` is what `~` stands for.
pub fn threats(script: &str, folder: &Path, home: &str) -> Vec<Threat> {
    // A `cd` may fail or be in a subshell, so every folder so far stays possible.
    let (mut folders, mut found) = (vec![Some(folder.to_owned())], Vec::new());
    for command in (Reader { home }).commands(script) {
        let goes_home = matches!(command.as_slice(), [only] if only.text == "cd");
        look_at(&[command, Vec::from_iter(goes_home.then(|| Word::plain(home)))].concat(), &mut folders, &mut found);
    }
    found
}

fn operands(arguments: &[Word]) -> impl DoubleEndedIterator<Item = &Word> {
    arguments.iter().filter(|word| !word.text.is_empty() && !word.text.starts_with('-'))
}

fn enter(folders: &mut Vec<Option<PathBuf>>, word: &Word) {
    let inside = match Target::of(word, folders.last().and_then(Option::as_deref)) {
        Target::Path(path) if folders.len() < FOLDERS_FOLLOWED => Some(path),
        _ => None,
    };
    if inside.is_some() || folders.last() != Some(&None) {
        folders.push(inside);
    }
}

fn removals<'a>(word: &'a Word, folders: &'a [Option<PathBuf>]) -> impl Iterator<Item = Threat> {
    folders.iter().map(move |folder| Threat::Removes(Target::of(word, folder.as_deref())))
}

fn look_at(command: &[Word], folders: &mut Vec<Option<PathBuf>>, found: &mut Vec<Threat>) {
    let Some((program, arguments)) = command.split_first() else { return };
    let has = |wanted: fn(&str) -> bool| arguments.iter().any(|word| wanted(&word.text));
    let is_recursive = |word: &str| {
        word.starts_with("--r") || (word.starts_with('-') && !word.starts_with("--") && word.contains(['r', 'R']))
    };
    match program.name() {
        "cd" | "pushd" => operands(arguments).take(1).for_each(|word| enter(folders, word)),
        "rm" if has(is_recursive) => found.extend(operands(arguments).flat_map(|word| removals(word, folders))),
        "trash" => found.extend(operands(arguments).flat_map(|word| removals(word, folders))),
        // These are seldom used on a worktree, and lose none of its files.
        name @ ("rm" | "mv") => {
            let has_a_target = name == "mv" && !has(|word| word.starts_with("--t"));
            let flagged = arguments.iter().position(|word| word.text == "-t").and_then(|flag| arguments.get(flag + 1));
            let target = flagged.or(operands(arguments).next_back()).filter(|_| has_a_target);
            let is_known = |word: &&Word| if name == "mv" { !word.shape.contains(ANY) } else { word.is_literal };
            let sources = operands(arguments).filter(|word| Some(*word) != target).filter(is_known);
            found.extend(sources.flat_map(|word| removals(word, folders)));
        }
        "find" => look_at_find(arguments, folders, found),
        "git" => look_at_git(arguments, folders.clone(), found),
        "tmux" | "herdr" | "kill" | "pkill" | "killall" => found.push(Threat::Closes(command.to_vec())),
        _ => {}
    }
}

fn look_at_find(arguments: &[Word], folders: &mut Vec<Option<PathBuf>>, found: &mut Vec<Threat>) {
    let after =
        |flag: &str| arguments.iter().position(|word| word.text.starts_with(flag)).map(|at| &arguments[at + 1..]);
    let removes = |word: &Word| word.text == "-delete" || word.text.split([' ', '/', ';']).any(|part| part == "rm");
    if !arguments.iter().any(removes) {
        let inner = after("-exec").filter(|inner| inner.first().is_some_and(|program| program.name() != "find"));
        return look_at(inner.unwrap_or_default(), folders, found);
    }
    let starts = arguments.iter().skip_while(|word| ["-H", "-L", "-P"].contains(&word.text.as_str()));
    let mut starts: Vec<_> = starts.take_while(|word| !word.text.starts_with(['-', '(', '!'])).cloned().collect();
    starts.extend(starts.is_empty().then(|| Word::plain(".")));
    let is_narrowed = !arguments.iter().any(|word| ["-o", "-or", "-not", "!"].contains(&word.text.as_str()));
    let name = after("-name").and_then(<[Word]>::first).and_then(Word::literal).filter(|_| is_narrowed);
    found.extend(starts.iter().flat_map(|start| removals(start, folders)).map(|threat| match (threat, name) {
        (Threat::Removes(Target::Path(start)), Some(name)) => {
            Threat::Removes(Target::Within(start, format!("**/{name}")))
        }
        (threat, _) => threat,
    }));
}

fn look_at_git(mut arguments: &[Word], mut folders: Vec<Option<PathBuf>>, found: &mut Vec<Threat>) {
    while let [option, value, rest @ ..] = arguments {
        match option.text.as_str() {
            "-C" => enter(&mut folders, value),
            "-c" | "--git-dir" | "--work-tree" | "--namespace" => {}
            other if other.starts_with('-') => {
                arguments = &arguments[1..];
                continue;
            }
            "worktree" if ["remove", "move"].contains(&value.text.as_str()) => {
                // git also takes the last parts of a worktree's path.
                folders.push(None);
                for word in operands(rest).take(1) {
                    let is_named = |threat: &Threat| *threat != Threat::Removes(Target::Unknown);
                    match word.is_literal {
                        true if folders[..folders.len() - 1].contains(&None) => found.extend(removals(word, &folders)),
                        true => found.extend(removals(word, &folders).filter(is_named)),
                        false => found.push(Threat::RemovesSomeWorktree),
                    }
                }
                return;
            }
            _ => return,
        }
        arguments = rest;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_refused(script: &str) -> bool {
        threats(script, Path::new("/home/u/repo"), "/home/u").iter().any(|threat| match threat {
            Threat::Removes(target) => target.reaches(Path::new("/home/u/state/pool/fleetlane-3")),
            Threat::RemovesSomeWorktree | Threat::Closes(_) => true,
        })
    }

    #[test]
    fn a_removal_is_found_wherever_it_stands() {
        for script in [
            "rm -rf /home/u/state/pool/fleetlane-3",
            "/bin/rm --recursive -- '/home/u/state/pool/fleetlane-3/'",
            "\\rm -fR \"/home/u\"/state",
            "rm ~/state/pool/fleetlane-3/.git",
            "rm -r \"$HOME/state/pool\"",
            "rm -rf ~/state/pool/fleet*",
            "rm -rf ~/state/pool/fleetlane-3/*",
            "rm -rf 2>/dev/null ~/state",
            "rm -rf \"$WT\"",
            "rm -rf $(fleetlane show a --json | jq -r .lane.worktree)",
            "true && (cd ~/state; cd pool && rm -rf fleetlane-3) | cat",
            "cd \"$POOL\"; rm -rf fleetlane-3",
            "cd \"$WT\"; rm -rf ./*",
            "for w in a b; do sudo -u x timeout 5 rm -rf \"$w\"; done",
            "echo \"$(rm -rf ~/state)\"",
            "bash -lc \"echo; rm -rf $WT\"",
            "bash <<'END'\nrm -rf ~/state\nEND\n",
            "eval 'rm -rf' ~/state",
            "ls | xargs -n1 rm -rf",
            "mv ~/state/pool/fleetlane-3 /tmp/away",
            "find ~/state -name 'fleet*' -exec rm -rf {} +",
            "find . -exec git worktree remove {} \\;",
            "git worktree remove --force fleetlane-3",
            "git --no-pager -c a=b -C ~/state worktree move pool/fleetlane-3 /tmp/x",
            "git worktree remove \"$other\"",
            "git worktree remove ../w-*",
            "mv -t /tmp ~/state/pool/fleet*",
            "find -L ~/state -delete",
            "find ~/state -exec sh -c 'rm -rf \"$1\"' _ {} \\;",
            "cd && rm -rf state",
            "trap 'rm -rf ~/state' EXIT",
            "rm -rf \"$POOL/fleetlane-$n\"",
            "rm -rf ~/{state,other} ",
            "rm -rf \"$WT/\"",
            "rm -rf \"$WT/..\"",
            "rm -rf ~/$anything",
            "if true; then tmux kill-server; fi",
        ] {
            assert!(is_refused(script), "{script}");
        }
    }

    #[test]
    fn ordinary_commands_pass() {
        for script in [
            "",
            "cargo test && git status",
            "rm -rf target ./build/$name *.o /tmp/x-$$ \"$HOME/.cache\" ''",
            "rm -f \"$file\"; mv \"$a\" ~/state",
            "rm -rf ~/state/pool/fleetlane-3/target ~/state/pool/fleetlane-30 ~/state/pool/fleetlane-3/tmp*",
            "cd \"$tmp\" && rm -rf build",
            "rm -rf '$WT' '~/state'",
            "echo rm -rf ~/state # rm -rf ~/state",
            "git commit -m 'git worktree remove $x; tmux kill-server'",
            "cat <<'END'\nrm -rf ~/state\nEND\n",
            "git worktree remove ../mine; git worktree list",
            "find . -name '*.o' -delete; find ~ -name x",
            "rm -rf {dist,build} \"$PWD/build\" \"$TMPDIR/foo\" ~/*.bak \"$(git rev-parse --show-toplevel)/target\"",
            "cd \"$root\" && rm -rf target/* *.egg-info",
            "find ~/state/pool/fleetlane-3 -name '*.pyc' -delete; mv -t ~/state notes",
            "echo 'unclosed",
        ] {
            assert!(!is_refused(script), "{script}");
        }
    }

    #[test]
    fn no_depth_of_nesting_overflows() {
        assert!(is_refused(&format!("{}rm -rf ~/state{}", "( ".repeat(2_000), " )".repeat(2_000))));
        assert!(!is_refused(&"eval ".repeat(2_000)));
    }
}
