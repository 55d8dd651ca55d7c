//! LangChain's messages: instances, plain objects, and both of their serialised forms.

mod marked_result;
mod read;
mod responses;

pub use marked_result::marked_result;
pub use read::{content_path, unwrapped};

use crate::formats::detect::Clue;
use crate::formats::markers::{Marker, MarkerStyle, add_cache_point, mark_last_block};
use crate::formats::{Dialect, Read, anthropic};
use crate::transcript::{Message, Role};
use crate::value::{KeyList, Patch, Value, object};

pub struct LangChain;

impl Dialect for LangChain {
    fn keys(&self) -> KeyList {
        KeyList {
            structure: &[
                "kwargs",
                "content_blocks",
                "tool_calls",
                "invalid_tool_calls",
                "tool_call_id",
                "status",
                "additional_kwargs",
                "lc_source",
                "reasoning",
                "response_metadata",
                "model",
                "model_name",
                "usage_metadata",
                "input_tokens",
                "output_tokens",
                "mimeType",
                "mime_type",
                "fileId",
                "metadata",
                "filename",
                "signature",
                "source_type",
                "value",
                // Bedrock has its own spellings of thinking.
                "reasoningText",
                "reasoningContent",
                "redactedContent",
                // OpenAI's blocks can stand in the content, and its calls in `additional_kwargs`.
                "refusal",
                "image_url",
                "input_audio",
                "file",
                "file_data",
                "file_url",
                "audio_url",
                "function",
                "custom",
                "extra_content",
                "google",
                "thought_signature",
            ],
            data: &["args", "arguments", "input", "output", "tool_outputs"],
        }
    }

    /// Anthropic's blocks can stand in the content.
    fn block_keys(&self) -> KeyList {
        anthropic::BLOCK_KEYS
    }

    fn clue(&self, message: &Value) -> Option<Clue> {
        let is_typed = !message.has("role") && read::role_of(message).is_some();
        let has_own_calls = message.get("tool_calls").elements().iter().any(|call| call.has("args"));
        if is_typed || has_own_calls || message.has("additional_kwargs") {
            return Some(Clue::Wrapper);
        }
        None
    }

    fn read(&self, message: &Value) -> Read<Message> {
        read::message(message)
    }

    fn user_message(&self, text: &str, like: &Value) -> Value {
        let fields = object! { "content": text };
        if like.has("kwargs") {
            let id = ["langchain_core", "messages", "HumanMessage"].map(Value::from).to_vec();
            object! { "lc": 1.0, "type": "constructor", "id": id, "kwargs": fields }
        } else if like.get("data").is_object() {
            object! { "type": "human", "data": fields }
        } else if like.has("role") {
            fields.with("role", "user")
        } else {
            fields.with("type", "human")
        }
    }

    /// A marker in a tool message ends up nested in the result, which Anthropic refuses.
    /// Bedrock's package and OpenRouter move it out.
    fn mark(&self, message: &Value, marker: &Marker) -> Option<Patch> {
        let marks_results = matches!(marker.style, MarkerStyle::Converse | MarkerStyle::OpenRouter);
        match read::role_of(message)? {
            Role::User | Role::System => {}
            Role::Tool if marks_results => {}
            _ => return None,
        }
        if marker.style == MarkerStyle::Converse {
            return add_cache_point(message, read::content_path(message), marker);
        }
        let (key, value) = marker.for_block().unwrap_or(("cache_control", marker.cache_control()));
        mark_last_block(message, read::content_path(message), "text", key, value)
    }

    fn tool(&self, name: &str, description: &str, schema: Value) -> Value {
        object! { "name": name, "description": description, "schema": schema }
    }
}
