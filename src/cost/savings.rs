//! What pruning has saved in a live session, going by the usage that the provider reported.

use serde::{Deserialize, Serialize};

use super::Rates;
use crate::models::Profile;

/// The tokens of one request and its reply. The three kinds of input do not overlap.
#[derive(Debug, Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Usage {
    pub input: f64,
    pub output: f64,
    pub cache_read: f64,
    pub cache_write: f64,
}

impl Usage {
    /// The size of the request.
    pub fn all_input(&self) -> f64 {
        self.input + self.cache_read + self.cache_write
    }
}

/// One request that was sent and answered.
#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct BilledRequest {
    pub usage: Usage,
    /// How many tokens of the history it left out.
    pub tokens_set_aside: f64,
    /// Whether a batch was made for it.
    pub has_batch: bool,
}

/// Totals over a session's requests.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Savings {
    pub requests: usize,
    pub input_tokens: f64,
    /// How many of the input tokens were read from the cache.
    pub cached_tokens: f64,
    pub tokens_not_sent: f64,
    /// Negative until the batches have earned their price back.
    pub dollars: f64,
}

/// An estimate on the low side. What was not sent is priced as cache reads, and only as far as it would have fitted
/// the window. All that a request with a batch did not read from the cache is charged to that batch.
pub fn savings(requests: &[BilledRequest], profile: &Profile) -> Savings {
    let rates = Rates::new(profile, 0.0).per_token();
    let mut total = Savings { requests: requests.len(), ..Savings::default() };
    for BilledRequest { usage, tokens_set_aside, has_batch } in requests {
        let room_in_window = (profile.context_window as f64 - usage.all_input()).max(0.0);
        let not_sent = tokens_set_aside.min(room_in_window);
        total.input_tokens += usage.all_input();
        total.cached_tokens += usage.cache_read;
        total.tokens_not_sent += not_sent;
        total.dollars += not_sent * rates.read;
        if *has_batch {
            total.dollars -= (usage.input + usage.cache_write) * rates.rewrite();
        }
    }
    total
}
