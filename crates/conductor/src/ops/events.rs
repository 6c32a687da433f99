//! `events`: the log, and following it.

use std::ops::ControlFlow;
use std::time::Duration;

use fleetlane_core::event::Event;
use serde::Serialize;

use crate::bells::Bell;
use crate::conduct::SLOW_TIMER;
use crate::find::find_ids;
use crate::{Home, Result};

const PAGE: u32 = 2000;

#[derive(Clone, Debug, Serialize)]
pub struct Logged {
    pub cursor: i64,
    #[serde(flatten)]
    pub event: Event,
}

/// Hands out the events after `since`, of these tasks or of all, until `take` has had enough.
pub fn events(
    home: &mut Home,
    ids: &[String],
    mut since: i64,
    follow: bool,
    mut take: impl FnMut(&[Logged]) -> bool,
) -> Result<()> {
    let tasks = find_ids(&home.store.read()?, ids)?;
    let bell = follow.then(|| Bell::hang(&home.data)).transpose()?;
    loop {
        let page = home.store.read()?.some_events_after(since, (!tasks.is_empty()).then_some(&tasks), PAGE)?;
        let is_last = page.len() < PAGE as usize;
        since = page.last().map_or(since, |(cursor, _)| *cursor);
        if !take(&page.into_iter().map(|(cursor, event)| Logged { cursor, event }).collect::<Vec<_>>()) {
            return Ok(());
        }
        match &bell {
            Some(bell) if is_last => bell.wait(SLOW_TIMER),
            None if is_last => return Ok(()),
            _ => {}
        }
    }
}

/// Calls `look` at once and after every change, until it breaks. It may also ask for a look after some time.
pub fn follow<T>(
    home: &mut Home,
    mut look: impl FnMut(&mut Home) -> Result<ControlFlow<T, Option<Duration>>>,
) -> Result<T> {
    let bell = Bell::hang(&home.data)?;
    loop {
        match look(home)? {
            ControlFlow::Break(result) => return Ok(result),
            ControlFlow::Continue(soon) => bell.wait(soon.unwrap_or(Duration::MAX)),
        }
    }
}
