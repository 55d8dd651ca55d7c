//! OpenRouter's package keeps signed thinking in `reasoning_details`. It sends the first copy that it finds, on the
//! message, a call or a reasoning part, so thinking is only left out once every copy is.

use crate::transcript::{Part, PartKind, Signature};
use crate::value::{Path, Text, Value};

fn details_of(owner: &Value) -> &[Value] {
    owner.get("providerOptions").get("openrouter").get("reasoning_details").elements()
}

fn path_of_details(owner: &Path) -> Path {
    owner.key("providerOptions").key("openrouter").key("reasoning_details")
}

/// Gives a reply's thinking its signature. `parts` has one part for each block of the content.
pub fn sign_thinking(reply: &Value, parts: &mut Vec<Part>) {
    let blocks = reply.get("content").elements().iter().enumerate();
    let signed_blocks = blocks.filter(|(_, block)| !details_of(block).is_empty());
    let mut copies: Vec<_> =
        signed_blocks.map(|(at, block)| (Path::to("content").index(at), details_of(block))).collect();
    if !details_of(reply).is_empty() {
        copies.push((Path::default(), details_of(reply)));
    }
    let Some(details) = copies.iter().map(|(_, details)| *details).max_by_key(|details| details.len()) else { return };
    let signatures = details.iter().map(|detail| detail.first_of(&["signature", "data"]));
    if signatures.clone().all(Value::is_null) {
        return;
    }

    // The package takes a detail that names no format for Claude's.
    let is_claude = |detail: &Value| !detail.has("format") || detail.str("format").starts_with("anthropic");
    let kind = PartKind::Reasoning(if details.iter().all(is_claude) { Signature::Removable } else { Signature::Fixed });
    let is_thinking = |part: &Part| matches!(part.kind, PartKind::Reasoning(_));
    let first = parts.iter().position(is_thinking).unwrap_or_else(|| {
        parts.insert(0, thinking_in(details));
        0
    });
    parts.iter_mut().filter(|part| is_thinking(part)).for_each(|part| part.kind = kind);
    parts[first].size.bytes += signatures.filter_map(Value::as_str).map(str::len).sum::<usize>();
    parts[first].copies = copies.iter().map(|(owner, _)| path_of_details(owner)).collect();
}

/// For a reply that has no reasoning part of its own.
fn thinking_in(details: &[Value]) -> Part {
    let texts: Vec<_> = details.iter().filter_map(|it| it.first_of(&["text", "summary"]).as_text().cloned()).collect();
    Part::reasoning(&Text::join(&texts, "\n").into(), &Value::Null, Signature::None)
}
