//! Rust projects.

use super::{Folder, Project};

pub fn detect(folder: &Folder) -> Option<Project> {
    folder.has("Cargo.toml").then(|| {
        // Where the root is also a package, plain `cargo test` leaves the other members out.
        let is_workspace = folder.toml("Cargo.toml").get("workspace").is_some();
        Project {
            program: "cargo",
            check: Some(if is_workspace { "cargo test --workspace" } else { "cargo test" }.to_owned()),
            keep: vec!["target".to_owned()],
            shared: vec!["Cargo.lock".to_owned()],
            suites: &["cargo test", "cargo nextest"],
            ..Project::default()
        }
    })
}

#[cfg(test)]
mod tests {
    use crate::init::survey::tests::survey_of;

    #[test]
    fn a_workspace_is_tested_whole() {
        let package = survey_of(&[("Cargo.toml", "[package]\n# [workspace]")]);
        assert_eq!([package.checks, package.keep, package.shared], [["cargo test"], ["target"], ["Cargo.lock"]]);
        assert_eq!(survey_of(&[("Cargo.toml", "[package]\n[workspace]")]).checks, ["cargo test --workspace"]);
    }
}
