//! `limits.budget`.

use std::fmt;
use std::str::FromStr;

use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::usage::Usage;

/// Whichever part is reached first ends the spending.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Budget {
    micro_dollars: Option<u64>,
    tokens: Option<u64>,
}

impl Budget {
    pub fn is_reached_by(&self, spent: &Usage) -> bool {
        self.micro_dollars.is_some_and(|most| (spent.cost_usd * 1e6).round() >= most as f64)
            || self.tokens.is_some_and(|most| spent.tokens() >= most)
    }

    pub fn is_set(&self) -> bool {
        *self != Self::default()
    }

    /// Whether an agent that states no price could spend without end.
    pub fn is_in_dollars_alone(&self) -> bool {
        self.micro_dollars.is_some() && self.tokens.is_none()
    }

    /// What was spent, in the budget's own units.
    pub fn share(&self, spent: &Usage) -> String {
        let dollars = self.micro_dollars.map(|_| format!("${:.2}", spent.cost_usd));
        let tokens = self.tokens.map(|_| format!("{} tokens", spent.tokens()));
        dollars.into_iter().chain(tokens).collect::<Vec<_>>().join(" and ")
    }

    fn parts(&self) -> Vec<String> {
        let dollars = self.micro_dollars.map(|micro| format!("${}", micro as f64 / 1e6));
        dollars.into_iter().chain(self.tokens.map(|tokens| format!("{tokens} tokens"))).collect()
    }
}

fn amount(text: &str, unit: f64) -> Option<u64> {
    let text = text.trim();
    let (digits, scale) = [('k', 1e3), ('m', 1e6), ('b', 1e9)]
        .into_iter()
        .find_map(|(suffix, scale)| Some((text.strip_suffix(suffix)?.trim_end(), scale)))
        .unwrap_or((text, 1.0));
    // A comma only groups thousands: "$1,50" must not become 150 dollars.
    let whole = digits.split('.').next()?;
    let is_plain = digits.chars().all(|c| c.is_ascii_digit() || matches!(c, '.' | ',' | '_'))
        && whole.split(',').skip(1).all(|group| group.len() == 3)
        && !digits[whole.len()..].contains(',');
    let number: f64 = digits.replace([',', '_'], "").parse().ok().filter(|_| is_plain)?;
    Some((number * scale * unit).round() as u64)
}

impl FromStr for Budget {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let lower = text.trim().to_lowercase();
        let dollars = lower.strip_prefix('$').or_else(|| lower.strip_suffix("usd"));
        let tokens = lower.strip_suffix("tokens").or_else(|| lower.strip_suffix("token"));
        let budget = Self {
            micro_dollars: dollars.and_then(|it| amount(it, 1e6)),
            tokens: tokens.and_then(|it| amount(it, 1.0)),
        };
        if budget.is_set() {
            Ok(budget)
        } else {
            Err(format!("{text:?} is no budget: write \"$50\" or \"20M tokens\""))
        }
    }
}

impl fmt::Display for Budget {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.parts().join(" or ").replace("000000 tokens", "M tokens"))
    }
}

impl Serialize for Budget {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.parts().serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Budget {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let wrong = |_| D::Error::custom("a budget is text, such as \"$50\" or \"20M tokens\"");
        let mut whole = Self::default();
        for text in super::list::<_, String>(deserializer).map_err(wrong)? {
            let part: Self = text.parse().map_err(D::Error::custom)?;
            let lower = |one: Option<u64>, other| one.into_iter().chain(other).min();
            whole.micro_dollars = lower(whole.micro_dollars, part.micro_dollars);
            whole.tokens = lower(whole.tokens, part.tokens);
        }
        Ok(whole)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_budget_reads_as_people_write_it_or_not_at_all() {
        let read = |text: &str| text.parse::<Budget>().map(|budget| budget.to_string());
        for (text, meant) in [
            ("$50", "$50"),
            (" $ 1,250.50 ", "$1250.5"),
            ("0.0001 USD", "$0.0001"),
            ("20M tokens", "20M tokens"),
            ("1.5k Tokens", "1500 tokens"),
        ] {
            assert_eq!(read(text).as_deref(), Ok(meant));
        }
        for text in ["50", "", "$", "$-5", "$1,50", "$1.000,50", "$inf", "$1e3", "€50", "lots of tokens", "$5 tokens"]
        {
            assert!(read(text).is_err(), "{text}");
        }
    }

    #[test]
    fn either_part_ends_the_spending_once_it_is_reached() {
        let budget: Budget = serde_json::from_str(r#"["$0.30", "1k tokens"]"#).unwrap();
        let spent = |cost_usd, output_tokens| Usage { cost_usd, output_tokens, ..Usage::default() };
        assert!(!budget.is_reached_by(&spent(0.29, 999)));
        assert!(budget.is_reached_by(&spent(0.1 + 0.2, 0)) && budget.is_reached_by(&spent(0.0, 1000)));
        assert!(!Budget::default().is_reached_by(&spent(1e9, u64::MAX)));
    }
}
