//! A Makefile's `test` or `check` target.

use std::collections::{BTreeMap, BTreeSet};

use super::{Folder, Project};

/// The Makefile's project. Its target replaces the checks that it wraps, since it knows their flags and extra steps.
pub fn take_over(root: &Folder, projects: &mut [Project]) -> Option<Project> {
    let text = root.read(["GNUmakefile", "makefile", "Makefile"].into_iter().find(|name| root.has(name))?);
    let text = text.replace("\r\n", "\n").replace("\\\n", " ");
    let rules = rules(&text);
    let (target, lines) = ["test", "check"]
        .into_iter()
        .map(|target| (target, recipe(&rules, target)))
        .find(|(_, lines)| !lines.is_empty())?;

    let mut check = format!("make {target}");
    for project in projects.iter_mut().filter(|project| lines.iter().any(|line| runs_suite(line, project))) {
        project.check = None;
        if !project.environment.is_empty() {
            check = format!("{} {check}", project.environment);
        }
    }
    Some(Project { program: "make", check: Some(check), ..Project::default() })
}

#[derive(Default)]
struct Rule<'a> {
    prerequisites: Vec<&'a str>,
    lines: Vec<&'a str>,
}

fn rules(text: &str) -> BTreeMap<&str, Rule<'_>> {
    let mut rules = BTreeMap::<_, Rule>::new();
    let mut targets = "";
    for line in text.lines() {
        let (prerequisites, command) = if let Some(command) = line.strip_prefix('\t') {
            ("", command)
        } else if let Some((names, rest)) = line.split('#').next().and_then(|code| code.split_once(':')) {
            let (prerequisites, command) = rest.trim_start_matches(':').split_once(';').unwrap_or((rest, ""));
            let is_assignment = names.contains('=') || prerequisites.contains('=');
            targets = if is_assignment { "" } else { names };
            (prerequisites.trim_start_matches(':'), command)
        } else {
            continue;
        };
        for target in targets.split_whitespace() {
            let rule = rules.entry(target).or_default();
            rule.prerequisites.extend(prerequisites.split_whitespace());
            rule.lines.extend(Some(command.trim()).filter(|command| !command.is_empty()));
        }
    }
    rules
}

/// The commands that `target` runs, with those of its prerequisites.
fn recipe<'a>(rules: &BTreeMap<&str, Rule<'a>>, target: &'a str) -> Vec<&'a str> {
    let mut lines = Vec::new();
    let mut seen = BTreeSet::new();
    let mut pending = vec![target];
    while let Some(name) = pending.pop() {
        if let Some(rule) = rules.get(name).filter(|_| seen.insert(name)) {
            lines.extend(&rule.lines);
            pending.extend(&rule.prerequisites);
        }
    }
    lines
}

/// Compares words without case or punctuation, so that `$(CARGO) test` counts as `cargo test`.
fn runs_suite(line: &str, project: &Project) -> bool {
    let line = line.to_lowercase();
    let words: Vec<_> = line
        .split(|c: char| !(c.is_alphanumeric() || "-_.:".contains(c)))
        .filter(|word| !matches!(*word, "" | "run"))
        .collect();
    let is_aside = line.trim_start_matches('@').starts_with('#') || words.first() == Some(&"echo");
    let is_there = project.folder.is_empty() || words.contains(&project.folder.to_lowercase().as_str());
    let phrase = format!(" {} ", words.join(" "));
    is_there
        && !is_aside
        && !words.contains(&"install")
        && project.suites.iter().any(|suite| phrase.contains(&format!(" {suite} ")))
}

#[cfg(test)]
mod tests {
    use crate::init::survey::tests::survey_of;

    #[test]
    fn only_a_target_that_runs_something_is_a_check() {
        for (makefile, checks) in [
            ("check:\n\t./lint\ntest: all ## Run tests\n\n\t./run\n", &["make test"][..]),
            ("all check:: ; ./run\r\n", &["make check"]),
            (".PHONY: test\ntest := 1\ncheck: FLAGS = -v\n# test:\nunit-test:\n\t./run\n", &[]),
            ("test: test\n", &[]),
        ] {
            assert_eq!(survey_of(&[("Makefile", makefile)]).checks, checks, "{makefile}");
        }
    }

    #[test]
    fn a_wrapped_suite_runs_once_and_any_other_still_runs() {
        let with = |makefile| survey_of(&[("Cargo.toml", ""), ("api/go.mod", ""), ("Makefile", makefile)]);
        let wrapped = with("test: unit\nunit:\n\t@$(CARGO) \\\n\t  test --all-features\n");
        assert_eq!(wrapped.checks, ["cd api && go test ./...", "make test"]);
        assert_eq!(wrapped.keep, ["target"]);
        assert_eq!(with("test:\n\tcd api && go test -race ./...\n").checks, ["cargo test", "make test"]);
        assert_eq!(with("test:\n\t@echo see cargo test\n\tcargo build\n\t./smoke\n").checks.len(), 3);
    }

    #[test]
    fn a_wrapped_python_suite_still_imports_the_worktrees_code() {
        let found = survey_of(&[("src/a.py", ""), ("tests/test_a.py", ""), ("Makefile", "test:\n\tpytest -q\n")]);
        assert_eq!(found.checks, ["PYTHONPATH=src:. make test"]);
    }
}
