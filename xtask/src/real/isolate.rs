//! Runs a test with loopback as its only network, and with no process that can outlive it.

use std::process::Command;

use rustix::process::geteuid;

pub const PATH: &str = "/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin";
const NOBODY: u32 = 65534;
/// A folder in the test's working directory, where it alone sees a file system that is small enough to fill.
pub const SMALL_DISK: &str = "small-disk";

#[derive(Clone, Copy)]
pub enum User {
    Current,
    Nobody,
}

impl User {
    /// Agents treat root differently, so root runs everything as an ordinary user too.
    pub fn available() -> Vec<Self> {
        if geteuid().is_root() { vec![Self::Current, Self::Nobody] } else { vec![Self::Current] }
    }

    /// One that is not root.
    pub fn ordinary() -> Self {
        if geteuid().is_root() { Self::Nobody } else { Self::Current }
    }

    pub fn id(self) -> u32 {
        match self {
            Self::Current => geteuid().as_raw(),
            Self::Nobody => NOBODY,
        }
    }
}

/// The command that runs the words that are added to it so, with none of the caller's environment.
pub fn command(user: User) -> Command {
    let is_root = geteuid().is_root();
    let mut command = Command::new("unshare");
    command.env_clear().env("PATH", PATH);
    if !is_root {
        command.args(["--user", "--map-current-user", "--keep-caps"]);
    }
    command.args(["--net", "--pid", "--fork", "--mount-proc", "--kill-child"]);
    // The `exit` keeps the shell alive as process 1, where it reaps orphans.
    let script = format!(r#"ip link set lo up && mount -t tmpfs -o size=16m small {SMALL_DISK} && "$@"; exit"#);
    command.args(["sh", "-c", &script, "sh"]);
    match user {
        User::Current if is_root => &mut command,
        User::Current => command.args(["setpriv", "--inh-caps=-all", "--ambient-caps=-all"]),
        User::Nobody => {
            command.args(["setpriv", &format!("--reuid={NOBODY}"), &format!("--regid={NOBODY}"), "--clear-groups"])
        }
    };
    command
}
