//! Tokens and cost.

use std::fmt;
use std::iter::Sum;
use std::ops::{Add, Sub};

use serde::{Deserialize, Serialize};

/// What one job, one lane or one run has used.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Usage {
    /// Input that was not read from the provider's cache.
    pub input_tokens: u64,
    pub cached_tokens: u64,
    pub output_tokens: u64,
    /// Only what agents priced themselves.
    pub cost_usd: f64,
    /// The part of the tokens that `cost_usd` does not cover, because their agent states no price.
    pub unpriced_tokens: u64,
}

impl Usage {
    pub fn tokens(&self) -> u64 {
        self.input_tokens.saturating_add(self.cached_tokens).saturating_add(self.output_tokens)
    }

    fn zip(self, other: Self, count: fn(u64, u64) -> u64, cost_usd: f64) -> Self {
        Self {
            input_tokens: count(self.input_tokens, other.input_tokens),
            cached_tokens: count(self.cached_tokens, other.cached_tokens),
            output_tokens: count(self.output_tokens, other.output_tokens),
            unpriced_tokens: count(self.unpriced_tokens, other.unpriced_tokens),
            // JSON has no infinity, and a record must always read back.
            cost_usd: cost_usd.clamp(0.0, f64::MAX),
        }
    }
}

impl Add for Usage {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        self.zip(other, u64::saturating_add, self.cost_usd + other.cost_usd)
    }
}

impl Sub for Usage {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self.zip(other, u64::saturating_sub, self.cost_usd - other.cost_usd)
    }
}

impl Sum for Usage {
    fn sum<I: Iterator<Item = Self>>(items: I) -> Self {
        items.fold(Self::default(), Add::add)
    }
}

/// `$0.42`, `$0.42 + 12k tokens` when some tokens have no price, or nothing.
impl fmt::Display for Usage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let cost = match self.cost_usd {
            0.0 => None,
            ..0.005 => Some("<$0.01".to_owned()),
            cost => Some(format!("${cost:.2}")),
        };
        let tokens = match self.unpriced_tokens {
            0 => None,
            n @ ..10_000 => Some(format!("{n} tokens")),
            n @ ..10_000_000 => Some(format!("{}k tokens", n / 1000)),
            n => Some(format!("{}M tokens", n / 1_000_000)),
        };
        f.pad(&cost.into_iter().chain(tokens).collect::<Vec<_>>().join(" + "))
    }
}

/// An agent's conversation, which a later job can continue.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Conversation {
    pub id: String,
    /// All that it has used so far. Agents report running totals, and a job's own share is the difference.
    pub usage: Usage,
}
