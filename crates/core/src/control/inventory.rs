//! What was going on in a repository on a hosted forge when a campaign began.

use serde::{Deserialize, Serialize};

use crate::config::{Hosted, Until};
use crate::diagnosis::required_names;
use crate::event::gist;
use crate::forge::{Policy, Protection, Stock, Trouble};
use crate::id::TaskId;

/// A campaign's record is read at every claim.
const MOST_NAMED: usize = 50;

/// What the forge did not tell is missing, and never zero.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Inventory {
    /// One of `[repos.*]`, or else home.
    pub repo: Option<String>,
    pub url: Option<String>,
    pub until: Option<Until>,
    pub counts: Option<Counts>,
    pub required_checks: Option<Vec<String>>,
    /// Other people's pull requests that would close a ticket of the campaign.
    pub rivals: Vec<Rival>,
    /// Tasks whose branch is on the forge, and is not Fleetlane's.
    pub taken: Vec<TaskId>,
    /// How many more there are of those two.
    pub unnamed: usize,
    /// Why something is missing.
    pub unanswered: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counts {
    pub open_issues: u64,
    pub open_pulls: usize,
    pub branches: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rival {
    pub task: TaskId,
    pub number: u64,
    pub url: String,
    pub author: String,
}

impl Inventory {
    /// `tasks` are the campaign's in this repository, with their tickets. `is_ours` says who made a task's branch.
    pub fn take(
        hosted: &Hosted,
        stock: Result<Stock, Trouble>,
        policy: Result<Policy, Trouble>,
        tasks: &[(TaskId, Option<String>)],
        is_ours: impl Fn(&TaskId) -> bool,
    ) -> Self {
        let mut inventory = Self { url: Some(hosted.address.to_string()), ..Self::default() };
        match policy {
            Ok(Policy { protection: Protection::Unreadable(why), .. }) => inventory.miss(&why),
            Ok(policy) => {
                let names = required_names(&policy, hosted);
                inventory.required_checks = Some(names.iter().take(MOST_NAMED).map(|name| gist(name)).collect());
            }
            Err(trouble) => inventory.miss(&trouble.to_string()),
        }
        match stock {
            Ok(stock) => inventory.compare(hosted, stock, tasks, is_ours),
            Err(trouble) => inventory.miss(&trouble.to_string()),
        }
        inventory
    }

    pub fn miss(&mut self, why: &str) {
        self.unanswered = Some(gist(why));
    }

    fn compare(
        &mut self,
        hosted: &Hosted,
        stock: Stock,
        tasks: &[(TaskId, Option<String>)],
        is_ours: impl Fn(&TaskId) -> bool,
    ) {
        let (Stock { open_issues, pulls, mut branches }, address) = (stock, &hosted.address);
        self.counts = Some(Counts { open_issues, open_pulls: pulls.len(), branches: branches.len() });
        branches.sort_unstable();
        let (ours, taken): (Vec<_>, Vec<_>) = tasks
            .iter()
            .map(|it| &it.0)
            .filter(|id| branches.binary_search(&id.branch()).is_ok())
            .partition(|id| is_ours(id));
        let ours: Vec<_> = ours.into_iter().map(TaskId::branch).collect();
        let others: Vec<_> =
            pulls.iter().filter(|pull| !pull.closes.is_empty() && !ours.contains(&pull.branch)).collect();
        for (task, ticket) in tasks {
            let Some((place, number)) = ticket.as_ref().and_then(|ticket| address.locate(ticket)) else { continue };
            let reference = address.reference(&place, number);
            self.rivals.extend(others.iter().filter(|pull| pull.closes.contains(&reference)).map(|pull| Rival {
                task: task.clone(),
                number: pull.number,
                url: gist(&pull.url),
                author: gist(&pull.author),
            }));
        }
        self.unnamed = self.rivals.len().saturating_sub(MOST_NAMED) + taken.len().saturating_sub(MOST_NAMED);
        self.rivals.truncate(MOST_NAMED);
        self.taken = taken.into_iter().take(MOST_NAMED).cloned().collect();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::Config;
    use crate::forge::Linked;

    /// Each task has a ticket, a branch, and a pull request from that branch for that ticket. Only `t1`'s are ours.
    fn crowded(tasks: u64) -> Inventory {
        let config = Config::parse("checks = []\nreviewers = []\nforge = 'github'").unwrap();
        let hosted = config.hosted("git@github.com:o/app").unwrap().unwrap();
        let pull = |number| {
            let (url, title, author) = Default::default();
            Linked {
                number,
                url,
                title,
                author,
                branch: format!("fleetlane/t{number}"),
                closes: vec![format!("#{number}")],
            }
        };
        let pulls: Vec<_> = (1..=tasks + 1).map(pull).collect();
        let stock = Stock { open_issues: 9, branches: pulls.iter().map(|it| it.branch.clone()).collect(), pulls };
        let tasks: Vec<_> =
            (1..=tasks).map(|it| (format!("t{it}").parse().unwrap(), Some(format!("o/app#{it}")))).collect();
        Inventory::take(&hosted, Ok(stock), Err(Trouble::Unknown("502".into())), &tasks, |task| task.as_str() == "t1")
    }

    #[test]
    fn it_names_only_what_is_someone_elses_and_in_the_campaigns_way() {
        let Inventory { counts, rivals, taken, required_checks, unanswered, .. } = crowded(2);
        assert_eq!(counts, Some(Counts { open_issues: 9, open_pulls: 3, branches: 3 }));
        assert_eq!(rivals.iter().map(|it| (it.task.as_str(), it.number)).collect::<Vec<_>>(), [("t2", 2)]);
        assert_eq!(taken, ["t2".parse().unwrap()]);
        assert_eq!((required_checks, unanswered.as_deref()), (None, Some("502")));
    }

    #[test]
    fn it_stays_small() {
        let inventory = crowded(61);
        assert_eq!((inventory.rivals.len(), inventory.taken.len(), inventory.unnamed), (50, 50, 20));
    }
}
