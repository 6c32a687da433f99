//! Python projects. A fresh worktree has no environment, and the operator's own may hold an editable install of
//! their checkout, so every command here makes sure that it imports the worktree's code.

use toml::Value;

use super::python_tests::{self, Suite};
use super::{Folder, Project};

const MANIFESTS: [&str; 3] = ["pyproject.toml", "setup.py", "setup.cfg"];
const REQUIREMENTS: [&str; 5] = [
    "requirements.txt",
    "requirements-dev.txt",
    "requirements-test.txt",
    "dev-requirements.txt",
    "test-requirements.txt",
];

pub fn detect(folder: &Folder) -> Option<Project> {
    let manifests: Vec<_> = MANIFESTS.into_iter().chain(REQUIREMENTS).filter(|name| folder.has(name)).collect();
    if manifests.is_empty() && !python_tests::in_usual_place(folder) {
        return None;
    }
    let text: String = manifests.iter().map(|name| folder.read(name)).collect();
    let suite = python_tests::find(folder, &text);
    let pytest = matches!(suite, Some(Suite::Pytest));
    let pyproject = folder.toml("pyproject.toml");

    let project = if folder.has("uv.lock") {
        uv(folder, &pyproject, pytest)
    } else if folder.has("poetry.lock") || at(&pyproject, "tool.poetry").is_some() {
        poetry(&pyproject)
    } else {
        pip(folder, &pyproject, pytest)
    };
    let has_venv = project.setup.is_some();
    let check = suite.map(|suite| match (suite, has_venv) {
        (Suite::Pytest, true) => "python -m pytest".to_owned(),
        (Suite::Pytest, false) => "pytest".to_owned(),
        (Suite::Python(arguments), true) => format!("python {arguments}"),
        (Suite::Python(arguments), false) => format!("python3 {arguments}"),
    });
    Some(Project {
        check: check.map(|check| format!("{} {check}", project.environment)),
        keep: has_venv.then(|| ".venv".to_owned()).into_iter().collect(),
        suites: &["pytest", "unittest", "tox", "manage.py test"],
        ..project
    })
}

fn uv(folder: &Folder, pyproject: &Value, pytest: bool) -> Project {
    let mut flags = String::new();
    if at(pyproject, "tool.uv.workspace").is_some() {
        flags += " --all-packages";
    }
    match (with_pytest(pyproject, "dependency-groups"), with_pytest(pyproject, "project.optional-dependencies")) {
        (Some(("dev", _)), _) | (None, None) => {}
        (Some((group, _)), _) => flags += &format!(" --group {group}"),
        (None, Some((extra, _))) => flags += &format!(" --extra {extra}"),
    }
    let borrowed = if pytest && !folder.read("uv.lock").contains("name = \"pytest\"") { " --with pytest" } else { "" };
    Project {
        program: "uv",
        setup: Some(format!("uv sync --frozen{flags}")),
        environment: format!("uv run --locked{flags}{borrowed}"),
        shared: vec!["uv.lock".to_owned()],
        ..Project::default()
    }
}

fn poetry(pyproject: &Value) -> Project {
    // Poetry would install into an active environment, which is the operator's.
    let poetry = "env -u VIRTUAL_ENV POETRY_VIRTUALENVS_IN_PROJECT=true poetry";
    let extra = with_pytest(pyproject, "project.optional-dependencies").map(|(extra, _)| format!(" --extras {extra}"));
    Project {
        program: "poetry",
        setup: Some(format!("{poetry} install{}", extra.unwrap_or_default())),
        environment: format!("{poetry} run"),
        shared: vec!["poetry.lock".to_owned()],
        ..Project::default()
    }
}

fn pip(folder: &Folder, pyproject: &Value, pytest: bool) -> Project {
    let mut wanted: Vec<_> =
        REQUIREMENTS.iter().filter(|name| folder.has(name)).flat_map(|name| ["-r", name]).collect();
    let dependencies = strings(at(pyproject, "project.dependencies"));
    let is_legacy = ["setup.py", "setup.cfg"].iter().any(|name| folder.read(name).contains("install_requires"));
    if is_legacy || (pyproject.get("build-system").is_some() && !dependencies.is_empty()) {
        wanted.extend(["-e", "."]);
    } else {
        wanted.extend(dependencies);
    }
    let tools = with_pytest(pyproject, "dependency-groups").or(with_pytest(pyproject, "project.optional-dependencies"));
    wanted.extend(strings(tools.map(|(_, list)| list)));
    if pytest && tools.is_none() && !(wanted.is_empty() && folder.can_run("pytest")) {
        wanted.push("pytest");
    }

    // PYTHONPATH comes before every installed package, editable or not.
    let path = if folder.has("src") { "PYTHONPATH=src:." } else { "PYTHONPATH=." };
    // Before 3.13, venv does not hide its folder from git.
    let setup = shlex::try_join(wanted).ok().filter(|wanted| !wanted.is_empty()).map(|wanted| {
        format!("python3 -m venv .venv && echo '*' > .venv/.gitignore && .venv/bin/pip install -q {wanted}")
    });
    let environment = if setup.is_some() { format!(". .venv/bin/activate && {path}") } else { path.to_owned() };
    Project { program: "python3", setup, environment, ..Project::default() }
}

fn at<'a>(value: &'a Value, path: &str) -> Option<&'a Value> {
    path.split('.').try_fold(value, |value, key| value.get(key))
}

fn strings(list: Option<&Value>) -> Vec<&str> {
    list.and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str).collect()
}

/// The group or extra under `path` that brings pytest, if its name is safe in a command.
fn with_pytest<'a>(pyproject: &'a Value, path: &str) -> Option<(&'a str, &'a Value)> {
    at(pyproject, path)?.as_table()?.iter().map(|(name, list)| (name.as_str(), list)).find(|(name, list)| {
        name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
            && strings(Some(list)).iter().any(|dependency| dependency.starts_with("pytest"))
    })
}

#[cfg(test)]
mod tests {
    use crate::init::survey::tests::{survey_of, survey_without};

    const TEST: (&str, &str) = ("tests/test_a.py", "def test_a(): ...");

    #[test]
    fn uv_is_told_where_pytest_comes_from() {
        for (pyproject, lock, flags) in [
            ("[dependency-groups]\ndev = ['pytest>=8']", "name = \"pytest\"", ""),
            ("[dependency-groups]\ntest = ['pytest']", "name = \"pytest\"", " --group test"),
            ("[project.optional-dependencies]\ndev = ['pytest']", "name = \"pytest\"", " --extra dev"),
            ("[tool.uv.workspace]", "", " --all-packages --with pytest"),
        ] {
            let found = survey_of(&[("pyproject.toml", pyproject), ("uv.lock", lock), TEST]);
            assert_eq!(found.checks, [format!("uv run --locked{flags} python -m pytest")]);
            assert_eq!([found.keep, found.shared], [[".venv"], ["uv.lock"]]);
        }
    }

    #[test]
    fn poetry_gets_an_environment_inside_the_worktree() {
        let found = survey_of(&[("pyproject.toml", "[tool.poetry]"), TEST]);
        let poetry = "env -u VIRTUAL_ENV POETRY_VIRTUALENVS_IN_PROJECT=true poetry";
        assert_eq!(found.setup.unwrap(), format!("{poetry} install"));
        assert_eq!(found.checks, [format!("{poetry} run python -m pytest")]);
    }

    #[test]
    fn a_src_layout_without_dependencies_needs_only_its_path() {
        let files = [("pyproject.toml", "[project]"), ("src/a/__init__.py", ""), TEST];
        let found = survey_of(&files);
        assert_eq!((found.checks, found.setup), (vec!["PYTHONPATH=src:. pytest".to_owned()], None));
        assert!(survey_without(&["pytest"], &files).setup.unwrap().ends_with("pip install -q pytest"));
    }

    #[test]
    fn dependencies_go_into_the_worktrees_own_environment() {
        for (manifest, wanted) in [
            (("requirements.txt", "six"), "-r requirements.txt pytest"),
            (("pyproject.toml", "[project]\ndependencies = ['six>=1']"), "'six>=1' pytest"),
            (("pyproject.toml", "[build-system]\n[project]\ndependencies = ['six']"), "-e . pytest"),
            (("pyproject.toml", "[dependency-groups]\ndev = ['pytest', 'six']"), "pytest six"),
        ] {
            let found = survey_of(&[manifest, TEST]);
            assert_eq!(found.setup.unwrap().split_once(".venv/bin/pip install -q ").unwrap().1, wanted);
            assert_eq!(found.checks, [". .venv/bin/activate && PYTHONPATH=. python -m pytest"]);
        }
    }
}
