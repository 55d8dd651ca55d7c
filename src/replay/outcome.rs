//! What a replay gives back.

use serde::{Deserialize, Serialize, Serializer};

use super::bill::BillParts;
use super::detail::Detail;
use super::kept::KeptShares;
use crate::formats::Format;
use crate::models::Profile;
use crate::sessions::Source;
use crate::value::Value;

/// What one session would have cost under each policy.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct SessionReplay {
    /// The first 200 bytes of the user's first prompt, if the session has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    /// The tool that wrote the file. `"ui-messages"` is the AI SDK's `UIMessage[]`, and `"messages"` any other
    /// messages.
    pub source: Source,
    /// The shape of its messages.
    pub format: Format,
    /// The id whose prices were used, if there was one.
    #[serde(serialize_with = "none_as_null")]
    #[cfg_attr(target_arch = "wasm32", tsify(type = "string | null"))]
    pub model: Option<String>,
    /// The model that answered most often, whatever the session is priced as.
    #[serde(serialize_with = "none_as_null")]
    #[cfg_attr(target_arch = "wasm32", tsify(type = "string | null"))]
    pub recorded_model: Option<String>,
    /// The other models that answered. Their requests are priced as the rest are.
    pub other_models: Vec<String>,
    /// It was recorded with pruning on, so "no pruning" is what its originals would have cost.
    pub was_pruned: bool,
    /// The tokens of results that the usage shows to have been taken out without a record. No policy sends them from
    /// then on.
    pub cleared_tokens: f64,
    /// The caller chose the model that the session is priced as.
    pub is_repriced: bool,
    /// The model is unknown or unnamed, so its prices are a guess.
    pub has_default_prices: bool,
    /// The prices, window and cache that were used.
    #[cfg_attr(target_arch = "wasm32", tsify(type = "ModelProfile"))]
    pub profile: Profile,
    /// The requests that are billed here. A plain copy of another file has none.
    pub requests: usize,
    /// Requests that belong to another session, such as a fork's copy of its parent. No figure here counts them.
    pub shared_requests: usize,
    /// The outcome of each policy, under its name.
    ///
    /// - `"none"`: no pruning.
    /// - `"careful"`, `"balanced"`, `"lean"`: the presets of `prune`.
    /// - `"last-10"`: all but the newest 10 tool results are masked, on every request.
    /// - `"clear-100k"`: above 100,000 tokens, all but the newest 3 results are cleared.
    /// - `"drop-100k"`: above 100,000 tokens, reasoning is deleted, as are the calls and results before the last 3
    ///   messages.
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
    /// How close the replay without pruning comes to the recorded bill, or `null` if the file recorded no usage.
    #[serde(serialize_with = "none_as_null")]
    #[cfg_attr(target_arch = "wasm32", tsify(type = "BillCheck | null"))]
    pub check: Option<BillCheck>,
    /// The input without pruning is more than 25% from the recorded input, so the savings are in doubt.
    pub is_far_off: bool,
    /// What was skipped or guessed, and what `prune` would have warned of.
    pub warnings: Vec<String>,
    /// For `reportHtml` alone. Its shape may change in any release.
    #[cfg_attr(target_arch = "wasm32", tsify(optional, type = "unknown"))]
    #[serde(serialize_with = "none_as_null")]
    pub detail: Option<Detail>,
}

/// How the session went under one policy.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Outcome {
    /// What all the requests would have cost, in dollars.
    pub bill: f64,
    /// The size of the largest request.
    pub peak_tokens: f64,
    /// In how many requests the policy made new edits.
    pub batches: usize,
    /// How many times a model summarised the history.
    pub summaries: usize,
    /// How many of the summaries are not in the file. The replay simulates one wherever a request passes the limit.
    pub simulated_summaries: usize,
    /// How many replies made an edit that quoted lines which the policy had set aside.
    pub missed_quotes: usize,
    /// How much of the history the model could still see, each as a share from 0 to 1.
    pub kept: KeptShares,
}

/// What one policy's bill was spent on.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Explanation {
    /// The bill in dollars, by what it was spent on.
    pub parts: BillParts,
    /// About how many dollars the model would spend on reading again what was set aside. They are not in the bill.
    /// The simple policies have no estimate.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rereading: Option<f64>,
    /// Why the bill is higher than that without pruning, if it is, in one sentence.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub why_dearer: Option<String>,
}

/// Shows how close the simulated cache comes to the provider's, over the requests with recorded usage.
/// It is always at the recorded model's prices.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct BillCheck {
    /// How many requests have recorded usage.
    pub requests: usize,
    /// Dollars of input, as recorded.
    pub recorded: f64,
    /// Dollars of input, as replayed without pruning.
    pub replayed: f64,
}

/// A plain `None` reaches JS as `undefined`, which `JSON.stringify` would leave out.
pub(super) fn none_as_null<T: Serialize, S: Serializer>(option: &Option<T>, serializer: S) -> Result<S::Ok, S::Error> {
    match option {
        Some(value) => value.serialize(serializer),
        None => Value::Null.serialize(serializer),
    }
}

pub(super) fn pairs_as_object<T: Serialize, S: Serializer>(
    pairs: &[(&str, T)],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_map(pairs.iter().map(|(name, value)| (name, value)))
}
