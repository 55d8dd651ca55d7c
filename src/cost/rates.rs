//! From a catalogue's price list to what each kind of token really costs.

use crate::models::{CacheKind, Prices, Profile, Vendor};

pub const HOUR_SECONDS: f64 = 3600.0;
/// Anthropic's price for writing an entry that lives an hour, as a multiple of the input price.
const LONG_WRITE_FACTOR: f64 = 2.0;
const TOKENS_PER_PRICE: f64 = 1e6;

/// Dollars per million tokens. Unlike in `Prices`, a 0 here means that the tokens are free.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Rates {
    pub input: f64,
    pub output: f64,
    /// For a token that the last request already held.
    pub read: f64,
    /// For a token that the cache has yet to store.
    pub write: f64,
}

impl Rates {
    /// The rates for a request of this many tokens.
    pub fn new(profile: &Profile, request_tokens: f64) -> Self {
        Self::from_prices(profile.cost.at(request_tokens), profile.cache.kind)
    }

    /// Like `new`, but a free model gets the usual prices. It still spends time on what is not cached, in much the
    /// same proportions, so its batches are timed like any other's.
    pub fn for_timing(profile: &Profile, request_tokens: usize) -> Self {
        let listed = profile.cost.at(request_tokens as f64);
        let prices = if listed.input > 0.0 { listed } else { Profile::default().cost.base };
        Self::from_prices(prices, profile.cache.kind)
    }

    fn from_prices(Prices { input, output, cache_read, cache_write }: Prices, cache: CacheKind) -> Self {
        if cache == CacheKind::None {
            return Self { input, output, read: input, write: input };
        }
        // Catalogues put 0 for "the same as input".
        Self { input, output, read: if cache_read > 0.0 { cache_read } else { input }, write: cache_write.max(input) }
    }

    /// What a cached token costs on top of `read` when an edit pushes it out of the cache.
    pub fn rewrite(&self) -> f64 {
        (self.write - self.read).max(0.0)
    }

    /// The same rates in dollars for one token.
    pub fn per_token(self) -> Self {
        let [input, output, read, write] =
            [self.input, self.output, self.read, self.write].map(|rate| rate / TOKENS_PER_PRICE);
        Self { input, output, read, write }
    }
}

/// The profile with Anthropic's long-lived cache. Price lists give only the write price of the short one.
pub fn with_long_cache(mut profile: Profile, ttl_seconds: f64) -> Profile {
    profile.cache.ttl_seconds = ttl_seconds;
    let tiers = profile.cost.tiers.iter_mut().map(|tier| &mut tier.prices);
    for prices in tiers.chain([&mut profile.cost.base]) {
        prices.cache_write = prices.input * LONG_WRITE_FACTOR;
    }
    profile
}

/// The profile for a request that asks for its cache to live this long. One that says as much already is left as it is.
pub fn with_lifetime(mut profile: Profile, ttl_seconds: f64) -> Profile {
    if ttl_seconds <= profile.cache.ttl_seconds {
        return profile;
    }
    if profile.sells_long_cache() {
        return with_long_cache(profile, ttl_seconds);
    }
    profile.cache.ttl_seconds = ttl_seconds;
    profile
}

impl Profile {
    /// Whether a marker can buy a longer lifetime, as it does from Anthropic and from those that copy its markers.
    pub(crate) fn sells_long_cache(&self) -> bool {
        self.cache.kind == CacheKind::Breakpoint && self.family.vendor != Vendor::OpenAi
    }
}
