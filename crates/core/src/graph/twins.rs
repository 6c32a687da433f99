//! Siblings that seem to be one task, added twice.

use std::collections::{BTreeMap, BTreeSet};

use super::edit::At;
use super::order::{Moment, Side};
use super::{Edit, Node, Source};
use crate::task::Status;

/// How many earlier namesakes a task is held against, so that a long chain of them stays cheap.
const NEAREST: usize = 16;

/// What searches for a link share, as thousands of namesakes may each look through the same graph.
#[derive(Default)]
struct Searches {
    count: usize,
    /// For each moment, the last search that came by, and the moments that wait for it.
    moments: Vec<[(usize, Option<Vec<Moment>>); 2]>,
}

impl Searches {
    fn at(&mut self, Moment(at, side): Moment) -> &mut (usize, Option<Vec<Moment>>) {
        self.moments.resize_with(self.moments.len().max(at.0 + 1), Default::default);
        &mut self.moments[at.0][side as usize]
    }
}

impl<S: Source> Edit<'_, S> {
    /// Looks again at every task that is, or was, like one of these.
    pub(super) fn find_twins(&mut self, changed: &[At]) -> Result<(), S::Error> {
        let mut groups: BTreeMap<String, Vec<At>> = BTreeMap::new();
        for at in changed {
            let old = self.stored(*at).map(Node::likenesses).unwrap_or_default();
            for likeness in old.into_iter().chain(self[*at].likenesses()).flatten() {
                groups.entry(likeness).or_default().push(*at);
            }
        }
        let is_empty = self.source.last_number()? == 0;
        let mut earlier: BTreeMap<At, Vec<At>> = BTreeMap::new();
        let mut seen = BTreeSet::new();
        while let Some((likeness, mut group)) = groups.pop_first() {
            if !is_empty {
                group.extend(self.find_all(&self.source.alike(&likeness)?)?);
            }
            if group.len() == 1 && self[group[0]].marks.twin.is_none() {
                continue;
            }
            seen.insert(likeness.clone());
            let likeness = Some(likeness);
            group.retain(|at| !self[*at].status.is_finished() && self[*at].likenesses().contains(&likeness));
            group.sort_by_key(|at| self[*at].number);
            group.dedup();
            for (place, at) in group.iter().enumerate() {
                earlier.entry(*at).or_default().extend(&group[place.saturating_sub(NEAREST)..place]);
                // Freed of its twin by title, it may still have one by ticket.
                let own = self[*at].marks.twin.as_ref().map(|_| self[*at].likenesses()).unwrap_or_default();
                for other in own.into_iter().flatten().filter(|other| !seen.contains(other)) {
                    groups.entry(other).or_default().push(*at);
                }
            }
        }
        let mut searches = Searches::default();
        for (at, earlier) in earlier {
            let twin = self.twin_among(at, earlier, &mut searches)?.map(|twin| self[twin].id.clone());
            if twin != self[at].marks.twin {
                self.change(at).marks.twin = twin;
            }
        }
        Ok(())
    }

    fn twin_among(&mut self, at: At, earlier: Vec<At>, searches: &mut Searches) -> Result<Option<At>, S::Error> {
        if self[at].claimed || self[at].marks.distinct {
            return Ok(None);
        }
        // A twin that has merged meanwhile still counts: the work would be done twice.
        let known = self[at].marks.twin.clone().map_or(Ok(None), |twin| self.find(&twin))?;
        let known = known.filter(|twin| {
            let mut pairs = self[*twin].likenesses().into_iter().zip(self[at].likenesses());
            self[*twin].status != Status::Cancelled && pairs.any(|(one, other)| one.is_some() && one == other)
        });
        for other in known.into_iter().chain(earlier) {
            let same_plan = self[at].marks.plan.is_some() && self[at].marks.plan == self[other].marks.plan;
            if !same_plan && !self.comes_after(at, other, searches)? && !self.comes_after(other, at, searches)? {
                return Ok(Some(other));
            }
        }
        Ok(None)
    }

    /// Whether one task needs another, directly or through unfinished tasks.
    fn comes_after(&mut self, later: At, earlier: At, searches: &mut Searches) -> Result<bool, S::Error> {
        if self[later].needs.contains(&self[earlier].id) {
            return Ok(true);
        }
        let goal = Moment(later, Side::Opens);
        let mut open = vec![Moment(earlier, Side::Ends)];
        searches.count += 1;
        let search = searches.count;
        while let Some(moment) = open.pop() {
            if moment == goal {
                return Ok(true);
            }
            let (seen_by, after) = searches.at(moment);
            // Chains only get shorter on the way.
            if std::mem::replace(seen_by, search) != search
                && !self.is_over(moment)
                && self.height(moment) >= self.height(goal)
            {
                if after.is_none() {
                    *after = Some(self.moments_after(moment)?);
                }
                open.extend(after.iter().flatten());
            }
        }
        Ok(false)
    }
}
