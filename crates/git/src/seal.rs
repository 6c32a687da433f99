//! Making a lane's own commits fit to be published: signed where the user signs, and closing no issue.

use std::collections::BTreeMap;

use fleetlane_core::config::MergeMethod;
use fleetlane_core::effect::Seal;
use fleetlane_core::forge::linkage::defuse;
use fleetlane_core::id::Sha;

use crate::Repo;
use crate::branch::branch_ref;
use crate::command::{Result, lossy};

#[derive(Clone, Default, PartialEq, Eq)]
struct Draft {
    tree: String,
    parents: Vec<Sha>,
    author: String,
    is_signed: bool,
    message: String,
}

impl Repo {
    /// The branch's tip, with the same tree. Commits that need no change keep their names.
    pub fn seal(&self, Seal { task, title, base_sha, head, theirs, method }: &Seal) -> Result<Sha> {
        let tip = self.tip(&task.branch())?.sha;
        if tip != *head {
            return Ok(tip);
        }
        let own = self.git.run(["rev-list", "--reverse", "--topo-order", head.as_str(), "--not", base_sha.as_str()]);
        let own = own.args(theirs.iter().map(Sha::as_str)).args(["--"]).text()?;
        let mut commits =
            own.lines().map(Sha::new).map(|sha| Ok((self.draft(&sha)?, sha))).collect::<Result<Vec<_>>>()?;
        // A forge cannot rebase a merge, or what was resolved in it.
        let is_flattened =
            *method == MergeMethod::Rebase && theirs.is_none() && commits.iter().any(|(it, _)| it.parents.len() > 1);
        commits.retain(|(_, sha)| !is_flattened || sha == head);

        let (signs, trailer, mut renamed) = (self.signs()?, format!("Task: {task}"), BTreeMap::<Sha, Sha>::new());
        for (old, sha) in commits {
            let parents = old.parents.iter().map(|parent| renamed.get(parent).unwrap_or(parent).clone()).collect();
            let mut new =
                Draft { parents, message: defuse(&old.message), is_signed: old.is_signed || signs, ..old.clone() };
            if is_flattened {
                (new.parents, new.message) = (vec![base_sha.clone()], title.clone());
            }
            // After a rebase, this is the commit that lands it.
            if *method == MergeMethod::Rebase && sha == *head && !new.message.lines().any(|line| line == trailer) {
                new.message = format!("{}\n\n{trailer}\n", new.message.trim_end());
            }
            if new != old {
                renamed.insert(sha, self.write_draft(&new, signs)?);
            }
        }
        let Some(sealed) = renamed.remove(head) else { return Ok(tip) };
        let branch = branch_ref(task);
        self.update_own_refs(&[format!("update {branch} {sealed} {head}")]).map(|()| sealed)
    }

    fn draft(&self, commit: &Sha) -> Result<Draft> {
        let text = lossy(&self.git.run(["cat-file", "commit", commit.as_str()]).bytes()?);
        let (headers, message) = text.split_once("\n\n").unwrap_or((&text, ""));
        let mut draft = Draft { message: message.to_owned(), ..Draft::default() };
        for (name, value) in headers.lines().filter_map(|line| line.split_once(' ')) {
            match name {
                "tree" => draft.tree = value.to_owned(),
                "parent" => draft.parents.push(Sha::new(value)),
                "author" => draft.author = value.to_owned(),
                name => draft.is_signed |= name.starts_with("gpgsig"),
            }
        }
        Ok(draft)
    }

    fn write_draft(&self, draft: &Draft, sign: bool) -> Result<Sha> {
        let (name, rest) = draft.author.split_once(" <").unwrap_or_default();
        let (email, date) = rest.split_once("> ").unwrap_or_default();
        let call = self.committing(&Sha::new(&draft.tree), &Vec::from_iter(&draft.parents), &draft.message, sign);
        call.env("GIT_AUTHOR_NAME", name)
            .env("GIT_AUTHOR_EMAIL", email)
            .env("GIT_AUTHOR_DATE", format!("@{date}"))
            .sha()
    }
}
