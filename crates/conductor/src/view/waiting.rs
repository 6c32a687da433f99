//! Where a task stands that has no lane: a draft, one that waits for others, or one that ended without.

use fleetlane_core::decision::Choice;
use fleetlane_core::event::{gist, some_of};
use fleetlane_core::graph::{Link, Node, Premise, waits};
use fleetlane_core::lane::{WHY, Way};
use fleetlane_core::task::Status;

use super::{Group, Standing, Viewer};
use crate::Result;

impl Viewer<'_> {
    pub(super) fn standing_of_task(&self, node: &Node) -> Result<Standing> {
        let id = &node.id;
        Ok(match (node.status, &node.marks.twin) {
            (Status::Queued, Some(twin)) => {
                Standing::new(Group::NeedsYou, "twin", format!("it seems to repeat {twin}")).or(vec![
                    Way::new(format!("cancel {id}"), "drops it"),
                    Way::new(format!("queue {id} --distinct"), "lets both run").after("if they differ"),
                ])
            }
            (Status::Queued, None)
                if !node.is_folder()
                    && let Some(standing) = self.standing_foreseen(id) =>
            {
                standing
            }
            _ if node.is_ready()
                && let Some((number, campaign)) = &self.campaign
                && let Err(refusal) = campaign.admits(id, self.graph.txn.is_member(*number, id)?, None) =>
            {
                Standing::new(Group::Waiting, "outside", refusal.message).then(refusal.hint)
            }
            _ if node.is_ready() => Standing::new(Group::Ready, "ready", "").then(format!("fleetlane run {id}")),
            (Status::Queued, None) => wait(node, &waits(&self.graph, node, false)?),
            // Its children finish it, queued or not.
            (Status::Draft, _) if node.is_folder() => {
                let waits = waits(&self.graph, node, false)?;
                if waits.is_empty()
                    || waits.iter().any(|(link, other)| *link == Link::Child && other.status == Status::Draft)
                {
                    draft(node)
                } else {
                    wait(node, &waits)
                }
            }
            (Status::Draft, _) => draft(node),
            (Status::Done, _) => match node.marks.decisions.last().filter(|decision| decision.choice == Choice::Done) {
                Some(decision) => Standing::decided(decision),
                None => Standing::new(Group::Done, "done", ""),
            },
            _ => Standing::new(Group::Cancelled, "cancelled", ""),
        })
    }
}

fn draft(node: &Node) -> Standing {
    let id = &node.id;
    let rework = Way::new(format!("plan --rework {id}"), "has the shaper write it anew");
    let (edit, queue) =
        (Way::new(format!("edit {id}"), "lets you write it"), Way::new(format!("queue {id}"), "approves it"));
    let overrule = Way::new(format!("decide {id} overrule {WHY}"), "queues it as it is");
    let (detail, ways) = match (&node.marks.premise, &node.marks.parked) {
        (Some(Premise::Fail { why, .. }), _) => {
            (format!("its premise fails: {}", gist(why)), vec![rework, edit, overrule])
        }
        (Some(Premise::Unchecked { why }), _) => (gist(why), vec![rework, edit, overrule]),
        _ if node.is_vague() => {
            let as_is = Way::new(format!("queue {id} --as-is"), "lets its title stand in");
            ("it has no acceptance criteria".to_owned(), vec![rework, edit, as_is])
        }
        (_, Some(status)) => (format!("it was {} where it came from", gist(status)), vec![queue]),
        _ => (String::new(), vec![queue]),
    };
    Standing::new(Group::Draft, "draft", detail).or(ways)
}

fn wait(node: &Node, waits: &[(Link, Node)]) -> Standing {
    let id = &node.id;
    let find = |wanted: fn(&Node) -> bool| waits.iter().find(|(link, other)| *link != Link::Parent && wanted(other));
    let blocked = |(link, other): &(Link, Node), what| match link {
        Link::Need => Standing::new(Group::NeedsYou, "blocked", format!("needs {}, which is {what}", other.id)),
        _ => Standing::new(Group::NeedsYou, "blocked", format!("its child {} is {what}", other.id)),
    };
    if let Some(wait @ (_, other)) = find(|other| other.status == Status::Cancelled) {
        return blocked(wait, "cancelled").or(vec![
            Way::new(format!("decide {id} go-on {WHY}"), format!("goes on without {}", other.id)),
            Way::new(format!("cancel {id}"), "cancels it too"),
            Way::new(format!("queue {}", other.id), "brings that one back"),
        ]);
    }
    if let Some(wait @ (_, other)) = find(|other| other.status == Status::Draft && !other.is_folder()) {
        return blocked(wait, "a draft").or(draft(other).ways);
    }
    let phrases = [(Link::Need, "needs"), (Link::Parent, "inherits the needs of"), (Link::Child, "is the parent of")];
    let parts = phrases.into_iter().filter_map(|(link, phrase)| {
        let ids: Vec<_> = waits.iter().filter(|(other, _)| *other == link).map(|(_, other)| &other.id).collect();
        (!ids.is_empty()).then(|| format!("{phrase} {}", some_of(&ids)))
    });
    Standing::new(Group::Waiting, "waiting", parts.collect::<Vec<_>>().join("; ")).then(format!("fleetlane why {id}"))
}
