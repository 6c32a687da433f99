//! A reviewer's answer.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Verdict {
    pub verdict: Judgement,
    #[serde(default)]
    pub findings: Vec<Finding>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Judgement {
    Pass,
    Fail,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    pub severity: Severity,
    pub file: Option<String>,
    pub line: Option<u64>,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Blocking,
    Minor,
}

impl Verdict {
    /// Reads a verdict from JSON. The agents do not enforce their own schemas, so nothing else counts as one.
    pub fn parse(json: &str) -> Option<Self> {
        // Serde would also take a struct from an array.
        json.trim_start().starts_with('{').then(|| serde_json::from_str(json).ok())?
    }

    /// A blocking finding outweighs the word `pass`.
    pub fn passes(&self) -> bool {
        self.verdict == Judgement::Pass && self.findings.iter().all(|finding| finding.severity == Severity::Minor)
    }
}

impl Finding {
    /// Its text, after its file and line.
    pub(crate) fn located(&self) -> String {
        match (&self.file, self.line) {
            (Some(file), Some(line)) => format!("{file}:{line}: {}", self.text),
            (Some(file), None) => format!("{file}: {}", self.text),
            (None, _) => self.text.clone(),
        }
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let severity = if self.severity == Severity::Blocking { "blocking" } else { "minor" };
        write!(f, "{severity}: {}", self.located())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_blocking_finding_outweighs_a_pass() {
        let with = |severity| format!(r#"{{"verdict":"pass","findings":[{{"severity":"{severity}","text":"x"}}]}}"#);
        assert!(Verdict::parse(&with("minor")).unwrap().passes());
        assert!(!Verdict::parse(&with("blocking")).unwrap().passes());
        assert_eq!(Verdict::parse(&with("critical")), None);
        assert!(!Verdict::parse(r#"{"verdict":"fail","findings":[]}"#).unwrap().passes());
    }

    #[test]
    fn anything_else_is_no_verdict() {
        for text in ["", "pass", "{}", r#"["pass"]"#, r#"{"verdict":"ok"}"#, r#"{"verdict":"fail","verdict":"pass"}"#] {
            assert_eq!(Verdict::parse(text), None, "{text}");
        }
    }
}
