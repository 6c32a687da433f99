//! The parcel for a job, and the shell that opens it and packs the answer.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::path::Path;

use fleetlane_core::id::Sha;
use fleetlane_core::paths::Pattern;

use super::super::Worktree;
use super::super::secure::SAVE_SUBJECT;
use super::super::syntax::{ignore_rules, shell};
use super::{Content, Enclosure, MOST_ASIDE, SENT, State, files};
use crate::command::{At, Call, Result};

pub struct Order<'a> {
    /// The job's folder.
    pub folder: &'a Path,
    /// The folder at the other end. The checkout is its `work`.
    pub root: &'a Path,
    /// History begins here.
    pub base: Option<&'a Sha>,
    /// For a job whose work comes back.
    pub branch: Option<&'a str>,
    pub keep: &'a [Pattern],
    pub copy: &'a [Pattern],
    /// By their paths below `root`.
    pub files: Vec<Enclosure>,
    /// A command for the other end to run after each commit.
    pub on_commit: &'a str,
}

pub struct Parcel {
    /// Files in the job's folder. `unpack` calls `next` before it reads each from its input.
    pub parts: Vec<String>,
    pub unpack: String,
    /// To run after `setup`, and before the job's program.
    pub settle: String,
    /// Prints the job's work. `$last` is set once nothing else runs there.
    pub pack: Option<String>,
    /// For the job's program.
    pub env: Vec<(String, String)>,
    /// Its files are not the base's.
    pub has_work: bool,
}

impl Worktree<'_> {
    pub fn parcel(&self, order: Order) -> Result<Parcel> {
        let Order { folder, root, base, branch, keep, copy, files: mut enclosed, on_commit } = order;
        let state = self.state(branch, keep)?;
        fs::write(folder.join(SENT), state.write()).at(folder)?;
        let base = base.unwrap_or(&state.head);
        let parts = ["parcel-files", "parcel-code"];
        let shallow = self.write_pack(&state, base, branch.is_some(), &folder.join(parts[1]))?;
        let (submodules, large) = (self.trusted_submodules(base)?, self.enclose(self.lfs_files()?));
        let (furniture, keep) =
            (self.enclose([self.copied(copy)?, submodules.clone()].concat()), self.caches_among(keep)?);
        enclosed.extend(self.git_files(&state, &shallow, branch.is_some(), &keep, &large)?);

        let words = |words: &mut dyn Iterator<Item = String>| words.map(|it| shell(&it)).collect::<Vec<_>>().join(" ");
        let sent: BTreeSet<_> = state.commits().chain([base]).map(|commit| format!("^{commit}\n")).collect();
        let variables = [
            ("root", root.to_string_lossy().into_owned()),
            ("format", if state.head.as_str().len() == 64 { "sha256" } else { "sha1" }.to_owned()),
            ("branch", branch.map(|branch| format!("refs/heads/{branch}")).unwrap_or_default()),
            ("head", state.head.to_string()),
            ("tip", state.tip.to_string()),
            ("attached", if state.is_attached { "yes" } else { "" }.to_owned()),
            ("files", state.files.to_string()),
            ("sent", sent.into_iter().collect()),
            ("kept", words(&mut ignore_rules(&keep).map(|rule| format!("--exclude={rule}")))),
            ("submodules", words(&mut submodules.iter().map(|path| path.to_string_lossy().into_owned()))),
            ("has_furniture", if furniture.is_empty() { "" } else { "yes" }.to_owned()),
            ("has_lfs", if large.is_empty() { "" } else { "yes" }.to_owned()),
            ("subject", SAVE_SUBJECT.to_owned()),
            ("most_aside", MOST_ASIDE.to_string()),
            ("on_commit", on_commit.to_owned()),
        ];
        let variables: String = variables.iter().map(|(name, value)| format!("{name}={}\n", shell(value))).collect();
        let common = format!("{variables}{}", include_str!("common.sh"));
        let script = |body: &str| format!("{common}{body}");
        let helpers = [("git/hook", include_str!("hook.sh")), ("git/lfs-filter", include_str!("lfs-filter.sh"))];
        enclosed
            .extend(helpers.map(|(path, body)| Enclosure { path: path.into(), content: Content::Text(script(body)) }));
        files::write(&folder.join(parts[0]), &[("job", &enclosed), ("furniture", &furniture), ("lfs", &large)])?;

        // Through the environment, as a package manager may set the repository's own `core.hooksPath` at any time.
        let git_dir = root.join("work/.git").display().to_string();
        let fence = [
            ("COUNT", "1".into()),
            ("KEY_0", format!("includeIf.gitdir:{git_dir}.path")),
            ("VALUE_0", git_dir + "/fenced"),
        ];
        Ok(Parcel {
            parts: parts.map(str::to_owned).into(),
            unpack: script(include_str!("unpack.sh")),
            settle: branch.map(|_| script(include_str!("settle.sh"))).unwrap_or_default(),
            pack: branch.map(|_| script(include_str!("pack.sh"))),
            env: fence
                .into_iter()
                .filter(|_| branch.is_some())
                .map(|(name, it)| (format!("GIT_CONFIG_{name}"), it))
                .collect(),
            has_work: state.files != *base,
        })
    }

    /// Returns the commits whose parents stay behind.
    fn write_pack(&self, state: &State, base: &Sha, commits: bool, to: &Path) -> Result<BTreeSet<String>> {
        let tips: String = state.commits().chain([base]).map(|commit| format!("{commit}\n")).collect();
        let fork =
            state.merging.as_ref().map(|other| self.git.run(["merge-base", state.head.as_str(), other.as_str()]));
        let floor = fork.map(Call::optional).transpose()?.flatten().unwrap_or(base.to_string());
        // Without its parents, a worker that amends the base would cut its branch off from all history.
        let request = format!("{tips}^{floor}{}\n", if commits { "^@" } else { "" });
        let mut shallow: BTreeSet<_> = tips.lines().map(str::to_owned).collect();
        for line in self.git.run(["rev-list", "--boundary", "--parents", "--stdin"]).input(request).text()?.lines() {
            match line.split_once(' ').filter(|_| !line.starts_with('-')) {
                Some((commit, _)) => shallow.remove(commit),
                // One that shows no parents may be where a shallow clone ends.
                None => shallow.insert(line.trim_start_matches('-').split(' ').take(1).collect()),
            };
        }
        let mut request: String = shallow.iter().map(|commit| format!("--shallow {commit}\n")).collect();
        request += &tips;
        request.extend(state.conflicting_blobs().map(|blob| format!("{blob}\n")));
        // A search for deltas would cost more time than it saves.
        let pack = self.git.run(["pack-objects", "--quiet", "--revs", "--stdout", "--window=0", "--compression=1"]);
        pack.input(request).write_to(&File::create(to).at(to)?)?;
        Ok(shallow)
    }
}
