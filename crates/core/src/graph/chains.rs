//! The longest chain of work that waits on each task, passed on only as far as it changes anything.

use std::collections::BTreeMap;

use super::edit::At;
use super::order::{Moment, Side, Walk};
use super::{Edit, Source};

/// Moments that have gained or lost some of what waits for them.
pub(super) type Stale = Vec<Moment>;

/// Moments by their height, each with the waiting moment that has grown, if that is all. They are taken in waves,
/// lowest first, so that a parent is measured once for all its children.
type Queue = BTreeMap<u32, Vec<(Moment, Option<Moment>)>>;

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

    /// Measures afresh after these tasks have finished, or opened again.
    pub(super) fn rechain_statuses(&mut self, tasks: &[At]) -> Result<(), S::Error> {
        let changed: Vec<_> = tasks.iter().map(|at| Moment(*at, Side::Ends)).collect();
        let reopened: Vec<_> = tasks.iter().copied().filter(|at| !self[*at].status.is_finished()).collect();
        // Their heights were wiped, and cannot tell which of them waits for which.
        let mut walk = Walk::from(if reopened.len() > 1 { &reopened } else { &[] });
        self.walk_on(&mut walk)?;
        self.rechain(&[changed.clone(), walk.order].concat(), changed, Vec::new())
    }

    /// Measures the moments of `order` and then the `stale` ones, and passes on what that changes. The `changed` ones
    /// have new edges or a new weight, whatever their height.
    pub(super) fn rechain(&mut self, order: &[Moment], changed: Vec<Moment>, stale: Stale) -> Result<(), S::Error> {
        let may_have_shrunk = |moment: Moment| !self.slots[moment.0.0].is_new || self.is_over(moment);
        let mut changed: Vec<_> = changed.into_iter().map(|moment| (moment, may_have_shrunk(moment))).collect();
        for moment in order.iter().copied() {
            let (old, new) =
                (self.height(moment), if self.is_over(moment) { 0 } else { self.measure(moment, u32::MAX)? });
            if new != old {
                self.set_height(moment, new);
                changed.push((moment, new < old));
            }
        }
        changed.sort_unstable();
        changed.dedup();
        let mut queue = Queue::new();
        stale.into_iter().for_each(|moment| queue.entry(self.height(moment)).or_default().push((moment, None)));
        for (moment, may_have_shrunk) in changed {
            self.pass_on(moment, may_have_shrunk, &mut queue)?;
        }
        while let Some((_, mut wave)) = queue.pop_first() {
            wave.sort_unstable();
            wave.dedup();
            wave.into_iter().try_for_each(|(moment, grown)| self.adjust(moment, grown, &mut queue))?;
        }
        Ok(())
    }

    fn adjust(&mut self, moment: Moment, grown: Option<Moment>, queue: &mut Queue) -> Result<(), S::Error> {
        let old = self.height(moment);
        let new = match grown {
            _ if self.is_over(moment) => old,
            Some(grown) => self.weight(grown).max(old),
            None => self.measure(moment, old)?,
        };
        if new != old {
            self.set_height(moment, new);
            self.pass_on(moment, new < old, queue)?;
        }
        Ok(())
    }

    fn pass_on(&mut self, moment: Moment, may_have_shrunk: bool, queue: &mut Queue) -> Result<(), S::Error> {
        for earlier in self.before(moment)? {
            let (height, weight) = (self.height(earlier), self.weight(moment));
            if weight > height || (may_have_shrunk && weight < height) {
                queue.entry(height).or_default().push((earlier, (weight > height).then_some(moment)));
            }
        }
        Ok(())
    }
}
