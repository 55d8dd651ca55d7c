//! Reads one of the AI SDK's messages.

use super::{built_in, openrouter};
use crate::formats::{Read, chat_reasoning, content};
use crate::transcript::{Media, Message, Part, PartKind, Role, Signature, Slot, Tool};
use crate::value::{Path, Value, object};

pub fn message(message: &Value) -> Read<Message> {
    let role = match content::role(message.str("role")) {
        Some(Role::User) if message.get("summary").is_true() => Role::Summary,
        Some(role) => role,
        None => return Ok(Message::unknown(message)),
    };
    let mut parts = content::parts_in(message, "content", &|part, path| signed_part(part, path, role))?;
    if role == Role::Model {
        openrouter::sign_thinking(message, &mut parts);
        add_reasoning_in_options(message, &mut parts);
    }
    Ok(Message::new(role, parts))
}

/// The packages for compatible servers send the reasoning in a reply's options in place of that in its content.
fn add_reasoning_in_options(reply: &Value, parts: &mut Vec<Part>) {
    for provider in ["openaiCompatible", "openrouter"] {
        if !parts.iter().any(|part| matches!(part.kind, PartKind::Reasoning(_))) {
            let path = Path::to("providerOptions").key(provider);
            parts.splice(0..0, chat_reasoning::read(path.follow(reply), &path));
        }
    }
}

/// Gemini can sign a part of any kind.
fn signed_part(value: &Value, path: &Path, role: Role) -> Option<Part> {
    let google = value.get("providerOptions").first_of(&["google", "googleVertex", "vertex"]);
    Some(part(value, path, role)?.signed(google.get("thoughtSignature")))
}

fn part(part: &Value, path: &Path, role: Role) -> Option<Part> {
    match part.str("type") {
        "text" => content::text(part, path),
        "reasoning" => Some(reasoning(part.get("text"), part.get("providerOptions"))),
        "custom" if is_bookkeeping(part) => Some(Part::filler()),
        "custom" if part.get("providerOptions").get("anthropic").str("type") == "tool-reference" => {
            Some(Part::provision(part))
        }
        "tool-call" => Some(Part::call(tool_of(part), part.first_of(&["input", "args"]))),
        "tool-result" if part.has("output") => Some(result(part, path, role)?.kept_if(built_in::loads_tools(part))),
        "tool-result" => Some(bare_result(part, path)),
        "tool-approval-request" | "tool-approval-response" => Some(Part::approval(part.get("approvalId"))),
        "image" | "file" | "media" | "reasoning-file" => Some(attachment(part, path).named(part.get("filename"))),
        kind if kind.starts_with("image-") || kind.starts_with("file-") => {
            Some(attachment(part, path).named(part.get("filename")))
        }
        _ => None,
    }
}

/// Whether a custom part is only a provider's record, such as `anthropic.message_start`. Its summary is more than
/// that, and must stay.
fn is_bookkeeping(part: &Value) -> bool {
    part.has("kind") && !part.str("kind").ends_with(".compaction")
}

fn tool_of(part: &Value) -> Tool {
    Tool::new(part.get("toolCallId"), part.get("toolName"))
}

/// `options` has the signature, under the name of its provider.
pub fn reasoning(text: &Value, options: &Value) -> Part {
    let claude = options.first_of(&["anthropic", "bedrock", "amazonBedrock"]);
    let signature = claude.first_of(&["signature", "redactedData", "redactedContent"]);
    if !signature.is_null() {
        return Part::reasoning(text, signature, Signature::Removable);
    }
    let openai = options.first_of(&["openai", "azure"]);
    let signature = openai.first_of(&["reasoningEncryptedContent", "itemId"]);
    Part::reasoning(text, signature, Signature::Fixed)
}

fn attachment(part: &Value, path: &Path) -> Part {
    let data = part.first_of(&["data", "image", "url"]);
    if data.str("type") == "text" {
        return content::inline_document(data.get("text"), path);
    }
    // The data is either bare, or wrapped in an object that says what kind it is.
    let mut source = if data.has("type") { data.first_of(&["data", "url", "reference"]) } else { data };
    if source.is_null() {
        source = part;
    }
    let is_image = part.str("type").starts_with("image");
    content::attachment(Media::new(source, part.str("mediaType"), is_image), path)
}

fn result(part: &Value, path: &Path, role: Role) -> Option<Part> {
    let output = part.get("output");
    let path = path.key("output");
    let kind = output.str("type");
    let value = output.get("value");
    let blocks = match kind {
        "text" | "error-text" => vec![Part::text(value, Slot::String(path.key("value")))],
        "json" if role == Role::Model => built_in::hosted(value, part.str("toolName")),
        "json" => {
            let shaped = built_in::local(value, &path.key("value"));
            vec![shaped.unwrap_or_else(|| Part::text(value, Slot::Swap(path, text_output)))]
        }
        "error-json" => vec![Part::text(value, Slot::Swap(path, error_output))],
        "execution-denied" => vec![Part::text(output.get("reason"), Slot::Fixed)],
        "content" => content::parts(value, path.key("value"), &|block, path| self::part(block, path, role)).ok()?,
        _ => vec![Part::unknown(output)],
    };
    // Claude's async tools answer more than once.
    let status = part.get("providerOptions").get("anthropic").str("status");
    let failed = kind.starts_with("error") || kind == "execution-denied" || status == "failed";
    let tool = tool_of(part).failed_if(failed).running_if(status == "running" && !failed);
    Some(Part::result(tool.refused_if(kind == "execution-denied"), blocks))
}

/// AI SDK 4 has the bare value in `result`, and no `output`.
fn bare_result(part: &Value, path: &Path) -> Part {
    let tool = tool_of(part).failed_if(part.get("isError").is_true());
    let text = Part::text(part.get("result"), Slot::String(path.key("result")));
    Part::result(tool, vec![text])
}

fn text_output(text: &str) -> Value {
    object! { "type": "text", "value": text }
}

fn error_output(text: &str) -> Value {
    object! { "type": "error-text", "value": text }
}
