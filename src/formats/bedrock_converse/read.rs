//! Reads one of the Converse API's messages.

use super::text_block;
use crate::formats::{Read, content};
use crate::transcript::{Media, Message, Part, Role, Signature, Size, Slot, Tool};
use crate::value::{Path, Text, Value};

pub fn message(message: &Value) -> Read<Message> {
    let role = match message.str("role") {
        "system" => Role::System,
        "user" => Role::User,
        "assistant" => Role::Model,
        _ => return Ok(Message::unknown(message)),
    };
    let parts = content::parts_in(message, "content", &|it, path| block(it, path, role))?;
    Ok(Message::new(role, without_cache_points(parts, message.get("content").elements())))
}

/// Callers move their cache points, which must not change the plan. So a point is no part, and goes with the part
/// before it.
fn without_cache_points(parts: Vec<Part>, blocks: &[Value]) -> Vec<Part> {
    let mut kept: Vec<Part> = Vec::with_capacity(parts.len());
    for (index, part) in parts.into_iter().enumerate() {
        if !blocks.get(index).is_some_and(|block| block.has("cachePoint")) {
            kept.push(part);
        } else if let Some(marked) = kept.last_mut() {
            marked.copies.extend(part.path);
        }
    }
    kept
}

fn block(block: &Value, path: &Path, role: Role) -> Option<Part> {
    let call = block.get("toolUse");
    if call.is_object() {
        return Some(Part::call(Tool::new(call.get("toolUseId"), call.get("name")), call.get("input")));
    }
    if block.get("toolResult").is_object() {
        return result(block.get("toolResult"), &path.key("toolResult"), role);
    }
    if block.get("reasoningContent").is_object() {
        return Some(reasoning(block.get("reasoningContent")));
    }
    if block.get("guardContent").is_object() {
        return guarded(block.get("guardContent"), path);
    }
    if block.get("citationsContent").is_object() {
        return Some(Part::text(&text_of(block.get("citationsContent").get("content")), Slot::Fixed));
    }
    if block.has("toolAddition") || block.has("toolRemoval") {
        return Some(Part::provision(block));
    }
    content_block(block, path)
}

/// The kinds of block that a result can hold too.
fn content_block(block: &Value, path: &Path) -> Option<Part> {
    let slot = || Slot::Swap(path.clone(), text_block);
    if block.has("json") {
        return Some(Part::text(block.get("json"), slot()));
    }
    let found = block.get("searchResult");
    if found.is_object() {
        return Some(content::document(&text_of(found.get("content")), slot()).named(found.get("title")));
    }
    let document = block.get("document");
    if document.is_object() {
        let source = document.get("source");
        let part = match source.first_of(&["text", "content"]) {
            Value::Null => Part::attachment(media("document", document)?, slot()),
            text => content::document(&text_of(text), slot()),
        };
        return Some(part.named(document.get("name")).with_context(document.get("context")));
    }
    if let Some(kind) = ["image", "video", "audio"].into_iter().find(|kind| block.has(kind)) {
        return Some(Part::attachment(media(kind, block.get(kind))?, slot()));
    }
    content::text(block, path)
}

fn result(result: &Value, path: &Path, role: Role) -> Option<Part> {
    let tool = Tool::new(result.get("toolUseId"), &Value::Null).failed_if(result.str("status") == "error");
    let blocks = content::parts(result.get("content"), path.key("content"), &content_block).ok()?;
    let mut part = Part::result(tool, blocks);
    // A result inside a reply is that of a tool that the provider runs, which parses it.
    if role == Role::Model {
        part.text_slots = vec![Slot::Fixed];
    }
    Some(part)
}

fn reasoning(reasoning: &Value) -> Part {
    let (plain, redacted) = (reasoning.get("reasoningText"), reasoning.get("redactedContent"));
    let signature = if redacted.is_null() { plain.get("signature") } else { redacted };
    let part = Part::reasoning(plain.get("text"), signature, Signature::Removable);
    match redacted {
        // Bytes are sent as base64.
        Value::Bytes(bytes) => part.heavier_by(Size { bytes: bytes.len().div_ceil(3) * 4, ..Size::default() }),
        _ => part,
    }
}

/// What a guardrail is to check. The model reads it as it would any text or image.
fn guarded(guarded: &Value, path: &Path) -> Option<Part> {
    if guarded.has("image") {
        return Some(Part::attachment(media("image", guarded.get("image"))?, Slot::Swap(path.clone(), text_block)));
    }
    let place = path.key("guardContent").key("text").key("text");
    Some(guarded.get("text").get("text"))
        .filter(|text| !text.is_null())
        .map(|text| Part::text(text, Slot::String(place)))
}

/// A string, or the texts of a list of blocks.
fn text_of(content: &Value) -> Value {
    if !content.is_array() {
        return content.clone();
    }
    let texts: Vec<Text> = content.elements().iter().filter_map(|block| block.get("text").as_text().cloned()).collect();
    Text::join(&texts, "\n").into()
}

/// The bytes are base64 in a request that was saved as it was sent.
fn media(kind: &str, block: &Value) -> Option<Media> {
    let source = block.get("source");
    let data = if source.has("bytes") { source.get("bytes") } else { source.get("s3Location").get("uri") };
    (!data.is_null()).then(|| Media::new(data, &mime_type(kind, block.str("format")), kind == "image"))
}

fn mime_type(kind: &str, format: &str) -> String {
    let of_document = match format {
        _ if kind != "document" => return format!("{kind}/{format}"),
        "pdf" => "application/pdf",
        "txt" => "text/plain",
        "md" => "text/markdown",
        "csv" => "text/csv",
        "html" => "text/html",
        "doc" => "application/msword",
        "xls" => "application/vnd.ms-excel",
        "docx" => "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
        "xlsx" => "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
        _ => "application/octet-stream",
    };
    of_document.into()
}
