//! The AI SDK's `ModelMessage`, and the prompt that its middleware sees.

use super::content::{self, any_block, first_of};
use super::detect::Clue;
use super::markers::{Marker, MarkerStyle};
use super::{Dialect, Read};
use crate::transcript::{Media, Message, Part, Role, Signature, Slot, Tool};
use crate::value::object;
use crate::value::{KeyList, Patch, Path, Value};

pub struct AiSdk;

impl Dialect for AiSdk {
    fn keys(&self) -> KeyList {
        KeyList {
            structure: &[
                "toolCallId",
                "toolName",
                "approvalId",
                "kind",
                "image",
                "mediaType",
                "summary",
                "providerOptions",
                "anthropic",
                "bedrock",
                "amazonBedrock",
                "google",
                "vertex",
                "thoughtSignature",
                "openai",
                "azure",
                "signature",
                "redactedData",
                "itemId",
                "reasoningEncryptedContent",
            ],
            data: &["input", "output", "result", "reference"],
        }
    }

    fn clue(&self, message: &Value) -> Option<Clue> {
        if any_block(message, |block| block.str("type").starts_with("tool-")) {
            return Some(Clue::Structure);
        }
        let is_own = |block: &Value| block.has("mediaType") || block.has("image") || block.str("type") == "reasoning";
        (message.has("providerOptions") || any_block(message, is_own)).then_some(Clue::Hint)
    }

    fn read(&self, message: &Value) -> Read<Message> {
        let Some(role) = content::role(message.str("role")) else { return Ok(Message::unknown(message)) };
        let role = if role == Role::User && message.get("summary").is_true() { Role::Summary } else { role };
        let signed = |value: &Value, path: &Path| {
            let google = first_of(value.get("providerOptions"), &["google", "vertex"]);
            Some(part(value, path)?.signed(google.get("thoughtSignature")))
        };
        Ok(Message::new(role, content::parts(message.get("content"), Path::to("content"), &signed)?))
    }

    fn user_message(&self, text: &str, _: &Value) -> Value {
        content::user_blocks(text)
    }

    fn mark(&self, message: &Value, marker: &Marker) -> Option<Patch> {
        let options = Path::to("providerOptions");
        Some(match marker.style {
            MarkerStyle::OpenAi if message.str("role") == "assistant" => return None,
            MarkerStyle::OpenAi => {
                let last = message.get("content").elements().len().checked_sub(1)?;
                let options = Path::to("content").index(last).key("providerOptions");
                Patch::setting(options.key("openai").key("promptCacheBreakpoint"), marker.for_block()?.1)
            }
            MarkerStyle::Bedrock => Patch::setting(options.key("bedrock").key("cachePoint"), marker.cache_point()),
            MarkerStyle::Anthropic | MarkerStyle::Unknown => {
                Patch::setting(options.key("anthropic").key("cacheControl"), marker.cache_control())
            }
        })
    }

    fn tool(&self, name: &str, description: &str, schema: Value) -> Value {
        object! { "name": name, "description": description, "inputSchema": schema }
    }
}

/// A `UIMessage` has `parts` like Gemini's, but typed.
pub fn is_ui_message(message: &Value) -> bool {
    let parts = message.get("parts").elements();
    let are_typed = !parts.is_empty() && parts.iter().all(|part| part.has("type"));
    are_typed && matches!(message.str("role"), "system" | "user" | "assistant") && !message.has("content")
}

fn part(part: &Value, path: &Path) -> Option<Part> {
    let tool = || Tool::new(part.get("toolCallId"), part.get("toolName"));
    match part.str("type") {
        "text" => content::text(part, path),
        "reasoning" => Some(reasoning(part)),
        // A provider's bookkeeping, such as `anthropic.message_start`. Its own summary must stay.
        "custom" if !part.str("kind").ends_with(".compaction") && part.has("kind") => Some(Part::filler()),
        "tool-call" => Some(Part::call(tool(), first_of(part, &["input", "args"]))),
        // AI SDK 4 has the bare value, and no `output`.
        "tool-result" if !part.has("output") => {
            let text = Part::text(part.get("result"), Slot::String(path.key("result")));
            Some(Part::result(tool().failed_if(part.get("isError").is_true()), vec![text]))
        }
        "tool-result" => result(tool(), part.get("output"), path.key("output")),
        "tool-approval-request" | "tool-approval-response" => Some(Part::approval(part.get("approvalId"))),
        "image" | "file" | "media" | "reasoning-file" => attachment(part, path),
        kind if kind.starts_with("image-") || kind.starts_with("file-") => attachment(part, path),
        _ => None,
    }
}

fn reasoning(part: &Value) -> Part {
    let options = part.get("providerOptions");
    let claude =
        first_of(first_of(options, &["anthropic", "bedrock", "amazonBedrock"]), &["signature", "redactedData"]);
    let openai = first_of(first_of(options, &["openai", "azure"]), &["reasoningEncryptedContent", "itemId"]);
    match claude {
        Value::Null => Part::reasoning(part.get("text"), openai, Signature::Fixed),
        _ => Part::reasoning(part.get("text"), claude, Signature::Removable),
    }
}

fn attachment(part: &Value, path: &Path) -> Option<Part> {
    let data = first_of(part, &["data", "image", "url"]);
    if data.str("type") == "text" {
        return Some(content::document(data.get("text"), Slot::Swap(path.clone(), content::text_block)));
    }
    let source = if data.has("type") { first_of(data, &["data", "url", "reference"]) } else { data };
    let source = if source.is_null() { part } else { source };
    Some(content::attachment(Media::new(source, part.str("mediaType"), part.str("type").starts_with("image")), path))
}

fn result(tool: Tool, output: &Value, at: Path) -> Option<Part> {
    let (kind, value) = (output.str("type"), output.get("value"));
    let blocks = match kind {
        "text" | "error-text" => vec![Part::text(value, Slot::String(at.key("value")))],
        "json" => vec![Part::text(value, Slot::Swap(at, |text| object! { "type": "text", "value": text }))],
        "error-json" => vec![Part::text(value, Slot::Swap(at, |text| object! { "type": "error-text", "value": text }))],
        "execution-denied" => vec![Part::text(output.get("reason"), Slot::Fixed)],
        "content" => content::parts(value, at.key("value"), &part).ok()?,
        _ => vec![Part::unknown(output)],
    };
    Some(Part::result(tool.failed_if(kind.starts_with("error") || kind == "execution-denied"), blocks))
}
