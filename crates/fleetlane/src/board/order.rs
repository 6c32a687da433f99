//! Commands that the person is about to give.

use fleetlane_core::lane::Way;

use crate::cli::embedded::words;

#[derive(Clone)]
pub struct Order {
    commands: Vec<Vec<String>>,
    /// The command and the word that the person has to fill in.
    gap: Option<(usize, usize)>,
    /// If they leave it empty, its option goes too.
    is_optional: bool,
}

impl Order {
    /// A word in angle brackets is a gap.
    fn of(commands: Vec<Vec<String>>) -> Self {
        let is_a_gap = |word: &String| word.starts_with('<') && word.ends_with('>');
        let gap = commands.iter().enumerate().find_map(|(at, words)| Some((at, words.iter().position(is_a_gap)?)));
        Self { commands, gap, is_optional: false }
    }

    pub fn new(parts: &[&str]) -> Self {
        Self::of(vec![words(parts)])
    }

    pub fn optional(self) -> Self {
        Self { is_optional: true, ..self }
    }

    pub fn along(way: &Way) -> Self {
        let line = shlex::split(&way.command).unwrap_or_default();
        let command = |words: &[String]| {
            // The board itself follows a run.
            let detach = words.get(1).is_some_and(|name| name == "run").then(|| "--detach".to_owned());
            words.iter().skip(1).cloned().chain(detach).collect()
        };
        Self::of(line.split(|word| word == "&&").map(command).collect())
    }

    pub fn commands(&self) -> &[Vec<String>] {
        &self.commands
    }

    pub fn needs_the_terminal(&self) -> bool {
        matches!(self.commands.as_slice(), [words] if words.len() == 2 && ["attach", "edit"].contains(&&*words[0]))
    }

    /// What the person is asked for.
    pub fn question(&self) -> Option<&str> {
        self.gap.map(|(command, word)| self.commands[command][word].trim_matches(['<', '>']))
    }

    /// Nothing, while a gap that must be filled is not.
    pub fn filled(&self, text: &str) -> Option<Self> {
        let (mut commands, is_empty) = (self.commands.clone(), text.trim().is_empty());
        match self.gap {
            Some((command, word)) if !is_empty => commands[command][word] = text.to_owned(),
            Some((command, word)) if self.is_optional => drop(commands[command].drain(word - 1..=word)),
            Some(_) => return None,
            None => {}
        }
        Some(Self { commands, gap: None, is_optional: false })
    }
}

impl std::fmt::Display for Order {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let lines: Vec<_> = self.commands.iter().map(|words| format!("fleetlane {}", words.join(" "))).collect();
        f.write_str(&lines.join(" && "))
    }
}
