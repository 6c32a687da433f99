//! `clean`.

use fleetlane_conductor::ops::{self, Cleaned};
use fleetlane_conductor::{Error, Home, Kind, Result};
use fleetlane_core::event::count;

use crate::render::{Exit, Output, PLAIN};

fn exit_of(cleaned: &Cleaned) -> Exit {
    if cleaned.kept_worktrees.is_empty() { Exit::Done } else { Exit::NeedsAPerson }
}

pub fn worktrees(out: Output, home: &mut Home) -> Result<Exit> {
    let cleaned = ops::clean(home)?;
    out.print(&cleaned, |page| {
        page.line(format!("Removed {}.", count(cleaned.removed_worktrees, "worktree")));
        page.kept_worktrees(&cleaned.kept_worktrees);
    })?;
    Ok(exit_of(&cleaned))
}

pub fn all(out: Output, home: Home, confirmed: bool) -> Result<Exit> {
    if !confirmed {
        out.aside(|page| {
            page.line("This removes the idle worktrees, finished lanes' logs and merged lanes' heads.");
            page.line("If every task is finished, the store goes too, with its receipts and reviews.");
            page.line("Work that has not landed stays. Go on? [y/N]");
        });
        if !super::is_confirmed()? {
            return Err(Error::new(Kind::Refused, "nothing was removed", "answer y, or pass --yes"));
        }
    }
    let erased = ops::clean_all(home)?;
    out.print(&erased, |page| {
        let worktrees = count(erased.cleaned.removed_worktrees, "worktree");
        page.line(format!("Removed {worktrees} and {}.", count(erased.removed_logs, "log")));
        page.line(if erased.removed_store { "Removed the store." } else { "The store stays, as it is still in use." });
        if !erased.kept_refs.is_empty() {
            page.heading("Work that has not landed");
        }
        erased.kept_refs.iter().for_each(|name| page.styled(2, PLAIN, name));
        page.kept_worktrees(&erased.cleaned.kept_worktrees);
    })?;
    Ok(exit_of(&erased.cleaned))
}
