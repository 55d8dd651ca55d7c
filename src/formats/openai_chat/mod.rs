//! OpenAI's Chat Completions, and the many APIs that copy it.

mod read;
mod rules;

pub use read::{block, call};

use crate::formats::content::any_block;
use crate::formats::detect::Clue;
use crate::formats::markers::{Marker, mark_last_block};
use crate::formats::validate::Check;
use crate::formats::{Dialect, Read, anthropic};
use crate::transcript::Message;
use crate::value::{KeyList, Patch, Path, Value, object};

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
                "filename",
                "input_audio",
                "audio",
                "refusal",
                "extra_content",
                "google",
                "thought_signature",
            ],
            data: &["arguments", "input", "args"],
        }
    }

    /// `thinking_blocks` goes through Anthropic's reader, which takes any of its blocks.
    fn block_keys(&self) -> KeyList {
        anthropic::BLOCK_KEYS
    }

    fn clue(&self, message: &Value) -> Option<Clue> {
        let has_calls = message.has("function_call") || !message.get("tool_calls").elements().is_empty();
        if has_calls || message.has("tool_call_id") {
            return Some(Clue::Structure);
        }
        let is_own = |block: &Value| block.has("file") || matches!(block.str("type"), "image_url" | "input_audio");
        if message.has("reasoning_content") || any_block(message, is_own) {
            return Some(Clue::Hint);
        }
        None
    }

    fn read(&self, message: &Value) -> Read<Message> {
        read::message(message)
    }

    /// Notices use this too: several compatible APIs refuse `developer`, and a second system message.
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
        let function = object! { "name": name, "description": description, "parameters": schema };
        object! { "type": "function", "function": function }
    }
}
