//! OpenAI's Responses API: a flat list of items.

mod read;
mod rules;

pub use read::{block, built_in_output, call, message as item};
pub use rules::check;

use crate::formats::content::any_block;
use crate::formats::detect::Clue;
use crate::formats::markers::{Marker, mark_last_block};
use crate::formats::validate::Check;
use crate::formats::{Dialect, Read};
use crate::transcript::Message;
use crate::value::{KeyList, Patch, Path, Value, object};

pub struct OpenAiResponses;

impl Dialect for OpenAiResponses {
    fn keys(&self) -> KeyList {
        KeyList {
            structure: &[
                "call_id",
                "summary",
                "encrypted_content",
                "image_url",
                "file_id",
                "file_data",
                "file_url",
                "filename",
                "refusal",
                "approval_request_id",
                "code",
                "result",
                "error",
                "audio_url",
                "author",
                "recipient",
            ],
            data: &[
                "arguments",
                "input",
                "output",
                "action",
                "actions",
                "operation",
                "queries",
                "results",
                "outputs",
                "tools",
            ],
        }
    }

    fn clue(&self, item: &Value) -> Option<Clue> {
        let is_own =
            |block: &Value| matches!(block.str("type"), "input_text" | "output_text" | "input_image" | "input_file");
        let is_reasoning = item.str("type") == "reasoning" && (item.has("summary") || item.has("encrypted_content"));
        let is_tool = item.has("call_id") || matches!(item.str("type"), "function_call" | "function_call_output");
        if is_tool && !item.has("role") {
            let kind = item.str("type");
            let is_shared = kind.starts_with("tool_search_") || (kind == "function_call" && !item.has("call_id"));
            return Some(if is_shared { Clue::OpenAi } else { Clue::Structure });
        }
        if is_reasoning {
            return Some(Clue::Structure);
        }
        any_block(item, is_own).then_some(Clue::OpenAi)
    }

    fn read(&self, message: &Value) -> Read<Message> {
        read::message(message)
    }

    fn user_message(&self, text: &str, _: &Value) -> Value {
        object! { "type": "message", "role": "user", "content": vec![input_text(text)] }
    }

    fn notice(&self, text: &str, _: &Value) -> Value {
        object! { "type": "message", "role": "developer", "content": text }
    }

    fn check(&self, check: &mut Check) {
        rules::check(check);
    }

    fn takes_late_results(&self) -> bool {
        true
    }

    fn most_breakpoints(&self) -> Option<usize> {
        None
    }

    fn mark(&self, item: &Value, marker: &Marker) -> Option<Patch> {
        let (key, value) = marker.for_block()?;
        let field = match (item.str("type"), item.str("role")) {
            ("function_call_output", _) => "output",
            (_, "user" | "system" | "developer") => "content",
            _ => return None,
        };
        mark_last_block(item, Path::to(field), "input_text", key, value)
    }

    fn tool(&self, name: &str, description: &str, schema: Value) -> Value {
        object! { "type": "function", "name": name, "description": description, "parameters": schema, "strict": false }
    }
}

pub fn input_text(text: &str) -> Value {
    object! { "type": "input_text", "text": text }
}
