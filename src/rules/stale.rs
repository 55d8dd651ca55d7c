//! Stale results: evicted from the cut where the saving most outweighs what the provider must cache anew.

use serde::{Deserialize, Serialize};

use crate::cost::{SMALLEST_EVICTION_TOKENS, Stretch, best_cut};
use crate::value::{KeyList, Value};

#[cfg_attr(not(target_arch = "wasm32"), expect(dead_code, reason = "only the binding selects fields for this rule"))]
pub(crate) const KEYS: KeyList = KeyList { structure: &["role", "synthetic", "toolName", "prunedAt"], data: &[] };

/// Which results `evictStaleToolResults` may evict.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify), tsify(type_params = "M = unknown"))]
pub struct ToolResultEvictionOptions {
    /// The tools whose output can be had again by calling them again. By default `read`, `grep` and `glob`.
    pub tools: Vec<String>,
    /// A result of fewer tokens stays. By default 50.
    pub min_tokens: f64,
    /// The time to set as each evicted message's `prunedAt`, in ms. By default `Date.now()`.
    pub now: Option<f64>,
    /// Called for each evicted message once all are changed, so that a host can drop its cached count. In oh-my-pi,
    /// pass `invalidateMessageCache`. By default there is none.
    #[cfg_attr(target_arch = "wasm32", tsify(type = "((message: M) => void)"))]
    pub on_evict: serde::de::IgnoredAny,
}

impl Default for ToolResultEvictionOptions {
    fn default() -> Self {
        let tools = ["read", "grep", "glob"].map(String::from).to_vec();
        Self { tools, min_tokens: SMALLEST_EVICTION_TOKENS as f64, now: None, on_evict: Default::default() }
    }
}

/// The host's tokenizer, which may fail.
pub trait Tokenizer {
    type Failure;

    fn count_message(&self, index: usize) -> Result<f64, Self::Failure>;
    fn count_text(&self, text: &str) -> Result<f64, Self::Failure>;
}

/// The text that replaces the content of the message at `index`.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Eviction {
    pub index: usize,
    pub stub: String,
    pub tokens_saved: f64,
}

/// The results to evict from pi's messages, in ascending order.
pub fn evictions<T: Tokenizer>(
    messages: &[Value],
    options: &ToolResultEvictionOptions,
    tokenizer: &T,
) -> Result<Vec<Eviction>, T::Failure> {
    let is_ask = |message: &Value| message.str("role") == "user" && !message.get("synthetic").is_true();
    let protected_from = messages.iter().rposition(is_ask).unwrap_or(0);
    let is_candidate = |index: usize| index < protected_from && is_stale(&messages[index], &options.tools);
    let Some(first) = (0..protected_from).find(|&index| is_candidate(index)) else { return Ok(Vec::new()) };

    let (mut stretches, mut candidates) = (Vec::new(), Vec::new());
    for index in first..messages.len() {
        let tokens = tokenizer.count_message(index)?;
        if is_candidate(index) && tokens >= options.min_tokens {
            let stub = format!("[Stale result elided - {} tokens]", Value::from(tokens).to_json());
            let stub_tokens = tokenizer.count_text(&stub)?;
            candidates.push(Eviction { index, stub, tokens_saved: tokens - stub_tokens });
            stretches.push(Stretch { benefit: tokens - stub_tokens, cost: stub_tokens, can_start: true });
        } else {
            stretches.push(Stretch { benefit: 0.0, cost: tokens, can_start: false });
        }
    }
    let Some(cut) = best_cut(stretches.into_iter()) else { return Ok(Vec::new()) };
    candidates.retain(|candidate| candidate.index >= first + cut);
    Ok(candidates)
}

fn is_stale(message: &Value, tools: &[String]) -> bool {
    // A `prunedAt` of `null` counts as set too.
    let was_pruned = message.entries().iter().any(|(key, _)| &**key == "prunedAt");
    message.str("role") == "toolResult" && !was_pruned && tools.iter().any(|tool| tool == message.str("toolName"))
}
