//! LangChain's messages: instances, plain objects, and both of their serialised forms.

use super::content::{self, first_of};
use super::detect::Clue;
use super::markers::{Marker, mark_last_block};
use super::{Dialect, Read, anthropic, openai_chat};
use crate::transcript::{Media, Message, Part, Role, Signature, Slot, Tool};
use crate::value::object;
use crate::value::{KeyList, Patch, Path, Value};

pub struct LangChain;

const ROLES: [(&str, &str, Role); 5] = [
    ("system", "SystemMessage", Role::System),
    ("human", "HumanMessage", Role::User),
    ("ai", "AIMessage", Role::Model),
    ("tool", "ToolMessage", Role::Tool),
    ("function", "FunctionMessage", Role::Tool),
];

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
                "reasoning_content",
                "response_metadata",
                "model",
                "model_name",
                "usage_metadata",
                "input_tokens",
                "mimeType",
                "mime_type",
                "fileId",
                "signature",
            ],
            data: &["args"],
        }
    }

    fn clue(&self, message: &Value) -> Option<Clue> {
        let is_typed = !message.has("role") && role_of(message).is_some();
        let has_own_calls = message.get("tool_calls").elements().iter().any(|call| call.has("args"));
        (is_typed || has_own_calls || message.has("additional_kwargs")).then_some(Clue::Wrapper)
    }

    fn read(&self, message: &Value) -> Read<Message> {
        let Some(role) = role_of(message) else { return Ok(Message::unknown(message)) };
        let (fields, content_path) = fields_of(message);
        let mut parts = content::parts(content_path.follow(message), content_path, &block)?;
        let extras = fields.get("additional_kwargs");
        if role == Role::Tool {
            let tool =
                Tool::new(fields.get("tool_call_id"), fields.get("name")).failed_if(fields.str("status") == "error");
            parts = vec![Part::result(tool, parts)];
        } else if role == Role::Model {
            let thinking = extras.get("reasoning_content");
            parts.splice(0..0, thinking.as_text().map(|_| Part::reasoning(thinking, &Value::Null, Signature::None)));
            parts.extend(calls_of(fields).into_iter().map(openai_chat::call));
        }
        let role = if role == Role::User && extras.str("lc_source") == "summarization" { Role::Summary } else { role };
        let model = first_of(fields.get("response_metadata"), &["model", "model_name"]).as_str().unwrap_or("");
        Ok(Message::new(role, parts)
            .written_by(model, fields.get("usage_metadata").get("input_tokens").as_number().unwrap_or(0.0)))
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
    fn mark(&self, message: &Value, marker: &Marker) -> Option<Patch> {
        let (key, value) = marker.for_block().unwrap_or(("cache_control", marker.cache_control()));
        matches!(role_of(message)?, Role::User | Role::System)
            .then(|| mark_last_block(message, fields_of(message).1, "text", key, value))?
    }

    fn tool(&self, name: &str, description: &str, schema: Value) -> Value {
        object! { "name": name, "description": description, "schema": schema }
    }
}

fn role_of(message: &Value) -> Option<Role> {
    let class = message.get("id").elements().last().and_then(Value::as_str).unwrap_or("").trim_end_matches("Chunk");
    let name = message.get("role").as_str().unwrap_or(message.str("type"));
    let known = ROLES.iter().find(|&&(kind, class_name, _)| kind == name || class_name == class);
    known.map(|&(_, _, role)| role).or_else(|| content::role(message.str("role")))
}

/// The object that holds the message's fields, and where its content is.
fn fields_of(message: &Value) -> (&Value, Path) {
    let path =
        ["kwargs", "data"].into_iter().find(|key| message.get(key).is_object()).map(Path::to).unwrap_or_default();
    let fields = path.follow(message);
    (fields, path.key(if fields.has("content") { "content" } else { "content_blocks" }))
}

/// A call can stand in three places at once. It counts once, from the first that has any.
fn calls_of(fields: &Value) -> Vec<&Value> {
    let listed = ["tool_calls", "invalid_tool_calls"].iter().flat_map(|key| fields.get(key).elements()).collect();
    let raw = fields.get("additional_kwargs").get("tool_calls").elements().iter().collect();
    let blocks = first_of(fields, &["content", "content_blocks"]).elements().iter();
    let inline = blocks.filter(|block| matches!(block.str("type"), "tool_use" | "tool_call")).collect();
    [listed, raw, inline].into_iter().find(|calls: &Vec<_>| !calls.is_empty()).unwrap_or_default()
}

fn block(block: &Value, path: &Path) -> Option<Part> {
    match block.str("type") {
        "tool_use" | "tool_call" | "tool_call_chunk" | "invalid_tool_call" | "input_json_delta" | "functionCall" => {
            Some(Part::filler())
        }
        "reasoning" => Some(Part::reasoning(block.get("reasoning"), block.get("signature"), Signature::Removable)),
        "text-plain" if block.has("text") => {
            Some(content::document(block.get("text"), Slot::Swap(path.clone(), content::text_block)))
        }
        kind @ ("image" | "file" | "audio" | "video" | "media") if !block.has("source") && !block.has("file") => {
            let mime_type = first_of(block, &["mimeType", "mime_type"]).as_str().unwrap_or("");
            let media = match first_of(block, &["data", "url"]) {
                Value::Null => Media::reference(first_of(block, &["fileId", "id"]).as_str()?, kind == "image"),
                source => Media::new(source, mime_type, kind == "image"),
            };
            Some(content::attachment(media, path))
        }
        _ => anthropic::block(block, path).or_else(|| openai_chat::block(block, path)),
    }
}
