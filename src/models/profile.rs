//! All that the planner knows of a model.

use serde::{Deserialize, Serialize};

use super::Family;

/// Dollars per million tokens. Only their ratios decide when to prune.
#[derive(Debug, Clone, Copy, PartialEq, Default, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Prices {
    /// The price of input that is not cached.
    pub input: f64,
    /// The price of output, reasoning included.
    pub output: f64,
    /// The price of input that is read from the cache, or 0 if that has none of its own.
    pub cache_read: f64,
    /// The price of input that is written to the cache, or 0 if that has none of its own.
    pub cache_write: f64,
}

/// The prices of a whole request whose input is above a size.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Tier {
    #[serde(flatten)]
    pub prices: Prices,
    /// These prices hold for a request with more input tokens than this.
    pub input_tokens_above: usize,
}

/// A model's prices, in dollars per million tokens.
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

/// What a provider's prompt cache can read back.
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

/// How a provider's prompt cache works.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct CacheProfile {
    /// With `"breakpoint"` only a prefix that ended at a marker can be read back, and with `"prefix"` any can. With
    /// `"none"` there is no cache.
    pub kind: CacheKind,
    /// How long an entry lives after its last use.
    pub ttl_seconds: f64,
}

/// What the provider accepts in one request, where that is known.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct ProviderLimits {
    /// The largest size of a request.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bytes: Option<usize>,
    /// The most images in a request.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub images: Option<usize>,
}

impl ProviderLimits {
    fn is_unknown(&self) -> bool {
        *self == Self::default()
    }
}

/// A model's window, prices and cache. It is plain JSON, and can be passed as any `model` option.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify), tsify(rename = "ModelProfile"))]
pub struct Profile {
    /// The most tokens that a request may hold. `prune` leaves room for the reply inside it.
    pub context_window: usize,
    /// The prices, in dollars per million tokens.
    pub cost: ModelCost,
    /// How the provider's prompt cache works.
    pub cache: CacheProfile,
    /// Whether the provider refuses signed reasoning once anything before it has been edited.
    pub bound_reasoning: bool,
    /// The bytes and images that the provider accepts in one request, where that is known.
    #[serde(default, skip_serializing_if = "ProviderLimits::is_unknown")]
    pub limits: ProviderLimits,
    /// Whose cache markers and request rules apply.
    #[serde(default, skip_serializing_if = "Family::is_unknown")]
    #[cfg_attr(target_arch = "wasm32", tsify(type = "ModelFamily"))]
    pub family: Family,
    /// The id, where `modelProfile` had to guess the figures. With it `prune` still warns of an unknown model. Any
    /// override removes it.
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
