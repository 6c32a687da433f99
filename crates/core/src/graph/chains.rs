//! The longest chain of work that waits on each task, passed on only as far as it changes anything.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::order::{Moment, Side};
use super::{Edit, Source};

/// Moments that have gained or lost some of what waits for them.
pub(super) type Stale = Vec<Moment>;

/// Lowest first, so that a moment is seldom changed twice. With the waiting moment that has grown, if that is all.
type Queue = BinaryHeap<Reverse<(u32, Moment, Option<Moment>)>>;

impl<S: Source> Edit<'_, S> {
    pub(super) fn height(&self, Moment(at, side): Moment) -> u32 {
        if side == Side::Opens { self[at].reach } else { self[at].chain }
    }

    /// The height that a moment gives those that it waits for.
    fn weight(&self, moment @ Moment(at, side): Moment) -> u32 {
        match side {
            Side::Opens => self.height(moment),
            Side::Ends if self[at].status.is_finished() => 0,
            Side::Ends => self.height(moment) + u32::from(!self[at].is_folder()),
        }
    }

    pub(super) fn is_over(&self, Moment(at, side): Moment) -> bool {
        side == Side::Ends && self[at].status.is_finished()
    }

    /// Stops once it has found `enough`. The newest are looked at first, since they finish last.
    fn measure(&mut self, moment: Moment, enough: u32) -> Result<u32, S::Error> {
        let mut height = 0;
        for (id, side) in self.after(moment)?.into_iter().rev() {
            height = height.max(self.find(&id)?.map_or(0, |at| self.weight(Moment(at, side))));
            if height >= enough {
                return Ok(enough);
            }
        }
        Ok(height)
    }

    fn set_height(&mut self, Moment(at, side): Moment, height: u32) {
        let node = self.change(at);
        *(if side == Side::Opens { &mut node.reach } else { &mut node.chain }) = height;
    }

    /// Measures the `changed` moments in their order, then the `stale` ones, and passes on what that changes.
    pub(super) fn rechain(&mut self, changed: &[Moment], stale: Stale) -> Result<(), S::Error> {
        for moment in changed {
            let height = if self.is_over(*moment) { 0 } else { self.measure(*moment, u32::MAX)? };
            self.set_height(*moment, height);
        }
        let mut queue: Queue = stale.into_iter().map(|moment| Reverse((self.height(moment), moment, None))).collect();
        for moment in changed {
            self.pass_on(*moment, !self.slots[moment.0.0].is_new || self.is_over(*moment), &mut queue)?;
        }
        while let Some(Reverse((_, moment, grown))) = queue.pop() {
            let old = self.height(moment);
            let new = match grown {
                _ if self.is_over(moment) => continue,
                Some(grown) => self.weight(grown).max(old),
                None => self.measure(moment, old)?,
            };
            if new != old {
                self.set_height(moment, new);
                self.pass_on(moment, new < old, &mut queue)?;
            }
        }
        Ok(())
    }

    fn pass_on(&mut self, moment: Moment, may_have_shrunk: bool, queue: &mut Queue) -> Result<(), S::Error> {
        for earlier in self.before(moment)? {
            let height = self.height(earlier);
            if self.weight(moment) > height {
                queue.push(Reverse((height, earlier, Some(moment))));
            } else if may_have_shrunk && self.weight(moment) < height {
                queue.push(Reverse((height, earlier, None)));
            }
        }
        Ok(())
    }
}
