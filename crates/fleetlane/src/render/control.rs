//! The inbox, a campaign, and what holds for the whole fleet.

use fleetlane_conductor::ops::{Asked, CampaignView, Inbox};
use fleetlane_conductor::view::{Group, Notice, TaskView, local_time};
use fleetlane_core::config::Until;
use fleetlane_core::event::{Event, count, some_of};
use fleetlane_core::lane::Way;

use super::live::event_row;
use super::page::{BOLD, DIM, GOOD, PLAIN, Page, WARNING, cell, list};
use super::time::age;

const DECISIONS_SHOWN: usize = 30;

/// What its command does, after what the person has to do first.
pub fn effect_of(Way { first, effect, .. }: &Way) -> String {
    first.as_ref().map_or(effect.clone(), |first| format!("{first}; then this {effect}"))
}

impl Page {
    /// It leaves out what one of `tasks` will say under "Needs you".
    pub fn notices(&mut self, notices: &[Notice], tasks: &[TaskView]) {
        let standings = || tasks.iter().map(|task| &task.standing).filter(|it| it.group == Group::NeedsYou);
        let is_news =
            |notice: &&Notice| !standings().any(|it| it.next_action.is_some() && it.next_action == notice.next_action);
        let rows = notices.iter().filter(is_news).flat_map(|Notice { subject, text, until, next_action }| {
            let until = until.map(|until| format!("until {}: ", local_time(until))).unwrap_or_default();
            let action = next_action.iter().map(|action| vec![cell(PLAIN, ""), cell(WARNING, format!("→ {action}"))]);
            [vec![cell(BOLD, subject), cell(PLAIN, format!("{until}{text}"))]].into_iter().chain(action)
        });
        self.table(0, rows);
    }

    pub fn closing_notices(&mut self, notices: &[Notice]) {
        if !notices.is_empty() {
            self.gap();
        }
        self.notices(notices, &[]);
    }

    pub fn inbox(&mut self, Inbox { decisions, record }: &Inbox) {
        if decisions.is_empty() {
            self.line("Nothing needs you.");
        }
        let shown = if record.is_some() { decisions.len() } else { DECISIONS_SHOWN };
        decisions.iter().take(shown).for_each(|asked| self.asked(asked));
        if decisions.len() > shown {
            self.gap();
            self.styled(0, DIM, format!("and {} more: fleetlane decisions --all", decisions.len() - shown));
        }
        self.record(record.as_deref().unwrap_or_default());
    }

    fn asked(&mut self, Asked { subject, question, tasks, waiting, evidence, options, since, .. }: &Asked) {
        let age = since.map(|since| format!("  {}", age(since)));
        self.gap();
        self.spans([(BOLD, subject.as_str()), (PLAIN, &format!("  {question}")), (DIM, &age.unwrap_or_default())]);
        if !(tasks.is_empty() || matches!(tasks.as_slice(), [only] if only.as_str() == subject)) {
            self.styled(2, DIM, format!("for {}: {}", count(tasks.len(), "task"), some_of(tasks)));
        }
        if *waiting > 0 {
            self.styled(2, DIM, format!("it holds up {}", count(*waiting, "more task")));
        }
        self.evidence(2, evidence);
        for (place, way) in options.iter().enumerate() {
            let effect = effect_of(way);
            let (mark, style, advice) =
                if place == 0 { ("  → ", GOOD, "recommended: ") } else { ("    ", PLAIN, "") };
            // As a comment, so that the whole line can be pasted.
            self.spans([(style, mark), (style, way.command.as_str()), (DIM, &format!("  # {advice}{effect}"))]);
        }
    }

    fn record(&mut self, events: &[Event]) {
        if !events.is_empty() {
            self.heading("Decided");
        }
        let width = events.iter().filter_map(|event| Some(event.task.as_ref()?.as_str().chars().count())).max();
        self.table(2, events.iter().map(|event| event_row(event, "%b %d %H:%M", width)));
    }

    pub fn campaign(&mut self, view: Option<&CampaignView>) {
        let Some(CampaignView { number, campaign, tasks, usage, record }) = view else {
            return self.line("There is no campaign, so `fleetlane run` takes every queued task. To begin one: fleetlane campaign start \"<goal>\"");
        };
        let is_complete = tasks.iter().all(|task| task.status.is_finished());
        let state = match campaign.ended_at {
            Some(at) => format!("ended at {}", local_time(at)),
            None if is_complete => "complete".to_owned(),
            None => format!("under way since {}", local_time(campaign.started_at)),
        };
        self.styled(0, BOLD, format!("Campaign {number}: {}", campaign.goal));
        let repos = list(&["home"].into_iter().chain(campaign.repos.iter().map(String::as_str)).collect::<Vec<_>>());
        let mut ends = campaign.stock.iter().filter_map(|inventory| inventory.until).chain([campaign.until]);
        let green = if ends.any(|until| until == Until::PrOpenGreen) { ", or its pull request is green" } else { "" };
        let facts = [
            ("state", state),
            ("repositories", repos),
            ("until", format!("every task is merged, reported or cancelled{green}")),
        ];
        self.facts(0, facts);
        campaign.stock.iter().for_each(|inventory| self.inventory(inventory));
        self.groups(tasks, false);
        self.record(record);
        self.totals(tasks, *usage, None);
        let has = |group| tasks.iter().any(|task| task.standing.group == group);
        match campaign.ended_at {
            None if is_complete => self.line("Next: fleetlane campaign end"),
            None if has(Group::NeedsYou) => self.line("Next: fleetlane decisions"),
            None if !has(Group::Running) => self.line("Next: fleetlane run"),
            _ => {}
        }
    }
}
