//! What one of OpenCode's requests has used.

use fleetlane_core::usage::Usage;
use serde_json::Value;

use crate::meter::unpriced_if_free;
use crate::text::count;

pub(super) fn of_step(step: &Value) -> Usage {
    let (tokens, cache) = (&step["tokens"], &step["tokens"]["cache"]);
    let usage = Usage {
        input_tokens: count(&tokens["input"]).saturating_add(count(&cache["write"])),
        cached_tokens: count(&cache["read"]),
        output_tokens: count(&tokens["output"]).saturating_add(count(&tokens["reasoning"])),
        cost_usd: step["cost"].as_f64().unwrap_or_default(),
        unpriced_tokens: 0,
    };
    unpriced_if_free(usage)
}
