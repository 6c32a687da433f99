//! The end of a file of any size, which a forge may keep on another server.

use std::io::{self, Read};

use ureq::http::Method;

use super::server::Origin;
use super::{Client, MOST_REDIRECTS, location};
use crate::Answer;
use crate::wire::end_of;

/// Read before the end, so that a token across the cut is whole when it is redacted.
const MARGIN: usize = 1024;

impl Client {
    /// At most `most` bytes. Nothing, if the file is gone or the token may not have it.
    pub fn tail(&self, path: &str, most: usize) -> Answer<String> {
        let (mut url, request) = (format!("{}{path}", self.server.rest), format!("GET {path}"));
        let is_secure = |url: &str| Origin::of(url).map(|origin| origin.is_secure);
        let mut is_own = true;
        for _ in 0..MOST_REDIRECTS {
            let response = self.once(&Method::GET, &url, None, None, is_own)?;
            if let Some(next) = location(&Method::GET, &response) {
                // A signed URL is its own login, and some stores refuse a second one.
                (url, is_own) = match self.server.own(next).filter(|_| is_own) {
                    Some(own) => (own, true),
                    None if is_secure(next).is_some() && is_secure(next) >= is_secure(&url) => (next.to_owned(), false),
                    None => return Err(self.elsewhere(&request, next)),
                };
            } else if response.status().is_success() {
                let end = read_end(response.into_body().into_reader(), most + MARGIN);
                let end = end.map_err(|error| self.unreadable(&request, &error))?;
                let text = self.token.redact(&String::from_utf8_lossy(&end));
                return Ok(end_of(&text, most).to_owned());
            } else {
                let reply = self.read(request, response)?;
                return if matches!(reply.status, 403 | 404 | 410) { Ok(String::new()) } else { Err(reply.trouble()) };
            }
        }
        Err(self.unreadable(&request, &"it redirects in a circle"))
    }
}

fn read_end(mut from: impl Read, most: usize) -> io::Result<Vec<u8>> {
    let mut end = Vec::new();
    while from.by_ref().take(256 * 1024).read_to_end(&mut end)? > 0 {
        end.drain(..end.len().saturating_sub(most));
    }
    Ok(end)
}
