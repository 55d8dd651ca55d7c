//! What pruning did to one request, in our tokens, and how that is set beside the usage in the provider's.

use serde::{Deserialize, Serialize};

use super::savings::Comparison;
use super::{TokenScale, Usage};
use crate::models::CacheKind;

/// What pruning did to one request. All the figures are our own counts. pi stores these in its sessions.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Effect {
    /// The pruned request, with its system prompt and tools.
    pub tokens: f64,
    pub tokens_set_aside: f64,
    /// What came since the last request.
    pub new_tokens: f64,
    /// What stands before the first change, if the request does not extend the last one.
    pub unchanged_tokens: Option<f64>,
    /// Whether it came after a pause that outlasted the cache.
    pub is_cold: bool,
    pub recalls: Recalls,
    /// How many tokens the provider counts for each of ours, as far as the history's usage has shown.
    pub scale: Option<f64>,
}

/// The calls of the recall tool in a history, with their answers.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Recalls {
    pub earlier_tokens: f64,
    /// Those that came since the last request.
    pub new_tokens: f64,
    /// Whether the last reply did nothing but recall, so that without pruning this request would not have been made.
    pub caused_request: bool,
}

impl Effect {
    /// The request, given the usage of sending it pruned. The history that it is compared with has no recalls.
    pub(super) fn billed(&self, mut usage: Usage) -> Comparison {
        let scale = TokenScale { theirs: usage.all_input(), ours: self.tokens }.likeliest();
        usage.take_uncached(self.recalls.new_tokens * scale);
        let tokens_set_aside = self.tokens_set_aside - self.recalls.earlier_tokens;
        Self { tokens_set_aside, new_tokens: self.new_tokens - self.recalls.new_tokens, ..*self }
            .scaled_beside(usage, scale)
    }

    /// The request as it would have been billed, given the usage of sending it whole.
    pub(super) fn billed_if_pruned(&self, mut whole: Usage, cache: CacheKind) -> Comparison {
        let scale = TokenScale { theirs: whole.all_input(), ours: self.tokens + self.tokens_set_aside }.likeliest();
        // The host marks nothing, but pruning for real would. So both sides are priced as cached, and a batch is not free.
        if cache == CacheKind::Breakpoint && whole.input == whole.all_input() {
            let written = if self.is_cold { whole.input } else { whole.input.min(self.new_tokens * scale) };
            whole = Usage { input: 0.0, cache_read: whole.input - written, cache_write: written, ..whole };
        }
        let set_aside = (self.tokens_set_aside * scale).clamp(0.0, whole.all_input());
        let mut usage = whole;
        // What is set aside is old, so it is among what the cache held, if that held anything.
        let no_longer_read = if whole.is_mostly_uncached() { 0.0 } else { set_aside.min(whole.cache_read) };
        usage.cache_read -= no_longer_read;
        usage.take_uncached(set_aside - no_longer_read);
        if let Some(unchanged) = self.unchanged_tokens {
            let recached = (usage.cache_read - unchanged * scale).max(0.0);
            usage.cache_read -= recached;
            usage.add_uncached(recached);
        }
        // A request that missed the cache anyway pays nothing for a batch.
        let has_batch = self.unchanged_tokens.is_some() && whole.cache_read > 0.0;
        Comparison { has_batch, ..self.scaled_beside(usage, scale) }
    }

    fn scaled_beside(&self, usage: Usage, scale: f64) -> Comparison {
        Comparison {
            usage,
            tokens_set_aside: self.tokens_set_aside * scale,
            has_batch: self.unchanged_tokens.is_some(),
            new_tokens: self.new_tokens * scale,
            is_cold: self.is_cold,
        }
    }
}
