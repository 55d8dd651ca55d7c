//! Anthropic's Messages API.

mod read;
mod rules;

pub use read::block;

use crate::formats::content::{self, any_block};
use crate::formats::detect::Clue;
use crate::formats::markers::{Marker, mark_last_block};
use crate::formats::validate::Check;
use crate::formats::{Dialect, Read};
use crate::transcript::Message;
use crate::value::{KeyList, Patch, Path, Value, object};

/// The fields that `block` reads. Other formats carry these blocks too.
pub const BLOCK_KEYS: KeyList = KeyList {
    structure: &[
        "tool_use_id",
        "is_error",
        "status",
        "source",
        "media_type",
        "file_id",
        "thinking",
        "signature",
        "title",
        "stdout",
        "stderr",
        "encrypted_content",
        "encrypted_stdout",
        "lines",
        "context",
    ],
    data: &["input"],
};

pub struct Anthropic;

impl Dialect for Anthropic {
    fn keys(&self) -> KeyList {
        KeyList { structure: &["clear_at"], data: &[] }
    }

    fn block_keys(&self) -> KeyList {
        BLOCK_KEYS
    }

    fn clue(&self, message: &Value) -> Option<Clue> {
        if any_block(message, |block| matches!(block.str("type"), "tool_use" | "tool_result" | "server_tool_use")) {
            return Some(Clue::Structure);
        }
        let is_own = |block: &Value| match block.str("type") {
            "thinking" => block.has("signature"),
            "image" | "document" => block.has("source"),
            kind => kind == "redacted_thinking",
        };
        if any_block(message, is_own) {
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

    fn check(&self, check: &mut Check) {
        rules::check(check);
    }

    fn mark(&self, message: &Value, marker: &Marker) -> Option<Patch> {
        mark_last_block(message, Path::to("content"), "text", "cache_control", marker.cache_control())
    }

    fn tool(&self, name: &str, description: &str, schema: Value) -> Value {
        object! { "name": name, "description": description, "input_schema": schema }
    }
}
