//! The founding rules.

use js_sys::Function;
use wasm_bindgen::prelude::*;

use super::convert::{JsResult, all_from_tape, from_tape, read_options, to_js};
use crate::error::{Error, ErrorCode, Result};
use crate::rules::governor::Governor;
use crate::rules::{append, compactor, failed_turns, stale, turns};

struct HostTokenizer<'a> {
    count_message: &'a Function,
    count_text: &'a Function,
}

impl stale::Tokenizer for HostTokenizer<'_> {
    type Failure = JsValue;

    fn count_message(&self, index: usize) -> std::result::Result<f64, JsValue> {
        as_count(
            &self.count_message.call1(&JsValue::NULL, &index.into())?,
            &format!("countMessage, for message {index},"),
        )
    }

    fn count_text(&self, text: &str) -> std::result::Result<f64, JsValue> {
        as_count(&self.count_text.call1(&JsValue::NULL, &text.into())?, "countTokens")
    }
}

fn as_count(count: &JsValue, source: &str) -> std::result::Result<f64, JsValue> {
    let wrong =
        || Error::new(ErrorCode::InvalidOption, format!("the tokenizer's {source} must return a number ≥ 0")).into();
    count.as_f64().filter(|count| count.is_finite() && *count >= 0.0).ok_or_else(wrong)
}

#[wasm_bindgen(js_name = staleEvictions, unchecked_return_type = "Eviction[]")]
pub fn stale_evictions(
    messages: &[u8],
    #[wasm_bindgen(unchecked_param_type = "unknown")] options: JsValue,
    #[wasm_bindgen(unchecked_param_type = "(index: number) => number")] count_message: &Function,
    #[wasm_bindgen(unchecked_param_type = "(text: string) => number")] count_text: &Function,
) -> std::result::Result<JsValue, JsValue> {
    let tokenizer = HostTokenizer { count_message, count_text };
    Ok(to_js(&stale::evictions(&all_from_tape(messages)?, &read_options(options)?, &tokenizer)?)?)
}

#[wasm_bindgen(js_name = failedTurns, unchecked_return_type = "FailedTurns")]
pub fn failed_turns(messages: &[u8], keep: Option<f64>) -> JsResult {
    to_js(&failed_turns::failed_turns(&all_from_tape(messages)?, keep))
}

#[wasm_bindgen(js_name = governorVerdict, unchecked_return_type = "GovernorVerdict")]
pub fn governor_verdict(
    #[wasm_bindgen(unchecked_param_type = "GovernorOptions")] governor: JsValue,
    #[wasm_bindgen(unchecked_param_type = "GovernorQuery")] query: JsValue,
) -> JsResult {
    to_js(&read_options::<Governor>(governor)?.check(read_options(query)?))
}

/// The governor's state after an event. The state lives in JS, so that nothing needs freeing.
#[wasm_bindgen(js_name = governorState, unchecked_return_type = "Required<GovernorState>")]
pub fn governor_state(
    #[wasm_bindgen(unchecked_param_type = "GovernorOptions | undefined")] governor: JsValue,
    #[wasm_bindgen(unchecked_param_type = "'success' | 'failure' | 'reset' | undefined")] event: JsValue,
    #[wasm_bindgen(unchecked_param_type = "CompactionOutcome | undefined")] outcome: JsValue,
) -> JsResult {
    let mut governor: Governor = read_options(governor)?;
    match event.as_string().as_deref() {
        Some("success") => governor.record_success(read_options(outcome)?),
        Some("failure") => governor.record_failure(),
        Some("reset") => governor.reset(),
        _ => {}
    }
    to_js(&governor.state)
}

/// The second tape holds the description.
#[wasm_bindgen(js_name = contextUpdate, unchecked_return_type = "Output")]
pub fn context_update(
    history: &[u8],
    tape: &[u8],
    #[wasm_bindgen(unchecked_param_type = "FormatOptions | undefined")] options: JsValue,
) -> JsResult {
    let [description] = from_tape(tape)?;
    let description = description.as_text().cloned().unwrap_or_default();
    to_js(&append::update(&all_from_tape(history)?, &description, &read_options(options)?)?)
}

#[wasm_bindgen(js_name = summariesApart, unchecked_return_type = "Output[]")]
pub fn summaries_apart(history: &[u8]) -> JsResult {
    to_js(&turns::summaries_apart(&all_from_tape(history)?))
}

#[wasm_bindgen(js_name = neighboursJoined, unchecked_return_type = "Output[]")]
pub fn neighbours_joined(history: &[u8]) -> JsResult {
    to_js(&turns::neighbours_joined(&all_from_tape(history)?))
}

#[wasm_bindgen(js_name = estimateItems)]
pub fn estimate_items(items: &[u8]) -> Result<usize> {
    Ok(compactor::estimate_items(&all_from_tape(items)?))
}
