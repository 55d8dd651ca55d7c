//! What one answered request cost, and what pruning saved on it.

use serde::{Deserialize, Serialize};

use super::model_for;
use crate::cost::{Effect, Usage};
use crate::models::{Model, Profile};

/// A request that has been answered.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Answered {
    pub usage: Usage,
    /// Left out for a request that only pruning brought about, such as one for a note. All its cost is a loss.
    pub effect: Option<Effect>,
    /// The request was sent whole, and the effect is what pruning would have done.
    pub is_shadow: bool,
    /// The user's `model` option.
    pub model: Option<Model>,
    /// The id of the model in use.
    pub model_id: Option<String>,
}

/// In dollars.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Price {
    pub cost: f64,
    pub saved: f64,
}

impl Answered {
    pub fn price(&self) -> Price {
        let profile = model_for(self.model.as_ref(), self.model_id.as_deref()).profile;
        let cost = self.usage.dollars(&profile);
        let saved = match self.effect {
            None => -cost,
            // With no usage there is nothing to set the effect beside.
            Some(_) if self.usage.all_input() == 0.0 => 0.0,
            Some(effect) if self.is_shadow => {
                // The whole history really was sent, so no summary would have cut it short.
                let unbounded = Profile { context_window: usize::MAX, ..profile };
                effect.billed_if_pruned(self.usage, unbounded.cache.kind).dollars_saved(&unbounded)
            }
            Some(effect) => effect.billed(self.usage).dollars_saved(&profile),
        };
        Price { cost, saved }
    }
}
