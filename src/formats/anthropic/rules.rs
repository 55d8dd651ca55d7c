//! What Anthropic's Messages API refuses.

use crate::formats::content::any_block;
use crate::formats::markers::markers_in;
use crate::formats::validate::Check;
use crate::transcript::{PartKind, Role, Signature};
use crate::value::Value;

pub fn check(check: &mut Check) {
    check.claudes_first_and_last();
    check.no_empty_text();
    check.rule("empty-message", "has no content", |message| {
        message.parts.iter().all(|part| part.kind == PartKind::Filler)
    });
    check.rule("text-before-result", "must put its tool results first", |message| {
        let mut after_results = message.parts.iter().skip_while(|part| part.kind == PartKind::Result);
        message.role == Role::User && after_results.any(|part| part.kind == PartKind::Result)
    });
    check.rule("empty-text", "has an empty text block in a tool result", |message| {
        any_block(message.value, |result| any_block(result, |block| block.get("text").as_str() == Some("")))
    });
    check_breakpoints(check);
    check.rule("unsigned-thinking", "has thinking without its signature", |message| {
        message.has(PartKind::Reasoning(Signature::None))
    });
    check.rule("lone-surrogate", "holds half of a UTF-16 surrogate pair", |message| {
        let mut is_broken = false;
        message.value.each_string(&mut |text| is_broken |= !text.is_well_formed());
        is_broken
    });
    check.no_thinking_alone();
}

fn check_breakpoints(check: &mut Check) {
    check.rule("misplaced-breakpoint", "has cache_control on thinking", |message| {
        any_block(message.value, |block| block.str("type").contains("thinking") && block.has("cache_control"))
    });
    let is_long = |marker: &Value| marker.str("ttl") == "1h";
    let has_short = |message: &Value| markers_in(message).into_iter().any(|marker| !is_long(marker));
    let Some(first_short) = check.values.iter().position(has_short) else { return };
    check.rule("breakpoint-order", "has a 1h breakpoint after a 5m one", |message| {
        message.index.0 > first_short && markers_in(message.value).into_iter().any(is_long)
    });
}
