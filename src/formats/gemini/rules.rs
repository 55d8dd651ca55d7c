//! What Gemini refuses.

use super::read::signature_of;
use crate::formats::validate::Check;
use crate::models::Vendor;
use crate::transcript::{Message, PartKind, Role};

const FIRST_VERSION_WITH_SIGNATURES: (u8, u8) = (3, 0);

pub fn check(check: &mut Check) {
    check.opens_with_user();
    check.ends_without_model();
    check.rule("empty-message", "has no parts", |message| {
        message.value.is_object() && message.value.get("parts").elements().is_empty()
    });
    check.rule("call-after-model", "has calls, and so must follow a user or response turn", |message| {
        message.has(PartKind::Call) && message.previous.is_some_and(|previous| previous.role == Role::Model)
    });
    check.rule("split-responses", "must be one turn with the responses before it", |message| {
        message.has(PartKind::Result) && message.previous.is_some_and(|previous| holds(previous, PartKind::Result))
    });
    if check.family.vendor == Vendor::Google && check.family.version >= Some(FIRST_VERSION_WITH_SIGNATURES) {
        check_signatures(check);
    }
}

/// Only the calls since the user's last text must be signed.
fn check_signatures(check: &mut Check) {
    let is_user_text = |message: &Message| message.role == Role::User && holds(message, PartKind::Text);
    let last_user_text = check.transcript.messages.rposition(|message| is_user_text(message));
    check.rule("missing-signature", "lacks the thoughtSignature of its first call", |message| {
        let Some(first_call) = message.parts.iter().position(|part| part.kind == PartKind::Call) else { return false };
        let Some(call) = message.value.get("parts").elements().get(first_call) else { return false };
        let is_in_current_turn = last_user_text.is_none_or(|last| message.index > last);
        is_in_current_turn && signature_of(call).is_null()
    });
}

fn holds(message: &Message, kind: PartKind) -> bool {
    message.parts.iter().any(|part| part.kind == kind)
}
