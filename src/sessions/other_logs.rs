//! Tells another program's log of a conversation from JSON that is no log at all, which a folder may hold by the hundred.

use crate::error::Error;
use crate::value::Value;

/// The fields in which logs say who wrote something.
const AUTHOR_FIELDS: [&str; 6] = ["role", "type", "from", "sender", "author", "source"];
/// What they call the model, alone or before a dot, as in `assistant.message`.
const MODEL_NAMES: [&str; 9] =
    ["assistant", "agent", "agent_message", "ai", "bot", "gemini", "gpt", "step_finish", "say"];
const MOST_LEVELS: usize = 5;

pub fn unknown_log() -> Error {
    super::unreadable("is a log of a kind that Secateur does not read".into())
}

/// Some programs log their words as we would read them, and their tools' work in records of their own.
pub fn is_tool_event(record: &Value) -> bool {
    matches!(record.str("type"), "tool_call" | "tool_use" | "tool_result") && !record.has("role")
}

/// Whether something near the top of the value is said to be by a model.
pub fn mentions_a_reply(value: &Value) -> bool {
    mentions_within(value, MOST_LEVELS)
}

fn mentions_within(value: &Value, levels: usize) -> bool {
    let is_model = |field: &str| {
        let name = value.str(field).split('.').next().unwrap_or("");
        MODEL_NAMES.iter().any(|model| name.eq_ignore_ascii_case(model))
    };
    let mut children = value.elements().iter().chain(value.entries().iter().map(|(_, child)| child));
    AUTHOR_FIELDS.into_iter().any(is_model) || (levels > 1 && children.any(|child| mentions_within(child, levels - 1)))
}
