//! What an adapter may add to a request: only what both the model and the provider in use are known to take.

use serde::Deserialize;

use crate::formats::markers::MarkerStyle;
use crate::history::Warning;
use crate::models::{self, CacheKind, Family, Model, Profile, Resolved, Vendor};

/// The API that a request goes to. One model is served by many, and each has cache markers of its own or none.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub enum Provider {
    /// The Messages API, also on Vertex and Bedrock.
    Anthropic,
    /// Bedrock's Converse API.
    Converse,
    /// OpenAI's APIs, and those that copy them.
    OpenAi,
    /// Azure's Responses API, for which the AI SDK reads options under another name.
    Azure,
    OpenRouter,
    /// Vercel's AI Gateway, which hands each vendor its own options.
    Gateway,
    /// One that is not known to take any marker.
    Other,
}

/// What a model is known to take. The defaults for an unknown id are cautious for planning, but prove nothing.
pub struct ModelSupport {
    /// The setting that drops voided thinking.
    pub block_binding: bool,
    family: Family,
    has_breakpoints: bool,
    /// Whether `has_breakpoints` is more than a guess.
    is_cache_known: bool,
}

impl ModelSupport {
    /// For a caller who asks for markers outright, and so vouches for the model. Older OpenAI models refuse a marker,
    /// so one of OpenAI's must still be known.
    pub fn assumed(model: &Resolved) -> Self {
        let Profile { family, cache, .. } = model.profile;
        Self {
            block_binding: false,
            family,
            has_breakpoints: cache.kind == CacheKind::Breakpoint,
            is_cache_known: model.unknown_id.is_none() || family.vendor != Vendor::OpenAi,
        }
    }

    /// `model` is what `given` and `id_in_use` resolve to together.
    pub fn of(model: &Resolved, given: Option<&Model>, id_in_use: Option<&str>) -> Self {
        let (figures, is_listed) = match given {
            Some(Model::Described(figures)) => {
                let in_use = id_in_use.map(|id| models::resolve(Some(&id.into())));
                // A guessed profile that is passed back to us is still a guess.
                let stated = Some(figures).filter(|figures| figures.unknown_id.is_none());
                (stated, in_use.is_some_and(|in_use| in_use.unknown_id.is_none()))
            }
            _ => (None, model.unknown_id.is_none() && (given.is_some() || id_in_use.is_some())),
        };
        let states_cache = figures.is_some_and(|figures| figures.cache.kind.is_some());
        let states_binding = figures.is_some_and(|figures| figures.bound_reasoning.is_some());
        let vendor = model.profile.family.vendor;
        // The setting needs adaptive thinking, which is the default only from Claude 5. Bedrock's GovCloud lacks it.
        let is_older = model.profile.family.version.is_some_and(|(major, _)| major < 5);
        let is_refused = is_older || id_in_use.is_some_and(|id| id.contains("us-gov"));
        // Every Claude from the fourth on takes markers, so one that is newer than our table must not go uncached.
        let is_recent_claude = vendor == Vendor::Anthropic && model.profile.family.version >= Some((4, 0));
        let is_known_to_bind = states_binding || (is_listed && vendor == Vendor::Anthropic);
        Self {
            block_binding: model.profile.bound_reasoning && is_known_to_bind && !is_refused,
            is_cache_known: is_listed || states_cache || is_recent_claude,
            ..Self::assumed(model)
        }
    }

    /// The marker that reaches the model through `provider`. With no provider named, that of the model's vendor.
    pub fn style(&self, provider: Option<Provider>) -> Option<MarkerStyle> {
        match (provider, self.family.vendor) {
            _ if !self.has_breakpoints || !self.is_cache_known => None,
            (None, _) => Some(MarkerStyle::of(self.family)),
            (Some(Provider::OpenAi | Provider::Gateway), Vendor::OpenAi) => Some(MarkerStyle::OpenAi),
            (Some(Provider::Azure), Vendor::OpenAi) => Some(MarkerStyle::Azure),
            (_, Vendor::OpenAi) | (Some(Provider::OpenAi | Provider::Azure | Provider::Other), _) => None,
            (Some(Provider::Anthropic | Provider::Gateway), _) => Some(MarkerStyle::Anthropic),
            (Some(Provider::Converse), _) => Some(MarkerStyle::Converse),
            (Some(Provider::OpenRouter), _) => Some(MarkerStyle::OpenRouter),
        }
    }

    /// What to say of a request that gets no marker. Claude caches nothing without one; the others cache by themselves.
    pub fn warning_if_unmarked(&self, provider: Option<Provider>) -> Option<Warning> {
        let serves_claude = matches!(provider, Some(Provider::Anthropic | Provider::Converse));
        let vendor = self.family.vendor;
        let may_be_claude = vendor == Vendor::Anthropic || (vendor == Vendor::Unknown && serves_claude);
        if !self.has_breakpoints || !may_be_claude {
            return None;
        }
        let (cause, advice) = if self.is_cache_known {
            ("this provider is not known to carry them", "use one that does, or have your proxy add them")
        } else {
            ("the model's id is unknown", "name the model, or its kind of cache, in the `model` option")
        };
        let message =
            format!("no cache breakpoints were added, since {cause}. Claude caches nothing without them: {advice}");
        Some(Warning { code: "cache-unmarked", message })
    }
}
