//! Records keep UTC, and people read their own clocks.

use jiff::Timestamp;

/// The date is left out for today.
pub fn local_time(at: Timestamp) -> String {
    let [at, now] = [at, Timestamp::now()].map(|time| time.to_zoned_datetime(jiff::tz::TimeZone::system()));
    at.strftime(if at.date() == now.date() { "%H:%M:%S" } else { "%b %d %H:%M" }).to_string()
}

/// The same words, with each time in them as `local_time` writes it.
pub fn in_local_time(text: &str) -> String {
    let local = |word: &str| {
        let (time, rest) = word.split_at(word.trim_end_matches([':', ',', ';']).len());
        time.parse().map_or_else(|_| word.to_owned(), |at| local_time(at) + rest)
    };
    text.split(' ').map(local).collect::<Vec<_>>().join(" ")
}
