//! Reading several keys of git's configuration at once.

use std::collections::BTreeMap;

use crate::command::{Git, Result, fields, lossy};

/// Keys and values, in the order in which git has read them.
pub(crate) struct Settings(pub Vec<(String, String)>);

impl Git {
    /// Those whose keys match this regular expression. A leading `~` in a value is expanded.
    pub(crate) fn settings(&self, keys: &str) -> Result<Settings> {
        // With hooks, or the answer would hold our own setting that turns them off.
        let (_, output) = self.run(["config", "-z", "--type=path", "--get-regexp", keys]).with_hooks().answer()?;
        let pair = |field| lossy(field).split_once('\n').map(|(key, value)| (key.to_owned(), value.to_owned()));
        Ok(Settings(fields(&output).filter_map(pair).collect()))
    }
}

impl Settings {
    /// Each key with its last value, which is the one that counts.
    pub fn current(&self) -> impl Iterator<Item = (&str, &str)> {
        BTreeMap::from_iter(self.0.iter().map(|(key, value)| (key.as_str(), value.as_str()))).into_iter()
    }

    pub fn get(&self, wanted: &str) -> Option<&str> {
        self.current().find(|(key, _)| *key == wanted).map(|(_, value)| value)
    }
}
