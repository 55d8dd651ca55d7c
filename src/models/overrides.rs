//! A full or partial profile that a caller wrote. It is read strictly, since an unknown field is most likely misspelt.

use serde::de::IgnoredAny;
use serde::{Deserialize, Deserializer};

use super::{CacheKind, Family, Prices, Profile, ProviderLimits, Resolved, Tier};
use crate::value::Value;
use crate::value::options::expect;

/// A model's figures, or those that you want to change. A misspelt, negative or wrongly typed one is an error.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct ModelOverrides {
    /// The most tokens that a request may hold. By default the model's own, or else 200,000.
    #[serde(deserialize_with = "window")]
    pub context_window: Option<usize>,
    /// The prices, in dollars per million tokens. Only their ratios decide when to prune. By default the model's list
    /// prices.
    pub cost: CostOverrides,
    /// How the provider's prompt cache works. By default as the model's own does.
    pub cache: CacheOverrides,
    /// Whether the provider refuses signed reasoning once anything before it has been edited, as with the newest Claude
    /// models. Such reasoning is then left out. By default as for the model: `true` if it is unknown, and `false` in a
    /// profile of your own.
    pub bound_reasoning: Option<bool>,
    /// The bytes and images that the provider accepts in one request. By default the model's own, where they are known.
    pub limits: ProviderLimits,
    /// Whose cache markers and request rules apply. By default the model's id tells.
    #[cfg_attr(target_arch = "wasm32", tsify(type = "ModelFamily"))]
    pub family: Option<Family>,
    /// Accepted so that a result of `modelProfile` can be passed back. By default there is none.
    pub unknown_id: Option<String>,
}

/// Prices in dollars per million tokens. If you give `input` for a model that is not known, those that you leave out
/// are 0.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct CostOverrides {
    /// The price of input that is not cached. By default the model's own, or else 3.
    #[serde(deserialize_with = "price")]
    pub input: Option<f64>,
    /// The price of output. By default the model's own, or else 15.
    #[serde(deserialize_with = "price")]
    pub output: Option<f64>,
    /// The price of input that is read from the cache, or 0 if that has none of its own. By default the model's own, or
    /// else 0.3.
    #[serde(deserialize_with = "price")]
    pub cache_read: Option<f64>,
    /// The price of input that is written to the cache, or 0 if that has none of its own. By default the model's own,
    /// or else 3.75.
    #[serde(deserialize_with = "price")]
    pub cache_write: Option<f64>,
    /// Accepted so that a price list from pi's catalogue can be passed as it is. It has no effect, and no default.
    #[cfg_attr(target_arch = "wasm32", tsify(type = "unknown"))]
    pub image_output: IgnoredAny,
    /// Dearer prices for a whole request above a size. By default the model's own, if it has any.
    pub tiers: Option<Vec<TierOverrides>>,
}

/// The prices of a whole request whose input is above a size, in dollars per million tokens.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct TierOverrides {
    /// These prices hold for a request with more input tokens than this.
    pub input_tokens_above: usize,
    /// The price of input that is not cached. By default the same as below the first tier.
    #[serde(default, deserialize_with = "price")]
    pub input: Option<f64>,
    /// The price of output. By default the same as below the first tier.
    #[serde(default, deserialize_with = "price")]
    pub output: Option<f64>,
    /// The price of a read from the cache. By default the same as below the first tier.
    #[serde(default, deserialize_with = "price")]
    pub cache_read: Option<f64>,
    /// The price of a write to the cache. By default the same as below the first tier.
    #[serde(default, deserialize_with = "price")]
    pub cache_write: Option<f64>,
}

/// How a provider's prompt cache works.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct CacheOverrides {
    /// With `"breakpoint"` only a prefix that ended at a marker can be read back, and with `"prefix"` any can. With
    /// `"none"` there is no cache, and no marker is added. By default the model's own, or else `"breakpoint"`.
    pub kind: Option<CacheKind>,
    /// How long an entry lives after its last use. By default the model's own, or else 300.
    pub ttl_seconds: Option<f64>,
}

impl Resolved {
    /// The same model, with the figures that `overrides` gives in place of its own.
    pub fn overridden(mut self, overrides: &ModelOverrides) -> Self {
        self.override_cost(&overrides.cost);
        let profile = &mut self.profile;
        profile.context_window = overrides.context_window.unwrap_or(profile.context_window);
        profile.bound_reasoning = overrides.bound_reasoning.unwrap_or(profile.bound_reasoning);
        profile.cache.kind = overrides.cache.kind.unwrap_or(profile.cache.kind);
        profile.cache.ttl_seconds = overrides.cache.ttl_seconds.unwrap_or(profile.cache.ttl_seconds);
        profile.limits.bytes = overrides.limits.bytes.or(profile.limits.bytes);
        profile.limits.images = overrides.limits.images.or(profile.limits.images);
        // The id in use knows best where a request goes, so a profile's family only fills a gap.
        if profile.family.is_unknown() {
            profile.family = overrides.family.unwrap_or_default();
        }
        self
    }

    /// The profile to hand to a caller, who may pass it back as the model.
    pub fn into_profile(self, overrides: &ModelOverrides) -> Profile {
        let Self { profile, unknown_id, .. } = self.overridden(overrides);
        // Whoever gives figures knows the model, and needs no warning that we do not.
        let is_as_guessed = *overrides == ModelOverrides::default();
        let unknown_id = if is_as_guessed { unknown_id } else { overrides.unknown_id.clone() };
        Profile { family: overrides.family.unwrap_or(profile.family), unknown_id, ..profile }
    }

    fn override_cost(&mut self, given: &CostOverrides) {
        let cost = &mut self.profile.cost;
        // Default prices beside the caller's input price would make up ratios that no model has.
        if !self.has_own_prices && given.input.is_some() {
            cost.base = Prices::default();
            self.has_own_prices = true;
        }
        cost.base = cost.base.overridden([given.input, given.output, given.cache_read, given.cache_write]);
        if let Some(tiers) = &given.tiers {
            cost.tiers.clear();
            for tier in tiers {
                let prices = cost.base.overridden([tier.input, tier.output, tier.cache_read, tier.cache_write]);
                cost.add_tier(Tier { prices, input_tokens_above: tier.input_tokens_above });
            }
        }
    }
}

impl Prices {
    pub(super) fn overridden(self, [input, output, cache_read, cache_write]: [Option<f64>; 4]) -> Self {
        Self {
            input: input.unwrap_or(self.input),
            output: output.unwrap_or(self.output),
            cache_read: cache_read.unwrap_or(self.cache_read),
            cache_write: cache_write.unwrap_or(self.cache_write),
        }
    }
}

pub(super) fn as_price(value: &Value) -> Option<f64> {
    value.as_number().filter(|price| price.is_finite() && *price >= 0.0)
}

fn price<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<f64>, D::Error> {
    expect(deserializer, "a finite number ≥ 0", as_price).map(Some)
}

fn window<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<usize>, D::Error> {
    let tokens = expect(deserializer, "a number ≥ 1", |value| value.as_number().filter(|tokens| *tokens >= 1.0))?;
    Ok(Some(tokens as usize))
}
