//! What polling costs, and the kept replies that make asking again free.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use fleetlane_core::forge::Spent;
use ureq::http::HeaderMap;

const MOST_KEPT: usize = 64;

#[derive(Default)]
pub(crate) struct Meter(Mutex<State>);

#[derive(Default)]
struct State {
    spent: Spent,
    kept: HashMap<String, (HeaderMap, String)>,
}

impl Meter {
    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn charge(&self, points: u32, hourly: Option<u32>) {
        let spent = &mut self.state().spent;
        *spent = Spent { points: spent.points.saturating_add(points), hourly: hourly.or(spent.hourly) };
    }

    pub fn take(&self) -> Spent {
        let spent = &mut self.state().spent;
        Spent { points: std::mem::take(&mut spent.points), hourly: spent.hourly }
    }

    pub(super) fn kept(&self, url: &str) -> Option<(HeaderMap, String)> {
        self.state().kept.get(url).cloned()
    }

    pub(super) fn keep(&self, url: &str, headers: &HeaderMap, body: &str) {
        let kept = &mut self.state().kept;
        if kept.len() >= MOST_KEPT {
            kept.clear();
        }
        kept.insert(url.to_owned(), (headers.clone(), body.to_owned()));
    }
}
