//! The ways out of a hold on a hosted forge.

use crate::gate::pull::Snag;
use crate::lane::{Lane, WHY, Way};

impl Snag {
    /// The recommended one comes first.
    pub(crate) fn ways(self, lane: &Lane) -> Vec<Way> {
        let (task, base, name, branch) = (&lane.task, &lane.gates.base, lane.publication.name(), lane.task.branch());
        let run = |first: String| Way::new("run", "asks the forge again, and goes on").after(first);
        let retry = |effect: &str| Way::new(format!("retry {task}"), effect);
        let configure = |first: &str| retry("adopts the configuration, and goes on").after(first);
        let waive = |effect: &str| Way::new(format!("decide {task} waive {WHY}"), effect);
        let ready = |effect: &str| Way::new(format!("decide {task} ready {WHY}"), effect);
        match self {
            Self::Closed => vec![
                Way::new(format!("skip {task} {WHY}"), "cancels the task; its work is kept"),
                run(format!("reopen {name}")),
                retry("opens a new pull request"),
            ],
            Self::Retargeted => vec![run(format!("set the base of {name} back to {base}"))],
            Self::Policy => vec![
                run("let the token read the branch's protection and rulesets".to_owned()),
                waive("goes on with `required_checks`, and with what could be read"),
            ],
            Self::Unchecked => vec![configure("set `checks` or `required_checks`"), waive("goes on unchecked")],
            Self::Stacked => vec![run(format!("take {name} out of its stack"))],
            Self::Linkage => vec![run(format!("take that keyword or link off {name}")), waive("lets it close them")],
            Self::Optional => vec![
                run("make it pass".to_owned()),
                waive("accepts its failure on this head"),
                configure("name it in `ignore_checks`"),
            ],
            Self::Drafted => vec![ready("marks it ready again")],
            Self::Approval => {
                vec![run(format!("have {name} approved, and each request for changes withdrawn or dismissed"))]
            }
            Self::Method => vec![configure("change `merge`")],
            Self::Overdue => {
                let other = if lane.publication.is_ready {
                    waive("accepts a skip from the draft, or a missing link; a check that is pending still has to pass")
                } else {
                    ready("marks it ready, for checks that start only then; the merge still waits for them")
                };
                vec![run(format!("see to that on {name}")), retry("waits as long again"), other]
            }
            Self::Rival => {
                vec![waive("works on the ticket all the same"), retry("looks again").after("if that is closed")]
            }
            Self::Diverged => {
                let remote = lane.hosted().map_or("", |hosted| &hosted.remote);
                vec![retry("runs the gates again").after(format!("rebase your {branch} onto that of {remote}"))]
            }
            Self::Unmerged => vec![retry("asks for the merge again").after(format!("see why on {name}"))],
            Self::Unconfirmed => vec![
                Way::new("run", "asks the forge again"),
                retry(&format!("looks for the change in {base}, and if it is not there asks for the merge again")),
            ],
            Self::Uprooted => vec![
                Way::new(format!("retry {task} --fresh"), "starts again from the base as it is; its work is kept"),
                retry("runs the gates again").after(format!("rebase {branch} onto the new {base}")),
            ],
            Self::Bypassed => {
                vec![Way::new(format!("decide {task} done {WHY}"), format!("records that merge, and closes {name}"))]
            }
            Self::Gone | Self::MergedElsewhere => vec![retry(&format!("opens a new pull request for {base}"))],
        }
    }
}
