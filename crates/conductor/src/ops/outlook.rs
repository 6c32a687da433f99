//! What would keep new workers from starting, told before any lane has met it.

use fleetlane_core::event::some_of;
use fleetlane_core::lane::Way;

use crate::execute::uncommitted_instructions;
use crate::view::{Notice, Viewer};
use crate::{Home, Result, billing, repos};

/// All that holds for the fleet as a whole.
pub fn notices(home: &mut Home) -> Result<Vec<Notice>> {
    Viewer::new(home.store.read()?.with_fleet()?, &home.data)?.notices()
}

/// The same, the bill's warnings, and unless they are `excused` the uncommitted instructions. It only looks.
pub fn outlook(home: &mut Home, excused: bool) -> Result<Vec<Notice>> {
    let config = home.config()?;
    let mut txn = home.store.read()?;
    let (txn, fleet) = txn.with_fleet()?;
    let mut notices = Viewer::new((txn, fleet), &home.data)?.notices_under(config.limits.budget)?;
    for warning in billing::warnings(&config) {
        notices.push(Notice { next_action: Some(warning.hint), ..Notice::new("billing", warning.message, &[]) });
    }
    for repository in [None].into_iter().chain(config.repositories().map(Some)).filter(|_| !excused) {
        // A repository that cannot answer is told of with its own tasks.
        let paths = repos::open(&home.repo, &repository).and_then(|repo| uncommitted_instructions(&repo));
        let Some(paths) = paths.ok().filter(|paths| !paths.is_empty()) else { continue };
        let place = repository.map(|repository| format!(" in {}", repository.name)).unwrap_or_default();
        let text = format!("every new lane{place} is held while these are uncommitted: {}", some_of(&paths));
        notices.push(Notice::new("instructions", text, &Way::around_instructions()));
    }
    Ok(notices)
}
