//! The gates: scope, checks and reviews.

pub mod evidence;
pub mod scope;
pub mod trial;
