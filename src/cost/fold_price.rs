//! What a fold that the user asks for frees and costs, told before the request that it is for.

use serde::{Deserialize, Serialize};

use super::{Effect, Rates};
use crate::models::{self, Model};

/// The next request, without the fold and with it.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct AskedFold {
    pub before: Effect,
    pub after: Effect,
    pub model: Option<Model>,
}

/// The tokens are our own counts. The dollars go by the provider's.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct FoldPrice {
    pub freed_tokens: f64,
    /// What has to be cached anew. It is 0 if the cache has expired anyway, or if the model has none.
    pub recached_tokens: f64,
    /// What that costs on top of reading it from the cache.
    pub dollars: f64,
    /// After this many requests the smaller prompt has earned those dollars back. It is 0 if there are none.
    pub requests_to_pay: f64,
}

impl AskedFold {
    pub fn price(&self) -> FoldPrice {
        let Self { before, after, model } = self;
        let profile = models::resolve(model.as_ref()).profile;
        let scale = after.scale.unwrap_or(1.0);
        let rates = Rates::new(&profile, after.tokens * scale).per_token();
        let freed_tokens = (before.tokens - after.tokens).max(0.0);
        let loses_cache = !after.is_cold && profile.cache.kind != models::CacheKind::None;
        let recached_tokens = match after.unchanged_tokens {
            Some(unchanged) if loses_cache => (after.tokens - unchanged - after.new_tokens).max(0.0),
            _ => 0.0,
        };
        let dollars = recached_tokens * scale * rates.rewrite();
        let saved_each_request = freed_tokens * scale * rates.read;
        let requests_to_pay = if saved_each_request > 0.0 { (dollars / saved_each_request).ceil() } else { 0.0 };
        FoldPrice { freed_tokens, recached_tokens, dollars, requests_to_pay }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fold_on_sonnet(is_cold: bool) -> FoldPrice {
        let before = Effect { tokens: 30_000.0, ..Effect::default() };
        let unchanged_tokens = Some(2000.0);
        let after =
            Effect { tokens: 10_000.0, new_tokens: 1000.0, unchanged_tokens, is_cold, scale: Some(2.0), ..before };
        AskedFold { before, after, model: Some(Model::from("claude-sonnet-4-5")) }.price()
    }

    #[test]
    fn only_what_the_cache_held_is_charged_and_in_the_providers_tokens() {
        let price = fold_on_sonnet(false);
        assert_eq!((price.freed_tokens, price.recached_tokens), (20_000.0, 7000.0));
        // 14,000 tokens at $3.75 in place of $0.30 a million, against 40,000 fewer at $0.30 in each request.
        assert!((price.dollars - 0.0483).abs() < 1e-9);
        assert_eq!(price.requests_to_pay, 5.0);
    }

    #[test]
    fn a_fold_on_a_cold_cache_costs_nothing() {
        let price = fold_on_sonnet(true);
        assert_eq!((price.recached_tokens, price.dollars, price.requests_to_pay), (0.0, 0.0, 0.0));
    }
}
