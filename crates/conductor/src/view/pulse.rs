//! Where a lane stands whose job waits for input, or has raised an alert.

use fleetlane_core::event::gist;
use fleetlane_core::lane::{Lane, Way};

use super::{Group, Standing};

pub(crate) fn standing_of_pulse(lane: &Lane) -> Option<Standing> {
    let (task, dialog) = (&lane.task, lane.dialog());
    let is_it = |id, has_alert| dialog.map_or(has_alert, |(job, _)| job.id == id);
    let (job, pulse) =
        lane.pulses().find(|(job, pulse)| lane.interrupt.is_none() && is_it(job.id, pulse.alert.is_some()))?;
    let (stage, what) = match dialog {
        Some((_, dialog)) => ("input", format!("waiting for input: {}", gist(dialog))),
        None => ("alert", format!("{} {}", job.kind.actor(), pulse.alert.as_ref()?)),
    };
    let look = match pulse.pane {
        Some(_) => Way::new(format!("attach {task}"), "takes you to its pane"),
        None => Way::new(format!("logs {task}"), "shows what it last did"),
    };
    let ways = vec![look, Way::new(format!("stop {task}"), "ends the job, and keeps its work")];
    Some(Standing { since: Some(pulse.since), ..Standing::new(Group::NeedsYou, stage, what).or(ways) })
}
