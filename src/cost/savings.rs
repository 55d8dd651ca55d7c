//! What a live request cost and what pruning saved on it, going by the usage that the provider reported.

use serde::{Deserialize, Serialize};

use super::summarising_host::SummarisingHost;
use super::{Effect, Rates};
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

/// A request that has been answered.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Answered {
    pub usage: Usage,
    /// The model that answered it.
    pub model: Option<Model>,
    /// Left out for a note's request, which only pruning brought about.
    pub effect: Option<Effect>,
    /// The request was sent whole, and the effect is what pruning would have done.
    pub is_shadow: bool,
}

/// A pruned request beside the whole history, in the provider's tokens.
pub(super) struct Comparison {
    pub usage: Usage,
    pub tokens_set_aside: f64,
    pub has_batch: bool,
    /// The tokens that came since the last request. They had to be cached with or without a batch.
    pub new_tokens: f64,
    /// Whether it came after a pause that outlasted the cache.
    pub is_cold: bool,
}

impl Comparison {
    /// The bill without pruning.
    fn unpruned_dollars(&self, profile: &Profile) -> f64 {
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
        unpruned.dollars(profile) + self.host(profile).summary_dollars(self.whole_tokens(), self.new_tokens, profile)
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
    /// The agent's own, as are the tokens below.
    pub requests: usize,
    pub input_tokens: f64,
    /// How many of the input tokens were read from the cache.
    pub cached_tokens: f64,
    pub tokens_not_sent: f64,
    /// What pruning saved. Negative until the batches have earned their price back.
    pub dollars: f64,
    /// What all the requests cost.
    pub cost: f64,
    /// The notes' share of that. It has been taken off `dollars`.
    pub notes_cost: f64,
    /// Whether a history outgrew its window, so that some requests are compared with those of a host that summarises.
    pub is_past_window: bool,
}

/// What these requests cost, and what pruning saved on them. Every host's figures come from here.
pub fn savings(requests: &[Answered]) -> Savings {
    let mut total = Savings::default();
    for request in requests {
        total.add(request, &models::resolve(request.model.as_ref()).profile);
    }
    total
}

impl Savings {
    fn add(&mut self, &Answered { usage, effect, is_shadow, .. }: &Answered, profile: &Profile) {
        let cost = usage.dollars(profile);
        self.cost += cost;
        let Some(effect) = effect else {
            self.notes_cost += cost;
            self.dollars -= cost;
            return;
        };
        self.requests += 1;
        self.input_tokens += usage.all_input();
        self.cached_tokens += usage.cache_read;
        if usage.all_input() == 0.0 {
            // There is nothing to set the effect beside.
        } else if is_shadow {
            let pruned = effect.billed_if_pruned(usage, profile.cache.kind);
            // The whole history really was sent, so no summary would have cut it short.
            let unbounded = Profile { context_window: usize::MAX, ..profile.clone() };
            self.compare(&pruned, pruned.usage, &unbounded);
        } else if effect.recalls.caused_request {
            // Its reply would have come one request earlier.
            self.tokens_not_sent -= usage.all_input();
            self.dollars -= Usage { output: 0.0, ..usage }.dollars(profile);
        } else {
            self.compare(&effect.billed(usage), usage, profile);
        }
    }

    fn compare(&mut self, request: &Comparison, pruned: Usage, profile: &Profile) {
        self.tokens_not_sent += request.host(profile).tokens_sent(request.whole_tokens()) - pruned.all_input();
        self.dollars += request.unpruned_dollars(profile) - pruned.dollars(profile);
        self.is_past_window |= request.host(profile).has_summarised(request.whole_tokens());
    }
}
