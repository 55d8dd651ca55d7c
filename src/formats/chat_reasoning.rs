//! Chat Completions has no field for reasoning, so each server that copies it has added its own.
//! SDKs pass those fields on, and so their readers come here too.

use crate::formats::{anthropic, content};
use crate::transcript::{Part, Signature};
use crate::value::{KeyList, Path, Value};

/// DeepSeek's spelling, that of vLLM and OpenRouter, Copilot's and Ollama's. A server may send one text in several.
const PLAIN_FIELDS: [&str; 4] = ["reasoning_content", "reasoning", "reasoning_text", "thinking"];

pub const KEYS: KeyList = KeyList {
    structure: &[
        "reasoning_content",
        "reasoning",
        "reasoning_text",
        "thinking",
        "reasoning_opaque",
        "reasoning_details",
        "thinking_blocks",
        "format",
        "signature",
        "summary",
    ],
    data: &[],
};

/// Reads the reasoning in the fields of `owner`, which stands at `path`.
///
/// Gateways pass signed thinking in `thinking_blocks` or `reasoning_details`, beside a plain copy of its text.
/// The copy counts only where those hold no text.
pub fn read(owner: &Value, path: &Path) -> Vec<Part> {
    let (blocks, details) = (owner.get("thinking_blocks"), owner.get("reasoning_details"));
    let mut parts = content::parts(blocks, path.key("thinking_blocks"), &anthropic::block).unwrap_or_default();
    parts.extend(content::parts(details, path.key("reasoning_details"), &detail).unwrap_or_default());
    let plain = PLAIN_FIELDS.into_iter().find(|key| !owner.str(key).is_empty()).map(|key| owner.get(key));
    if let Some(plain) = plain.filter(|_| parts.iter().all(|part| part.text.is_empty())) {
        parts.push(Part::reasoning(plain, &Value::Null, Signature::None).signed(owner.get("reasoning_opaque")));
    }
    parts
}

fn detail(detail: &Value, _: &Path) -> Option<Part> {
    let kind = if detail.str("format").starts_with("anthropic") { Signature::Removable } else { Signature::Fixed };
    Some(Part::reasoning(detail.first_of(&["text", "summary"]), detail.first_of(&["signature", "data"]), kind))
}
