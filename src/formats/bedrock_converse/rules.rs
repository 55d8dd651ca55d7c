//! What the Converse API refuses.

use super::mark::can_precede_point;
use crate::formats::content::any_block;
use crate::formats::validate::Check;
use crate::models::Vendor;
use crate::transcript::{PartKind, Role};
use crate::value::Value;

pub fn check(check: &mut Check) {
    check.opens_with_user();
    check.no_empty_text();
    check.no_empty_message();
    // A model that wants alternating roles has a stricter rule of the same name.
    if !check.family.alternates_roles {
        check.rule("roles-not-alternating", "has the role of the message before it", |message| {
            message.role != Role::System && message.previous.is_some_and(|previous| previous.role == message.role)
        });
    }
    check.rule("document-without-text", "has a document, and so must have a text too", |message| {
        any_block(message.value, |block| block.has("document")) && !message.has(PartKind::Text)
    });
    check.rule("misplaced-breakpoint", "has a cache point where none may stand", |message| {
        let blocks = message.value.get("content").elements();
        let is_point = |block: &Value| block.has("cachePoint");
        blocks.first().is_some_and(is_point)
            || blocks.windows(2).any(|pair| is_point(&pair[1]) && !can_precede_point(&pair[0]))
    });
    check.long_breakpoints_first();
    if check.family.vendor == Vendor::Anthropic {
        check.claudes_last();
        check.results_first();
        check.no_thinking_alone();
    }
}
