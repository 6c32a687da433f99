//! A job's folder: all that its conductor, its supervisor and its worker tell each other.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use fleetlane_agents::Account;
use fleetlane_core::config::Runner;
use fleetlane_core::outcome::{Ending, JobEnd, Report};
use fleetlane_core::pulse::{Letter, Pulse};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::secrets::Secrets;
use crate::{Criteria, Pane, containers, fifo, log};

/// A conductor adopts jobs that an older one started, so every file here says which format it has.
const FORMAT: u32 = 1;
const MAX_NOTE_CHARS: usize = 16_000;

pub(crate) const SPEC: &str = "spec.json";
/// Locked for as long as the supervisor lives.
pub(crate) const LOCK: &str = "lock";
/// Written before the program starts, so that no job is started twice.
pub(crate) const STARTED: &str = "started.json";
pub(crate) const ACCOUNT: &str = "account.json";
/// Written once all the job's processes have ended.
pub(crate) const END: &str = "end.json";
pub(crate) const STOP: &str = "stop";
pub(crate) const BELL: &str = "bell";
pub(crate) const PROMPT: &str = "prompt";
pub(crate) const BRIEF: &str = "brief";
pub(crate) const CRITERIA: &str = "criteria.json";
pub(crate) const PANE: &str = "pane.json";
/// The last one, for a conductor that finds the supervisor gone.
pub(crate) const PULSE: &str = "pulse.json";
const LETTERS: &str = "letters";
const MAIL: &str = "mail";
const REPORT: &str = "mail/report.json";
const MAX_EVIDENCE_CHARS: usize = 4_000;

fn tick_file(number: usize) -> String {
    format!("{MAIL}/tick-{number}.json")
}

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    format: u32,
    content: T,
}

#[derive(Clone, Debug)]
pub struct Folder(PathBuf);

impl Folder {
    pub fn new(path: PathBuf) -> Self {
        Self(path)
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    /// The only part that a sandboxed worker must be able to write.
    pub fn mail(&self) -> PathBuf {
        self.0.join(MAIL)
    }

    pub fn has_started(&self) -> bool {
        self.has(STARTED)
    }

    pub fn has_ended(&self) -> bool {
        self.has(END)
    }

    /// Ends the job, or keeps it from starting.
    pub fn stop(&self) -> io::Result<()> {
        fs::create_dir_all(&self.0)?;
        File::create(self.0.join(STOP))?;
        // Without a reader there is no supervisor yet, or none any more. A new one looks for the file.
        fifo::ring(&self.0.join(BELL));
        Ok(())
    }

    /// Leaves a message for the job's agent. Its pulse tells what becomes of it.
    pub fn deliver(&self, letter: &Letter) -> io::Result<()> {
        fs::create_dir_all(self.0.join(LETTERS))?;
        self.write(&format!("{LETTERS}/{}", letter.id), letter)?;
        fifo::ring(&self.0.join(BELL));
        Ok(())
    }

    /// In order.
    pub(crate) fn letters(&self, is_new: impl Fn(u32) -> bool) -> Vec<Letter> {
        let files = fs::read_dir(self.0.join(LETTERS)).into_iter().flatten().flatten();
        let mut ids: Vec<u32> = files.filter_map(|file| file.file_name().to_str()?.parse().ok()).collect();
        ids.sort_unstable();
        ids.into_iter().filter(|id| is_new(*id)).filter_map(|id| self.read(&format!("{LETTERS}/{id}"))).collect()
    }

    /// While the job runs in one.
    pub fn pane(&self) -> Option<(Runner, Pane)> {
        self.read(PANE).filter(|_| !self.has_ended())
    }

    pub(crate) fn has_report(&self) -> bool {
        self.has(REPORT)
    }

    /// A worker's brief.
    pub fn brief(&self) -> Option<String> {
        fs::read_to_string(self.0.join(BRIEF)).ok()
    }

    /// Records a worker's own word. The last one counts.
    pub fn report(&self, report: &Report) -> io::Result<()> {
        let note = report.note.as_ref().map(|note| note.chars().take(MAX_NOTE_CHARS).collect());
        self.write(REPORT, &Secrets::of_this_process().redact_record(&Report { note, ..report.clone() })?)
    }

    /// What a worker's task asks for.
    pub fn criteria(&self) -> Criteria {
        self.read(CRITERIA).unwrap_or_default()
    }

    /// Records evidence for a criterion. Each has a file of its own, as an agent may run commands side by side.
    pub fn tick(&self, number: usize, evidence: &str) -> io::Result<()> {
        let evidence = Secrets::of_this_process().redact_text(evidence);
        self.write(&tick_file(number), &evidence.chars().take(MAX_EVIDENCE_CHARS).collect::<String>())
    }

    pub fn ticks(&self) -> BTreeMap<usize, String> {
        let evidence = |number| self.read::<String>(&tick_file(number)).filter(|text| !text.trim().is_empty());
        (1..=self.criteria().count).filter_map(|number| Some((number, evidence(number)?))).collect()
    }

    /// What the agent has said of itself so far.
    pub fn account(&self) -> Account {
        self.read(ACCOUNT).unwrap_or_default()
    }

    /// The end of the log.
    pub fn tail(&self, bytes: u64) -> String {
        log::tail(&self.0, bytes)
    }

    /// The last line of the log.
    pub fn activity(&self) -> Option<String> {
        log::tail(&self.0, 1024).lines().rfind(|line| !line.trim().is_empty()).map(|line| line.trim().to_owned())
    }

    /// Winds up its container, if it has one, and writes the job's end from what is in the folder.
    pub(crate) fn finish(
        &self,
        ending: Ending,
        duration_ms: u64,
        account: Account,
        secrets: &Secrets,
    ) -> io::Result<JobEnd> {
        let (ending, remarks) = containers::wind_up(self, ending);
        for remark in &remarks {
            log::append(&self.0, &secrets.redact(format!("[fleetlane: {remark}]\n").as_bytes()));
        }
        let output = log::tail(&self.0, if ending == Ending::SUCCESS { 1024 } else { 8192 });
        let Account { usage, conversation, model, verdict, answer, trouble, .. } = account;
        let refusal = trouble.and_then(|trouble| trouble.refusal(Timestamp::now(), TimeZone::system));
        let (report, ticks, pulse) = (self.read(REPORT), self.ticks(), self.read::<Box<Pulse>>(PULSE));
        let end = JobEnd {
            ending,
            duration_ms,
            output,
            usage,
            conversation,
            model,
            verdict,
            answer,
            refusal,
            report,
            ticks,
            pulse,
            aside: Vec::new(),
            remarks,
        };
        let end = secrets.redact_record(&end)?;
        // On a full disk the job counts as lost, as often as it is asked for.
        if self.write(END, &end).is_ok() {
            // Only a running job needs them, and its report may hold a secret that the worker could not know for one.
            for spent in
                [SPEC, BELL, REPORT].map(str::to_owned).into_iter().chain(end.ticks.keys().copied().map(tick_file))
            {
                drop(fs::remove_file(self.0.join(spent)));
            }
        }
        Ok(end)
    }

    pub(crate) fn has(&self, name: &str) -> bool {
        self.0.join(name).exists()
    }

    pub(crate) fn read<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        let file: Versioned<T> = serde_json::from_slice(&fs::read(self.0.join(name)).ok()?).ok()?;
        (file.format == FORMAT).then_some(file.content)
    }

    pub(crate) fn write(&self, name: &str, content: &impl Serialize) -> io::Result<()> {
        self.save(name, &serde_json::to_vec(&Versioned { format: FORMAT, content })?)
    }

    /// Readers see the whole file or none.
    pub(crate) fn save(&self, name: &str, bytes: &[u8]) -> io::Result<()> {
        let draft = self.0.join(format!("{name}.{}", std::process::id()));
        fs::write(&draft, bytes)?;
        fs::rename(draft, self.0.join(name))
    }
}
