//! JavaScript projects.

use std::path::Path;

use serde_json::Value;

use super::{Folder, Project};

/// npm comes last: a stray `npm install` often leaves its lockfile beside the real one.
const LOCKFILES: [(&str, &str); 4] =
    [("pnpm", "pnpm-lock.yaml"), ("yarn", "yarn.lock"), ("npm", "npm-shrinkwrap.json"), ("npm", "package-lock.json")];

pub fn detect(folder: &Folder) -> Option<Project> {
    let package = manifest(folder, Path::new("package.json"))?;
    let declared = package["packageManager"].as_str().and_then(|text| text.split_once('@'));
    let declared = declared.and_then(|(name, _)| LOCKFILES.iter().find(|(program, _)| *program == name));
    let locked =
        LOCKFILES.iter().find(|(program, file)| declared.is_none_or(|(name, _)| name == program) && folder.has(file));
    let program = locked.or(declared).map_or("npm", |(program, _)| *program);

    let is_workspace = !package["workspaces"].is_null() || folder.has("pnpm-workspace.yaml");
    let has_dependencies = ["dependencies", "devDependencies"].iter().any(|key| package[key].is_object());
    let setup =
        (locked.is_some() || is_workspace || has_dependencies).then(|| install(folder, program, locked.is_some()));
    let check = match test_script(&package) {
        // Without this, react-scripts watches for changes and never exits.
        Some(script) if script.contains("react-scripts") => Some(format!("CI=true {program} test")),
        Some(_) => Some(format!("{program} test")),
        None if is_workspace => test_members(folder, program).map(str::to_owned),
        None => None,
    };
    Some(Project {
        program,
        check,
        setup: setup.map(str::to_owned),
        keep: setup.map(|_| "node_modules".to_owned()).into_iter().collect(),
        shared: locked.map(|(_, file)| (*file).to_owned()).into_iter().collect(),
        suites: &["npm test", "pnpm test", "yarn test", "jest", "vitest", "mocha"],
        ..Project::default()
    })
}

fn manifest(folder: &Folder, path: &Path) -> Option<Value> {
    serde_json::from_str(&folder.read(path)).ok()
}

fn test_script(package: &Value) -> Option<&str> {
    let script = package["scripts"]["test"].as_str()?;
    (!script.trim().is_empty() && !script.contains("no test specified")).then_some(script)
}

/// An install that writes no lockfile, since that would become part of every lane's change.
fn install(folder: &Folder, program: &str, is_locked: bool) -> &'static str {
    match (program, is_locked) {
        ("yarn", _) if folder.has(".yarnrc.yml") || folder.read("yarn.lock").contains("__metadata:") => {
            "yarn install --immutable"
        }
        ("yarn", true) => "yarn install --frozen-lockfile",
        ("yarn", false) => "yarn install --no-lockfile",
        ("pnpm", true) => "pnpm install --frozen-lockfile",
        ("pnpm", false) => "pnpm install --no-lockfile",
        (_, true) => "npm ci",
        (_, false) => "npm install --no-package-lock",
    }
}

/// These commands also pass when no member has tests, so one must have some.
fn test_members(folder: &Folder, program: &str) -> Option<&'static str> {
    let manifests = folder.find(|name| name == "package.json");
    manifests.iter().filter_map(|path| manifest(folder, path)).find(|member| test_script(member).is_some())?;
    match program {
        "npm" => Some("npm test --workspaces --if-present"),
        "pnpm" => Some("pnpm --recursive test"),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use crate::init::survey::tests::survey_of;

    const PACKAGE: (&str, &str) =
        ("package.json", r#"{"scripts": {"test": "jest"}, "devDependencies": {"jest": "*"}}"#);

    #[test]
    fn the_lockfile_picks_the_manager_and_its_frozen_install() {
        for (lockfile, text, check, setup) in [
            ("package-lock.json", "", "npm test", "npm ci"),
            ("pnpm-lock.yaml", "", "pnpm test", "pnpm install --frozen-lockfile"),
            ("yarn.lock", "# yarn lockfile v1", "yarn test", "yarn install --frozen-lockfile"),
            ("yarn.lock", "__metadata:\n  version: 8", "yarn test", "yarn install --immutable"),
        ] {
            let found = survey_of(&[PACKAGE, (lockfile, text)]);
            assert_eq!(found.setup.unwrap(), setup);
            assert_eq!([found.checks, found.keep, found.shared], [[check], ["node_modules"], [lockfile]]);
        }
        assert_eq!(survey_of(&[PACKAGE]).setup.unwrap(), "npm install --no-package-lock");
    }

    #[test]
    fn the_declared_manager_outweighs_a_stray_lockfile() {
        let package = r#"{"packageManager": "yarn@1.22.0", "scripts": {"test": "jest"}}"#;
        let found = survey_of(&[("package.json", package), ("pnpm-lock.yaml", ""), ("yarn.lock", "")]);
        assert_eq!([found.checks, found.shared], [["yarn test"], ["yarn.lock"]]);
    }

    #[test]
    fn a_placeholder_or_a_broken_manifest_is_no_check() {
        let placeholder = r#"{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}"#;
        for package in [placeholder, r#"{"scripts": {"test": ""}}"#, r#"{"workspaces": ["*"]}"#, "[]", "{"] {
            assert!(survey_of(&[("package.json", package)]).checks.is_empty(), "{package}");
        }
    }

    #[test]
    fn a_workspace_without_a_script_of_its_own_tests_its_members() {
        let found = survey_of(&[("package.json", r#"{"workspaces": ["p/*"]}"#), ("p/a/package.json", PACKAGE.1)]);
        assert_eq!(found.checks, ["npm test --workspaces --if-present"]);
    }
}
