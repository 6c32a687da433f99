//! What a check has said.

use fleetlane_core::forge::Check;
use serde::Deserialize;

use super::GitHub;
use crate::Answer;
use crate::wire::end_of;

const LONGEST_LOG: usize = 16 * 1024;

#[derive(Deserialize)]
struct Report {
    output: Output,
}

#[derive(Deserialize)]
struct Output {
    summary: Option<String>,
    text: Option<String>,
}

impl GitHub {
    pub(super) fn read_log(&self, check: &Check) -> Answer<String> {
        let Some(id) = check.id.strip_prefix("run:").and_then(|id| id.parse::<u64>().ok()) else {
            return Ok(String::new());
        };
        // A job of Actions has the id of its check run. Other apps put their words into the run itself.
        let log = self.http.tail(&format!("{}/actions/jobs/{id}/logs", self.repo), LONGEST_LOG)?;
        if !log.is_empty() {
            return Ok(log);
        }
        let reply = self.http.get(&format!("{}/check-runs/{id}", self.repo))?;
        if matches!(reply.status, 403 | 404) {
            return Ok(log);
        }
        let Output { summary, text } = reply.json::<Report>()?.output;
        let parts: Vec<_> = summary.into_iter().chain(text).collect();
        Ok(end_of(parts.join("\n\n").trim(), LONGEST_LOG).to_owned())
    }
}
