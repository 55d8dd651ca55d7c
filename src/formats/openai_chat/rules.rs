//! What Chat Completions refuses, at OpenAI and at the vendors that copy it.

use crate::formats::validate::Check;
use crate::models::Vendor;
use crate::transcript::{Part, PartKind, Role};
use crate::value::Value;

pub fn check(check: &mut Check) {
    check.rule("empty-message", "needs content or tool calls", |message| {
        let says_nothing = |part: &Part| matches!(part.kind, PartKind::Filler | PartKind::Reasoning(_));
        message.role == Role::Model && message.parts.iter().all(says_nothing)
    });
    check.rule("empty-message", "has an empty content array", |message| {
        message.role != Role::Model && is_empty_array(message.value.get("content"))
    });
    check.rule("empty-calls", "has an empty tool_calls array", |message| {
        is_empty_array(message.value.get("tool_calls"))
    });

    let is_thinking = check.values.iter().any(|value| value.has("reasoning_content"));
    match check.family.vendor {
        Vendor::Moonshot | Vendor::Zhipu => check.no_empty_text(),
        Vendor::DeepSeek if is_thinking => {
            check.rule("missing-reasoning", "calls a tool without its reasoning_content", |message| {
                message.has(PartKind::Call) && !message.value.has("reasoning_content")
            });
        }
        _ => {}
    }
}

fn is_empty_array(value: &Value) -> bool {
    value.is_array() && value.elements().is_empty()
}
