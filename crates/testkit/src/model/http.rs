//! One HTTP exchange per connection.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpStream;

use serde_json::{Value, json};

pub(super) struct Response {
    status: u16,
    content_type: &'static str,
    /// Further lines of the head.
    headers: String,
    body: String,
}

impl Response {
    pub(super) fn events(events: &[Value]) -> Self {
        let frame = |event: &Value| format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap_or_default());
        Self {
            status: 200,
            content_type: "text/event-stream",
            headers: String::new(),
            body: events.iter().map(frame).collect(),
        }
    }

    /// In a shape that the clients of both providers read.
    pub(super) fn error(status: u16, message: &str) -> Self {
        let kind = match status {
            401 => "authentication_error",
            429 => "rate_limit_error",
            529 => "overloaded_error",
            500.. => "api_error",
            _ => "invalid_request_error",
        };
        Self::json(status, &json!({ "type": "error", "error": { "type": kind, "message": message } }))
    }

    pub(super) fn json(status: u16, body: &Value) -> Self {
        Self { status, content_type: "application/json", headers: String::new(), body: body.to_string() }
    }

    pub(super) fn with_headers(self, headers: String) -> Self {
        Self { headers, ..self }
    }
}

/// Reads one request, and sends what `answer` makes of its path and body.
pub(super) fn serve(mut stream: TcpStream, answer: impl FnOnce(&str, &[u8]) -> Response) -> io::Result<()> {
    let mut reader = BufReader::new(&stream);
    let mut head = Vec::new();
    while !head.ends_with(b"\r\n\r\n") {
        if reader.read_until(b'\n', &mut head)? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
    }
    let mut headers = [httparse::EMPTY_HEADER; 128];
    let mut request = httparse::Request::new(&mut headers);
    request.parse(&head).map_err(io::Error::other)?;
    let length = request.headers.iter().find(|header| header.name.eq_ignore_ascii_case("content-length"));
    let length = length.and_then(|header| str::from_utf8(header.value).ok()?.parse().ok()).unwrap_or(0);
    let mut body = Vec::new();
    reader.take(length).read_to_end(&mut body)?;

    let Response { status, content_type, headers, body } = answer(request.path.unwrap_or_default(), &body);
    let headers =
        format!("{headers}content-type: {content_type}\r\ncontent-length: {}\r\nconnection: close", body.len());
    stream.write_all(format!("HTTP/1.1 {status} Scripted\r\n{headers}\r\n\r\n{body}").as_bytes())
}
