//! The parcel for a job, and the shell that opens it and packs the answer.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use fleetlane_core::id::Sha;
use fleetlane_core::paths::Pattern;

use super::super::Worktree;
use super::super::fence::{default_excludes, ignore_rules, quote, runnable_hooks, shell};
use super::super::secure::SAVE_SUBJECT;
use super::{Content, Enclosure, MOST_ASIDE, SENT, State, files};
use crate::command::{At, Result, fields, lossy, path};
use crate::files::stays_within;

/// Those that git calls in a repository which never pushes.
const HOOKS: &str = "applypatch-msg pre-applypatch post-applypatch pre-commit pre-merge-commit prepare-commit-msg \
                     commit-msg post-commit pre-rebase post-checkout post-merge post-rewrite";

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
}

impl Worktree<'_> {
    pub fn parcel(&self, order: Order) -> Result<Parcel> {
        let Order { folder, root, base, branch, keep, copy, files: mut enclosed, on_commit } = order;
        let state = self.state(branch, keep)?;
        fs::write(folder.join(SENT), state.write()).at(folder)?;
        let base = base.unwrap_or(&state.head);
        let parts = ["parcel-files", "parcel-code"];
        let shallow = self.write_pack(&state, base, &folder.join(parts[1]))?;
        let (furniture, submodules) = self.furniture_to_send(base, copy)?;
        enclosed.extend(self.git_files(&state, &shallow, branch.is_some(), keep)?);
        files::write(&folder.join(parts[0]), &[("job", &enclosed), ("furniture", &furniture)])?;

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
            ("kept", words(&mut ignore_rules(keep).map(|rule| format!("--exclude={rule}")))),
            ("submodules", words(&mut submodules.iter().map(|path| path.to_string_lossy().into_owned()))),
            ("has_furniture", if furniture.is_empty() { "" } else { "yes" }.to_owned()),
            ("subject", SAVE_SUBJECT.to_owned()),
            ("most_aside", MOST_ASIDE.to_string()),
            ("on_commit", on_commit.to_owned()),
        ];
        let variables: String = variables.iter().map(|(name, value)| format!("{name}={}\n", shell(value))).collect();
        let common = format!("{variables}{}", include_str!("common.sh"));
        let hook = shell(&format!("#!/bin/sh\n{common}{}", include_str!("hook.sh")));
        Ok(Parcel {
            parts: parts.map(str::to_owned).into(),
            unpack: format!("{common}{}", include_str!("unpack.sh")),
            settle: branch.map(|_| format!("{common}hook={hook}\n{}", include_str!("settle.sh"))).unwrap_or_default(),
            pack: branch.map(|_| format!("{common}{}", include_str!("pack.sh"))),
        })
    }

    /// Returns the commits whose parents stay behind.
    fn write_pack(&self, state: &State, base: &Sha, to: &Path) -> Result<BTreeSet<String>> {
        let tips: String = state.commits().chain([base]).map(|commit| format!("{commit}\n")).collect();
        let mut shallow: BTreeSet<_> = tips.lines().map(str::to_owned).collect();
        if shallow.len() > 1 {
            let listing =
                self.git.run(["rev-list", "--boundary", "--stdin"]).input(format!("{tips}^{base}\n")).text()?;
            for line in listing.lines() {
                match line.strip_prefix('-') {
                    Some(boundary) => shallow.insert(boundary.to_owned()),
                    None => shallow.remove(line),
                };
            }
        }
        let mut request: String = shallow.iter().map(|commit| format!("--shallow {commit}\n")).collect();
        request += &tips;
        request.extend(state.conflicts.iter().filter_map(|entry| {
            let mut words = entry.split(' ');
            words.next().filter(|mode| *mode != "160000").and(words.next()).map(|blob| format!("{blob}\n"))
        }));
        // A search for deltas would cost more time than it saves.
        let pack = self.git.run(["pack-objects", "--quiet", "--revs", "--stdout", "--window=0", "--compression=1"]);
        pack.input(request).write_to(&File::create(to).at(to)?)?;
        Ok(shallow)
    }

    /// What the checkout has beyond its commit: `copy`, the contents of LFS files, and submodules, with their paths.
    fn furniture_to_send(&self, base: &Sha, copy: &[Pattern]) -> Result<(Vec<Enclosure>, Vec<PathBuf>)> {
        let (mut paths, mut submodules) = (self.copied(copy)?, Vec::new());
        if self.repo.common_dir().join("lfs").is_dir() {
            let list = self.git.run(["--no-literal-pathspecs", "ls-files", "-z", "--", ":(attr:filter=lfs)"]);
            paths.extend(fields(&list.bytes()?).map(path));
        }
        // The host has fetched them with the operator's keys, so a lane must not choose where from.
        let is_as_in_base = || self.git.run(["diff-index", "--quiet", base.as_str(), "--", ".gitmodules"]).answer();
        if self.folder().join(".gitmodules").exists() && is_as_in_base()?.0 {
            submodules = self.git.index()?.gitlinks;
            paths.extend(submodules.iter().cloned());
        }
        let inside = paths.into_iter().filter(|path| path.parent().is_some_and(|it| stays_within(self.folder(), it)));
        let found = inside.flat_map(|path| {
            let walk = walkdir::WalkDir::new(self.folder().join(path)).follow_root_links(false).into_iter();
            walk.filter_entry(|entry| entry.file_name() != ".git").flatten()
        });
        let enclose = |entry: walkdir::DirEntry| {
            let path = entry.path().strip_prefix(self.folder()).ok()?.to_owned();
            let is_file = entry.file_type().is_file() || entry.path_is_symlink();
            is_file.then(|| Enclosure { path, content: Content::Copy(entry.into_path()) })
        };
        Ok((found.filter_map(enclose).collect(), submodules))
    }

    /// The files of the other end's git directory. It learns nothing of the remotes or their logins.
    fn git_files(
        &self,
        state: &State,
        shallow: &BTreeSet<String>,
        commits: bool,
        keep: &[Pattern],
    ) -> Result<Vec<Enclosure>> {
        let keys = r"^(user\.(name|email)|core\.(hookspath|excludesfile))$";
        let (_, output) = self.git.run(["config", "-z", "--type=path", "--get-regexp", keys]).with_hooks().answer()?;
        let settings: Vec<String> = fields(&output).map(lossy).collect();
        let setting = |key: &str| settings.iter().rev().find_map(|it| it.strip_prefix(key)?.strip_prefix('\n'));

        let (name, email) = match setting("user.name").zip(setting("user.email")) {
            Some((name, email)) => (name.to_owned(), email.to_owned()),
            None => self.repo.committer()?,
        };
        let mut config = format!("[user]\nname = {}\nemail = {}\n", quote(&name), quote(&email));
        config += "[gc]\nauto = 0\n[maintenance]\nauto = false\n";
        // Contents that a filter had put away there would not come back.
        config += "[filter \"lfs\"]\nprocess =\nclean =\nsmudge =\nrequired = false\n";
        let mut files = Vec::new();
        match setting("core.hookspath") {
            Some(folder) if Path::new(folder).is_relative() => {
                config += &format!("[core]\nhooksPath = {}\n", quote(folder))
            }
            folder if commits => {
                let folder = folder.map_or(self.repo.common_dir().join("hooks"), PathBuf::from);
                for (name, hook) in runnable_hooks(&folder).filter(|(name, _)| HOOKS.split(' ').any(|it| it == name)) {
                    // Git LFS's own would fail where it is not installed.
                    if !lossy(&fs::read(&hook).at(&hook)?).contains("git lfs post-") {
                        files.push((format!("hooks/{name}"), Content::Copy(hook.canonicalize().at(&hook)?)));
                    }
                }
            }
            _ => {}
        }
        if commits {
            let stand_in = "#!/bin/sh\nexec sh \"${0%/*}/../hook\" \"${0##*/}\" \"$@\"\n";
            files.extend(HOOKS.split(' ').map(|name| (format!("fence/{name}"), Content::Script(stand_in.into()))));
        }

        let lists = [setting("core.excludesfile").map(PathBuf::from).or_else(default_excludes)];
        let lists = lists.into_iter().flatten().chain([self.repo.common_dir().join("info/exclude")]);
        let mut excludes: Vec<String> = lists.filter_map(|list| fs::read(list).ok()).map(|it| lossy(&it)).collect();
        excludes.extend(ignore_rules(&if commits { self.caches_among(keep)? } else { keep.to_vec() }));
        let lines = |lines: &mut dyn Iterator<Item = &String>| lines.map(|line| format!("{line}\n")).collect();
        let mut texts = vec![
            ("settings", config),
            ("info/exclude", lines(&mut excludes.iter())),
            ("boundary", lines(&mut shallow.iter())),
        ];
        texts.extend(state.merging.iter().map(|commit| ("merging", format!("{commit}\n"))));
        texts.extend((!state.conflicts.is_empty()).then(|| ("conflicts", state.unmerging(&state.conflicts))));
        files.extend(texts.into_iter().map(|(name, text)| (name.to_owned(), Content::Text(text))));
        Ok(files.into_iter().map(|(name, content)| Enclosure { path: Path::new("git").join(name), content }).collect())
    }
}
