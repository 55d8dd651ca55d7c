//! What a model costs and how its cache works: from an id, pi's model object or the caller's own figures to a `Profile`.

mod id;
mod lineage;
mod overrides;
mod pi;
mod profile;
mod table;
#[cfg(test)]
mod tests;
mod vendor;

pub use overrides::{CacheOverrides, CostOverrides, ModelOverrides, TierOverrides};
pub use pi::PiModel;
pub use profile::{CacheKind, CacheProfile, ModelCost, Prices, Profile, ProviderLimits, Tier};
use serde::de::{Error, Unexpected};
use serde::{Deserialize, Deserializer};
pub use vendor::{Family, Vendor};

use crate::value::Value;

/// How long OpenAI keeps a cache entry, from GPT-5 on.
const OPENAI_TTL_SECONDS: f64 = 1800.0;
/// The largest request that Bedrock takes for Claude. It is less than Anthropic's own API does.
const BEDROCK_BYTES: usize = 20_000_000;

/// A model, in any of the ways that a caller can name one.
#[derive(Debug, Clone, PartialEq)]
pub enum Model {
    /// Such as `claude-opus-4-5`, in any gateway's spelling.
    Id(String),
    Pi(PiModel),
    /// The caller's own figures. Defaults stand in for those left out.
    Described(ModelOverrides),
}

impl Model {
    pub fn id(&self) -> Option<&str> {
        match self {
            Self::Id(id) => Some(id),
            Self::Pi(model) => Some(model.id()),
            Self::Described(_) => None,
        }
    }
}

impl From<&str> for Model {
    fn from(id: &str) -> Self {
        Self::Id(id.into())
    }
}

impl<'de> Deserialize<'de> for Model {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let value = Value::deserialize(deserializer)?;
        match &value {
            Value::String(id) => Ok(Self::Id(id.to_string())),
            Value::Object(_) if value.has("id") => PiModel::new(value).map(Self::Pi).map_err(Error::custom),
            Value::Object(_) => value.to_option("model").map(Self::Described).map_err(Error::custom),
            _ => Err(Error::invalid_type(Unexpected::Other(&value.describe()), &"an id, pi's model or a profile")),
        }
    }
}

/// A profile, with how much of it is known rather than assumed.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Resolved {
    pub profile: Profile,
    /// The id, when it is in no catalogue and a guess stands in for its prices or its window.
    pub unknown_id: Option<String>,
    /// Whether the prices are the model's own, and not the defaults.
    pub(crate) has_own_prices: bool,
}

impl Resolved {
    /// What stands in for the figures of an unknown id, in words that follow "so".
    pub(crate) fn guess(&self) -> String {
        match self.unknown_id.as_deref().and_then(lineage::predecessor) {
            Some((name, _)) => format!("the cache and prices of {name} are used"),
            None => "cautious defaults are used".into(),
        }
    }
}

/// The profile of `model`. With no model, the cautious defaults.
pub fn resolve(model: Option<&Model>) -> Resolved {
    match model {
        None => Resolved::default(),
        Some(Model::Id(id)) => by_id(id),
        Some(Model::Pi(model)) => model.resolve(),
        Some(Model::Described(figures)) => {
            // Whoever writes a profile knows the model, and says so if its reasoning is bound.
            let profile = Profile { bound_reasoning: false, ..Profile::default() };
            Resolved { profile, unknown_id: figures.unknown_id.clone(), has_own_prices: false }.overridden(figures)
        }
    }
}

fn by_id(id: &str) -> Resolved {
    let family = Family::of(id);
    let (mut profile, is_listed) = match id::look_up(id) {
        Some(profile) => (profile, true),
        None => (guess(id, family.vendor), false),
    };
    profile.context_window = profile.context_window.min(id::hosted_window(id).unwrap_or(usize::MAX));
    if family.is_on_bedrock {
        profile.limits.bytes = Some(BEDROCK_BYTES);
    }
    let unknown_id = (!is_listed).then(|| id.into());
    Resolved { profile: Profile { family, ..profile }, unknown_id, has_own_prices: is_listed }
}

/// The profile for an id that is in no catalogue.
fn guess(id: &str, vendor: Vendor) -> Profile {
    let mut profile = Profile::default();
    if let Some((_, row)) = lineage::predecessor(id) {
        let earlier = row.to_profile();
        // A new version can have a smaller window, and too large a guess would get requests refused.
        let context_window = earlier.context_window.min(profile.context_window);
        let bound_reasoning = earlier.bound_reasoning || matches!(vendor, Vendor::Anthropic | Vendor::OpenAi);
        return Profile { context_window, bound_reasoning, ..earlier };
    }
    match vendor {
        // These need their thinking back on every call, so for them the cautious guess is the other one.
        Vendor::DeepSeek | Vendor::Moonshot => profile.bound_reasoning = false,
        // It may be one of the older models, which refuse a breakpoint.
        Vendor::OpenAi => profile.cache = CacheProfile { kind: CacheKind::Prefix, ttl_seconds: OPENAI_TTL_SECONDS },
        _ => {}
    }
    profile
}
