//! A run that is only foreseen.

use fleetlane_conductor::ops::{DryRun, Turn};
use fleetlane_core::event::count;

use super::page::{DIM, PLAIN, Page, WARNING, cell, list};

const TURNS_SHOWN: usize = 200;

impl Page {
    pub fn dry_run(&mut self, DryRun { workers, order, waits }: &DryRun) {
        if order.is_empty() && waits.is_empty() {
            return self.line("No task is queued. A draft needs fleetlane queue ID, and a new task fleetlane add.");
        }
        if !order.is_empty() {
            let workers = count(*workers as usize, "worker");
            self.heading(format!("The order, with {workers}, if every lane passes and takes as long as the others"));
        }
        let mut round = 0;
        let row = |Turn { start, title }: &Turn| {
            let is_first = std::mem::replace(&mut round, start.round) != start.round;
            let notes = [
                start.under_way.then(|| "claimed already".to_owned()),
                start.after.as_ref().map(|task| format!("after {task}")),
                start
                    .collision
                    .as_ref()
                    .map(|clash| format!("collides with {}: both may write {}", clash.with, clash.path)),
            ];
            vec![
                cell(DIM, if is_first { start.round.to_string() } else { String::new() }),
                cell(PLAIN, &start.id),
                cell(PLAIN, title),
                cell(
                    if start.collision.is_some() { WARNING } else { DIM },
                    list(&notes.into_iter().flatten().collect::<Vec<_>>()),
                ),
            ]
        };
        self.table(2, order.iter().take(TURNS_SHOWN).map(row));
        if order.len() > TURNS_SHOWN {
            self.styled(2, DIM, format!("and {} more: --json has them all", order.len() - TURNS_SHOWN));
        }
        if !waits.is_empty() {
            self.heading("Would not start");
            self.most_pressing(waits);
        }
        let rounds = count(order.last().map_or(0, |turn| turn.start.round as usize), "round");
        let collisions =
            count(order.iter().filter(|turn| turn.start.collision.is_some()).count(), "write-set collision");
        self.gap();
        self.line(format!(
            "{} in {rounds} · {collisions} · {} left waiting · nothing was started",
            count(order.len(), "lane"),
            waits.len()
        ));
    }
}
