//! What Anthropic's Messages API refuses.

use crate::formats::content::any_block;
use crate::formats::validate::Check;
use crate::transcript::{PartKind, Signature};

pub fn check(check: &mut Check) {
    check.claudes_first_and_last();
    check.no_empty_text();
    check.no_empty_message();
    check.results_first();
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
    check.long_breakpoints_first();
}
