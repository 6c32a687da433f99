//! A hosted forge's side of the repository.

use crate::Repo;
use crate::command::Result;

impl Repo {
    /// As it is written, before any `insteadOf`: that is what names the forge.
    pub fn remote_url(&self, remote: &str) -> Result<Option<String>> {
        self.git.run(["config", "--get", &format!("remote.{remote}.url")]).optional()
    }
}
