//! Where each of the AI SDK's provider packages looks for a cache marker.

use crate::formats::markers::{Marker, MarkerStyle};
use crate::value::{Patch, Path, Value};

pub fn message(message: &Value, marker: &Marker) -> Option<Patch> {
    // A system message may only set an option, and then has no block to mark.
    if message.get("content").as_str() == Some("") {
        return None;
    }
    match marker.style {
        MarkerStyle::OpenAi => for_openai(message, "openai", marker),
        MarkerStyle::Azure => for_openai(message, "azure", marker),
        MarkerStyle::Bedrock | MarkerStyle::Converse => {
            Some(Patch::setting(Path::to("providerOptions").key("bedrock").key("cachePoint"), marker.cache_point()))
        }
        MarkerStyle::Anthropic | MarkerStyle::OpenRouter | MarkerStyle::Unknown => {
            let options = part_to_mark(message).map_or(Path::to("providerOptions"), options_of_part);
            Some(Patch::setting(options.key("anthropic").key("cacheControl"), marker.cache_control()))
        }
    }
}

/// OpenAI's marker goes on the last part instead of the message, and never on a reply.
fn for_openai(message: &Value, provider: &'static str, marker: &Marker) -> Option<Patch> {
    if message.str("role") == "assistant" {
        return None;
    }
    let last = message.get("content").elements().len().checked_sub(1)?;
    let (_, breakpoint) = marker.for_block()?;
    Some(Patch::setting(options_of_part(last).key(provider).key("promptCacheBreakpoint"), breakpoint))
}

/// The part that must carry Anthropic's marker, where one on the message would not come out as one at its end.
/// OpenRouter's package copies a message's marker to every result, and never puts it on a file.
fn part_to_mark(message: &Value) -> Option<usize> {
    let parts = message.get("content").elements();
    match message.str("role") {
        "tool" if parts.len() > 1 => parts.iter().rposition(|part| part.str("type") == "tool-result"),
        "user" if parts.last()?.str("type") != "text" => Some(parts.len() - 1),
        _ => None,
    }
}

fn options_of_part(index: usize) -> Path {
    Path::to("content").index(index).key("providerOptions")
}
