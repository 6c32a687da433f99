//! Go projects. Go keeps its caches outside the worktree, so there is nothing to set up or keep.

use super::{Folder, Project};

pub fn detect(folder: &Folder) -> Option<Project> {
    let (check, shared) = if folder.has("go.work") {
        // `./...` stops at each module's border.
        ("go test $(go list -m -f '{{.Path}}/...')", vec!["go.work.sum".to_owned(), "**/go.sum".to_owned()])
    } else if folder.has("go.mod") {
        ("go test ./...", vec!["go.sum".to_owned()])
    } else {
        return None;
    };
    let suites = &["go test", "gotestsum"];
    Some(Project { program: "go", check: Some(check.to_owned()), shared, suites, ..Project::default() })
}

#[cfg(test)]
mod tests {
    use crate::init::survey::tests::survey_of;

    #[test]
    fn a_workspace_has_one_check_for_all_its_modules() {
        let found = survey_of(&[("go.work", ""), ("a/go.mod", ""), ("b/go.mod", "")]);
        assert_eq!(found.checks, ["go test $(go list -m -f '{{.Path}}/...')"]);
        assert_eq!(found.shared, ["go.work.sum", "**/go.sum"]);
    }
}
