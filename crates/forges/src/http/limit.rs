//! Rate limits: reading one from a reply, and spacing writes so as not to meet one.

use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use jiff::fmt::rfc2822::DateTimeParser;
use jiff::{SignedDuration, Timestamp};
use ureq::http::HeaderMap;

/// A wrong header must not stop a fleet for good.
const LONGEST_WAIT: SignedDuration = SignedDuration::from_hours(24);

pub(super) fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok().map(str::trim)
}

fn is_used_up(headers: &HeaderMap) -> bool {
    header(headers, "x-ratelimit-remaining") == Some("0")
}

/// Whether a refusal with these headers and these words is for a limit.
pub(super) fn is_limit(headers: &HeaderMap, message: &str) -> bool {
    let message = message.to_lowercase();
    headers.contains_key("retry-after")
        || is_used_up(headers)
        || ["rate limit", "abuse detection", "submitted too quickly"].iter().any(|words| message.contains(words))
}

/// When the limit ends by our clock, which may differ from the server's.
pub(super) fn until(headers: &HeaderMap, now: Timestamp) -> Option<Timestamp> {
    let date = |name| DateTimeParser::new().parse_timestamp(header(headers, name)?).ok();
    let number = |name| header(headers, name)?.parse::<i64>().ok();
    let reset = || Timestamp::from_second(number("x-ratelimit-reset").filter(|_| is_used_up(headers))?).ok();
    let wait = match number("retry-after") {
        Some(seconds) => SignedDuration::from_secs(seconds),
        None => date("retry-after").or_else(reset)?.duration_since(date("date").unwrap_or(now)),
    };
    now.checked_add(wait.clamp(SignedDuration::from_secs(1), LONGEST_WAIT)).ok()
}

/// Waits until a second after the last write. GitHub counts by user, so all repositories share the turns.
pub(super) fn await_turn() {
    static NEXT: Mutex<Option<Instant>> = Mutex::new(None);
    let wait = take_turn(&mut NEXT.lock().unwrap_or_else(PoisonError::into_inner), Instant::now());
    std::thread::sleep(wait);
}

fn take_turn(next: &mut Option<Instant>, now: Instant) -> Duration {
    let turn = next.map_or(now, |next| next.max(now));
    *next = Some(turn + Duration::from_secs(1));
    turn - now
}

#[cfg(test)]
mod tests {
    use super::*;

    fn headers(pairs: &[(&str, &str)]) -> HeaderMap {
        pairs.iter().map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap())).collect()
    }

    #[test]
    fn a_limit_ends_when_the_server_says() {
        let now = Timestamp::from_second(1000).unwrap();
        let wait = |pairs: &[_]| until(&headers(pairs), now).map(|until| until.as_second() - 1000);
        let (used_up, reset) = (("x-ratelimit-remaining", "0"), ("x-ratelimit-reset", "1600"));
        assert_eq!(wait(&[used_up, reset]), Some(600));
        assert_eq!(wait(&[used_up, reset, ("retry-after", "30")]), Some(30));
        assert_eq!(wait(&[used_up, reset, ("date", "Thu, 01 Jan 1970 00:25:00 GMT")]), Some(100));
        assert_eq!(wait(&[("retry-after", "Thu, 01 Jan 1970 00:20:00 GMT")]), Some(200));
        assert_eq!(wait(&[("x-ratelimit-remaining", "7"), reset]), None);
        assert_eq!(wait(&[("retry-after", "soon")]), None);
        assert_eq!(wait(&[("retry-after", "-5")]), Some(1));
        assert_eq!(wait(&[("retry-after", "9223372036854775807")]), Some(86_400));
    }

    #[test]
    fn missing_rights_are_no_limit() {
        let left = headers(&[("x-ratelimit-remaining", "7")]);
        assert!(!is_limit(&left, "Resource not accessible by integration"));
        assert!(is_limit(&left, "You have exceeded a secondary rate limit"));
        assert!(is_limit(&headers(&[("x-ratelimit-remaining", "0")]), ""));
    }

    #[test]
    fn writes_take_turns_a_second_apart() {
        let (mut next, start) = (None, Instant::now());
        let waits = [0, 0, 500, 9000].map(|at| take_turn(&mut next, start + Duration::from_millis(at)).as_millis());
        assert_eq!(waits, [0, 1000, 1500, 0]);
    }
}
