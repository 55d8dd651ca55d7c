//! Where the Agents SDK's models look for a cache marker.

use crate::formats::markers::{Marker, MarkerStyle, mark_last_block};
use crate::value::{Patch, Path, Value, object};

const OPENAI_KEY: &str = "promptCacheBreakpoint";

/// Only a user's message and a function's result take a marker.
pub fn item(item: &Value, marker: &Marker) -> Option<Patch> {
    let field = match (item.str("type"), item.str("role")) {
        ("function_call_result", _) => "output",
        (_, "user") => "content",
        _ => return None,
    };
    // The SDK reaches Claude through the AI SDK, to which it hands `providerData` as the provider's options.
    let options = Path::to("providerData");
    match marker.style {
        MarkerStyle::OpenAi | MarkerStyle::Azure => for_openai(item, field, marker.for_block()?.1),
        MarkerStyle::Anthropic | MarkerStyle::OpenRouter => {
            Some(Patch::setting(options.key("anthropic").key("cacheControl"), marker.cache_control()))
        }
        MarkerStyle::Bedrock | MarkerStyle::Converse => {
            Some(Patch::setting(options.key("bedrock").key("cachePoint"), marker.cache_point()))
        }
        MarkerStyle::Unknown => None,
    }
}

fn for_openai(item: &Value, field: &'static str, marker: Value) -> Option<Patch> {
    let content = item.get(field);
    if !content.is_object() {
        return mark_last_block(item, Path::to(field), "input_text", OPENAI_KEY, marker);
    }
    // A result that is one bare block has no place for a marker, so its text goes into a list.
    let text = content.get("text").as_text().filter(|text| !text.is_empty())?;
    let block = object! { "type": "input_text", "text": text.clone() };
    Some(Patch::setting(Path::to(field), vec![block.with(OPENAI_KEY, marker)]))
}
