//! A full or partial profile that a caller wrote. It is read strictly, since an unknown field is most likely misspelt.

use serde::de::IgnoredAny;
use serde::{Deserialize, Deserializer};

use super::{CacheKind, Family, Prices, Profile, ProviderLimits, Resolved, Tier};
use crate::value::Value;
use crate::value::options::expect;

/// Any of a profile's figures.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct ModelOverrides {
    #[serde(deserialize_with = "window")]
    pub context_window: Option<usize>,
    pub cost: CostOverrides,
    pub cache: CacheOverrides,
    pub bound_reasoning: Option<bool>,
    pub limits: ProviderLimits,
    #[cfg_attr(target_arch = "wasm32", tsify(type = "ModelFamily"))]
    pub family: Option<Family>,
    pub unknown_id: Option<String>,
}

/// Dollars per million tokens.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct CostOverrides {
    #[serde(deserialize_with = "price")]
    pub input: Option<f64>,
    #[serde(deserialize_with = "price")]
    pub output: Option<f64>,
    #[serde(deserialize_with = "price")]
    pub cache_read: Option<f64>,
    #[serde(deserialize_with = "price")]
    pub cache_write: Option<f64>,
    /// Ignored. It is accepted so that a price list from pi's catalogue can be passed as it is.
    #[cfg_attr(target_arch = "wasm32", tsify(type = "unknown"))]
    pub image_output: IgnoredAny,
    pub tiers: Option<Vec<TierOverrides>>,
}

/// A price that is left out is the same as below the first tier.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct TierOverrides {
    pub input_tokens_above: usize,
    #[serde(default, deserialize_with = "price")]
    pub input: Option<f64>,
    #[serde(default, deserialize_with = "price")]
    pub output: Option<f64>,
    #[serde(default, deserialize_with = "price")]
    pub cache_read: Option<f64>,
    #[serde(default, deserialize_with = "price")]
    pub cache_write: Option<f64>,
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct CacheOverrides {
    pub kind: Option<CacheKind>,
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
