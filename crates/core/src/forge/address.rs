//! Which repository on which server.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    GitHub,
    Gitea,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Address {
    pub kind: Kind,
    /// The server's root, with no slash at its end: `https://github.com`.
    pub url: String,
    /// `owner/name`.
    pub repo: String,
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::GitHub => "GitHub",
            Self::Gitea => "Gitea",
        })
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.url, self.repo)
    }
}

impl Address {
    /// The server's root and the repository that a git remote's URL implies. A login in it is left out.
    pub fn split_remote(remote: &str) -> Option<(String, String)> {
        let (scheme, server, path) = match remote.split_once("://") {
            Some((scheme, rest)) => rest.split_once('/').map(|(server, path)| (scheme, server, path))?,
            None => {
                remote.split_once(':').filter(|it| !it.0.contains('/')).map(|(server, path)| ("ssh", server, path))?
            }
        };
        let server = server.rsplit('@').next().filter(|server| !server.is_empty())?.to_lowercase();
        let path = path.trim_matches('/');
        let (above, name) = path.strip_suffix(".git").unwrap_or(path).rsplit_once('/')?;
        let (folder, owner) = above.rsplit_once('/').unwrap_or(("", above));
        let url = match (scheme, server.split(':').next()?) {
            (_, "ssh.github.com" | "www.github.com" | "github.com") => "https://github.com".to_owned(),
            ("http" | "https", _) => format!("{scheme}://{server}/{folder}").trim_end_matches('/').to_owned(),
            // The port is not the web server's.
            (_, host) => format!("https://{host}"),
        };
        Some((url, format!("{owner}/{name}")))
    }

    /// The repository and the number in `#12`, `owner/name#12`, or the URL of an issue or a pull request on this server.
    pub fn locate(&self, reference: &str) -> Option<(Self, u64)> {
        let (repo, number) = match reference.trim().strip_prefix(&self.url) {
            Some(path) => match path.strip_prefix('/')?.split(['/', '#', '?']).collect::<Vec<_>>()[..] {
                [owner, name, "issues" | "pull" | "pulls", number, ..] => (format!("{owner}/{name}"), number),
                _ => return None,
            },
            None => reference.trim().split_once('#').map(|(repo, number)| (repo.to_owned(), number))?,
        };
        let repo = if repo.is_empty() || repo.eq_ignore_ascii_case(&self.repo) { self.repo.clone() } else { repo };
        let number = number.parse::<i32>().ok().filter(|number| *number > 0)?.unsigned_abs().into();
        is_repo(&repo).then(|| (Self { repo, ..self.clone() }, number))
    }

    /// How this repository's texts refer to a number of `other`.
    pub fn reference(&self, other: &Self, number: u64) -> String {
        if other == self { format!("#{number}") } else { format!("{}#{number}", other.repo) }
    }
}

/// Whether it is `owner/name`, and safe as part of a URL.
pub(crate) fn is_repo(text: &str) -> bool {
    let is_name = |name: &str| {
        !matches!(name, "" | "." | "..") && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
    };
    text.split_once('/').is_some_and(|(owner, name)| is_name(owner) && is_name(name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_remote_names_its_server_and_repository() {
        for (remote, url) in [
            ("git@github.com:o/app.git", "https://github.com"),
            ("ssh://git@ssh.github.com:443/o/app", "https://github.com"),
            ("https://me:made-up@GitHub.com/o/app.git/", "https://github.com"),
            ("ssh://git@git.example.com:2222/o/app.git", "https://git.example.com"),
            ("http://127.0.0.1:3000/gitea/o/app.git", "http://127.0.0.1:3000/gitea"),
        ] {
            assert_eq!(Address::split_remote(remote), Some((url.to_owned(), "o/app".to_owned())), "{remote}");
        }
        for remote in ["/srv/o/app.git", "../a:b/app", "file:///srv/o/app.git", "https://example.com/app"] {
            assert_eq!(Address::split_remote(remote), None, "{remote}");
        }
    }

    #[test]
    fn a_reference_never_leads_to_another_server() {
        let here = Address { kind: Kind::GitHub, url: "https://github.com".into(), repo: "o/app".into() };
        let locate = |text| here.locate(text).map(|(address, number)| here.reference(&address, number));
        for text in ["#12", "O/App#12", "https://github.com/o/app/pull/12/files"] {
            assert_eq!(locate(text).unwrap(), "#12");
        }
        assert_eq!(locate("https://github.com/o/lib/issues/3#issuecomment-1").unwrap(), "o/lib#3");
        for text in ["12", "#0", "#x", "JIRA-12", "../x#1", "https://github.com.example.com/o/app/pull/1"] {
            assert_eq!(locate(text), None, "{text}");
        }
    }
}
