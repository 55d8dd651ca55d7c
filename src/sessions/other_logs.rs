//! Tells another program's log of a conversation from JSON that is no log at all, which a folder may hold by the hundred.

use crate::error::Error;
use crate::value::Value;

/// The fields in which logs say who wrote something.
const AUTHOR_FIELDS: [&str; 6] = ["role", "type", "from", "sender", "author", "source"];
/// What they call the model, alone or before a dot, as in `assistant.message`.
const MODEL_NAMES: [&str; 9] =
    ["assistant", "agent", "agent_message", "ai", "bot", "gemini", "gpt", "step_finish", "say"];
/// Fields that only a trace or a count of tokens has. Such a log may leave out all that was said.
const CALL_FIELDS: [&str; 12] = [
    "resourceSpans",
    "resourceLogs",
    "traceId",
    "traceID",
    "trace_id",
    "input_tokens",
    "inputTokens",
    "prompt_tokens",
    "promptTokens",
    "promptTokenCount",
    "tokensIn",
    "gen_ai.request.model",
];
const MOST_LEVELS: usize = 5;
const MOST_LEVELS_OF_TRACE: usize = 12;

pub fn unknown_log() -> Error {
    super::unreadable("is a log of a kind that Secateur does not read".into())
}

/// Some programs log their words as we would read them, and their tools' work in records of their own.
pub fn is_tool_event(record: &Value) -> bool {
    matches!(record.str("type"), "tool_call" | "tool_use" | "tool_result") && !record.has("role")
}

/// Whether something near the top of the value is said to be by a model.
pub fn mentions_a_reply(value: &Value) -> bool {
    holds(value, MOST_LEVELS, is_by_a_model)
}

/// Whether anything in the value tells of a call to a model. A trace or a proxy's log keeps that deep down, if at all.
pub fn mentions_a_call(value: &Value) -> bool {
    holds(value, MOST_LEVELS_OF_TRACE, |it| is_by_a_model(it) || CALL_FIELDS.iter().any(|field| it.has(field)))
}

fn is_by_a_model(value: &Value) -> bool {
    AUTHOR_FIELDS.into_iter().any(|field| {
        let name = value.str(field).split('.').next().unwrap_or("");
        MODEL_NAMES.iter().any(|model| name.eq_ignore_ascii_case(model))
    })
}

fn holds(value: &Value, levels: usize, is_wanted: fn(&Value) -> bool) -> bool {
    let mut children = value.elements().iter().chain(value.entries().iter().map(|(_, child)| child));
    is_wanted(value) || (levels > 1 && children.any(|child| holds(child, levels - 1, is_wanted)))
}
