//! pi's `AgentMessage`, and oh-my-pi's.

use super::content::{self, any_block};
use super::detect::Clue;
use super::{Dialect, Read};
use crate::transcript::{Delivery, Media, Message, Part, Role, Signature, Slot, Tool};
use crate::value::{KeyList, Path, Value};

pub struct Pi;

impl Dialect for Pi {
    fn keys(&self) -> KeyList {
        KeyList {
            structure: &[
                "toolCallId",
                "toolName",
                "isError",
                "stopReason",
                "thinking",
                "thinkingSignature",
                "mimeType",
                "api",
                "model",
                "summary",
                "command",
                "excludeFromContext",
                "usage",
                "cacheRead",
                "cacheWrite",
                "textSignature",
                "thoughtSignature",
                "files",
                "code",
            ],
            data: &["arguments", "input", "output", "sections", "toolsAdded"],
        }
    }

    fn clue(&self, message: &Value) -> Option<Clue> {
        let is_own_role =
            matches!(message.str("role"), "toolResult" | "compactionSummary" | "branchSummary" | "bashExecution");
        let is_own_block =
            |block: &Value| block.has("thinkingSignature") || (block.str("type") == "image" && block.has("mimeType"));
        if is_own_role || any_block(message, |block| block.str("type") == "toolCall") {
            Some(Clue::Structure)
        } else {
            (message.has("stopReason") || any_block(message, is_own_block)).then_some(Clue::Hint)
        }
    }

    fn read(&self, message: &Value) -> Read<Message> {
        let parts =
            || content::parts(message.get("content"), Path::to("content"), &|it, path| block(it, path, message));
        let field = |key| Part::text(message.get(key), Slot::String(Path::to(key)));
        Ok(match message.str("role") {
            "system" => {
                let extras = ["sections", "toolsAdded"].into_iter().filter(|key| message.has(key));
                Message::new(Role::System, parts()?.into_iter().chain(extras.map(field)).collect())
            }
            "user" => Message::new(Role::User, parts()?),
            "custom" | "hookMessage" | "developer" => Message::new(Role::Note, parts()?),
            "assistant" => {
                let count = |key| message.get("usage").get(key).as_number().unwrap_or(0.0);
                let input_tokens = count("input") + count("cacheRead") + count("cacheWrite");
                let reply = Message::new(Role::Model, parts()?).written_by(message.str("model"), input_tokens);
                Message { delivery: delivery_of(message), ..reply }
            }
            "toolResult" => {
                let tool = Tool::new(message.get("toolCallId"), message.get("toolName"));
                Message::new(Role::Tool, vec![Part::result(tool.failed_if(message.get("isError").is_true()), parts()?)])
            }
            "compactionSummary" => Message::new(Role::Summary, vec![field("summary")]),
            "branchSummary" => Message::new(Role::Note, vec![field("summary")]),
            "bashExecution" | "pythonExecution" if message.get("excludeFromContext").is_true() => {
                Message::new(Role::Note, Vec::new())
            }
            "bashExecution" | "pythonExecution" => {
                let command = Part::text(content::first_of(message, &["command", "code"]), Slot::Fixed);
                Message::new(
                    Role::Note,
                    vec![command, content::document(message.get("output"), Slot::String(Path::to("output")))],
                )
            }
            "fileMention" => {
                let file = |file: &Value, path: &Path| {
                    Some(content::document(file.get("content"), Slot::Field(path.clone(), "content")))
                };
                Message::new(Role::Note, content::parts(message.get("files"), Path::to("files"), &file)?)
            }
            _ => Message::unknown(message),
        })
    }

    fn user_message(&self, text: &str, like: &Value) -> Value {
        content::user_blocks(text).with("timestamp", like.get("timestamp").as_number().unwrap_or(0.0))
    }
}

/// Whether this is a reply that ended in an error and called no tool.
///
/// An aborted turn is the user's intent, and a turn with a call owns results, so neither counts.
pub fn is_failed_turn(message: &Value) -> bool {
    message.str("role") == "assistant"
        && message.str("stopReason") == "error"
        && message.get("content").is_array()
        && !any_block(message, |block| block.str("type") == "toolCall")
}

/// pi leaves a failed or aborted reply out of the request.
fn delivery_of(reply: &Value) -> Delivery {
    match reply.str("stopReason") {
        _ if is_failed_turn(reply) => Delivery::Failed,
        "error" | "aborted" => Delivery::Unsent,
        _ => Delivery::Sent,
    }
}

fn block(block: &Value, path: &Path, message: &Value) -> Option<Part> {
    match block.str("type") {
        "text" => Some(content::text(block, path)?.signed(block.get("textSignature"))),
        "image" => Some(content::attachment(Media::new(block.get("data"), block.str("mimeType"), true), path)),
        "toolCall" => Some(
            Part::call(Tool::new(block.get("id"), block.get("name")), block.get("arguments"))
                .signed(block.get("thoughtSignature")),
        ),
        "thinking" => {
            let signature = block.get("thinkingSignature");
            // OpenAI's signature is the whole reasoning item, as JSON.
            let is_claude = matches!(message.str("api"), "" | "anthropic-messages" | "bedrock-converse-stream")
                && !block.str("thinkingSignature").starts_with('{');
            Some(Part::reasoning(
                block.get("thinking"),
                signature,
                if is_claude { Signature::Removable } else { Signature::Fixed },
            ))
        }
        "redactedThinking" => Some(Part::reasoning(&Value::Null, block.get("data"), Signature::Removable)),
        _ => None,
    }
}
