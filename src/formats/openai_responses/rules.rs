//! What OpenAI's Responses API refuses.

use crate::formats::validate::Check;
use crate::transcript::Role;

pub fn check(check: &mut Check) {
    check.rule("reasoning-without-item", "is reasoning without the item that it led to", |item| {
        let leads_on = item.next.is_some_and(|next| matches!(next.role, Role::Model | Role::Unknown));
        item.value.str("type") == "reasoning" && !leads_on
    });
    // Only a call sent with its item id is looked up, and only a reasoning model's call has reasoning to go with it.
    let has_reasoning = check.values.iter().any(|value| value.str("type") == "reasoning");
    check.rule("call-without-reasoning", "is a call sent with its id, but without its reasoning", |item| {
        let opens_run = item.previous.is_none_or(|previous| previous.role != Role::Model);
        let is_stored_call = item.value.str("type") == "function_call" && item.value.str("id").starts_with("fc_");
        has_reasoning && opens_run && is_stored_call
    });
}
