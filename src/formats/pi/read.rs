//! Reads one of pi's messages.

use super::is_failed_turn;
use crate::formats::{Read, content};
use crate::transcript::{Delivery, Media, Message, Part, ReportedUsage, Role, Signature, Slot, Tool};
use crate::value::{Path, Value};

pub fn message(message: &Value) -> Read<Message> {
    let (role, parts) = match message.str("role") {
        "assistant" => return reply(message),
        "system" => (Role::System, system_parts(message)?),
        "user" => (Role::User, blocks_of(message)?),
        "toolResult" => (Role::Tool, vec![result(message)?]),
        "compactionSummary" => (Role::Summary, vec![text_field(message, "summary")]),
        "branchSummary" => (Role::Notice, vec![text_field(message, "summary")]),
        "custom" | "hookMessage" | "developer" => (Role::Notice, blocks_of(message)?),
        "bashExecution" | "pythonExecution" => (Role::Notice, execution_parts(message)),
        "fileMention" => (Role::Notice, content::parts_in(message, "files", &mentioned_file)?),
        _ => return Ok(Message::unknown(message)),
    };
    Ok(Message::new(role, parts))
}

fn reply(reply: &Value) -> Read<Message> {
    let count = |key| reply.get("usage").get(key).as_number().unwrap_or(0.0);
    let usage =
        ReportedUsage { input: count("input") + count("cacheRead") + count("cacheWrite"), output: count("output") };
    let message = Message::new(Role::Model, blocks_of(reply)?).written_by(reply.str("model"), usage);
    Ok(Message { delivery: delivery_of(reply), ..message })
}

/// pi leaves a failed or aborted reply out of the request.
fn delivery_of(reply: &Value) -> Delivery {
    if is_failed_turn(reply) {
        return Delivery::Failed;
    }
    match reply.str("stopReason") {
        "error" | "aborted" => Delivery::Unsent,
        _ => Delivery::Sent,
    }
}

fn system_parts(message: &Value) -> Read<Vec<Part>> {
    let mut parts = blocks_of(message)?;
    for key in ["sections", "toolsAdded"] {
        if message.has(key) {
            parts.push(text_field(message, key));
        }
    }
    Ok(parts)
}

fn result(message: &Value) -> Read<Part> {
    let tool = Tool::new(message.get("toolCallId"), message.get("toolName"));
    Ok(Part::result(tool.failed_if(message.get("isError").is_true()), blocks_of(message)?))
}

/// A command that the user ran, and its output.
fn execution_parts(message: &Value) -> Vec<Part> {
    if message.get("excludeFromContext").is_true() {
        return Vec::new();
    }
    let command = Part::text(message.first_of(&["command", "code"]), Slot::Fixed);
    let output = content::document(message.get("output"), Slot::String(Path::to("output")));
    vec![command, output]
}

fn mentioned_file(file: &Value, path: &Path) -> Option<Part> {
    Some(content::document(file.get("content"), Slot::Field(path.clone(), "content")))
}

fn text_field(message: &Value, key: &'static str) -> Part {
    Part::text(message.get(key), Slot::String(Path::to(key)))
}

fn blocks_of(message: &Value) -> Read<Vec<Part>> {
    content::parts_in(message, "content", &|value, path| block(value, path, message))
}

fn block(block: &Value, path: &Path, message: &Value) -> Option<Part> {
    match block.str("type") {
        "text" => Some(content::text(block, path)?.signed(block.get("textSignature"))),
        "image" => Some(content::attachment(Media::new(block.get("data"), block.str("mimeType"), true), path)),
        "toolCall" => Some(call(block)),
        "thinking" => Some(thinking(block, message.str("api"))),
        "redactedThinking" => Some(Part::reasoning(&Value::Null, block.get("data"), Signature::Removable)),
        _ => None,
    }
}

fn call(block: &Value) -> Part {
    let tool = Tool::new(block.get("id"), block.get("name"));
    Part::call(tool, block.get("arguments")).signed(block.get("thoughtSignature"))
}

fn thinking(block: &Value, api: &str) -> Part {
    let may_be_claude = matches!(api, "" | "anthropic-messages" | "bedrock-converse-stream");
    // OpenAI's signature is the whole reasoning item, as JSON.
    let is_openai = block.str("thinkingSignature").starts_with('{');
    let kind = if may_be_claude && !is_openai { Signature::Removable } else { Signature::Fixed };
    Part::reasoning(block.get("thinking"), block.get("thinkingSignature"), kind)
}
