//! Finding a server's token, and keeping it out of every text.

use std::fmt;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use fleetlane_core::forge::{Kind, Trouble};
use rustix::process::{Pid, Signal, kill_process};

use crate::Answer;
use crate::http::Server;

/// `gh` may be waiting for a locked keyring.
const GH_PATIENCE: Duration = Duration::from_secs(10);
/// No forge issues a shorter token, and a shorter text may be part of a reply by chance.
const SHORTEST_REAL: usize = 20;

#[derive(Clone)]
pub(crate) struct Token {
    secret: String,
    /// The variable or the command that gave it.
    pub source: String,
}

pub const TOKEN_VARIABLES: [&str; 5] =
    ["GITEA_TOKEN", "GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"];

impl fmt::Debug for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the token from {}", self.source)
    }
}

impl Token {
    pub fn find(server: &Server, variable: &dyn Fn(&str) -> Option<String>) -> Answer<Self> {
        let names: &[&str] = match server.kind {
            Kind::Gitea => &TOKEN_VARIABLES[..1],
            Kind::GitHub if server.is_cloud => &TOKEN_VARIABLES[1..3],
            Kind::GitHub => &TOKEN_VARIABLES[3..],
        };
        let set = names.iter().find_map(|name| Some((variable(name).filter(|it| !it.trim().is_empty())?, name)));
        if let Some((text, name)) = set {
            return Self::new(&text, name);
        }
        let host = &server.host;
        let missing = format!("there is no token for {host}: set {}", names[0]);
        if server.kind == Kind::Gitea {
            return Err(Trouble::Denied(missing));
        }
        match variable("PATH").map_or(Ok(None), |path| ask_gh(host, &path, GH_PATIENCE))? {
            Some(text) => Self::new(&text, "`gh auth token`"),
            None => Err(Trouble::Denied(format!("{missing}, or run `gh auth login --hostname {host}`"))),
        }
    }

    pub fn new(text: &str, source: &str) -> Answer<Self> {
        let secret = text.trim();
        if !secret.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(Trouble::Denied(format!(
                "the token from {source} has a space, a line break or another character that no token has: set it again"
            )));
        }
        Ok(Self { secret: secret.to_owned(), source: source.to_owned() })
    }

    pub fn header(&self) -> String {
        format!("token {}", self.secret)
    }

    pub fn redact(&self, text: &str) -> String {
        let quoted = self.secret.replace('\\', r"\\").replace('"', "\\\"");
        let text = if quoted == self.secret { text.to_owned() } else { text.replace(&quoted, "***") };
        text.replace(&self.secret, "***")
    }

    /// For a reply that has yet to be parsed.
    pub fn redact_data(&self, text: String) -> String {
        if self.secret.len() < SHORTEST_REAL { text } else { self.redact(&text) }
    }
}

fn ask_gh(host: &str, path: &str, patience: Duration) -> Answer<Option<String>> {
    let mut command = Command::new("gh");
    command.args(["auth", "token", "--hostname", host]).env("PATH", path).env("GH_NO_UPDATE_NOTIFIER", "1");
    let Ok(child) = command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn() else {
        return Ok(None);
    };
    let (pid, (report, reported)) = (Pid::from_child(&child), mpsc::channel());
    let waiter = std::thread::Builder::new().spawn(move || report.send(child.wait_with_output()));
    let Some(output) = waiter.ok().and_then(|_| reported.recv_timeout(patience).ok()) else {
        // It can only fail if `gh` has just ended by itself.
        let _ = kill_process(pid, Signal::KILL);
        return Err(Trouble::Unknown(format!(
            "`gh auth token --hostname {host}` gave no answer: is a keyring locked?"
        )));
    };
    let output = output.ok().filter(|output| output.status.success());
    Ok(output.map(|output| String::from_utf8_lossy(&output.stdout).into_owned()).filter(|it| !it.trim().is_empty()))
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::PermissionsExt;

    use fleetlane_core::forge::Address;

    use super::*;

    fn find(kind: Kind, url: &str, set: &[(&str, &str)]) -> Answer<Token> {
        let server = Server::of(&Address { kind, url: url.into(), repo: "o/app".into() }).unwrap();
        Token::find(&server, &|name| set.iter().find(|it| it.0 == name).map(|it| it.1.to_owned()))
    }

    #[test]
    fn each_server_gets_only_its_own_token() {
        let all = ["GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN", "GITEA_TOKEN"];
        for (kind, url, own) in [
            (Kind::GitHub, "https://github.com", &all[..2]),
            (Kind::GitHub, "https://corp.ghe.com", &all[..2]),
            (Kind::GitHub, "https://github.com.example.com", &all[2..4]),
            (Kind::GitHub, "https://example-ghe.com", &all[2..4]),
            (Kind::Gitea, "https://git.example.com", &all[4..]),
        ] {
            let mut set = all.map(|name| (name, "made-up"));
            for name in own {
                assert_eq!(find(kind, url, &set).unwrap().source, *name, "{url}");
                set.iter_mut().find(|it| it.0 == *name).unwrap().1 = " ";
            }
            assert!(matches!(find(kind, url, &set), Err(Trouble::Denied(why)) if why.contains(own[0])), "{url}");
        }
    }

    #[test]
    fn gh_is_asked_last_about_this_host_and_not_for_ever() {
        let folder = tempfile::tempdir().unwrap();
        let (gh, path) = (folder.path().join("gh"), format!("{}:/usr/bin:/bin", folder.path().display()));
        let script =
            "#!/bin/sh\ncase $4 in slow) exec sleep 600;; github.com) echo no; exit 1;; esac\necho \"$2-of-$4\"\n";
        std::fs::write(&gh, script).unwrap();
        std::fs::set_permissions(&gh, std::fs::Permissions::from_mode(0o755)).unwrap();

        let token = find(Kind::GitHub, "https://git.example.com:8443", &[("PATH", &path)]).unwrap();
        assert_eq!(token.secret, "token-of-git.example.com:8443");
        let token = find(Kind::GitHub, "https://corp.ghe.com", &[("PATH", &path), ("GITHUB_TOKEN", "set\n")]).unwrap();
        assert_eq!(token.secret, "set");
        assert!(matches!(find(Kind::GitHub, "https://github.com", &[("PATH", &path)]), Err(Trouble::Denied(_))));
        assert!(matches!(ask_gh("slow", &path, Duration::ZERO), Err(Trouble::Unknown(_))));
    }

    #[test]
    fn a_token_is_in_no_text() {
        for bad in ["hush\nhush", "hush hush", "hush\u{e9}", "hush\0"] {
            let refusal = format!("{:?}", Token::new(bad, "GH_TOKEN").unwrap_err());
            assert!(refusal.contains("GH_TOKEN") && !refusal.contains("hush"), "{refusal}");
        }
        let token = Token::new("hu\"sh", "GH_TOKEN").unwrap();
        assert_eq!(format!("{token:?}"), "the token from GH_TOKEN");
        assert_eq!(token.redact(&format!("{0} {0:?}", token.secret)), "*** \"***\"");
    }
}
