//! Gemini's `Content`.

mod read;
mod rules;

use crate::formats::detect::Clue;
use crate::formats::validate::Check;
use crate::formats::{Dialect, Read};
use crate::transcript::Message;
use crate::value::{KeyList, Value, object};

pub struct Gemini;

impl Dialect for Gemini {
    fn keys(&self) -> KeyList {
        KeyList {
            structure: &[
                "parts",
                "thought",
                "thoughtSignature",
                "thought_signature",
                "functionCall",
                "function_call",
                "functionResponse",
                "function_response",
                "inlineData",
                "inline_data",
                "fileData",
                "file_data",
                "fileUri",
                "file_uri",
                "mimeType",
                "mime_type",
                "displayName",
                "display_name",
                "executableCode",
                "code",
                "codeExecutionResult",
                "toolCall",
                "tool_call",
                "toolResponse",
                "tool_response",
            ],
            data: &["args", "response", "output"],
        }
    }

    fn clue(&self, message: &Value) -> Option<Clue> {
        if message.get("parts").is_array() && !message.has("content") {
            return Some(Clue::Structure);
        }
        None
    }

    fn read(&self, message: &Value) -> Read<Message> {
        read::message(message)
    }

    fn user_message(&self, text: &str, _: &Value) -> Value {
        object! { "role": "user", "parts": vec![text_part(text)] }
    }

    fn check(&self, check: &mut Check) {
        rules::check(check);
    }

    fn tool(&self, name: &str, description: &str, schema: Value) -> Value {
        object! { "name": name, "description": description, "parametersJsonSchema": schema }
    }
}

fn text_part(text: &str) -> Value {
    object! { "text": text }
}
