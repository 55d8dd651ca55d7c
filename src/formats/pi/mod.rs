//! pi's `AgentMessage`, and oh-my-pi's.

mod read;

use crate::formats::content::{self, any_block};
use crate::formats::detect::Clue;
use crate::formats::{Dialect, Read};
use crate::transcript::Message;
use crate::value::{KeyList, Value};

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
        if is_own_role || has_call(message) {
            return Some(Clue::Structure);
        }
        let is_own_block =
            |block: &Value| block.has("thinkingSignature") || (block.str("type") == "image" && block.has("mimeType"));
        if message.has("stopReason") || any_block(message, is_own_block) {
            return Some(Clue::Hint);
        }
        None
    }

    fn read(&self, message: &Value) -> Read<Message> {
        read::message(message)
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
        && !has_call(message)
}

fn has_call(message: &Value) -> bool {
    any_block(message, |block| block.str("type") == "toolCall")
}
