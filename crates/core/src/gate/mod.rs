//! The gates: scope, checks, reviews, and a hosted forge's own.

pub mod evidence;
pub mod pull;
pub mod scope;
pub mod trial;
