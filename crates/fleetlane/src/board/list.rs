//! The tasks in their groups, and which one is chosen.

use fleetlane_conductor::ops::{Filter, Overview};
use fleetlane_conductor::view::{Group, TaskView};

use crate::render::{place_in_a_list, totals};

pub struct List {
    pub overview: Overview,
    pub totals: String,
    pub filter: String,
    /// Places in the overview's tasks.
    order: Vec<usize>,
    /// A place in `order`, like `top`.
    cursor: usize,
    top: usize,
    /// Until then the cursor stays on what is most pressing.
    has_been_moved: bool,
}

pub enum Row<'a> {
    Heading(Group, usize),
    Task(&'a TaskView, bool),
}

impl List {
    pub fn new(overview: Overview) -> Self {
        let (totals, filter, order) = Default::default();
        let mut list = Self { overview, totals, filter, order, cursor: 0, top: 0, has_been_moved: false };
        list.arrange();
        list
    }

    /// The cursor stays with its task, so that a key cannot hit another one.
    pub fn update(&mut self, overview: Overview) {
        let chosen = self.chosen().filter(|_| self.has_been_moved).map(|task| task.id.clone());
        self.overview = overview;
        self.arrange();
        self.cursor =
            self.order.iter().position(|at| Some(&self.overview.tasks[*at].id) == chosen.as_ref()).unwrap_or(0);
    }

    pub fn filter_by(&mut self, text: &str) {
        (self.filter, self.cursor, self.has_been_moved) = (text.to_owned(), 0, false);
        self.arrange();
    }

    fn arrange(&mut self) {
        let (tasks, mentions) = (&self.overview.tasks, Filter::matcher(&self.filter));
        self.order = (0..tasks.len()).filter(|at| mentions(&tasks[*at].id, &tasks[*at].title)).collect();
        self.order.sort_by_key(|at| place_in_a_list(&tasks[*at]));
        self.totals = totals(tasks, self.overview.usage, None);
    }

    fn task(&self, place: usize) -> Option<&TaskView> {
        self.overview.tasks.get(*self.order.get(place)?)
    }

    pub fn chosen(&self) -> Option<&TaskView> {
        self.task(self.cursor)
    }

    pub fn step(&mut self, by: isize) {
        self.cursor = self.cursor.saturating_add_signed(by).min(self.order.len().saturating_sub(1));
        self.has_been_moved = true;
    }

    /// The place after the group's last task.
    fn end_of(&self, group: Group) -> usize {
        self.order.partition_point(|at| self.overview.tasks[*at].standing.group <= group)
    }

    /// To the next group's first task, and from the last group to the first.
    pub fn next_group(&mut self) {
        let next = self.chosen().map_or(0, |task| self.end_of(task.standing.group));
        (self.cursor, self.has_been_moved) = (if next < self.order.len() { next } else { 0 }, true);
    }

    fn rows_from(&self, top: usize) -> impl Iterator<Item = Row<'_>> {
        let tasks = (top..).map_while(|place| Some((place, self.task(place)?)));
        tasks.flat_map(move |(place, task)| {
            let group = task.standing.group;
            let is_first = place == top || self.task(place - 1).is_some_and(|before| before.standing.group != group);
            let heading = is_first.then(|| {
                let start = self.order.partition_point(|at| self.overview.tasks[*at].standing.group < group);
                Row::Heading(group, self.end_of(group) - start)
            });
            heading.into_iter().chain([Row::Task(task, place == self.cursor)])
        })
    }

    /// Those that fit, with the chosen one among them.
    pub fn rows(&mut self, height: usize) -> Vec<Row<'_>> {
        self.top = self.top.clamp(self.cursor.saturating_sub(height), self.cursor);
        while self.top < self.cursor
            && !self.rows_from(self.top).take(height).any(|it| matches!(it, Row::Task(_, true)))
        {
            self.top += 1;
        }
        self.rows_from(self.top).take(height).collect()
    }
}
