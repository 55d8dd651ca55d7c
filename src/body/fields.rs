//! Where the providers' request bodies keep what we need to know of them.

use crate::cost::HOUR_SECONDS;
use crate::request::{MarkerOptions, Observed};
use crate::value::Value;

/// Where a body has its messages.
pub const HISTORY_FIELDS: [&str; 3] = ["messages", "input", "contents"];
const REPLY_CAPS: [&str; 5] =
    ["max_completion_tokens", "max_tokens", "max_output_tokens", "maxOutputTokens", "maxTokens"];
/// Each names a conversation, or the start of one, that the provider has stored.
const STORED_HISTORIES: [&str; 5] =
    ["previous_response_id", "conversation", "previous_message_id", "cachedContent", "cached_content"];
/// Gemini, its SDK, Bedrock and Anthropic's threads keep some settings one level down, in these.
const GROUPS: [&str; 5] = ["config", "generationConfig", "generation_config", "inferenceConfig", "thread"];
/// How long Anthropic keeps an entry whose marker names no lifetime.
const DEFAULT_SECONDS: f64 = 300.0;

/// The first of these settings that the body has.
fn setting<'a>(body: &'a Value, names: &[&str]) -> &'a Value {
    let mut found = [body].into_iter().chain(GROUPS.map(|group| body.get(group))).map(|owner| owner.first_of(names));
    found.find(|value| !value.is_null()).unwrap_or(&Value::Null)
}

pub fn system_of(body: &Value) -> &Value {
    setting(body, &["system", "instructions", "systemInstruction", "system_instruction"])
}

pub fn tools_of(body: &Value) -> &Value {
    setting(body, &["tools", "toolConfig"])
}

pub fn model_of(body: &Value) -> Option<&str> {
    body.first_of(&["model", "modelId"]).as_str()
}

/// What the body says of its request, where the host has not said it. Gemini and Bedrock name the model in the URL.
pub fn observed_in(body: &Value, host: &Observed) -> Observed {
    let on_request = body.get("cache_control");
    let cache_seconds = match (on_request.str("ttl"), body.get("prompt_cache_options").str("ttl")) {
        ("1h", _) => Some(HOUR_SECONDS),
        (_, "12h") => Some(12.0 * HOUR_SECONDS),
        _ => on_request.is_object().then_some(DEFAULT_SECONDS),
    };
    let markers = |markers: &MarkerOptions| MarkerOptions { on_request: on_request.clone(), ..markers.clone() };
    Observed {
        model_id: host.model_id.clone().or(model_of(body).map(String::from)),
        reply_tokens: host.reply_tokens.or(setting(body, &REPLY_CAPS).as_number()),
        cache_seconds: host.cache_seconds.or(cache_seconds),
        provider_holds_history: host.provider_holds_history || !setting(body, &STORED_HISTORIES).is_null(),
        markers: host.markers.as_ref().map(markers),
        ..host.clone()
    }
}
