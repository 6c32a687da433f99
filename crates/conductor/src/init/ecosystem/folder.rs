//! A forgiving look at a folder: whatever cannot be read counts as absent.

use std::path::{Path, PathBuf};

use fleetlane_core::paths::Pattern;
use walkdir::{DirEntry, WalkDir};

const NOT_THE_PROJECT: [&str; 14] = [
    "build",
    "dist",
    "docs",
    "env",
    "example",
    "examples",
    "fixtures",
    "node_modules",
    "site-packages",
    "target",
    "testdata",
    "third_party",
    "vendor",
    "venv",
];
const SEARCH_DEPTH: usize = 4;

pub struct Folder<'a> {
    path: PathBuf,
    installed: &'a dyn Fn(&str) -> bool,
}

impl<'a> Folder<'a> {
    pub fn new(path: &Path, installed: &'a dyn Fn(&str) -> bool) -> Self {
        Self { path: path.to_owned(), installed }
    }

    pub fn can_run(&self, program: &str) -> bool {
        (self.installed)(program)
    }

    pub fn has(&self, name: impl AsRef<Path>) -> bool {
        self.path.join(name).exists()
    }

    pub fn read(&self, name: impl AsRef<Path>) -> String {
        let bytes = std::fs::read(self.path.join(name)).unwrap_or_default();
        String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').to_owned()
    }

    pub fn toml(&self, name: &str) -> toml::Value {
        toml::Value::Table(self.read(name).parse().unwrap_or_default())
    }

    /// The folders just below, where their names can stand in a command and a path pattern.
    pub fn subfolders(&self) -> Vec<(String, Self)> {
        let named = self.walk(1).filter(|entry| entry.file_type().is_dir()).filter_map(|entry| {
            let name = entry.file_name().to_str().filter(|name| !name.starts_with('-'))?;
            name.parse::<Pattern>().ok().filter(|pattern| !pattern.has_wildcards())?;
            Some((name.to_owned(), Self::new(entry.path(), self.installed)))
        });
        named.collect()
    }

    /// The relative paths of nearby files whose name is `wanted`.
    pub fn find(&self, wanted: impl Fn(&str) -> bool) -> Vec<PathBuf> {
        self.walk(SEARCH_DEPTH)
            .filter(|entry| entry.file_type().is_file() && entry.file_name().to_str().is_some_and(&wanted))
            .filter_map(|entry| Some(entry.path().strip_prefix(&self.path).ok()?.to_owned()))
            .collect()
    }

    fn walk(&self, depth: usize) -> impl Iterator<Item = DirEntry> {
        let walk = WalkDir::new(&self.path).min_depth(1).max_depth(depth).sort_by_file_name();
        walk.into_iter().filter_entry(is_the_projects_own).flatten()
    }
}

fn is_the_projects_own(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    let is_repository = entry.file_type().is_dir() && entry.path().join(".git").exists();
    !(name.starts_with('.') || NOT_THE_PROJECT.contains(&&*name) || is_repository)
}
