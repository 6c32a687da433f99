//! The simple commands in a shell script, wherever they stand, with what can be known of their words.

use tree_sitter::{Node, Parser};

use super::PROGRAMS;

const SHELLS: [&str; 5] = ["sh", "bash", "dash", "ksh", "zsh"];
/// Programs that run their arguments, after options of their own.
const WRAPPERS: [&str; 15] = [
    "builtin", "busybox", "command", "doas", "env", "exec", "flock", "nice", "nohup", "setsid", "stdbuf", "sudo",
    "time", "timeout", "xargs",
];
const DEEPEST_SHELL: usize = 8;

/// In a word's shape, these stand for an expansion: any, and those of the home and the working folder.
pub(super) const ANY: char = '\u{fdd0}';
const HOME: char = '\u{fdd1}';
pub(super) const HERE: char = '\u{fdd2}';

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Word {
    /// Without its quotes. Expansions stand as they were written.
    pub text: String,
    pub is_literal: bool,
    pub(super) shape: String,
}

impl Word {
    pub(super) fn plain(text: &str) -> Self {
        Self { text: text.to_owned(), is_literal: true, shape: text.to_owned() }
    }

    /// A part of it.
    pub fn cut_to(&self, text: &str) -> Self {
        Self { text: text.to_owned(), ..self.clone() }
    }

    pub fn literal(&self) -> Option<&str> {
        self.is_literal.then_some(&self.text)
    }

    /// As a program, without its folder.
    pub fn name(&self) -> &str {
        self.text.rsplit('/').next().unwrap_or_default()
    }

    fn read(node: Node, script: &str, home: &str) -> Self {
        let unquoted = |text: &str| shlex::split(text).map_or(text.to_owned(), |words| words.join(" "));
        let (source, mut shape, mut read, mut is_a_glob) =
            (&script[node.byte_range()], String::new(), node.start_byte(), false);
        if source == "~" || source.starts_with("~/") {
            (shape, read) = (HOME.into(), read + 1);
        }
        for part in descendants(node) {
            let (kind, text) = (part.kind(), &script[part.byte_range()]);
            let varies =
                ["expansion", "substitution", "ansi_c_string", "brace_expression"].iter().any(|it| kind.ends_with(it));
            is_a_glob |= kind == "word" && text.contains(['*', '?', '[', '{']);
            if varies && part.start_byte() >= read {
                shape += &script[read..part.start_byte()];
                shape.push(match text {
                    "$HOME" | "${HOME}" => HOME,
                    "$PWD" | "${PWD}" | "$(pwd)" => HERE,
                    _ => ANY,
                });
                read = part.end_byte();
            }
        }
        let shape = unquoted(&(shape + &script[read..node.end_byte()])).replace(HOME, home);
        let is_literal = !is_a_glob && !shape.contains([ANY, HERE]);
        Self { text: if is_literal { shape.clone() } else { unquoted(source) }, is_literal, shape }
    }
}

/// The node and all below it, in the order of the text.
fn descendants(node: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let mut cursor = node.walk();
    std::iter::successors(Some(node), move |_| {
        if !cursor.goto_first_child() {
            while !cursor.goto_next_sibling() {
                cursor.goto_parent().then_some(())?;
            }
        }
        Some(cursor.node())
    })
}

pub(super) struct Reader<'a> {
    pub home: &'a str,
}

impl Reader<'_> {
    pub fn commands(&self, script: &str) -> Vec<Vec<Word>> {
        self.within(script, 0)
    }

    fn within(&self, script: &str, depth: usize) -> Vec<Vec<Word>> {
        let mut parser = Parser::new();
        let tree =
            parser.set_language(&tree_sitter_bash::LANGUAGE.into()).ok().and_then(|()| parser.parse(script, None));
        let (mut commands, mut shell_reads) = (Vec::new(), false);
        for node in tree.iter().filter(|_| depth < DEEPEST_SHELL).flat_map(|tree| descendants(tree.root_node())) {
            if node.kind() == "heredoc_body" && shell_reads {
                commands.extend(self.within(&script[node.byte_range()], depth + 1));
            } else if node.kind() == "command" {
                let words = unwrapped(&words_of(node).map(|it| Word::read(it, script, self.home)).collect::<Vec<_>>());
                let Some((program, arguments)) = words.split_first() else { continue };
                let texts = || arguments.iter().map(|word| word.text.as_str());
                shell_reads = SHELLS.contains(&program.name());
                if shell_reads || program.name() == "trap" {
                    commands.extend(texts().flat_map(|text| self.within(text, depth + 1)));
                } else if program.name() == "eval" {
                    commands.extend(self.within(&texts().collect::<Vec<_>>().join(" "), depth + 1));
                } else {
                    commands.push(words);
                }
            }
        }
        commands
    }
}

fn unwrapped(words: &[Word]) -> Vec<Word> {
    if !words.first().is_some_and(|first| WRAPPERS.contains(&first.name())) {
        return words.to_vec();
    }
    let is_program = |word: &Word| PROGRAMS.contains(&word.name()) || SHELLS.contains(&word.name());
    let (wrappers, command) = words.split_at(words.iter().position(is_program).unwrap_or(words.len()));
    let has_more = wrappers.iter().any(|word| word.name() == "xargs");
    command
        .iter()
        .cloned()
        .chain(has_more.then(|| Word { is_literal: false, ..Word::plain(&ANY.to_string()) }))
        .collect()
}

/// The grammar gives the words that follow a redirection to that redirection.
fn words_of(command: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    fn field<'t>(node: Node<'t>, name: &str) -> Vec<Node<'t>> {
        node.children_by_field_name(name, &mut node.walk()).collect()
    }
    let statement = command.parent().filter(|parent| parent.kind() == "redirected_statement");
    let redirections = statement.into_iter().flat_map(|statement| field(statement, "redirect"));
    let late = redirections.flat_map(|redirection| field(redirection, "destination").into_iter().skip(1));
    field(command, "name").into_iter().chain(field(command, "argument")).chain(late)
}
