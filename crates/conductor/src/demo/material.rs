//! The demo's repository: a small project, its backlog and scripted agents.

macro_rules! embed {
    ($($path:literal,)*) => {
        &[$(($path, include_str!(concat!("project/", $path)))),*]
    };
}

/// Each file's path in the scratch repository, and its contents. None needs to be executable.
pub const FILES: &[(&str, &str)] = embed![
    "README.md",
    "agents/drafts/lib/median.sh",
    "agents/drafts/lib/scale.sh",
    "agents/drafts/tests/scale.sh",
    "agents/safety-review.sh",
    "agents/solutions/lib/bars.sh",
    "agents/solutions/lib/mean.sh",
    "agents/solutions/lib/median.sh",
    "agents/solutions/lib/range.sh",
    "agents/solutions/lib/scale.sh",
    "agents/solutions/lib/sort.sh",
    "agents/solutions/lib/sum.sh",
    "agents/solutions/lib/summary.sh",
    "agents/solutions/tests/bars.sh",
    "agents/solutions/tests/mean.sh",
    "agents/solutions/tests/median.sh",
    "agents/solutions/tests/range.sh",
    "agents/solutions/tests/scale.sh",
    "agents/solutions/tests/sort.sh",
    "agents/solutions/tests/sum.sh",
    "agents/solutions/tests/summary.sh",
    "agents/tests-review.sh",
    "agents/worker.sh",
    "fleetlane.toml",
    "lib/count.sh",
    "tally.sh",
    "tasks/bars.md",
    "tasks/mean.md",
    "tasks/median.md",
    "tasks/range.md",
    "tasks/scale.md",
    "tasks/sort.md",
    "tasks/sum.md",
    "tasks/summary.md",
    "test.sh",
    "tests/count.sh",
];

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;
    use std::path::Path;

    use fleetlane_core::config::{self, Config};
    use fleetlane_core::task;

    use super::*;

    fn file(path: &str) -> Option<&'static str> {
        FILES.iter().find(|(name, _)| *name == path).map(|(_, text)| *text)
    }

    #[test]
    fn every_file_of_the_project_is_embedded() {
        let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/demo/project");
        for entry in walkdir::WalkDir::new(&root).into_iter().map(Result::unwrap) {
            let path = entry.path().strip_prefix(&root).unwrap().to_str().unwrap();
            let is_hidden = entry.file_name().to_string_lossy().starts_with('.');
            assert!(entry.file_type().is_dir() || is_hidden || file(path).is_some(), "{path}");
        }
    }

    #[test]
    fn every_role_has_its_script() {
        for role in Config::parse(file(config::FILE_NAME).unwrap()).unwrap().roles.values() {
            assert!(file(role.command[1].strip_prefix("{root}/").unwrap()).is_some(), "{role:?}");
        }
    }

    #[test]
    fn every_task_is_complete_and_writes_files_of_its_own() {
        let mut written = BTreeSet::new();
        for (path, text) in FILES {
            let Some(name) = path.strip_prefix("tasks/") else { continue };
            let task = task::parse(name.trim_end_matches(".md"), text).unwrap();
            assert!(!task.goal.is_empty() && !task.criteria.is_empty(), "{path}");
            assert!(task.needs.iter().all(|need| file(&format!("tasks/{need}.md")).is_some()), "{path}");
            for pattern in task.writes {
                assert!(file(&format!("agents/solutions/{pattern}")).is_some(), "{pattern}");
                assert!(written.insert(pattern.to_string()), "{pattern}");
            }
        }
        assert_eq!(written.len(), FILES.iter().filter(|(path, _)| path.starts_with("agents/solutions/")).count());
    }
}
