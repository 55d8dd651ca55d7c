//! OpenAI's Chat Completions, and the many APIs that copy it.

mod rules;

use super::content::{self, any_block, first_of};
use super::detect::Clue;
use super::markers::{Marker, mark_last_block};
use super::validate::Check;
use super::{Dialect, Read, anthropic};
use crate::transcript::{Media, Message, Part, Role, Signature, Slot, Tool};
use crate::value::object;
use crate::value::{KeyList, Patch, Path, Value};

pub struct OpenAiChat;

impl Dialect for OpenAiChat {
    fn keys(&self) -> KeyList {
        KeyList {
            structure: &[
                "tool_calls",
                "tool_call_id",
                "function",
                "function_call",
                "custom",
                "image_url",
                "file",
                "file_data",
                "file_id",
                "input_audio",
                "refusal",
                "reasoning",
                "reasoning_content",
                "reasoning_details",
                "thinking_blocks",
                "format",
                "signature",
                "extra_content",
                "google",
                "thought_signature",
            ],
            data: &["arguments", "input"],
        }
    }

    fn clue(&self, message: &Value) -> Option<Clue> {
        if message.has("tool_call_id")
            || message.has("function_call")
            || !message.get("tool_calls").elements().is_empty()
        {
            return Some(Clue::Structure);
        }
        let is_own = |block: &Value| block.has("file") || matches!(block.str("type"), "image_url" | "input_audio");
        (message.has("reasoning_content") || any_block(message, is_own)).then_some(Clue::Hint)
    }

    fn read(&self, message: &Value) -> Read<Message> {
        let Some(role) = content::role(message.str("role")) else { return Ok(Message::unknown(message)) };
        let mut parts = content::parts(message.get("content"), Path::to("content"), &block)?;
        if role == Role::Tool {
            parts = vec![Part::result(Tool::new(message.get("tool_call_id"), message.get("name")), parts)];
        } else if role == Role::Model {
            parts.splice(0..0, reasoning(message));
            parts.extend(message.has("refusal").then(|| Part::text(message.get("refusal"), Slot::Fixed)));
            parts.extend(message.get("tool_calls").elements().iter().map(call));
            parts.extend(message.has("function_call").then(|| call(message.get("function_call"))));
        }
        Ok(Message::new(role, parts))
    }

    /// Notes use this too: several compatible APIs refuse `developer`, and a second system message.
    fn user_message(&self, text: &str, _: &Value) -> Value {
        object! { "role": "user", "content": text }
    }

    fn check(&self, check: &mut Check) {
        rules::check(check);
    }

    fn mark(&self, message: &Value, marker: &Marker) -> Option<Patch> {
        let (key, value) = marker.for_block()?;
        mark_last_block(message, Path::to("content"), "text", key, value)
    }

    fn tool(&self, name: &str, description: &str, schema: Value) -> Value {
        object! { "type": "function", "function": object! { "name": name, "description": description, "parameters": schema } }
    }
}

pub fn call(call: &Value) -> Part {
    let function = Some(first_of(call, &["function", "custom"])).filter(|it| it.is_object()).unwrap_or(call);
    Part::call(Tool::new(call.get("id"), function.get("name")), first_of(function, &["arguments", "input", "args"]))
        .signed(call.get("extra_content").get("google").get("thought_signature"))
}

pub fn block(block: &Value, path: &Path) -> Option<Part> {
    let media = match block.str("type") {
        "text" => return content::text(block, path),
        "refusal" => return Some(Part::text(block.get("refusal"), Slot::Fixed)),
        "image_url" if block.get("image_url").is_object() => Media::new(block.get("image_url").get("url"), "", true),
        "image_url" => Media::new(block.get("image_url"), "", true),
        "input_audio" => Media::new(block.get("input_audio").get("data"), "audio", false),
        "file" if block.get("file").has("file_data") => Media::new(block.get("file").get("file_data"), "", false),
        "file" if block.get("file").has("file_id") => Media::reference(block.get("file").str("file_id"), false),
        _ => return None,
    };
    Some(content::attachment(media, path))
}

/// Gateways pass Claude's signed thinking in `thinking_blocks` or `reasoning_details`, beside a plain copy of its text.
fn reasoning(message: &Value) -> Vec<Part> {
    let detail = |detail: &Value, _: &Path| {
        let kind = if detail.str("format").starts_with("anthropic") { Signature::Removable } else { Signature::Fixed };
        Some(Part::reasoning(first_of(detail, &["text", "summary"]), first_of(detail, &["signature", "data"]), kind))
    };
    let list = |key, block| content::parts(message.get(key), Path::to(key), block).unwrap_or_default();
    let mut parts = list("thinking_blocks", &anthropic::block);
    parts.extend(list("reasoning_details", &detail));
    let plain = first_of(message, &["reasoning_content", "reasoning"]);
    if parts.is_empty() && plain.as_str().is_some_and(|text| !text.is_empty()) {
        parts.push(Part::reasoning(plain, &Value::Null, Signature::None));
    }
    parts
}
