//! pi's model object. It is read leniently: a host wrote it, and marks what it does not know with `null`, 0 or −1.

use super::overrides::as_price;
use super::{CacheKind, ModelCost, OPENAI_TTL_SECONDS, Prices, Profile, Resolved, Tier, by_id};
use crate::error::Result;
use crate::value::Value;

/// Where a cache's lifetime is unknown, a long one is assumed: taking a warm cache for cold wastes a rewrite.
const UNKNOWN_TTL_SECONDS: f64 = 3600.0;

/// pi's own description of a model. What it says wins over our table, which supplies the rest.
#[derive(Debug, Clone, PartialEq)]
pub struct PiModel(Value);

impl PiModel {
    /// Fails unless the object's `id` is a string.
    pub fn new(model: Value) -> Result<Self> {
        model.get("id").to_option::<String>("model.id")?;
        Ok(Self(model))
    }

    pub fn id(&self) -> &str {
        self.0.str("id")
    }

    pub(super) fn resolve(&self) -> Resolved {
        let model = &self.0;
        let Resolved { mut profile, unknown_id, .. } = by_id(self.id());
        let is_listed = unknown_id.is_none();

        let window = count(model.get("contextWindow"));
        profile.context_window = window.unwrap_or(profile.context_window);

        let base = prices(model.get("cost"), if is_listed { profile.cost.base } else { Prices::default() });
        if let Some(base) = base {
            set_cost(&mut profile.cost, base, model.get("cost").get("tiers"));
        }
        set_cache(&mut profile, model, is_listed);

        // On OpenAI's APIs this flag says nothing about binding.
        if model.str("api") == "anthropic-messages" && model.get("compat").get("supportsMidConvoEffort").is_true() {
            profile.bound_reasoning = true;
        }

        let limits = model.get("inputLimits");
        profile.limits.bytes = count(limits.get("maxRequestBytes")).or(profile.limits.bytes);
        profile.limits.images = count(limits.get("images").get("maxPerRequest")).or(profile.limits.images);

        let is_known = is_listed || (base.is_some() && window.is_some());
        Resolved { profile, unknown_id: unknown_id.filter(|_| !is_known), has_own_prices: is_listed || base.is_some() }
    }
}

/// The table's tiers stay only beside the table's input price: a reseller's rates have other steps, or none.
fn set_cost(cost: &mut ModelCost, base: Prices, tiers: &Value) {
    if tiers.is_array() || base.input != cost.base.input {
        cost.tiers.clear();
    }
    cost.base = base;
    for tier in tiers.elements() {
        if let (Some(input_tokens_above), Some(prices)) = (count(tier.get("inputTokensAbove")), prices(tier, base)) {
            cost.add_tier(Tier { prices, input_tokens_above });
        }
    }
}

fn set_cache(profile: &mut Profile, model: &Value, is_listed: bool) {
    let (cache, compat) = (&mut profile.cache, model.get("compat"));
    let has_explicit_cache = compat.get("supportsExplicitPromptCacheMode").is_true();
    if has_explicit_cache || compat.str("cacheControlFormat") == "anthropic" {
        cache.kind = CacheKind::Breakpoint;
    } else if !is_listed || cache.kind == CacheKind::None {
        cache.kind = cache_by_api(model.str("api"), profile.cost.base);
    }
    if let Some(seconds) = positive(model.get("promptCache").get("short")) {
        cache.ttl_seconds = seconds;
    } else if !is_listed && has_explicit_cache {
        cache.ttl_seconds = OPENAI_TTL_SECONDS;
    } else if !is_listed {
        let has_breakpoints = cache.kind == CacheKind::Breakpoint;
        cache.ttl_seconds = if has_breakpoints { Profile::default().cache.ttl_seconds } else { UNKNOWN_TTL_SECONDS };
    }
}

fn cache_by_api(api: &str, prices: Prices) -> CacheKind {
    match api {
        _ if prices.input > 0.0 && prices.cache_read == 0.0 => CacheKind::None,
        "" | "anthropic-messages" | "bedrock-converse-stream" => CacheKind::Breakpoint,
        _ => CacheKind::Prefix,
    }
}

/// `None` unless there is at least an input price. `fallback` supplies the others.
fn prices(list: &Value, fallback: Prices) -> Option<Prices> {
    as_price(list.get("input"))?;
    Some(fallback.overridden(["input", "output", "cacheRead", "cacheWrite"].map(|key| as_price(list.get(key)))))
}

fn positive(value: &Value) -> Option<f64> {
    value.as_number().filter(|number| *number > 0.0)
}

fn count(value: &Value) -> Option<usize> {
    positive(value).map(|number| number as usize).filter(|count| *count > 0)
}
