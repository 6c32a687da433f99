//! The simple commands in a shell script, wherever they stand, with what can be known of their words.

use tree_sitter::{Node, Parser};

const SHELLS: [&str; 5] = ["sh", "bash", "dash", "ksh", "zsh"];
/// Programs that run their arguments, after options of their own.
const WRAPPERS: [&str; 15] = [
    "builtin", "busybox", "command", "doas", "env", "exec", "flock", "nice", "nohup", "setsid", "stdbuf", "sudo",
    "time", "timeout", "xargs",
];
const DEEPEST_SHELL: usize = 8;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Word {
    /// Without its quotes. Expansions stand as they were written.
    pub text: String,
    pub is_literal: bool,
}

impl Word {
    pub fn literal(&self) -> Option<&str> {
        self.is_literal.then_some(&self.text)
    }

    /// As a program, without its folder.
    pub fn name(&self) -> &str {
        self.text.rsplit('/').next().unwrap_or_default()
    }

    fn read(node: Node, script: &str, home: &str) -> Self {
        let source = &script[node.byte_range()];
        let text = shlex::split(source).map_or(source.to_owned(), |words| words.join(" "));
        let mut varying = descendants(node).filter(|part| match part.kind() {
            "word" => script[part.byte_range()].contains(['*', '?', '[', '{']),
            "ansi_c_string" | "brace_expression" => true,
            kind => kind.ends_with("expansion") || kind.ends_with("substitution"),
        });
        let after = |start| text.strip_prefix(start).filter(|rest| rest.is_empty() || rest.starts_with('/'));
        let below_home = match after("$HOME").or(after("${HOME}")) {
            Some(rest) => varying.next().map(|_| rest),
            None => after("~").filter(|_| source.starts_with('~')),
        };
        let is_literal = varying.next().is_none();
        Self { text: below_home.map_or(text.clone(), |rest| format!("{home}{rest}")), is_literal }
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
    /// The programs to look for behind a wrapper.
    pub sought: &'a [&'a str],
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
                let words =
                    self.unwrapped(&words_of(node).map(|it| Word::read(it, script, self.home)).collect::<Vec<_>>());
                let Some((program, arguments)) = words.split_first() else { continue };
                let texts = || arguments.iter().map(|word| word.text.as_str());
                shell_reads = SHELLS.contains(&program.name());
                if shell_reads {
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

    fn unwrapped(&self, words: &[Word]) -> Vec<Word> {
        if !words.first().is_some_and(|first| WRAPPERS.contains(&first.name())) {
            return words.to_vec();
        }
        let is_program = |word: &Word| self.sought.contains(&word.name()) || SHELLS.contains(&word.name());
        let (wrappers, command) = words.split_at(words.iter().position(is_program).unwrap_or(words.len()));
        let has_more = wrappers.iter().any(|word| word.name() == "xargs");
        command.iter().cloned().chain(has_more.then(|| Word { text: "$@".to_owned(), is_literal: false })).collect()
    }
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
