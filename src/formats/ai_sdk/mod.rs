//! The AI SDK's `ModelMessage`, and the prompt that its middleware sees.

mod built_in;
mod mark;
mod openrouter;
mod read;

pub use read::reasoning;

use crate::formats::content::{self, any_block};
use crate::formats::detect::Clue;
use crate::formats::markers::Marker;
use crate::formats::{Dialect, Read};
use crate::transcript::Message;
use crate::value::{KeyList, Patch, Value, object};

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
                "filename",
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
                "isError",
                "status",
                "parts",
                "toolInvocations",
                "googleVertex",
                "redactedContent",
                "additionalTools",
                "openrouter",
                "openaiCompatible",
                "reasoning_details",
                "format",
            ],
            data: &["input", "args", "output", "result", "reference"],
        }
    }

    fn clue(&self, message: &Value) -> Option<Clue> {
        if any_block(message, |block| block.str("type").starts_with("tool-")) {
            return Some(Clue::Structure);
        }
        let is_own = |block: &Value| block.has("mediaType") || block.has("image") || block.str("type") == "reasoning";
        if message.has("providerOptions") || any_block(message, is_own) {
            return Some(Clue::Hint);
        }
        None
    }

    fn read(&self, message: &Value) -> Read<Message> {
        read::message(message)
    }

    fn user_message(&self, text: &str, _: &Value) -> Value {
        content::user_blocks(text)
    }

    fn mark(&self, message: &Value, marker: &Marker) -> Option<Patch> {
        mark::message(message, marker)
    }

    fn tool(&self, name: &str, description: &str, schema: Value) -> Value {
        object! { "name": name, "description": description, "inputSchema": schema }
    }
}

/// A `UIMessage` has `parts` like Gemini's, but typed.
pub fn is_ui_message(message: &Value) -> bool {
    let parts = message.get("parts").elements();
    let are_typed = !parts.is_empty() && parts.iter().all(|part| part.has("type"));
    // In AI SDK 4 it has `content` as well, which holds its text but not its calls.
    let has_calls = !message.get("toolInvocations").elements().is_empty()
        || parts.iter().any(|part| part.str("type") == "tool-invocation");
    matches!(message.str("role"), "system" | "user" | "assistant")
        && (has_calls || (are_typed && !message.has("content")))
}
