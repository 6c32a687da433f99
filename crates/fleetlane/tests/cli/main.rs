//! The binary's behaviour, from outside, on real git and real processes.
#![allow(clippy::unwrap_used)]

mod attempts;
mod bad_input;
mod brief;
mod careless;
mod checkout;
mod checks;
mod clean;
mod conflicts;
mod crashes;
mod decide;
mod dispatch;
mod first_use;
mod interface;
mod landing;
mod lanes;
mod retry;
mod reviews;
mod rewrites;
mod scope;
mod stop;
mod support;
mod wait;
