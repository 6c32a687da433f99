//! Jobs: workers, reviewers and commands, each with its environment and its fence.

use std::path::PathBuf;

use askama::Template;
use fleetlane_agents::{Duty, Launch};
use fleetlane_core::effect::{Assessment, Errand, Site, Work};
use fleetlane_core::id::{IntentId, TaskId};
use fleetlane_core::inquiry::{Question, Wants};
use fleetlane_core::outcome::{Ending, JobEnd};
use fleetlane_core::task::Task;
use fleetlane_git::LOCATION_VARIABLES;
use fleetlane_jobs::{AgentJob, Criteria, File, Folder, JOB_VARIABLE, PaneSpec, Spec, containers};

use super::containers::CHECKOUT;
use super::{Executor, Text};
use crate::caches::caches;
use crate::lock::binary;
use crate::prompts::{Brief, ReviewPrompt, instructions};
use crate::verify::verify_persona;
use crate::{Error, Result, pulses};

impl Executor {
    pub(super) fn work(&self, id: IntentId, work: &Work, text: &Text) -> Result<JobEnd> {
        let task = &text.task;
        let end = self.run_agent(id, |folder| {
            let instructions = instructions(&self.repo, &work.base, &[])?;
            // Some agents run commands in a login shell, which resets PATH.
            let path = self.fleetlane(&work.site);
            let path = path.to_string_lossy();
            let fleetlane = shlex::try_quote(&path).map_err(Error::fault)?;
            let role = &work.gates.builder.role;
            verify_persona(&self.repo, &work.gates.builder, &work.base)?;
            // A slash command runs only as a letter of its own.
            let runs_commands = fleetlane_agents::find(&role.agent).is_some_and(|agent| agent.runs_commands(role));
            let (letters, messages): (Vec<_>, Vec<_>) =
                work.messages.iter().cloned().partition(|letter| runs_commands && letter.command().is_some());
            let brief = |resumed| {
                let brief = Brief {
                    task,
                    text,
                    work,
                    base: &work.base,
                    instructions: &instructions,
                    fleetlane: &fleetlane,
                    messages: &messages,
                    resumed,
                };
                brief.render().map_err(Error::fault)
            };
            let prompt = role.wrap(task.id.as_str(), &brief(work.resume.is_some() && !work.was_cut_off)?);
            let job = AgentJob {
                brief: Some(brief(false)?),
                criteria: Criteria { count: task.criteria.len(), owed: work.owed.clone() },
                carried: messages.iter().map(|letter| letter.id).collect(),
                letters,
                ..AgentJob::new(&work.gates.builder, Duty::Work { resume: work.resume.clone() }, prompt)
            };
            let kind = if work.gates.reports() { "qa" } else { "ticket" };
            self.agent_spec(id, folder, &work.site, Some(&work.task), kind, job)
        })?;
        self.take_back(&self.data.job(id), &work.site, &work.task, end)
    }

    pub(super) fn review(&self, id: IntentId, review: &Assessment, task: &Task) -> Result<JobEnd> {
        self.run_agent(id, |folder| {
            let instructions = instructions(&self.repo, &review.base, &review.folders)?;
            let prompt = ReviewPrompt { task, review, base: &review.base, instructions: &instructions };
            let role = &review.reviewer.role;
            let prompt = role.wrap(task.id.as_str(), &prompt.render().map_err(Error::fault)?);
            let job = AgentJob::new(&review.reviewer, Duty::Review, prompt);
            self.agent_spec(id, folder, &review.site, None, "review", job)
        })
    }

    pub(super) fn ask(&self, id: IntentId, site: &Site, question: &Question) -> Result<JobEnd> {
        let duty = if question.wants == Wants::Plan { Duty::Shape } else { Duty::Review };
        let job = AgentJob::new(&question.role, duty, question.prompt.clone());
        self.run_agent(id, |folder| self.agent_spec(id, folder, site, None, "spec", job))
    }

    /// `lane` is the one whose branch the command may move.
    pub(super) fn shell(&self, id: IntentId, site: &Site, lane: Option<&TaskId>, command: &str) -> Result<JobEnd> {
        self.command(id, site, lane, &["sh", "-c", command])
    }

    pub(super) fn command(&self, id: IntentId, site: &Site, lane: Option<&TaskId>, argv: &[&str]) -> Result<JobEnd> {
        let folder = self.data.job(id);
        let argv = argv.iter().map(|&argument| argument.to_owned()).collect();
        let end =
            self.run(&folder, || self.contain(id, site, lane, Spec { argv, ..self.spec(id, &folder, site, lane)? }))?;
        lane.map_or(Ok(end.clone()), |lane| self.take_back(&folder, site, lane, end))
    }

    pub(super) fn errand(&self, id: IntentId, Errand { argv, task, timeout }: &Errand) -> Result<JobEnd> {
        let root = self.repo.root().to_string_lossy();
        self.run(&self.data.job(id), || {
            Ok(Spec {
                argv: argv.iter().map(|argument| argument.replace("{root}", &root)).collect(),
                worktree: self.repo.root().to_owned(),
                set_env: Vec::from_iter(task.as_ref().map(|task| ("FLEETLANE_TASK".to_owned(), task.to_string()))),
                unset_env: LOCATION_VARIABLES.iter().map(|&name| name.to_owned()).collect(),
                timeout: *timeout,
                is_errand: true,
                ..Spec::default()
            })
        })
    }

    fn run_agent(&self, id: IntentId, spec: impl FnOnce(&Folder) -> Result<Spec>) -> Result<JobEnd> {
        let folder = self.data.job(id);
        match self.run(&folder, || spec(&folder)) {
            Err(error) if !folder.has_started() => Ok(JobEnd::bare(Ending::NotLaunched(error.message))),
            ended => ended,
        }
    }

    pub(super) fn run(&self, folder: &Folder, spec: impl FnOnce() -> Result<Spec>) -> Result<JobEnd> {
        let end = folder.run(binary(), spec)?;
        if matches!(
            end.ending,
            Ending::Lost | Ending::PaneGone | Ending::Stopped | Ending::TimedOut | Ending::Exited(129..)
        ) {
            // The job's end must be reported all the same. A lock that stays is named by the next git that needs it.
            drop(self.repo.clear_shared_locks());
        }
        Ok(end)
    }

    /// `kind` begins the label of its pane, if it gets one.
    fn agent_spec(
        &self,
        id: IntentId,
        folder: &Folder,
        site: &Site,
        lane: Option<&TaskId>,
        kind: &str,
        job: AgentJob,
    ) -> Result<Spec> {
        let AgentJob { role, duty, prompt, .. } = &job;
        let agent = fleetlane_agents::find(&role.agent)
            .ok_or_else(|| Error::fault(format!("there is no agent {}", role.agent)))?;
        let mut spec = self.spec(id, folder, site, lane)?;
        let label = format!("{kind}:{}", site.task.as_ref().map_or("plan", TaskId::as_str));
        spec.pane = role.runner.has_panes().then_some(PaneSpec { runner: role.runner, label });
        let mut writable = self.worktree(site)?.shared_folders();
        writable.extend(caches().chain([folder.mail()]));
        let (root, worktree, folder) = match site.upkeep.container {
            Some(_) => (CHECKOUT.as_ref(), containers::WORK.as_ref(), containers::FOLDER.as_ref()),
            None => (self.root.as_path(), spec.worktree.as_path(), folder.path()),
        };
        let (worktree_here, fleetlane, writable) = (&spec.worktree, &self.fleetlane(site), &writable);
        let launch = Launch { role, duty, root, worktree, worktree_here, folder, writable, fleetlane, prompt };
        let invocation = agent.invocation(&launch).map_err(Error::fault)?;
        spec.set_env.extend(invocation.env);
        spec.files.extend(files(invocation.files, false));
        let agent = Some(AgentJob { input: invocation.input, ..job });
        self.contain(id, site, lane, Spec { argv: invocation.argv, agent, ..spec })
    }

    /// As the job finds it.
    fn fleetlane(&self, site: &Site) -> PathBuf {
        site.upkeep.container.as_ref().map_or(self.bin.join("fleetlane"), |_| containers::FLEETLANE.into())
    }

    /// All that every job has in common.
    fn spec(&self, id: IntentId, folder: &Folder, site: &Site, lane: Option<&TaskId>) -> Result<Spec> {
        let worktree = self.worktree(site)?;
        let (branch, is_on_host) = (lane.map(TaskId::branch), site.upkeep.container.is_none());
        // A private copy needs none.
        let fence = is_on_host.then(|| worktree.fence(folder.path(), &self.git, branch.as_deref(), &site.upkeep.keep));
        let fence = fence.transpose()?.unwrap_or_default();
        let path = std::env::var_os("PATH").filter(|_| is_on_host).map(|path| {
            format!("{}:{}:{}", folder.path().join("bin").display(), self.bin.display(), path.to_string_lossy())
        });
        let variables = [
            ("PATH", path),
            (JOB_VARIABLE, Some(id.to_string())),
            ("FLEETLANE_TASK", site.task.as_ref().map(ToString::to_string)),
            ("FLEETLANE_ATTEMPT", site.attempt.map(|attempt| attempt.to_string())),
            ("FLEETLANE_SLOT", Some(site.worktree.to_string())),
            ("FLEETLANE_BASE", site.base.as_ref().map(ToString::to_string)),
            ("FLEETLANE_HEAD", site.head.as_ref().map(ToString::to_string)),
        ];
        let unset = variables.iter().map(|(name, _)| name).chain(LOCATION_VARIABLES);
        Ok(Spec {
            worktree: worktree.folder().to_owned(),
            unset_env: unset.map(|&name| name.to_owned()).collect(),
            set_env: variables
                .into_iter()
                .filter_map(|(name, value)| Some((name.to_owned(), value?)))
                .chain(fence.env)
                .collect(),
            pass_env: site.upkeep.pass_env.clone(),
            timeout: site.upkeep.timeout,
            silence: site.upkeep.silence,
            outbox: Some(pulses::outbox(id)),
            files: files(fence.files, false).chain(files(fence.scripts, true)).collect(),
            ..Spec::default()
        })
    }
}

fn files(files: Vec<(String, String)>, executable: bool) -> impl Iterator<Item = File> {
    files.into_iter().map(move |(name, contents)| File { name, contents, executable })
}
