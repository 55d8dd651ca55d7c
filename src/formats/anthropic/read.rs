//! Reads one of Anthropic's messages.

use crate::formats::{Read, content};
use crate::transcript::{Media, Message, Part, Role, Signature, Slot, Tool};
use crate::value::{Path, Text, Value};

/// The fields in which a server tool's result holds what the model reads.
const SERVER_RESULT_KEYS: [&str; 8] = ["title", "url", "text", "stdout", "stderr", "content", "source", "data"];

pub fn message(message: &Value) -> Read<Message> {
    let role = match message.str("role") {
        "system" => Role::System,
        "user" => Role::User,
        "assistant" => Role::Model,
        _ => return Ok(Message::unknown(message)),
    };
    Ok(Message::new(role, content::parts_in(message, "content", &block)?))
}

/// Reads one content block. LangChain and OpenAI-style gateways pass these on, so their readers call this too.
pub fn block(block: &Value, path: &Path) -> Option<Part> {
    match block.str("type") {
        "text" => content::text(block, path),
        "image" => Some(content::attachment(media(block.get("source"), true), path)),
        "document" => Some(document(block, path)?.named(block.get("title")).with_context(block.get("context"))),
        "search_result" => {
            Some(content::inline_document(&text_of(block.get("content"))?, path).named(block.get("title")))
        }
        "thinking" => Some(Part::reasoning(block.get("thinking"), block.get("signature"), Signature::Removable)),
        "redacted_thinking" => Some(Part::reasoning(&Value::Null, block.get("data"), Signature::Removable)),
        "tool_use" | "server_tool_use" | "mcp_tool_use" => {
            Some(Part::call(Tool::new(block.get("id"), block.get("name")), block.get("input")))
        }
        "tool_result" => result(block, path),
        "browser_state" => Some(content::carried(block)),
        "tool_reference" | "tool_addition" | "tool_removal" | "mcp_tool_listing" | "container_upload" => {
            Some(Part::provision(block))
        }
        "tool_search_tool_result" => Some(Part::result(answered_tool(block), vec![Part::provision(block)])),
        kind if kind.ends_with("_tool_result") => {
            Some(Part::result(answered_tool(block), server_result(block.get("content"))))
        }
        _ => None,
    }
}

fn document(document: &Value, path: &Path) -> Option<Part> {
    let source = document.get("source");
    match source.str("type") {
        "text" => Some(content::inline_document(source.get("data"), path)),
        "content" => match text_of(source.get("content")) {
            Some(text) => Some(content::inline_document(&text, path)),
            None => {
                let blocks = content::parts(source.get("content"), path.key("source").key("content"), &block).ok()?;
                Some(Part::document(blocks).once_unknown(document))
            }
        },
        _ => Some(content::attachment(media(source, false), path)),
    }
}

fn media(source: &Value, is_image: bool) -> Media {
    if source.str("type") == "file" {
        return Media::reference(source.str("file_id"), is_image);
    }
    Media::new(source.first_of(&["data", "url"]), source.str("media_type"), is_image)
}

/// The content as one text, or `None` if any of its blocks is not text.
fn text_of(content: &Value) -> Option<Value> {
    if !content.is_array() {
        return Some(content.clone());
    }
    let mut texts = Vec::new();
    for block in content.elements() {
        texts.push(block.get("text").as_text()?.clone());
    }
    Some(Text::join(&texts, "\n").into())
}

fn answered_tool(result: &Value) -> Tool {
    Tool::new(result.get("tool_use_id"), &Value::Null)
}

fn result(result: &Value, path: &Path) -> Option<Part> {
    let status = result.str("status");
    let failed = result.get("is_error").is_true() || status == "failed";
    let tool = answered_tool(result).failed_if(failed).running_if(status == "running");
    let blocks = content::parts(result.get("content"), path.key("content"), &block).ok()?;
    Some(Part::result(tool, blocks))
}

/// The provider parses the results of its own tools, so they are read but never rewritten.
fn server_result(value: &Value) -> Vec<Part> {
    if value.is_null() {
        return Vec::new();
    }
    if value.as_text().is_some() {
        return vec![Part::text(value, Slot::Fixed)];
    }
    if value.str("type") == "base64" {
        let media = Media::new(value.get("data"), value.str("media_type"), false);
        return vec![Part::attachment(media, Slot::Fixed)];
    }
    let mut parts = Vec::new();
    for element in value.elements() {
        parts.extend(server_result(element));
    }
    for key in SERVER_RESULT_KEYS {
        parts.extend(server_result(value.get(key)));
    }
    if let Some(encrypted) = value.first_of(&["encrypted_content", "encrypted_stdout"]).as_str() {
        parts.push(Part::encrypted(encrypted));
    }
    if value.has("lines") {
        parts.push(content::carried(value.get("lines")));
    }
    parts
}
