//! The HTTP client that all adapters share. It sends each request once, and the token only to its own server.

mod download;
mod identify;
mod limit;
mod meter;
mod pages;
mod reply;
mod server;

use std::io::Read;
use std::sync::Arc;
use std::time::Duration;

use fleetlane_core::forge::{Kind, Trouble};
pub use identify::identify;
pub(crate) use meter::Meter;
pub(crate) use pages::MOST_PAGES;
pub(crate) use reply::Reply;
use serde_json::Value;
use server::Origin;
pub(crate) use server::{Server, escape};
use ureq::http::{Method, Request, Response};
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, Body};

use crate::Answer;
use crate::token::Token;

const PATIENCE: Duration = Duration::from_secs(60);
const LARGEST_BODY: usize = 64 * 1024 * 1024;
const MOST_REDIRECTS: usize = 5;

#[derive(Clone)]
pub(crate) struct Client {
    agent: Agent,
    pub server: Server,
    pub token: Token,
    meter: Option<Arc<Meter>>,
}

/// For requests to the server of this URL.
fn agent(url: &str) -> Agent {
    #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but builds in seconds, and AWS-LC in minutes")]
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()));
    let mut config = Agent::config_builder()
        .tls_config(tls.build())
        .http_status_as_error(false)
        .max_redirects(0)
        .timeout_global(Some(PATIENCE))
        .timeout_connect(Some(PATIENCE / 4))
        // Nothing is sent twice, so a connection must not be used just as its server drops it.
        .max_idle_age(Duration::from_secs(3))
        .user_agent(concat!("fleetlane/", env!("CARGO_PKG_VERSION")));
    if Origin::of(url).is_some_and(|origin| origin.is_loopback()) {
        // A proxy's loopback is not ours.
        config = config.proxy(None);
    }
    config.build().new_agent()
}

impl Client {
    pub fn new(server: Server, token: Token) -> Self {
        Self { agent: agent(&server.rest), server, token, meter: None }
    }

    /// The same client, with its requests charged to `meter`.
    pub fn metered(&self, meter: &Arc<Meter>) -> Self {
        Self { meter: Some(Arc::clone(meter)), ..self.clone() }
    }

    pub fn charge(&self, points: u32, hourly: Option<u32>) {
        if let Some(meter) = &self.meter {
            meter.charge(points, hourly);
        }
    }

    /// A bad token and a rate limit are troubles. Any other status is for the caller to judge.
    pub fn get(&self, path: &str) -> Answer<Reply<'_>> {
        self.rest(&Method::GET, &format!("{}{path}", self.server.rest), None)
    }

    pub fn write(&self, method: Method, path: &str, body: &Value) -> Answer<Reply<'_>> {
        self.await_turn();
        self.rest(&method, &format!("{}{path}", self.server.rest), Some(body))
    }

    /// What it costs is in the reply, for the caller to charge.
    pub fn graphql(&self, body: &Value) -> Answer<Reply<'_>> {
        self.follow(&Method::POST, &self.server.graphql, Some(body), None)
    }

    pub fn await_turn(&self) {
        if self.server.is_cloud {
            limit::await_turn();
        }
    }

    fn rest(&self, method: &Method, url: &str, body: Option<&Value>) -> Answer<Reply<'_>> {
        let Some(meter) = &self.meter else { return self.follow(method, url, body, None) };
        let kept = meter.kept(url);
        let reply = self.follow(method, url, body, kept.as_ref().and_then(|it| limit::header(&it.0, "etag")))?;
        if let (304, Some((headers, body))) = (reply.status, kept) {
            return Ok(Reply { status: 200, headers, body, ..reply });
        }
        meter.charge(1, None);
        // A full page can stay the same while another is added after it.
        if reply.status == 200 && reply.header("etag").is_some() && !reply.is_full_page() {
            meter.keep(url, &reply.headers, &reply.body);
        }
        Ok(reply)
    }

    /// A repository that was renamed answers from its new place.
    fn follow(&self, method: &Method, url: &str, body: Option<&Value>, etag: Option<&str>) -> Answer<Reply<'_>> {
        let path = url.strip_prefix(&self.server.rest).unwrap_or(url);
        let request = self.quote(&format!("{method} {}", path.split('?').next().unwrap_or(path)));
        let mut url = url.to_owned();
        for _ in 0..MOST_REDIRECTS {
            let response = self.once(method, &url, body, etag, true)?;
            let Some(next) = location(method, &response) else { return self.read(request, response) };
            url = self.server.own(next).ok_or_else(|| self.elsewhere(&request, next))?;
        }
        Err(self.unreadable(&request, &"it redirects in a circle"))
    }

    fn once(
        &self,
        method: &Method,
        url: &str,
        body: Option<&Value>,
        etag: Option<&str>,
        is_own: bool,
    ) -> Answer<Response<Body>> {
        let mut request = Request::builder().method(method).uri(url);
        if is_own {
            request = request.header("authorization", self.token.header());
            request = match self.server.kind {
                Kind::Gitea => request.header("accept", "application/json"),
                Kind::GitHub => {
                    request.header("accept", "application/vnd.github+json").header("x-github-api-version", "2022-11-28")
                }
            };
        }
        if let Some(etag) = etag {
            request = request.header("if-none-match", etag);
        }
        let sent = match body {
            Some(body) => {
                request.header("content-type", "application/json").body(body.to_string()).map(|it| self.agent.run(it))
            }
            None => request.body(()).map(|it| self.agent.run(it)),
        };
        sent.map_err(ureq::Error::from).flatten().map_err(|error| {
            Trouble::Unknown(format!("{} gave no answer: {}", self.server.host, self.quote(&error.to_string())))
        })
    }

    fn read(&self, request: String, response: Response<Body>) -> Answer<Reply<'_>> {
        let (head, body) = response.into_parts();
        let mut bytes = Vec::new();
        // The bound is on what comes out of gzip.
        let size = body.into_reader().take(LARGEST_BODY as u64 + 1).read_to_end(&mut bytes);
        if size.map_err(|error| self.unreadable(&request, &error))? > LARGEST_BODY {
            return Err(self.unreadable(&request, &"it is larger than 64 MiB"));
        }
        let body = self.token.redact_data(String::from_utf8_lossy(&bytes).into_owned());
        let reply = Reply { client: self, request, status: head.status.as_u16(), headers: head.headers, body };
        match reply.status {
            401 => Err(reply.trouble()),
            400.. => reply.limit().map_or(Ok(reply), Err),
            _ => Ok(reply),
        }
    }

    fn elsewhere(&self, request: &str, location: &str) -> Trouble {
        let place = self.quote(location.split('?').next().unwrap_or(location));
        let host = &self.server.host;
        Trouble::Denied(format!("{host} sends {request} on to {place}, which gets no token: check forge_url"))
    }
}

/// Where the same request is to go instead. After 302 or 303 a write may have been done already.
fn location<'a>(method: &Method, response: &'a Response<Body>) -> Option<&'a str> {
    let status = response.status().as_u16();
    let is_moved = matches!(status, 301 | 307 | 308) || (method == Method::GET && matches!(status, 302 | 303));
    limit::header(response.headers(), "location").filter(|_| is_moved)
}
