//! All that the planner knows of a model.

use serde::{Deserialize, Serialize};

use super::Family;

/// Dollars per million tokens. Only the ratios steer. Catalogues put 0 where a cache has no price of its own.
#[derive(Debug, Clone, Copy, PartialEq, Default, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Prices {
    pub input: f64,
    pub output: f64,
    pub cache_read: f64,
    pub cache_write: f64,
}

/// The prices of a whole request whose input is above a size.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Tier {
    #[serde(flatten)]
    pub prices: Prices,
    pub input_tokens_above: usize,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct ModelCost {
    #[serde(flatten)]
    pub base: Prices,
    /// Dearer prices for large requests, in ascending order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[cfg_attr(target_arch = "wasm32", tsify(type = "readonly Tier[]"))]
    pub tiers: Vec<Tier>,
}

impl ModelCost {
    /// The listed prices for a request of this many tokens.
    pub fn at(&self, tokens: f64) -> Prices {
        self.tiers.iter().rfind(|tier| tokens > tier.input_tokens_above as f64).map_or(self.base, |tier| tier.prices)
    }

    pub(super) fn add_tier(&mut self, tier: Tier) {
        let position = self.tiers.partition_point(|other| other.input_tokens_above <= tier.input_tokens_above);
        self.tiers.insert(position, tier);
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub enum CacheKind {
    /// Only a prefix that ended at a breakpoint can be read back.
    Breakpoint,
    /// Any prefix of a recent request can be read back.
    Prefix,
    None,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct CacheProfile {
    pub kind: CacheKind,
    /// How long an entry lives after its last use.
    pub ttl_seconds: f64,
}

/// What the provider accepts in one request, where that is known.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct ProviderLimits {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bytes: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub images: Option<usize>,
}

impl ProviderLimits {
    fn is_unknown(&self) -> bool {
        *self == Self::default()
    }
}

/// A model's window, prices and cache.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify), tsify(rename = "ModelProfile"))]
pub struct Profile {
    /// The most tokens that a request may hold.
    pub context_window: usize,
    pub cost: ModelCost,
    pub cache: CacheProfile,
    /// Whether an edit voids the signed reasoning after it.
    pub bound_reasoning: bool,
    #[serde(default, skip_serializing_if = "ProviderLimits::is_unknown")]
    pub limits: ProviderLimits,
    /// Whose markers and request rules apply.
    #[serde(default, skip_serializing_if = "Family::is_unknown")]
    #[cfg_attr(target_arch = "wasm32", tsify(type = "ModelFamily"))]
    pub family: Family,
    /// The id, where `modelProfile` had to guess the figures. It keeps them from passing for facts when they come back.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unknown_id: Option<String>,
}

/// For a model that we know nothing about: the cache and the reasoning with which an edit costs most.
impl Default for Profile {
    fn default() -> Self {
        let base = Prices { input: 3.0, output: 15.0, cache_read: 0.3, cache_write: 3.75 };
        Self {
            context_window: 200_000,
            cost: ModelCost { base, tiers: Vec::new() },
            cache: CacheProfile { kind: CacheKind::Breakpoint, ttl_seconds: 300.0 },
            bound_reasoning: true,
            limits: ProviderLimits::default(),
            family: Family::default(),
            unknown_id: None,
        }
    }
}
