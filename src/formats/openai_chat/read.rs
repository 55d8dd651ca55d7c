//! Reads one Chat Completions message.

use crate::formats::{Read, anthropic, chat_reasoning, content};
use crate::transcript::{Media, Message, Part, Role, Slot, Tool};
use crate::value::{Path, Value};

pub fn message(message: &Value) -> Read<Message> {
    let Some(role) = content::role(message.str("role")) else { return Ok(Message::unknown(message)) };
    let blocks = content::parts_in(message, "content", &block)?;
    let parts = match role {
        Role::Tool => vec![Part::result(Tool::new(message.get("tool_call_id"), message.get("name")), blocks)],
        Role::Model => reply_parts(message, blocks),
        _ => blocks,
    };
    Ok(Message::new(role, parts))
}

fn reply_parts(reply: &Value, blocks: Vec<Part>) -> Vec<Part> {
    let mut parts = chat_reasoning::read(reply, &Path::default());
    parts.extend(blocks);
    parts.extend(content::speech(reply.get("audio")));
    if reply.has("refusal") {
        parts.push(Part::text(reply.get("refusal"), Slot::Fixed));
    }
    for tool_call in reply.get("tool_calls").elements() {
        parts.push(call(tool_call));
    }
    if reply.has("function_call") {
        parts.push(call(reply.get("function_call")));
    }
    parts
}

/// Reads one call. The old `function_call` and LangChain's calls hold their name and arguments directly.
pub fn call(call: &Value) -> Part {
    let nested = call.first_of(&["function", "custom"]);
    let function = if nested.is_object() { nested } else { call };
    let tool = Tool::new(call.get("id"), function.get("name"));
    let arguments = function.first_of(&["arguments", "input", "args"]);
    let signature = call.get("extra_content").get("google").get("thought_signature");
    Part::call(tool, arguments).signed(signature)
}

/// Reads one content block. LangChain passes these on, so its reader calls this too.
pub fn block(block: &Value, path: &Path) -> Option<Part> {
    match block.str("type") {
        "text" => content::text(block, path),
        // Mistral, and some gateways for Claude, put it among the content.
        "thinking" => Some(anthropic::block(block, path)?.once_unknown(block)),
        "refusal" => Some(Part::text(block.get("refusal"), Slot::Fixed)),
        _ => Some(content::attachment(media(block)?, path).named(block.get("file").get("filename"))),
    }
}

fn media(block: &Value) -> Option<Media> {
    match block.str("type") {
        "image_url" => {
            let image = block.get("image_url");
            let url = if image.is_object() { image.get("url") } else { image };
            Some(Media::new(url, "", true))
        }
        "input_audio" => Some(Media::new(block.get("input_audio").get("data"), "audio", false)),
        "file" => file(block.get("file")),
        _ => None,
    }
}

fn file(file: &Value) -> Option<Media> {
    if file.has("file_data") {
        return Some(Media::new(file.get("file_data"), "", false));
    }
    if file.has("file_id") {
        return Some(Media::reference(file.str("file_id"), false));
    }
    None
}
