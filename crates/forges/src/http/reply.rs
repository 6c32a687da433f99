//! A server's reply, and what its status means.

use fleetlane_core::forge::Trouble;
use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde_json::Value;
use ureq::http::HeaderMap;

use super::{Client, limit};
use crate::Answer;
use crate::wire::brief;

pub(crate) struct Reply<'a> {
    pub(super) client: &'a Client,
    /// The method and the path.
    pub(super) request: String,
    pub status: u16,
    pub(super) headers: HeaderMap,
    pub(super) body: String,
}

impl Reply<'_> {
    pub fn header(&self, name: &str) -> Option<&str> {
        limit::header(&self.headers, name)
    }

    pub fn is_success(&self) -> bool {
        (200..300).contains(&self.status)
    }

    pub fn success(&self) -> Answer<()> {
        if self.is_success() { Ok(()) } else { Err(self.trouble()) }
    }

    /// The body of a success.
    pub fn json<T: DeserializeOwned>(&self) -> Answer<T> {
        self.success()?;
        self.parse()
    }

    /// The body, whatever the status.
    pub fn parse<T: DeserializeOwned>(&self) -> Answer<T> {
        serde_json::from_str(&self.body).map_err(|error| self.client.unreadable(&self.request, &error))
    }

    /// The server's own words for a failure. A page of HTML has none.
    pub fn message(&self) -> String {
        let body: Value = serde_json::from_str(&self.body).unwrap_or_default();
        let details = body["errors"].as_array().into_iter().flatten();
        let details = details.filter_map(|it| it.as_str().or(it["message"].as_str()).or(it["code"].as_str()));
        let parts = body["message"].as_str().or(body["details"]["message"].as_str()).into_iter().chain(details);
        self.client.quote(&parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join(": "))
    }

    /// The server's words, or else its status.
    pub fn reason(&self) -> String {
        Some(self.message()).filter(|it| !it.is_empty()).unwrap_or_else(|| format!("HTTP {}", self.status))
    }

    /// The rate limit for which the request failed, if it did so for one.
    pub fn limit(&self) -> Option<Trouble> {
        let message = self.message();
        let is_limit = match self.status {
            429 => true,
            // GraphQL fails with 200.
            200 | 403 => limit::is_limit(&self.headers, &message),
            422 => limit::is_limit(&HeaderMap::new(), &message),
            _ => false,
        };
        is_limit.then(|| self.limited())
    }

    pub fn limited(&self) -> Trouble {
        let why = format!("{} limits the rate of requests ({})", self.client.server.host, self.reason());
        Trouble::Limited { why, until: limit::until(&self.headers, Timestamp::now()) }
    }

    pub fn trouble(&self) -> Trouble {
        let (host, source) = (&self.client.server.host, &self.client.token.source);
        let said = format!("{host} answered {} with {} {}", self.request, self.status, self.message());
        let said = said.trim_end_matches([' ', '.']);
        Trouble::Denied(match self.status {
            401 => format!("{said}. Replace the token from {source}: it is wrong, or has expired"),
            403 => format!("{said}. Give the token from {source} the right to do that"),
            404 => format!("{said}. Check that it exists, and that the token from {source} may see it"),
            407 => format!("{said}. Check the proxy's login"),
            408 | 409 | 425 => return Trouble::Unknown(said.to_owned()),
            400..500 => format!("{said}. Put that right on the forge or in fleetlane.toml"),
            _ => return Trouble::Unknown(said.to_owned()),
        })
    }
}

impl Client {
    /// Words from outside, made fit for a message. The token goes first, as a cut could leave half of it.
    pub fn quote(&self, text: &str) -> String {
        brief(&self.token.redact(text))
    }

    pub fn unreadable(&self, what: &str, error: &dyn std::fmt::Display) -> Trouble {
        let (host, error) = (&self.server.host, self.quote(&error.to_string()));
        Trouble::Unknown(format!("the reply of {host} to {what} is unreadable: {error}"))
    }
}
