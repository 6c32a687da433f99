//! `import issues`: reading from the forge all that a selection leads to.

use fleetlane_core::forge::{Issue, Selection, Trouble};
use fleetlane_core::graph::Intake;
use fleetlane_core::intake::Options;
use fleetlane_core::intake::issues::Gathered;
use fleetlane_forges::{Answer, Host};
use fleetlane_jobs::Secrets;

use super::{Imported, NOTHING, take_in};
use crate::ops::checkout;
use crate::{Error, Home, Kind, Result, forge};

/// `repo` is one of `[repos.*]`.
pub fn import_issues(home: &mut Home, repo: Option<&str>, selection: &Selection, options: Options) -> Result<Imported> {
    read_and_store(home, repo, selection, options).map_err(|error| error.after(NOTHING))
}

fn read_and_store(home: &mut Home, name: Option<&str>, selection: &Selection, options: Options) -> Result<Imported> {
    let (repo, config) = checkout::open(&home.repo, &home.config()?, name)?;
    let address = forge::hosted(&repo, &config)?.map(|hosted| hosted.address).ok_or_else(|| {
        Error::usage("the local forge has no issues", "set `forge` in fleetlane.toml to \"github\" or \"gitea\"")
    })?;
    let host = fleetlane_forges::connect(&address)?;
    host.user()?;
    let selected = read(&*host, selection).map_err(|trouble| match Error::from(trouble) {
        error if error.kind == Kind::Usage => Error::usage(error, format!("choose from {address}/issues")),
        error => error,
    })?;
    let mut gathered = Gathered::new(address.clone(), name.map(str::to_owned), &home.store.read()?.nodes()?, selected);

    let mut asked = Vec::new();
    while let missing @ [first, ..] = gathered.missing().as_slice() {
        if missing == asked {
            return Err(Error::fault(format!("{} leaves #{first} out of its answer", address.kind)));
        }
        asked = missing.to_vec();
        gathered.add(read(&*host, &by_number(missing))?);
    }
    if selection.numbers.is_empty() {
        follow(&*host, &gathered.unseen(), &mut gathered)?;
    }
    let source = format!("the issues of {}", address.repo);
    take_in(home, gathered.backlog(options), Intake::Tracker, &source, |number| format!("{}#{number}", address.repo))
}

/// One issue that was deleted or moved makes the forge deny a whole request, so that is halved until it is found.
fn follow(host: &dyn Host, numbers: &[u64], gathered: &mut Gathered) -> Answer<()> {
    if numbers.is_empty() {
        return Ok(());
    }
    match (read(host, &by_number(numbers)), numbers) {
        (Err(Trouble::Denied(_)), [number]) => gathered.lose(*number),
        (Err(Trouble::Denied(_)), _) => {
            numbers.chunks(numbers.len().div_ceil(2)).try_for_each(|half| follow(host, half, gathered))?;
        }
        (issues, _) => gathered.add(issues?),
    }
    Ok(())
}

fn by_number(numbers: &[u64]) -> Selection {
    Selection { numbers: numbers.to_vec(), ..Selection::default() }
}

/// A secret is masked rather than refused: the text may not be the operator's to correct.
fn read(host: &dyn Host, selection: &Selection) -> Answer<Vec<Issue>> {
    let secrets = Secrets::of_this_process();
    let mask = |issue: Issue| Issue {
        title: secrets.redact_text(&issue.title),
        body: secrets.redact_text(&issue.body),
        ..issue
    };
    Ok(host.issues(selection)?.into_iter().map(mask).collect())
}
