//! The double itself: that it objects to what is wrong, and that its merges are real.
#![allow(clippy::unwrap_used)]

mod merges;
mod validation;

use std::io::{Read, Write};
use std::net::TcpStream;

use fleetlane_github_double::{GitHub, REPO, TOKEN};
use serde_json::{Value, json};

fn send(github: &GitHub, method: &str, path: &str, body: &Value) -> (u16, Value) {
    let body = if body.is_null() { String::new() } else { body.to_string() };
    let headers = format!("user-agent: test\r\nauthorization: Bearer {TOKEN}\r\ncontent-length: {}", body.len());
    let mut stream = TcpStream::connect(github.url().trim_start_matches("http://")).unwrap();
    stream.write_all(format!("{method} {path} HTTP/1.1\r\n{headers}\r\n\r\n{body}").as_bytes()).unwrap();
    let mut reply = String::new();
    stream.read_to_string(&mut reply).unwrap();
    let (head, body) = reply.split_once("\r\n\r\n").unwrap();
    (head.split(' ').nth(1).unwrap().parse().unwrap(), serde_json::from_str(body).unwrap_or_default())
}

/// `path` is below the repository's.
fn rest(github: &GitHub, method: &str, path: &str, body: Value) -> (u16, Value) {
    send(github, method, &format!("/api/v3/repos/{REPO}{path}"), &body)
}

/// `selection` is on the repository.
fn query(github: &GitHub, selection: &str) -> Value {
    let query = format!(r#"{{ rateLimit {{ cost }} repository(owner: "acme", name: "app") {{ {selection} }} }}"#);
    send(github, "POST", "/api/graphql", &json!({ "query": query })).1
}
