//! Where a forge's API is, and which URLs belong to it.

use std::net::IpAddr;

use fleetlane_core::forge::{Address, Kind, Trouble};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use ureq::http::Uri;

use crate::Answer;

#[derive(Clone, Debug)]
pub(crate) struct Server {
    pub kind: Kind,
    /// With its port, if the address names one.
    pub host: String,
    /// GitHub runs it.
    pub is_cloud: bool,
    pub rest: String,
    pub graphql: String,
}

impl Server {
    pub fn of(address: &Address) -> Answer<Self> {
        let root = address.url.trim_end_matches('/');
        let Some(origin) = Origin::of(root) else {
            // The text is not repeated, as it may hold a login.
            return Err(Trouble::Denied("forge_url must be a server's root, such as https://git.example.com".into()));
        };
        let name = if origin.name == "www.github.com" { "github.com" } else { &origin.name };
        let is_cloud = address.kind == Kind::GitHub && (name == "github.com" || name.ends_with(".ghe.com"));
        let (rest, graphql) = match address.kind {
            Kind::Gitea => (format!("{root}/api/v1"), String::new()),
            Kind::GitHub if is_cloud => (format!("https://api.{name}"), format!("https://api.{name}/graphql")),
            Kind::GitHub if origin.is_secure || origin.is_loopback() => {
                (format!("{root}/api/v3"), format!("{root}/api/graphql"))
            }
            Kind::GitHub => {
                return Err(Trouble::Denied(format!("{root} would get the token unencrypted: use https in forge_url")));
            }
        };
        let host = origin.port.filter(|_| !is_cloud).map_or_else(|| name.to_owned(), |port| format!("{name}:{port}"));
        Ok(Self { kind: address.kind, host, is_cloud, rest, graphql })
    }

    /// The whole URL of a redirect or a next page, if the token may go there.
    pub fn own(&self, location: &str) -> Option<String> {
        let origin = Origin::of(&self.rest)?;
        if location.starts_with('/') && !location.starts_with("//") {
            let root: Vec<_> = self.rest.splitn(4, '/').take(3).collect();
            return Some(format!("{}{location}", root.join("/")));
        }
        (Origin::of(location)? == origin).then(|| location.to_owned())
    }
}

#[derive(PartialEq)]
pub(super) struct Origin {
    pub is_secure: bool,
    pub name: String,
    /// Unless it is the scheme's own.
    port: Option<u16>,
}

impl Origin {
    pub fn of(url: &str) -> Option<Self> {
        let uri: Uri = url.parse().ok()?;
        let is_secure = uri.scheme_str().filter(|scheme| matches!(*scheme, "http" | "https"))? == "https";
        let authority = uri.authority().filter(|it| !it.as_str().contains('@') && !it.host().is_empty())?;
        let port = authority.port_u16().filter(|port| *port != if is_secure { 443 } else { 80 });
        Some(Self { is_secure, name: authority.host().to_lowercase(), port })
    }

    pub fn is_loopback(&self) -> bool {
        self.name == "localhost" || self.name.trim_matches(['[', ']']).parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
    }
}

/// As one part of a path, or as a value in a query.
pub(crate) fn escape(text: &str) -> String {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');
    utf8_percent_encode(text, RESERVED).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn github(url: &str) -> Answer<Server> {
        Server::of(&Address { kind: Kind::GitHub, url: url.into(), repo: "o/app".into() })
    }

    #[test]
    fn each_kind_of_github_has_its_own_layout() {
        for (url, rest, graphql) in [
            ("http://GitHub.com", "https://api.github.com", "https://api.github.com/graphql"),
            ("https://corp.ghe.com", "https://api.corp.ghe.com", "https://api.corp.ghe.com/graphql"),
            ("https://example.com", "https://example.com/api/v3", "https://example.com/api/graphql"),
            ("http://[::1]:81", "http://[::1]:81/api/v3", "http://[::1]:81/api/graphql"),
        ] {
            let server = github(url).unwrap();
            assert_eq!((server.rest.as_str(), server.graphql.as_str()), (rest, graphql));
        }
        for url in ["", "example.com", "ftp://example.com", "http://example.com", "https://me:hush@example.com"] {
            assert!(matches!(github(url), Err(Trouble::Denied(why)) if !why.contains("hush")), "{url}");
        }
    }

    #[test]
    fn only_the_same_scheme_host_and_port_are_the_servers_own() {
        let server = github("https://example.com").unwrap();
        assert_eq!(server.own("/api/v3/x").unwrap(), "https://example.com/api/v3/x");
        assert!(server.own("https://EXAMPLE.com:443/x").is_some());
        for other in [
            "http://example.com/x",
            "https://example.com:444/x",
            "https://example.com.example.org/x",
            "https://example.com@example.org/x",
            "//example.org/x",
        ] {
            assert_eq!(server.own(other), None, "{other}");
        }
    }
}
