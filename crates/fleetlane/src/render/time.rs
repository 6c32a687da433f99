//! Lengths of time, in few characters.

use jiff::Timestamp;

pub fn brief_duration(seconds: u64) -> String {
    match seconds {
        ..60 => format!("{seconds}s"),
        60..600 => format!("{}m{:02}s", seconds / 60, seconds % 60),
        600..3600 => format!("{}m", seconds / 60),
        3600..172_800 => format!("{}h{:02}m", seconds / 3600, seconds % 3600 / 60),
        _ => format!("{}d", seconds / 86_400),
    }
}

pub fn seconds_since(moment: Timestamp) -> u64 {
    Timestamp::now().duration_since(moment).unsigned_abs().as_secs()
}

pub(super) fn age(since: Timestamp) -> String {
    brief_duration(seconds_since(since))
}
