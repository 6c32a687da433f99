//! `demo`: a scratch repository with a small project, a backlog and scripted agents.

mod material;

use std::fs;

use fleetlane_git::Repo;

use crate::ops::{self, Add};
use crate::place::new_folder;
use crate::{Home, Result};

/// Makes the repository, with its tasks queued. It is left in place, for a person to look at.
pub fn prepare() -> Result<Home> {
    let root = new_folder(&std::env::temp_dir(), "fleetlane-demo")?;
    for (name, contents) in material::FILES {
        let path = root.join(name);
        fs::create_dir_all(path.parent().unwrap_or(&root))?;
        fs::write(path, contents)?;
    }
    Repo::create(&root, "main", "Fleetlane demo", "demo@fleetlane.invalid")?;
    let mut home = Home::open(&root)?;
    ops::add(&mut home, &Add { inputs: vec![root.join("tasks").to_string_lossy().into_owned()], ..Add::default() })?;
    Ok(home)
}
