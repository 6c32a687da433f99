//! The bare repository.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};

pub struct Git {
    pub path: PathBuf,
    answers: RefCell<HashMap<String, Option<String>>>,
}

impl Git {
    pub fn new(path: PathBuf) -> Self {
        Self { path, answers: RefCell::default() }
    }

    fn attempt(&self, arguments: &[&str], input: &str) -> Result<String, String> {
        let mut git = Command::new("git");
        git.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).env("GIT_CONFIG_NOSYSTEM", "1");
        git.args(["-c", "user.name=GitHub", "-c", "user.email=noreply@example.invalid", "--git-dir"]).arg(&self.path);
        git.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = git.spawn().unwrap();
        child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
        let output = child.wait_with_output().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).trim().to_owned();
        if output.status.success() { Ok(text(&output.stdout)) } else { Err(text(&output.stderr)) }
    }

    pub fn run(&self, arguments: &[&str]) -> String {
        self.attempt(arguments, "").unwrap_or_else(|error| panic!("git {arguments:?}: {error}"))
    }

    /// For questions about commits by id, whose answers never change.
    pub fn ask(&self, arguments: &[&str]) -> Option<String> {
        let mut answers = self.answers.borrow_mut();
        answers.entry(arguments.join("\0")).or_insert_with(|| self.attempt(arguments, "").ok()).clone()
    }

    pub fn branches(&self) -> BTreeMap<String, String> {
        let listed = self.run(&["for-each-ref", "--format=%(refname:lstrip=2) %(objectname)", "refs/heads"]);
        listed.lines().filter_map(|line| line.split_once(' ')).map(|(name, sha)| (name.into(), sha.into())).collect()
    }

    pub fn contains(&self, commit: &str, ancestor: &str) -> bool {
        self.ask(&["merge-base", "--is-ancestor", ancestor, commit]).is_some()
    }

    /// What `head` has and `base` lacks, oldest first.
    pub fn between(&self, base: &str, head: &str) -> Vec<String> {
        let listed = self.ask(&["rev-list", "--reverse", "--topo-order", &format!("{base}..{head}")]);
        listed.unwrap().lines().map(str::to_owned).collect()
    }

    pub fn show(&self, commit: &str, format: &str) -> String {
        self.ask(&["log", "-1", &format!("--format={format}"), commit]).unwrap()
    }

    /// Nothing, if they conflict.
    pub fn merge(&self, parents: &[&str], base: &str, head: &str, message: &str) -> Option<String> {
        Some(self.commit(&self.ask(&["merge-tree", "--write-tree", base, head])?, parents, message))
    }

    pub fn rebase(&self, base: &str, head: &str) -> Option<String> {
        let mut plain = self.between(base, head).into_iter().filter(|commit| !self.show(commit, "%P").contains(' '));
        plain.try_fold(base.to_owned(), |onto, commit| {
            let tree = self.ask(&["merge-tree", "--write-tree", &format!("--merge-base={commit}^"), &onto, &commit])?;
            Some(self.commit(&tree, &[&onto], &self.show(&commit, "%B")))
        })
    }

    fn commit(&self, tree: &str, parents: &[&str], message: &str) -> String {
        let parents = parents.iter().flat_map(|parent| ["-p", parent]);
        self.ask(&["commit-tree", tree, "-m", message].into_iter().chain(parents).collect::<Vec<_>>()).unwrap()
    }

    /// Whether the branch was still at `old`, and has moved.
    pub fn advance(&self, branch: &str, old: &str, new: &str) -> bool {
        self.attempt(&["update-ref", &format!("refs/heads/{branch}"), new, old], "").is_ok()
    }

    pub fn commit_file(&self, branch: &str, parent: Option<&str>, path: &str, text: &str) {
        let data = |text: &str| format!("data {}\n{text}\n", text.len());
        let from = parent.map(|parent| format!("from {parent}\n")).unwrap_or_default();
        let head = format!("commit refs/heads/{branch}\ncommitter Colleague <colleague@example.invalid> now\n");
        let stream = format!("{head}{}{from}M 644 inline {path}\n{}", data(&format!("Change {path}")), data(text));
        self.attempt(&["fast-import", "--quiet", "--date-format=now"], &stream).unwrap();
    }
}
