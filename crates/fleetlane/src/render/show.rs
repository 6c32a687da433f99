//! One task in full.

use fleetlane_conductor::ops::Shown;
use fleetlane_conductor::view::{Evidence, Group, LaneView, MessageView, PullView};
use fleetlane_core::collision::{Collision, CollisionState};
use fleetlane_core::config::Until;
use fleetlane_core::event::{gist, some_of};
use fleetlane_core::forge::{Check, CheckState};
use fleetlane_core::graph::Premise;
use fleetlane_core::id::TaskId;
use fleetlane_core::lane::{HoldState, Job, JobKind, State};

use super::live::event_row;
use super::page::{BAD, BOLD, DIM, GOOD, PLAIN, Page, WARNING, cell, list, word};
use super::tasks::{progress, style_of};

pub fn job_title(job: &Job) -> String {
    let what = match &job.kind {
        JobKind::Worker { number } => format!("worker {number}"),
        JobKind::Check { command } => format!("check `{}`", gist(command)),
        JobKind::Review { role } => format!("review by {role}"),
        JobKind::Setup => "setup".to_owned(),
    };
    let ending = job.ending.as_ref().map(|ending| format!(", {}", gist(&ending.to_string())));
    format!("job {}: {what}{}", job.id, ending.unwrap_or_default())
}

impl Page {
    pub fn shown(&mut self, shown: &Shown) {
        let (task, standing) = (&shown.task, &shown.task.standing);
        self.styled(0, BOLD, format!("{}: {}", task.id, task.title));
        self.table(0, [vec![cell(style_of(standing.group), standing.stage), cell(PLAIN, &standing.detail)]]);
        let holds = task.lane.iter().flat_map(|lane| &lane.holds);
        holds
            .filter(|hold| hold.state == HoldState::Held)
            .flat_map(|hold| &hold.evidence)
            .for_each(|text| self.evidence(0, text));
        if let Some(excerpt) = standing.excerpt.as_ref().filter(|_| standing.group == Group::Running) {
            self.evidence(0, excerpt);
        }
        if let Some(action) = &standing.next_action {
            self.styled(0, WARNING, format!("→ {action}"));
        }
        self.gap();
        self.outline(shown);

        let ticks = task.lane.as_ref().and_then(|lane| Some(&lane.evidence.as_ref()?.ticks));
        let criterion = |(criterion, number)| match ticks.and_then(|ticks| ticks.get(&number)) {
            Some(evidence) => format!("{number}. {criterion}\n   ✓ {}", evidence.replace('\n', "\n     ")),
            None => format!("{number}. {criterion}"),
        };
        let criteria: Vec<_> = shown.criteria.iter().zip(1..).map(criterion).collect();
        let premise = match &task.premise {
            Some(Premise::Pass { role }) => format!("It holds, says {role}."),
            Some(Premise::Fail { role, why }) => format!("It fails, says {role}:\n{why}"),
            Some(Premise::Overruled { why }) => format!("Overruled:\n{why}"),
            Some(Premise::Unchecked { why }) => why.clone(),
            None => String::new(),
        };
        let goal = Some(&shown.goal).filter(|goal| **goal != task.title);
        // Once there is a lane, the workflow's standard text would only bury the evidence.
        let (instructions, output) = match task.lane {
            Some(_) => (&shown.own_instructions, &shown.own_output),
            None => (&shown.instructions, &shown.output),
        };
        let sections = [
            ("Goal", goal),
            ("Acceptance", Some(&criteria.join("\n"))),
            ("Instructions", instructions.as_ref()),
            ("Output", output.as_ref()),
            ("Notes", Some(&shown.notes.join("\n"))),
            ("Premise", Some(&premise)),
        ];
        for (heading, text) in
            sections.into_iter().filter_map(|(heading, text)| Some((heading, text.filter(|text| !text.is_empty())?)))
        {
            self.heading(heading);
            self.paragraph(2, text);
        }
        if let Some(lane) = task.lane.as_ref().filter(|lane| !lane.messages.is_empty()) {
            self.heading("Messages");
            let row =
                |it: &MessageView| vec![cell(DIM, it.number), cell(PLAIN, progress(it)), cell(PLAIN, gist(&it.text))];
            self.table(2, lane.messages.iter().map(row));
        }
        task.lane.iter().for_each(|lane| self.collisions(&task.id, &lane.collisions));
        if let Some(evidence) = task.lane.as_ref().and_then(|lane| lane.evidence.as_ref()) {
            self.proof(evidence);
        }
        task.lane.iter().flat_map(|lane| &lane.pull).for_each(|pull| self.forge_checks(pull));
        if !shown.events.is_empty() {
            self.heading("History");
            self.table(2, shown.events.iter().map(|event| event_row(event, "%b %d %H:%M:%S", None)));
        }
        self.kept_worktrees(&shown.kept_worktrees);
    }

    fn outline(&mut self, shown: &Shown) {
        let task = &shown.task;
        let lane = |fact: fn(&LaneView) -> Option<String>| task.lane.as_deref().and_then(fact).unwrap_or_default();
        let facts = [
            ("status", format!("{}, priority {}", task.status, task.priority)),
            ("needs", list(&task.needs)),
            ("parent", list(task.parent.as_slice())),
            ("children", if shown.children.len() > 20 { some_of(&shown.children) } else { list(&shown.children) }),
            ("workflow", list(shown.workflow.as_slice())),
            ("repository", list(shown.repo.as_slice())),
            ("contracts", list(&shown.contracts)),
            ("fallback", lane(|lane| lane.fallback.clone())),
            ("ticket", shown.ticket.clone().unwrap_or_else(|| lane(|lane| lane.ticket.clone()))),
            ("writes", list(&shown.writes)),
            ("must not touch", list(&shown.must_not_touch)),
            ("own checks", list(&shown.checks)),
            (
                "worker",
                lane(|lane| {
                    Some(format!("{}, {} of {} attempts used", lane.owner, lane.attempts, lane.attempts_allowed))
                }),
            ),
            (
                "reviewers",
                lane(|lane| {
                    let reviewers =
                        if lane.reviewers.is_empty() { "none: unreviewed".into() } else { list(&lane.reviewers) };
                    (lane.until != Until::Reported).then_some(reviewers)
                }),
            ),
            ("base", lane(|lane| Some(format!("{} at {}", lane.base, lane.base_sha.as_ref()?.short())))),
            (
                "branch",
                lane(|lane| {
                    Some(format!("{} at {}", lane.branch, lane.head_sha.as_ref()?.short()))
                        .filter(|_| !matches!(lane.state, State::Merged | State::Reported))
                }),
            ),
            ("head", lane(|lane| lane.merge.as_ref().and(lane.head_sha.as_ref()).map(|head| head.short().to_owned()))),
            ("pull request", lane(|lane| lane.pull.as_ref().map(|pull| pull.url.clone()))),
            ("worktree", lane(|lane| Some(lane.worktree.as_ref()?.display().to_string()))),
            ("cost", lane(|lane| Some(lane.usage.to_string()))),
        ];
        self.facts(0, facts);
    }

    fn collisions(&mut self, task: &TaskId, collisions: &[Collision]) {
        if !collisions.is_empty() {
            self.heading("Collisions");
        }
        let row = |Collision { lanes, kind, safe_action, state, over, .. }: &Collision| {
            let others: Vec<_> = lanes.iter().filter(|other| *other != task).collect();
            let with = if others.is_empty() { String::new() } else { format!("with {}, ", some_of(&others)) };
            vec![
                cell(if *state == CollisionState::Open { WARNING } else { DIM }, word(state)),
                cell(PLAIN, word(kind)),
                cell(PLAIN, format!("{with}over {}", gist(over))),
                cell(DIM, word(safe_action)),
            ]
        };
        self.table(2, collisions.iter().map(row));
    }

    fn forge_checks(&mut self, pull: &PullView) {
        let checks = pull.checks.as_deref().unwrap_or_default();
        if !checks.is_empty() || !pull.required_checks.is_empty() {
            self.heading("Checks on the forge");
        }
        if !pull.required_checks.is_empty() {
            self.styled(2, DIM, format!("required: {}", list(&pull.required_checks)));
        }
        let row = |check: &Check| {
            let style = match check.state {
                CheckState::Passed => GOOD,
                CheckState::Failed => BAD,
                _ => WARNING,
            };
            let optional = pull.optional_checks.iter().find(|it| it.name == check.name).map(|it| &it.why);
            let about = list(&check.url.iter().chain(optional).collect::<Vec<_>>());
            vec![cell(style, check.state.as_str()), cell(PLAIN, &check.name), cell(DIM, about)]
        };
        self.table(2, checks.iter().map(row));
    }

    fn proof(&mut self, evidence: &Evidence) {
        let mark = |passed| if passed { cell(GOOD, "✓") } else { cell(BAD, "✗") };
        if let Some(report) = &evidence.report {
            self.heading(format!("The worker says {}", report.result));
            self.paragraph(2, report.note.as_deref().unwrap_or_default());
        }
        if !evidence.receipts.is_empty() {
            self.heading("Receipts");
        }
        self.table(
            2,
            evidence.receipts.iter().map(|receipt| {
                let about = format!("{:.1}s, job {}", receipt.duration_ms as f64 / 1000.0, receipt.job);
                vec![
                    mark(receipt.passed()),
                    cell(PLAIN, receipt.sha.short()),
                    cell(PLAIN, receipt.summary()),
                    cell(DIM, about),
                ]
            }),
        );
        if !evidence.reviews.is_empty() {
            self.heading("Reviews");
        }
        for review in &evidence.reviews {
            let about = [
                review.model.clone(),
                Some(format!("job {}", review.job)),
                review.overruled.then(|| "overruled".to_owned()),
                review.void.then(|| "no longer counts".to_owned()),
            ];
            let about = list(&about.into_iter().flatten().collect::<Vec<_>>());
            self.table(
                2,
                [vec![
                    mark(review.verdict.passes()),
                    cell(PLAIN, review.head_sha.short()),
                    cell(PLAIN, &review.role),
                    cell(DIM, about),
                ]],
            );
            review.verdict.findings.iter().for_each(|finding| self.paragraph(5, &finding.to_string()));
        }
    }
}
