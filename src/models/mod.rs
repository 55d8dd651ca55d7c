//! What a model costs and how its cache works: from an id, pi's model object or the caller's own figures to a `Profile`.

mod id;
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
    /// The id, when it is in no catalogue and defaults stand in for its prices or its window.
    pub unknown_id: Option<String>,
    /// Whether the prices are the model's own, and not the defaults.
    pub(crate) has_own_prices: bool,
}

/// The profile of `model`. With no model, the cautious defaults.
pub fn resolve(model: Option<&Model>) -> Resolved {
    let mut resolved = match model {
        None => Resolved::default(),
        Some(Model::Id(id)) => match id::look_up(id) {
            Some(profile) => Resolved { profile, unknown_id: None, has_own_prices: true },
            None => Resolved { unknown_id: Some(id.clone()), ..Resolved::default() },
        },
        Some(Model::Pi(model)) => model.resolve(),
        Some(Model::Described(figures)) => {
            // Whoever writes a profile knows the model, and says so if its reasoning is bound.
            let profile = Profile { bound_reasoning: false, ..Profile::default() };
            Resolved { profile, ..Resolved::default() }.overridden(figures)
        }
    };
    resolved.profile.family = Family::of(model.and_then(Model::id).unwrap_or(""));
    // These need their thinking back on every call, so for them the cautious guess is the other one.
    if resolved.unknown_id.is_some() && matches!(resolved.profile.family.vendor, Vendor::DeepSeek | Vendor::Moonshot) {
        resolved.profile.bound_reasoning = false;
    }
    resolved
}
