//! One HTTP exchange per connection, on a bare socket so that a fault can cut it at any point.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpStream;

use percent_encoding::percent_decode_str;
use serde_json::{Value, json};

pub struct Request {
    pub method: String,
    /// Still percent-encoded.
    pub path: String,
    pub raw_query: String,
    /// By their names in lower case.
    pub headers: BTreeMap<String, String>,
    pub body: Vec<u8>,
}

pub struct Reply {
    pub status: u16,
    pub headers: Vec<(&'static str, String)>,
    /// A string is sent as plain text, and null as nothing.
    pub body: Value,
}

pub fn decode(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

impl Request {
    pub fn read(stream: &TcpStream) -> io::Result<Self> {
        let (mut reader, mut head) = (BufReader::new(stream), Vec::new());
        while !head.ends_with(b"\r\n\r\n") {
            if reader.read_until(b'\n', &mut head)? == 0 {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
        }
        let mut slots = [httparse::EMPTY_HEADER; 64];
        let mut parsed = httparse::Request::new(&mut slots);
        parsed.parse(&head).map_err(io::Error::other)?;
        let text = |it: &httparse::Header| (it.name.to_lowercase(), String::from_utf8_lossy(it.value).into_owned());
        let headers: BTreeMap<_, _> = parsed.headers.iter().map(text).collect();
        let mut body = vec![0; headers.get("content-length").map_or(0, |length| length.parse().unwrap())];
        reader.read_exact(&mut body)?;

        // `gh` comes as to a proxy, and in github.com's layout.
        let target = match parsed.path.unwrap().strip_prefix("http://api.github.localhost") {
            Some("/graphql") => "/api/graphql".to_owned(),
            Some(rest) => format!("/api/v3{rest}"),
            None => parsed.path.unwrap().to_owned(),
        };
        let (path, query) = target.split_once('?').unwrap_or((&target, ""));
        Ok(Self { method: parsed.method.unwrap().into(), path: path.into(), raw_query: query.into(), headers, body })
    }

    pub fn query(&self) -> BTreeMap<String, String> {
        let pairs = self.raw_query.split('&').filter_map(|pair| pair.split_once('='));
        pairs.map(|(name, value)| (decode(name), decode(&value.replace('+', " ")))).collect()
    }

    pub fn token(&self) -> Option<&str> {
        let (scheme, token) = self.headers.get("authorization")?.split_once(' ')?;
        matches!(scheme.to_lowercase().as_str(), "bearer" | "token").then_some(token)
    }
}

impl Reply {
    pub fn new(status: u16, body: Value) -> Self {
        Self { status, headers: Vec::new(), body }
    }

    pub fn error(status: u16, message: &str) -> Self {
        let help = "https://docs.github.com/rest";
        Self::new(status, json!({ "message": message, "documentation_url": help, "status": status.to_string() }))
    }

    pub fn not_found() -> Self {
        Self::error(404, "Not Found")
    }

    pub fn with(mut self, name: &'static str, value: impl ToString) -> Self {
        self.headers.push((name, value.to_string()));
        self
    }

    pub fn write(&self, mut stream: &TcpStream) -> io::Result<()> {
        let (kind, body) = match &self.body {
            Value::Null => ("text/plain", String::new()),
            Value::String(text) => ("text/plain", text.clone()),
            json => ("application/json", json.to_string()),
        };
        let headers: String = self.headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
        let framing = format!("content-type: {kind}; charset=utf-8\r\ncontent-length: {}", body.len());
        let head = format!("HTTP/1.1 {} -\r\n{headers}{framing}\r\nconnection: close\r\n\r\n", self.status);
        stream.write_all((head + &body).as_bytes())
    }
}
