//! Reads one of Gemini's turns. The REST API takes most keys in camel case and in snake case, so both are read.

use super::text_part;
use crate::formats::{Read, content};
use crate::transcript::{Media, Message, Part, Role, Signature, Slot, Tool, provider_output};
use crate::value::{Path, Value, object};

/// A response must be an object, so a plain result comes wrapped in one of these fields.
const WRAPPER_KEYS: [&str; 4] = ["output", "result", "content", "error"];

pub fn message(message: &Value) -> Read<Message> {
    if !message.has("parts") {
        return Ok(Message::unknown(message));
    }
    let role = match message.str("role") {
        "" | "user" => Role::User,
        "model" => Role::Model,
        "function" | "tool" => Role::Tool,
        "system" => Role::System,
        _ => return Ok(Message::unknown(message)),
    };
    Ok(Message::new(role, content::parts_in(message, "parts", &signed_part)?))
}

pub fn signature_of(part: &Value) -> &Value {
    part.first_of(&["thoughtSignature", "thought_signature"])
}

fn signed_part(value: &Value, path: &Path) -> Option<Part> {
    Some(part(value, path)?.signed(signature_of(value)))
}

/// A part has no `type`, so its kind is told by the fields that it has.
fn part(part: &Value, path: &Path) -> Option<Part> {
    let call = part.first_of(&["functionCall", "function_call"]);
    if call.is_object() {
        return Some(Part::call(Tool::new(call.get("id"), call.get("name")), call.get("args")));
    }
    for key in ["functionResponse", "function_response"] {
        if part.get(key).is_object() {
            return Some(result(part.get(key), &path.key(key)));
        }
    }
    if let Some(media) = media(part) {
        return Some(Part::attachment(media, Slot::Swap(path.clone(), text_part)));
    }
    if part.get("thought").is_true() {
        return Some(Part::reasoning(part.get("text"), &Value::Null, Signature::None));
    }
    let execution = part.first_of(&["executableCode", "codeExecutionResult"]);
    if !execution.is_null() {
        return Some(content::document(execution.first_of(&["code", "output"]), Slot::Fixed));
    }
    // The provider runs these tools itself, and both halves stand in the model's turn.
    let hosted_call = part.first_of(&["toolCall", "tool_call"]);
    if hosted_call.is_object() {
        return Some(content::carried(hosted_call));
    }
    let hosted_result = part.first_of(&["toolResponse", "tool_response"]);
    if hosted_result.is_object() {
        return Some(Part::document(provider_output(hosted_result.get("response"))));
    }
    if let Some(text) = content::text(part, path) {
        return Some(text);
    }
    // A signature can come in a part of its own.
    let holds_more = part.entries().iter().any(|(_, field)| field.is_object());
    if signature_of(part).is_null() || holds_more { None } else { Some(Part::filler()) }
}

fn media(part: &Value) -> Option<Media> {
    let blob = part.first_of(&["inlineData", "inline_data", "fileData", "file_data"]);
    if !blob.is_object() {
        return None;
    }
    let mime_type = blob.first_of(&["mimeType", "mime_type"]).as_str().unwrap_or("");
    let name = blob.first_of(&["displayName", "display_name"]).as_text().cloned().unwrap_or_default();
    Some(Media { name, ..Media::new(blob.first_of(&["data", "fileUri", "file_uri"]), mime_type, false) })
}

fn result(answer: &Value, path: &Path) -> Part {
    let response = answer.get("response");
    let mut blocks = vec![response_text(response, path.key("response"))];
    if let Ok(attached) = content::parts(answer.get("parts"), path.key("parts"), &attached_media) {
        blocks.extend(attached);
    }
    let tool = Tool::new(answer.get("id"), answer.get("name")).failed_if(response.has("error"));
    Part::result(tool, blocks)
}

fn response_text(response: &Value, path: Path) -> Part {
    if response.entries().len() == 1
        && let Some(key) = WRAPPER_KEYS.into_iter().find(|key| response.has(key))
    {
        return Part::text(response.get(key), Slot::String(path.key(key)));
    }
    // The computer tool's response names the page that it shows, and keeps that beside a stub.
    let is_of_page = |key: &str| matches!(key, "url" | "current_url" | "safety_acknowledgement" | "output");
    if !response.first_of(&["url", "current_url"]).is_null()
        && response.entries().iter().all(|(key, _)| is_of_page(key))
    {
        return Part::text(response, Slot::String(path.key("output")));
    }
    if response.has("error") {
        return Part::text(response, Slot::Swap(path, |text| object! { "error": text }));
    }
    Part::text(response, Slot::Swap(path, |text| object! { "output": text }))
}

/// Only media can stand among a response's parts, so these can be left out but not replaced with text.
fn attached_media(part: &Value, path: &Path) -> Option<Part> {
    Some(Part::attachment(media(part)?, Slot::Removable(path.clone())))
}
