//! A task as a file that reads the same.

use super::keys;
use super::markdown::{self, Kind};
use crate::task::Task;

impl Task {
    /// Its file. Notes are not part of it.
    pub fn to_markdown(&self) -> String {
        let item = |criterion: &String| format!("- [ ] {}", criterion.replace('\n', "\n  "));
        let sections = [
            ("Goal", Some(self.goal.clone())),
            ("Acceptance", Some(self.criteria.iter().map(item).collect::<Vec<_>>().join("\n"))),
            ("Instructions", self.instructions.clone()),
            ("Output", self.output.clone()),
        ];
        // A heading in a section must be deeper than the section's own, or it would end it. What follows is the goal's.
        let is_high = |block: &markdown::Block| matches!(block.kind, Kind::Heading { level: ..=2, .. });
        let mut texts = self.instructions.iter().chain(&self.output);
        let marks = if texts.any(|text| markdown::blocks(text).iter().any(is_high)) { "#" } else { "##" };
        let section =
            |(name, text): (_, Option<String>)| Some(format!("\n{marks} {name}\n\n{}\n", markdown::closed(&text?)));
        let sections: String = sections.into_iter().filter_map(section).collect();
        // Marks at the end of a heading are no part of it, unless more follow.
        let end = if self.title.ends_with('#') { " #" } else { "" };
        format!("---\n{}---\n# {}{end}\n{sections}", keys::write(self), self.title)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::{select, subsequence};
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    use super::super::parse;
    use super::*;

    /// `@` becomes the marks of a heading one level below the section's.
    const BLOCKS: &str = "Two\nlines.|- a\n- [x] b\n  more\n  - nested|1. one\n\n   ```\n   # code\n   ```|@ Steps|\
        ```md\n## Output\n```|~~~\n- x\n~~~|> quoted|<!-- a remark -->|---|Output:|a é *b* \\|[link]: x|    indented";

    fn body() -> impl Strategy<Value = String> {
        let text = prop::collection::vec(select(BLOCKS.split('|').collect::<Vec<_>>()), 0..4);
        let names = subsequence(vec!["Goal", "Acceptance", "Instructions", "Output", "Background"], 0..=5);
        let title = select(&["", "# A title\n", "# In C# #\n", "# Issue # #\n", "Two\nlines\n===\n"][..]);
        let end = select(&["", "```\nnever closed"][..]);
        (title, 1..4_usize, names.prop_shuffle(), prop::collection::vec(text, 5), end).prop_map(
            |(title, level, names, texts, end)| {
                let marks = "#".repeat(level);
                let section = |(name, text): (&str, Vec<_>)| format!("\n{marks} {name}\n\n{}\n\n", text.join("\n\n"));
                let sections: String = names.into_iter().zip(texts).map(section).collect();
                format!("{title}{sections}{end}").replace('@', &format!("{marks}#"))
            },
        )
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 1000,
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn a_task_that_was_read_is_written_as_a_file_that_reads_the_same(
            body in body(),
            words in prop::array::uniform3("[ -~é\u{7f}\u{85}\u{2028}\t\n]{1,12}"),
            (priority, qa) in (0..=4, any::<bool>()),
        ) {
            let [check, role, ticket] = words.map(|text| json!(text).to_string().replace('\u{7f}', "\\x7f"));
            let keys = format!("id: 1.10\nneeds: [a, 'null']\nparent: p\nwrites: '*.rs'\nworkflow: qa\nqa: {qa}");
            let keys = format!("{keys}\npriority: {priority}\nchecks: {check}\nrole: {role}\nticket: {ticket}");
            let read = parse("stem", &format!("---\n{keys}\n---\n{body}")).unwrap();
            prop_assert_eq!(parse("other", &read.to_markdown()), Ok(read));
        }
    }

    #[test]
    fn a_goal_from_elsewhere_cannot_swallow_the_criteria() {
        let task = Task { goal: "A cut log:\n````\nerror".into(), ..Task::titled("a".parse().unwrap(), "A").as_is() };
        assert_eq!(parse("a", &task.to_markdown()).unwrap().criteria, ["A"]);
    }
}
