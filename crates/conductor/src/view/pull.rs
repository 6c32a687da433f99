//! A lane's pull request, and where the lane stands while the forge has it.

use fleetlane_core::forge::Check;
use fleetlane_core::gate::pull::Optional;
use fleetlane_core::lane::{Lane, Outage, Stage, Way};
use serde::Serialize;

use super::{Group, Standing, local_time};

#[derive(Clone, Debug, Serialize)]
pub struct PullView {
    pub number: u64,
    pub url: String,
    pub draft: bool,
    /// It has reached `pr-open-green`, and waits for a person's merge.
    pub open_and_green: bool,
    pub closes: Option<String>,
    pub required_checks: Vec<String>,
    /// Those that it went on without.
    pub optional_checks: Vec<Optional>,
    /// As of the last poll.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub checks: Option<Vec<Check>>,
}

impl PullView {
    pub(super) fn new(lane: &Lane, with_evidence: bool) -> Option<Self> {
        let own = &lane.publication;
        Some(Self {
            number: own.number?,
            url: own.url.clone()?,
            draft: !own.is_ready,
            open_and_green: lane.stage == Stage::Open,
            closes: own.closes.clone(),
            required_checks: own.required.clone(),
            optional_checks: own.optional.clone(),
            checks: own.seen.as_ref().filter(|_| with_evidence).map(|pull| pull.checks.clone()),
        })
    }
}

pub(super) fn on_the_forge(lane: &Lane, running: impl Fn(&'static str, String) -> Standing) -> Standing {
    let (own, name) = (&lane.publication, lane.publication.name());
    let (stage, detail) = match lane.stage {
        _ if let Some(Outage { why, until: Some(until), .. }) = &lane.outage => {
            ("forge", format!("{why}; it asks again at {}", local_time(*until)))
        }
        Stage::Preparing => ("setup", "asking the forge again".to_owned()),
        Stage::Publishing => ("publish", format!("pushing, and writing {name}")),
        Stage::Adopting => ("publish", "taking in what someone has pushed".to_owned()),
        Stage::Awaiting => {
            ("forge", format!("{name} waits for {}", own.waits_for.as_deref().unwrap_or("the next poll")))
        }
        Stage::Enqueued => ("enqueued", format!("{name} is in the merge queue")),
        _ => ("merge", format!("merging {name}")),
    };
    running(stage, detail)
}

pub(super) fn open_and_green(lane: &Lane, trouble: Option<&str>) -> Standing {
    let (name, url) = (lane.publication.name(), lane.publication.url.as_deref().unwrap_or_default());
    if let Some(why) = trouble {
        let way = Way::new("run", "asks the forge again").after("put that right".to_owned());
        return Standing::new(Group::NeedsYou, "open", format!("{name} was green, and cannot be read: {why}"))
            .or(vec![way]);
    }
    let way = Way::new("run", "notices the merge, and starts what waits for it").after(format!("merge {url}"));
    Standing::new(Group::NeedsYou, "open", format!("{name} is green, and waits for a person's merge")).or(vec![way])
}
