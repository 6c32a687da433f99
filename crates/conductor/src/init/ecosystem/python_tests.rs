//! Which program finds all of a Python project's tests.

use std::path::{Path, PathBuf};

use super::Folder;

pub enum Suite {
    Pytest,
    /// The arguments of `python`.
    Python(String),
}

/// Whether there are tests at the top or in a folder for tests, which makes a project even without a manifest.
pub fn in_usual_place(folder: &Folder) -> bool {
    let files = folder.find(|name| name.starts_with("test_") && name.ends_with(".py"));
    files.iter().any(|file| file.components().count() == 1 || file.starts_with("tests") || file.starts_with("test"))
}

pub fn find(folder: &Folder, manifests: &str) -> Option<Suite> {
    let files = folder.find(|name| {
        name.ends_with(".py") && (name.starts_with("test_") || name.ends_with("_test.py") || name == "tests.py")
    });
    if manifests.contains("pytest") || folder.has("pytest.ini") {
        return Some(Suite::Pytest);
    }
    if files.is_empty() {
        return None;
    }
    if folder.has("manage.py") {
        return Some(Suite::Python("manage.py test".to_owned()));
    }
    Some(unittest(folder, &files).map_or(Suite::Pytest, Suite::Python))
}

/// unittest passes silently over tests that it cannot find, so it is chosen only if it finds every one.
fn unittest(folder: &Folder, files: &[PathBuf]) -> Option<String> {
    let is_unittest = |file: &PathBuf| {
        let text = folder.read(file);
        let is_discovered = file.file_name().is_some_and(|name| name.to_string_lossy().starts_with("test"));
        is_discovered && text.contains("unittest") && !text.contains("pytest") && !text.contains("\ndef test")
    };
    let is_reached_from = |start: &str| {
        files.iter().all(|file| {
            let mut packages = file.ancestors().skip(1).take_while(|parent| *parent != Path::new(start));
            file.starts_with(start) && packages.all(|package| folder.has(package.join("__init__.py")))
        })
    };
    if !files.iter().all(is_unittest) {
        return None;
    }
    Some(match ["", "tests", "test", "src"].into_iter().find(|start| is_reached_from(start))? {
        "" => "-m unittest discover".to_owned(),
        start => format!("-m unittest discover -s {start}"),
    })
}

#[cfg(test)]
mod tests {
    use crate::init::survey::tests::survey_of;

    const CASE: &str = "import unittest\nclass T(unittest.TestCase): ...";

    #[test]
    fn unittest_is_chosen_only_where_it_finds_every_test() {
        for (other, command) in [
            (("README", ""), "python3 -m unittest discover -s tests"),
            (("tests/__init__.py", ""), "python3 -m unittest discover"),
            (("tests/no_package/test_b.py", CASE), "pytest"),
            (("tests/b_test.py", CASE), "pytest"),
            (("tests/test_b.py", "from unittest import mock\ndef test_b(): ..."), "pytest"),
            (("manage.py", ""), "python3 manage.py test"),
        ] {
            assert_eq!(survey_of(&[("tests/test_a.py", CASE), other]).checks, [format!("PYTHONPATH=. {command}")]);
        }
    }

    #[test]
    fn a_project_without_tests_has_no_check() {
        assert!(survey_of(&[("setup.py", ""), ("venv/lib/test_a.py", CASE)]).checks.is_empty());
    }
}
