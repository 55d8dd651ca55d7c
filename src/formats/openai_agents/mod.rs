//! The items of OpenAI's Agents SDK. They mirror those of the Responses API, under other names, and the SDK
//! translates them for other APIs too.

mod mark;
mod read;

use crate::formats::content::any_block;
use crate::formats::detect::Clue;
use crate::formats::markers::Marker;
use crate::formats::openai_responses::{self, OpenAiResponses};
use crate::formats::validate::Check;
use crate::formats::{Dialect, Read};
use crate::models::Vendor;
use crate::transcript::Message;
use crate::value::{KeyList, Patch, Value, object};

pub struct OpenAiAgents;

impl Dialect for OpenAiAgents {
    fn keys(&self) -> KeyList {
        KeyList {
            structure: &[
                "callId",
                "call_id",
                "file_id",
                "status",
                "providerData",
                "rawContent",
                "encryptedContent",
                "encrypted_content",
                "summary",
                "anthropic",
                "bedrock",
                "amazonBedrock",
                "signature",
                "redactedData",
                "redactedContent",
                "image",
                "file",
                "filename",
                "mediaType",
                "fileId",
                "imageUrl",
                "fileUrl",
                "fileData",
                "audio",
                "refusal",
                "code",
                "result",
                "error",
            ],
            data: &["arguments", "input", "output", "action", "actions", "operation", "queries", "results", "outputs"],
        }
    }

    fn clue(&self, item: &Value) -> Option<Clue> {
        let kind = item.str("type");
        let is_own_block = |block: &Value| match block.str("type") {
            "input_image" => block.has("image") && !block.has("file_id"),
            "input_file" => block.has("file") && !block.has("file_id"),
            "input_text" | "output_text" => item.has("providerData") || block.has("providerData"),
            _ => false,
        };
        // The Responses API has the text of reasoning in `summary`.
        let is_reasoning = kind == "reasoning"
            && item.get("content").is_array()
            && item.first_of(&["summary", "encrypted_content"]).is_null();
        let is_tool = !kind.is_empty() && !item.has("role") && (item.has("callId") || item.has("providerData"));
        let is_own_kind = matches!(kind, "hosted_tool_call" | "function_call_result" | "computer_call_result");
        let is_own = is_reasoning || is_tool || is_own_kind || any_block(item, is_own_block);
        is_own.then_some(Clue::Structure)
    }

    fn read(&self, item: &Value) -> Read<Message> {
        read::message(item)
    }

    fn user_message(&self, text: &str, like: &Value) -> Value {
        OpenAiResponses.user_message(text, like)
    }

    fn check(&self, check: &mut Check) {
        match check.family.vendor {
            Vendor::OpenAi | Vendor::Unknown => openai_responses::check(check),
            _ => check.vendors_first_and_last(),
        }
    }

    fn takes_late_results(&self) -> bool {
        true
    }

    fn most_breakpoints(&self) -> Option<usize> {
        None
    }

    fn mark(&self, item: &Value, marker: &Marker) -> Option<Patch> {
        mark::item(item, marker)
    }

    fn tool(&self, name: &str, description: &str, schema: Value) -> Value {
        object! { "name": name, "description": description, "parameters": loose(schema), "strict": false }
    }
}

/// The SDK's type for a schema that is not strict wants both of these fields.
fn loose(schema: Value) -> Value {
    schema.with("required", Vec::new()).with("additionalProperties", true)
}
