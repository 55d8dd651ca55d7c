//! Reads one of LangChain's messages. Its content can hold the blocks of the provider that wrote it.

use super::responses;
use crate::formats::{Read, anthropic, chat_reasoning, content, openai_chat, openai_responses};
use crate::transcript::{Media, Message, Part, ReportedUsage, Role, Signature, Tool, provider_output, time_in_ms};
use crate::value::{Path, Value};

/// Each kind of message: its `type`, its class and its role.
const ROLES: [(&str, &str, Role); 5] = [
    ("system", "SystemMessage", Role::System),
    ("human", "HumanMessage", Role::User),
    ("ai", "AIMessage", Role::Model),
    ("tool", "ToolMessage", Role::Tool),
    ("function", "FunctionMessage", Role::Tool),
];

pub fn message(message: &Value) -> Read<Message> {
    let Some(mut role) = role_of(message) else { return Ok(Message::unknown(message)) };
    let fields = fields_path(message).follow(message);
    if role == Role::User && fields.get("additional_kwargs").str("lc_source") == "summarization" {
        role = Role::Summary;
    }

    let path = content_path(message);
    let blocks = content::parts(path.follow(message), path, &block)?;
    let parts = match role {
        Role::Tool if responses::is_screenshot(fields) => vec![result(fields, responses::screenshot(fields, blocks))],
        Role::Tool => vec![result(fields, blocks)],
        Role::Model => reply_parts(fields, &fields_path(message), blocks),
        _ => blocks,
    };

    let model = fields.get("response_metadata").first_of(&["model", "model_name"]).as_str().unwrap_or("");
    let count = |key| fields.get("usage_metadata").get(key).as_number().unwrap_or(0.0);
    let usage = ReportedUsage { input: count("input_tokens"), output: count("output_tokens") };
    let times = ["additional_kwargs", "response_metadata"]
        .map(|key| fields.get(key).first_of(&["timestamp", "createdAt", "created_at"]));
    let read = Message::new(role, parts).written_by(model, usage).spoken_by(fields.get("name"));
    Ok(Message { time: times.into_iter().find_map(time_in_ms), ..read })
}

pub fn role_of(message: &Value) -> Option<Role> {
    // A serialised message names its class in the last element of `id`.
    let class = message.get("id").elements().last().and_then(Value::as_str).unwrap_or("");
    let class = class.trim_end_matches("Chunk");
    let kind = message.get("role").as_str().unwrap_or(message.str("type"));
    for (known_kind, known_class, role) in ROLES {
        if kind == known_kind || class == known_class {
            return Some(role);
        }
    }
    content::role(message.str("role"))
}

/// The serialised forms keep a message's fields one level down.
fn fields_path(message: &Value) -> Path {
    for key in ["kwargs", "data"] {
        if message.get(key).is_object() {
            return Path::to(key);
        }
    }
    Path::default()
}

pub fn content_path(message: &Value) -> Path {
    let fields = fields_path(message);
    if fields.follow(message).has("content") { fields.key("content") } else { fields.key("content_blocks") }
}

fn result(fields: &Value, blocks: Vec<Part>) -> Part {
    let tool = Tool::new(fields.get("tool_call_id"), fields.get("name"));
    Part::result(tool.failed_if(fields.str("status") == "error"), blocks)
}

fn reply_parts(fields: &Value, path: &Path, blocks: Vec<Part>) -> Vec<Part> {
    let mut parts = chat_reasoning::read(fields.get("additional_kwargs"), &path.key("additional_kwargs"));
    parts.extend(responses::replayed_items(fields));
    parts.extend(blocks);
    for call in calls_of(fields) {
        parts.push(openai_chat::call(call));
    }
    parts
}

/// The same call can stand in three places at once, so only the first place that has any calls is read.
fn calls_of(fields: &Value) -> Vec<&Value> {
    let valid = fields.get("tool_calls").elements();
    let invalid = fields.get("invalid_tool_calls").elements();
    if !valid.is_empty() || !invalid.is_empty() {
        return valid.iter().chain(invalid).collect();
    }
    let raw = fields.get("additional_kwargs").get("tool_calls").elements();
    if !raw.is_empty() {
        return raw.iter().collect();
    }
    let blocks = fields.first_of(&["content", "content_blocks"]).elements();
    blocks.iter().filter(|block| matches!(block.str("type"), "tool_use" | "tool_call")).collect()
}

fn block(block: &Value, path: &Path) -> Option<Part> {
    match block.str("type") {
        // `calls_of` finds the calls, so reading them here would count them twice.
        "tool_use" | "tool_call" | "tool_call_chunk" | "invalid_tool_call" | "input_json_delta" | "functionCall" => {
            Some(Part::filler())
        }
        "reasoning" => Some(Part::reasoning(block.get("reasoning"), block.get("signature"), Signature::Removable)),
        "reasoning_content" => Some(bedrock_thinking(block)),
        "non_standard" => wrapped(block.get("value")),
        "server_tool_call" | "server_tool_call_chunk" => Some(content::carried(block)),
        "server_tool_call_result" if content::lists_tools(block.get("output")) => Some(Part::provision(block)),
        "server_tool_call_result" => Some(Part::document(provider_output(block.get("output"))).once_unknown(block)),
        "text-plain" if block.has("text") => Some(
            content::inline_document(block.get("text"), path).named(name_of(block)).with_context(block.get("context")),
        ),
        "text-plain" => Some(content::attachment(media(block)?, path).named(name_of(block)).once_unknown(block)),
        "file" if block.str("source_type") == "text" => {
            Some(content::inline_document(block.get("text"), path).named(name_of(block)).once_unknown(block))
        }
        "input_text" | "output_text" | "input_image" | "input_file" => {
            Some(openai_responses::block(block, path)?.once_unknown(block))
        }
        "computer_screenshot" => {
            Some(content::screenshot(block.get("image_url"), block.str("file_id")).once_unknown(block))
        }
        // Bedrock's cache marker is a block of its own.
        "" if block.has("cachePoint") => Some(Part::filler()),
        // A block with `source` is Anthropic's, and one with `file` is OpenAI's.
        "image" | "file" | "audio" | "video" | "media" if !block.has("source") && !block.has("file") => {
            Some(content::attachment(media(block)?, path).named(name_of(block)))
        }
        _ => anthropic::block(block, path).or_else(|| openai_chat::block(block, path)),
    }
}

fn bedrock_thinking(block: &Value) -> Part {
    let thinking = block.get("reasoningText");
    let signature = if thinking.is_object() { thinking.get("signature") } else { block.get("redactedContent") };
    Part::reasoning(thinking.get("text"), signature, Signature::Removable)
}

/// The block as the provider gets it. LangChain wraps those that it has no standard form for.
pub fn unwrapped(block: &Value) -> &Value {
    if block.str("type") == "non_standard" { block.get("value") } else { block }
}

/// Of the blocks that are wrapped, only thinking is read. `links` finds what ties the others to other messages.
fn wrapped(value: &Value) -> Option<Part> {
    match value.str("type") {
        "thinking" | "redacted_thinking" => anthropic::block(value, &Path::default()),
        "reasoning_content" => Some(bedrock_thinking(value)),
        _ if value.has("reasoningContent") => Some(bedrock_thinking(value.get("reasoningContent"))),
        _ => None,
    }
}

/// Each provider's package looks for the name in a place of its own.
fn name_of(block: &Value) -> &Value {
    match block.get("metadata").first_of(&["filename", "name", "title"]) {
        Value::Null => block.first_of(&["filename", "title"]),
        name => name,
    }
}

fn media(block: &Value) -> Option<Media> {
    let unnamed = if block.str("type") == "text-plain" { "text/plain" } else { "" };
    let mime_type = block.first_of(&["mimeType", "mime_type"]).as_str().unwrap_or(unnamed);
    let is_image = block.str("type") == "image" || mime_type.starts_with("image");
    let source = block.first_of(&["data", "url"]);
    if source.is_null() {
        let id = block.first_of(&["fileId", "id", "file_id"]).as_str()?;
        return Some(Media::reference(id, is_image));
    }
    Some(Media::new(source, mime_type, is_image))
}
