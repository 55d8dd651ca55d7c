//! The digest as one text, for a host's own compaction.

use std::rc::Rc;

use super::{Allowance, Chapter, Digest};
use crate::conventions::{RecallOffer, ToolKind};
use crate::text::defuse;
use crate::transcript::{IndexRange, ItemIndex, PartKind, Role, Transcript};

/// How the `Compactor`'s summary starts. Its digest follows on the next line.
pub const SUMMARY_OPENING: &str = "[summary of ";
const PLAN_OPENING: &str = "\nThe newest plan: ";

/// At most `max_tokens` long, and empty when not even its frame fits. Earlier digests among the items are carried on.
pub fn digest_of(transcript: &Transcript, max_tokens: usize, recall: &RecallOffer) -> String {
    let (mut digest, mut rest, mut plan) = (Digest::default(), Vec::new(), String::new());
    let end = transcript.end();
    for item in (ItemIndex(0)..end).each() {
        let (part, role) = (transcript.part(item), transcript.items[item].role);
        // A host's summary comes first, and the `Compactor`'s after the first item.
        let may_be_ours = (rest.is_empty() || part.text.starts_with(SUMMARY_OPENING))
            && part.kind == PartKind::Text
            && role != Role::Model;
        if let Some((chapter, its_plan)) = may_be_ours.then(|| embedded_chapter(&part.text)).flatten() {
            digest.chapters.push(Rc::new(chapter));
            plan = its_plan.into();
        } else if role != Role::System || item >= transcript.head_end {
            rest.push(item);
        }
        let call = transcript.call_of(item);
        if part.kind == PartKind::Result && call.tool.kind == ToolKind::Plan && !part.tool.failed {
            plan = format!("{PLAN_OPENING}{}", defuse(&call.tool.arguments.to_json()));
        }
    }
    if rest.is_empty() && digest.chapters.is_empty() {
        return String::new();
    }
    if crate::tokens::count(&plan) > max_tokens / 2 {
        plan.clear();
    }
    let whole = Allowance { calls: usize::MAX, answers: usize::MAX, names: 0, total: usize::MAX };
    digest.append(transcript, &rest, end, whole, recall);
    let tokens = transcript.tokens_before(end);
    let mut total = max_tokens - crate::tokens::count(&plan);
    loop {
        let mut attempt = digest.clone();
        attempt.condense(Allowance { names: (total / 6).min(tokens / 20 + 100), total, ..whole }, recall);
        let text =
            attempt.chapters.iter().map(|chapter| chapter.text.as_str()).chain([plan.as_str()]).collect::<String>();
        match crate::tokens::count(&text).checked_sub(max_tokens) {
            None | Some(0) => return text,
            Some(_) if total == 0 => return String::new(),
            Some(excess) => total = total.saturating_sub(excess + total / 16),
        }
    }
}

/// The chapter in a text that `digest_of` or the `Compactor` wrote, and the plan after it.
pub fn embedded_chapter(text: &str) -> Option<(Chapter, &str)> {
    let text = if text.starts_with(SUMMARY_OPENING) { text.split_once('\n')?.1 } else { text };
    let plan = text.rfind('\n').filter(|&at| text[at..].starts_with(PLAN_OPENING)).unwrap_or(text.len());
    Some((Chapter::parse(&text[..plan], None)?, &text[plan..]))
}
