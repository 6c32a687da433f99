//! Finds a repository's projects, and how to test each one in a fresh worktree.

mod cargo;
mod folder;
mod go;
mod make;
mod node;
mod python;
mod python_tests;

use std::path::Path;

use self::folder::Folder;

type Detect = fn(&Folder) -> Option<Project>;

const ECOSYSTEMS: [Detect; 4] = [cargo::detect, node::detect, python::detect, go::detect];

#[derive(Default)]
pub struct Project {
    /// The program that its commands start with.
    pub program: &'static str,
    pub check: Option<String>,
    pub setup: Option<String>,
    pub keep: Vec<String>,
    pub shared: Vec<String>,
    /// Empty at the repository's root.
    folder: String,
    /// Commands that run its suite, by which a Makefile that wraps it is known.
    suites: &'static [&'static str],
    /// Goes before a command that must see the worktree's code and dependencies.
    environment: String,
}

pub fn projects(root: &Path, installed: &dyn Fn(&str) -> bool) -> Vec<Project> {
    let root = Folder::new(root, installed);
    let subfolders = root.subfolders();
    let mut projects = Vec::new();
    for detect in ECOSYSTEMS {
        let at_root = detect(&root);
        // A suite at the root is taken to cover the folders below, as a workspace's does.
        let covered = at_root.as_ref().is_some_and(|project| project.check.is_some());
        projects.extend(at_root);
        if !covered {
            let below = subfolders.iter().filter_map(|(name, folder)| detect(folder)?.inside(name));
            projects.extend(below.filter(|project| project.check.is_some()));
        }
    }
    let make = make::take_over(&root, &mut projects);
    projects.extend(make);
    projects
}

impl Project {
    /// This project of the subfolder `name`, as seen from the root.
    fn inside(self, name: &str) -> Option<Self> {
        let quoted = shlex::try_quote(name).ok()?;
        let paths = |paths: Vec<String>| paths.iter().map(|path| format!("{name}/{path}")).collect();
        Some(Self {
            check: self.check.map(|check| format!("cd {quoted} && {check}")),
            setup: self.setup.map(|setup| format!("(cd {quoted} && {setup})")),
            keep: paths(self.keep),
            shared: paths(self.shared),
            folder: name.to_owned(),
            environment: String::new(),
            ..self
        })
    }
}

#[cfg(test)]
mod tests {
    use crate::init::survey::tests::survey_of;

    const PACKAGE: &str = r#"{"scripts": {"test": "jest"}}"#;

    #[test]
    fn several_ecosystems_share_a_repository() {
        let found = survey_of(&[
            ("Cargo.toml", "[workspace]"),
            ("member/Cargo.toml", ""),
            ("package.json", "{}"),
            ("yarn.lock", ""),
            ("web app/package.json", PACKAGE),
            ("web app/package-lock.json", ""),
            ("api/go.mod", ""),
        ]);
        assert_eq!(found.checks, ["cargo test --workspace", "cd 'web app' && npm test", "cd api && go test ./..."]);
        assert_eq!(found.setup.unwrap(), "yarn install --frozen-lockfile && (cd 'web app' && npm ci)");
        assert_eq!(found.shared, ["Cargo.lock", "yarn.lock", "web app/package-lock.json", "api/go.sum"]);
    }

    #[test]
    fn examples_hidden_folders_and_other_repositories_are_not_projects() {
        let found = survey_of(&[
            ("examples/package.json", PACKAGE),
            (".cache/go.mod", ""),
            ("module/.git", ""),
            ("module/Cargo.toml", ""),
        ]);
        assert!(found.checks.is_empty(), "{:?}", found.checks);
    }
}
