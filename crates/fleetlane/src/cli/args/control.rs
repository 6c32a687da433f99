//! The commands on the control records.

use clap::{Args, Subcommand};
use fleetlane_core::config::parse_duration;
use jiff::tz::TimeZone;
use jiff::{Timestamp, civil};

#[derive(Subcommand)]
pub enum ControlCommand {
    /// List all that needs you, each with its evidence and its options
    #[command(after_help = "Example:\n  fleetlane decisions")]
    Decisions {
        /// Also list the decisions that were made
        #[arg(long)]
        all: bool,
    },
    /// Keep tasks from starting or landing, until a trigger or your decision
    #[command(
        after_help = "Examples:\n  fleetlane hold billing --why \"Legal has to see it\"\n  fleetlane hold docs --until-merged api --why \"It quotes the API\"\n  fleetlane decide billing release --why \"Legal agrees\""
    )]
    Hold {
        #[arg(value_name = "ID", required = true)]
        ids: Vec<String>,
        /// Your reason, for the record
        #[arg(long, visible_alias = "reason", value_name = "TEXT", allow_hyphen_values = true)]
        why: String,
        #[command(flatten)]
        time: Time,
        /// Until this task has merged, or this pull request: '#12', 'owner/name#12' or its URL
        #[arg(long, value_name = "WHAT", group = "trigger")]
        until_merged: Option<String>,
        /// Until the base has a new commit
        #[arg(long, group = "trigger")]
        until_base_moves: bool,
        /// Until this shell command exits 0 in your checkout
        #[arg(long, value_name = "COMMAND", group = "trigger")]
        until_passes: Option<String>,
    },
    /// Record that tasks take conflicting approaches; they are held until you choose one
    #[command(after_help = "Example:\n  fleetlane collide cache-redis cache-disk --why \"Only one cache is wanted\"")]
    Collide {
        #[arg(value_name = "ID", required = true, num_args = 2..)]
        ids: Vec<String>,
        /// What they collide over
        #[arg(long, visible_alias = "reason", value_name = "TEXT", allow_hyphen_values = true)]
        why: String,
    },
    /// Bound the work to one goal and its tasks; alone, show the campaign
    #[command(after_help = "Examples:\n  fleetlane campaign start \"Ship OAuth login\" oauth\n  fleetlane campaign")]
    Campaign {
        #[command(subcommand)]
        command: Option<CampaignCommand>,
    },
    /// Start no more workers; what is running goes on and lands
    #[command(after_help = "Examples:\n  fleetlane pause\n  fleetlane pause --until 18:00")]
    Pause {
        #[command(flatten)]
        time: Time,
        /// Your reason, for the record
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true, default_value = "", hide_default_value = true)]
        why: String,
    },
    /// End a pause, and let every agent try its provider again
    #[command(after_help = "Examples:\n  fleetlane resume\n  fleetlane resume --new-budget --why \"A second night\"")]
    Resume {
        /// Allow the whole budget once more
        #[arg(long)]
        new_budget: bool,
        /// Your reason, for the record
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true, default_value = "", hide_default_value = true)]
        why: String,
    },
}

#[derive(Subcommand)]
pub enum CampaignCommand {
    /// Begin one, for these tasks and all below them, or for every queued task
    #[command(after_help = "Example:\n  fleetlane campaign start \"Ship OAuth login\" oauth")]
    Start {
        goal: String,
        #[arg(value_name = "ID")]
        ids: Vec<String>,
    },
    /// Take more tasks in, on record
    #[command(after_help = "Example:\n  fleetlane campaign add logout --why \"Login is no use without it\"")]
    Add {
        #[arg(value_name = "ID", required = true)]
        ids: Vec<String>,
        /// Your reason, for the record
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
        why: String,
    },
    /// End it; lanes that are under way go on
    #[command(after_help = "Example:\n  fleetlane campaign end")]
    End,
}

#[derive(Args)]
pub struct Time {
    /// Until this time: 18:00, 2027-01-02 09:30, or with an offset
    #[arg(long, value_name = "TIME", value_parser = parse_time, group = "trigger")]
    until: Option<Timestamp>,
    /// For this long, such as 2h
    #[arg(long = "for", value_name = "DURATION", value_parser = parse_span, group = "trigger")]
    span: Option<Timestamp>,
}

impl Time {
    pub fn end(&self) -> Option<Timestamp> {
        self.until.or(self.span)
    }
}

fn parse_span(text: &str) -> Result<Timestamp, String> {
    Timestamp::now().checked_add(parse_duration(text)?).map_err(|error| error.to_string())
}

/// A time of day is its next occurrence.
fn parse_time(text: &str) -> Result<Timestamp, String> {
    let (now, zone) = (Timestamp::now(), TimeZone::system());
    let local = |time: civil::DateTime| zone.to_timestamp(time).ok();
    let of_day = || {
        let today = zone.to_datetime(now).date().to_datetime(text.parse().ok()?);
        local(today).filter(|at| *at > now).or_else(|| local(today.tomorrow().ok()?))
    };
    match text.parse().ok().or_else(|| local(text.parse().ok()?)).or_else(of_day) {
        Some(at) if at > now => Ok(at),
        Some(_) => Err("that time has passed".to_owned()),
        None => Err("write a time such as 18:00 or \"2027-01-02 09:30\"".to_owned()),
    }
}
