//! What a replay gives back.

use serde::{Serialize, Serializer};

use super::bill::BillParts;
use crate::formats::Format;
use crate::models::Profile;
use crate::sessions::Source;
use crate::value::Value;

/// What one session would have cost under each policy.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct SessionReplay {
    /// The start of the user's first prompt, if the session has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    pub source: Source,
    pub format: Format,
    /// The id whose prices were used, if there was one.
    #[serde(serialize_with = "none_as_null")]
    #[cfg_attr(target_arch = "wasm32", tsify(type = "string | null"))]
    pub model: Option<String>,
    /// The model that answered most often, whatever the session is priced as.
    #[serde(serialize_with = "none_as_null")]
    #[cfg_attr(target_arch = "wasm32", tsify(type = "string | null"))]
    pub recorded_model: Option<String>,
    /// The caller chose the model that the session is priced as.
    pub is_repriced: bool,
    /// The model is unknown or unnamed, so its prices are a guess.
    pub has_default_prices: bool,
    #[cfg_attr(target_arch = "wasm32", tsify(type = "ModelProfile"))]
    pub profile: Profile,
    /// The requests that are billed here. A plain copy of another file has none.
    pub requests: usize,
    /// Requests that belong to another session, such as a fork's copy of its parent. No figure here counts them.
    pub shared_requests: usize,
    /// The outcome of each policy, under the policy's name.
    #[serde(serialize_with = "pairs_as_object")]
    #[cfg_attr(
        target_arch = "wasm32",
        tsify(type = r#"Record<"none" | "last-10" | "clear-100k" | "drop-100k" | Preset, Outcome>"#)
    )]
    pub outcomes: Vec<(&'static str, Outcome)>,
    /// What lies behind each policy's bill.
    #[serde(serialize_with = "pairs_as_object")]
    #[cfg_attr(target_arch = "wasm32", tsify(type = r#"Record<keyof SessionReplay["outcomes"], Explanation>"#))]
    pub explanations: Vec<(&'static str, Explanation)>,
    /// There is no check if the file recorded no usage.
    #[serde(serialize_with = "none_as_null")]
    #[cfg_attr(target_arch = "wasm32", tsify(type = "BillCheck | null"))]
    pub check: Option<BillCheck>,
    /// The input without pruning is more than 25% from the recorded input, so the savings are in doubt.
    pub is_far_off: bool,
    /// What was skipped or guessed, and what `prune` would have warned of.
    pub warnings: Vec<String>,
    /// For `reportHtml` alone. Its shape may change in any release.
    #[cfg_attr(target_arch = "wasm32", tsify(optional))]
    pub detail: Value,
}

/// How the session went under one policy.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Outcome {
    /// Dollars.
    pub bill: f64,
    pub peak_tokens: f64,
    /// Requests for which the policy edited the history.
    pub batches: usize,
    /// Times that the host had a model summarise the history.
    pub summaries: usize,
    /// Replies with an edit that quoted lines which the policy had set aside.
    pub missed_quotes: usize,
}

/// What one policy's bill was spent on.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Explanation {
    pub parts: BillParts,
    /// One sentence, if the bill is higher than that without pruning.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub why_dearer: Option<String>,
}

/// Shows how close the simulated cache comes to the provider's, over the requests with recorded usage.
/// It is always at the recorded model's prices.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct BillCheck {
    pub requests: usize,
    /// Dollars of input, as recorded.
    pub recorded: f64,
    /// Dollars of input, as replayed without pruning.
    pub replayed: f64,
}

/// A plain `None` reaches JS as `undefined`, which `JSON.stringify` would leave out.
fn none_as_null<T: Serialize, S: Serializer>(option: &Option<T>, serializer: S) -> Result<S::Ok, S::Error> {
    match option {
        Some(value) => value.serialize(serializer),
        None => Value::Null.serialize(serializer),
    }
}

fn pairs_as_object<T: Serialize, S: Serializer>(pairs: &[(&str, T)], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(pairs.iter().map(|(name, value)| (name, value)))
}
