//! What a live request cost and what pruning saved on it, going by the usage that the provider reported.

use serde::{Deserialize, Serialize};

use super::Rates;
use super::summarising_host::SummarisingHost;
use crate::models::{self, Model, Profile};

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

    /// What the provider bills for it.
    pub fn dollars(&self, profile: &Profile) -> f64 {
        let rates = Rates::new(profile, self.all_input()).per_token();
        let input = self.input * rates.input + self.cache_read * rates.read + self.cache_write * rates.write;
        input + self.output * rates.output
    }

    /// Adds tokens that the cache did not hold, under the name by which this provider reports those.
    pub(super) fn add_uncached(&mut self, tokens: f64) {
        if self.cache_write > 0.0 {
            self.cache_write += tokens;
        } else {
            self.input += tokens;
        }
    }

    /// Takes away as many of the uncached tokens as there are, up to `tokens`, and says how many that was.
    pub(super) fn take_uncached(&mut self, tokens: f64) -> f64 {
        let written = tokens.min(self.cache_write).max(0.0);
        let plain = (tokens - written).min(self.input).max(0.0);
        self.cache_write -= written;
        self.input -= plain;
        written + plain
    }

    pub(super) fn is_mostly_uncached(&self) -> bool {
        self.cache_read < self.all_input() / 2.0
    }
}

/// One request that was sent and answered.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct BilledRequest {
    pub usage: Usage,
    /// How many tokens of the history it left out.
    pub tokens_set_aside: f64,
    /// Whether a batch was made for it.
    pub has_batch: bool,
    /// The tokens that came since the last request. They had to be cached with or without a batch.
    #[serde(default)]
    pub new_tokens: f64,
    /// Whether it came after a pause that outlasted the cache.
    #[serde(default)]
    pub is_cold: bool,
    /// The model that answered it, where that is not the session's.
    #[serde(default)]
    pub model: Option<Model>,
}

impl BilledRequest {
    /// The bill without pruning less the bill with it. It is negative where a batch cost more than it has yet saved.
    pub fn dollars_saved(&self, profile: &Profile) -> f64 {
        let mut unpruned = self.usage;
        if self.found_cache_expired() {
            unpruned.add_uncached(self.tokens_not_sent(profile));
        } else {
            unpruned.cache_read += self.tokens_not_sent(profile);
            if self.has_batch {
                let recached = unpruned.take_uncached(self.usage.input + self.usage.cache_write - self.new_tokens);
                unpruned.cache_read += recached;
            }
        }
        let summaries = self.host(profile).summary_dollars(self.whole_tokens(), self.new_tokens, profile);
        unpruned.dollars(profile) + summaries - self.usage.dollars(profile)
    }

    /// It is negative where the host would just have summarised, and so would have sent less than we did.
    fn tokens_not_sent(&self, profile: &Profile) -> f64 {
        self.host(profile).tokens_sent(self.whole_tokens()) - self.usage.all_input()
    }

    fn whole_tokens(&self) -> f64 {
        self.usage.all_input() + self.tokens_set_aside
    }

    /// A request that was answered fitted the window, whatever the profile says.
    fn host(&self, profile: &Profile) -> SummarisingHost {
        SummarisingHost::new((profile.context_window as f64).max(self.usage.all_input()).max(1.0))
    }

    /// In doubt the answer is no, which keeps the saving on the low side.
    fn found_cache_expired(&self) -> bool {
        let wrote_all_anew = self.usage.cache_read == 0.0 && self.usage.cache_write > 0.0;
        (self.is_cold && self.usage.is_mostly_uncached()) || (wrote_all_anew && !self.has_batch)
    }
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
    /// What pruning saved. Negative until the batches have earned their price back.
    pub dollars: f64,
    /// What the requests cost.
    pub cost: f64,
    /// Whether a history outgrew its window, so that some requests are compared with those of a host that summarises.
    pub is_past_window: bool,
}

/// `profile` is for the requests that name no model of their own.
pub fn savings(requests: &[BilledRequest], profile: &Profile) -> Savings {
    let mut total = Savings { requests: requests.len(), ..Savings::default() };
    for request in requests {
        let own_profile = request.model.as_ref().map(|model| models::resolve(Some(model)).profile);
        let profile = own_profile.as_ref().unwrap_or(profile);
        total.input_tokens += request.usage.all_input();
        total.cached_tokens += request.usage.cache_read;
        total.tokens_not_sent += request.tokens_not_sent(profile);
        total.dollars += request.dollars_saved(profile);
        total.cost += request.usage.dollars(profile);
        total.is_past_window |= request.host(profile).has_summarised(request.whole_tokens());
    }
    total
}
