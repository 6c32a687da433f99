//! Merges and commits made without a worktree.

use std::collections::BTreeSet;

use fleetlane_core::id::Sha;

use crate::Repo;
use crate::command::{Call, Error, Result, fields, lossy};

pub enum Replay {
    Tree(Sha),
    Conflicts(Vec<String>),
}

impl Repo {
    /// The tree of `onto` with the change from `base` to `head`, and nothing else of `head`'s history.
    pub fn replay(&self, base: &Sha, head: &Sha, onto: &Sha) -> Result<Replay> {
        if base == onto {
            return self.tree_of(head).map(Replay::Tree);
        }
        // A stand-in whose only parent is `base` makes that the merge base, even if the branch was rewound since.
        let stand_in = self.commit_tree(&Sha::new(&format!("{onto}^{{tree}}")), &[base], "stand-in", false)?;
        self.merge_trees(&stand_in, head)
    }

    pub(crate) fn merge_trees(&self, ours: &Sha, head: &Sha) -> Result<Replay> {
        let args = ["merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", ours.as_str(), head.as_str()];
        let (clean, output) = self.git.run(args).answer()?;
        let mut fields = fields(&output).map(lossy);
        let tree = fields.next().ok_or_else(|| Error::Unexpected(format!("git cannot merge {head}")))?;
        Ok(if clean { Replay::Tree(Sha::new(&tree)) } else { Replay::Conflicts(fields.collect()) })
    }

    /// The paths that the step from `onto` to `tree` changes, and that the one from `base` to `head` does not.
    /// Git follows renames when it merges, so a replayed change can end up in other files.
    pub fn displaced(&self, base: &Sha, head: &Sha, onto: &Sha, tree: &Sha) -> Result<Vec<String>> {
        if base == onto {
            return Ok(Vec::new());
        }
        let (own, replayed) = std::thread::scope(|scope| {
            let own = scope.spawn(|| self.differences(base, head));
            let replayed = self.differences(onto, tree);
            (own.join(), replayed)
        });
        let own = own.map_err(|_| Error::Unexpected("a diff was not read".into()))??;
        let own: BTreeSet<_> = own.into_iter().map(|difference| difference.path).collect();
        let paths = replayed?.into_iter().map(|difference| difference.path).filter(|path| !own.contains(path));
        Ok(paths.map(|path| path.to_string_lossy().into_owned()).collect())
    }

    pub fn commit_tree(&self, tree: &Sha, parents: &[&Sha], message: &str, sign: bool) -> Result<Sha> {
        self.committing(tree, parents, message, sign).sha()
    }

    pub(crate) fn committing(&self, tree: &Sha, parents: &[&Sha], message: &str, sign: bool) -> Call {
        let parents = parents.iter().flat_map(|parent| ["-p", parent.as_str()]);
        let call = self.git.run(["commit-tree", tree.as_str()]).args(parents).input(message.replace('\0', ""));
        if sign { call.args(["--gpg-sign"]).may_ask() } else { call.args(["--no-gpg-sign"]) }
    }

    /// Whether the user's git signs commits.
    pub fn signs(&self) -> Result<bool> {
        Ok(self.git.run(["config", "--type=bool", "commit.gpgSign"]).optional()?.as_deref() == Some("true"))
    }
}
