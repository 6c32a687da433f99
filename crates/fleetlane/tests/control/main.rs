//! A fleet that is left alone, from outside: holds, collisions, decisions, tickets, limits and other repositories.
#![allow(clippy::unwrap_used)]

mod budget;
mod campaigns;
mod collisions;
mod decisions;
mod holds;
mod inbox;
mod instructions;
mod messages;
mod notify;
mod provider;
mod providers;
mod repositories;
mod roles;
#[allow(dead_code, unused_imports)]
#[path = "../cli/support.rs"]
mod support;
mod tickets;
mod unattended;
