//! Which forge a server is, where its name alone tells.

use super::Kind;

const GITEA: [&str; 5] = ["gitea.com", "demo.gitea.com", "codeberg.org", "code.forgejo.org", "next.forgejo.org"];
const NEITHER: [&str; 5] = ["gitlab.com", "bitbucket.org", "dev.azure.com", "ssh.dev.azure.com", "git.sr.ht"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Recognized {
    As(Kind),
    Unsupported,
    /// Only the server itself could tell.
    Unknown,
}

/// `url` is a server's root, as `Address::split_remote` gives it.
pub fn recognize(url: &str) -> Recognized {
    match url.split(['/', ':']).nth(3).unwrap_or_default() {
        host if host == "github.com" || host.ends_with(".ghe.com") => Recognized::As(Kind::GitHub),
        host if GITEA.contains(&host) => Recognized::As(Kind::Gitea),
        host if NEITHER.contains(&host) => Recognized::Unsupported,
        _ => Recognized::Unknown,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::forge::Address;

    #[test]
    fn only_a_whole_name_is_recognized() {
        for (remote, expected) in [
            ("git@GitHub.com:o/app.git", Recognized::As(Kind::GitHub)),
            ("corp@corp.ghe.com:o/app.git", Recognized::As(Kind::GitHub)),
            ("https://me@codeberg.org:443/o/app", Recognized::As(Kind::Gitea)),
            ("https://gitlab.com/group/o/app", Recognized::Unsupported),
            ("https://github.com.example.com/o/app", Recognized::Unknown),
            ("https://example.com/corp.ghe.com/o/app", Recognized::Unknown),
        ] {
            assert_eq!(recognize(&Address::split_remote(remote).unwrap().0), expected, "{remote}");
        }
    }
}
