//! Finds originals by their words.

use rustc_hash::FxHashSet;

use super::{ARGUMENTS_SUFFIX, original_text};
use crate::conventions::RECALL_TOOL;
use crate::digest::{describe_attachment, describe_call};
use crate::text::{cut_before, one_line};
use crate::transcript::{IndexRange, ItemIndex, PartKind, RecallId, Role, Transcript};

const CONTEXT_BYTES: usize = 80;
const SNIPPET_BYTES: usize = 280;
/// More words than this are a quotation, and are matched only as one.
const MOST_WORDS: usize = 16;

pub struct Hit {
    item: ItemIndex,
    /// The byte offset of the match.
    at: usize,
}

/// Newest first: the items that hold the query as a phrase, then those that hold all its words.
pub fn search(transcript: &Transcript, query: &str) -> Vec<Hit> {
    let phrase = fold_case(query.trim());
    let words: Vec<_> = phrase.split_whitespace().collect();
    let (mut phrases, mut scattered, mut seen) = (Vec::new(), Vec::new(), FxHashSet::default());
    for item in (ItemIndex(0)..transcript.end()).each().rev() {
        if item < transcript.head_end && transcript.items[item].role == Role::System
            || is_search(transcript, item, query)
        {
            continue;
        }
        let text = fold_case(&searchable(transcript, item));
        let all_words = || words.iter().rev().try_fold(0, |_, word| text.find(word));
        let (hits, at) = match text.find(&phrase) {
            Some(at) => (&mut phrases, Some(at)),
            None => (&mut scattered, (2..=MOST_WORDS).contains(&words.len()).then(all_words).flatten()),
        };
        hits.extend(at.filter(|_| seen.insert(RecallId::of(transcript, item))).map(|at| Hit { item, at }));
    }
    phrases.append(&mut scattered);
    phrases
}

impl Hit {
    /// A call is listed under its result's id, which leads to both.
    fn result(&self, transcript: &Transcript) -> Option<ItemIndex> {
        transcript.items[self.item].partner.filter(|_| transcript.part(self.item).kind == PartKind::Call)
    }

    pub fn describe(&self, transcript: &Transcript) -> String {
        let (part, role) = (transcript.part(self.item), transcript.items[self.item].role);
        let what = match (part.kind, role) {
            (PartKind::Result, _) => format!("result of {}", describe_call(transcript.call_of(self.item))),
            (PartKind::Call, _) if self.result(transcript).is_some() => {
                format!("result of {}; matched in its arguments, {ARGUMENTS_SUFFIX}", describe_call(part))
            }
            (PartKind::Call, _) => format!("arguments of {}", describe_call(part)),
            (PartKind::Attachment, _) => describe_attachment(part),
            (PartKind::Reasoning(_), _) => "reasoning".into(),
            (_, Role::User) => "user".into(),
            (_, Role::Model) => "assistant".into(),
            _ => "note".into(),
        };
        let text = searchable(transcript, self.item);
        let start = cut_before(&text, self.at.saturating_sub(CONTEXT_BYTES));
        let page = match super::pages_of(&original_text(part)).iter().position(|page| page.contains(&self.at)) {
            Some(page @ 1..) if part.kind != PartKind::Call => format!(", page {}", page + 1),
            _ => String::new(),
        };
        let snippet = one_line(&text[start..], SNIPPET_BYTES);
        let id = RecallId::of(transcript, self.result(transcript).unwrap_or(self.item));
        format!("- {id} ({what}{page}): {}{snippet}", if start > 0 { "…" } else { "" })
    }
}

/// This very search, or an earlier list of hits: either would match itself.
fn is_search(transcript: &Transcript, item: ItemIndex, query: &str) -> bool {
    let (part, call) = (transcript.part(item), transcript.call_of(item));
    let is_ours = call.tool.name.ends_with(RECALL_TOOL) && call.tool.arguments.has("query");
    let is_pending = part.kind == PartKind::Call && transcript.items[item].partner.is_none();
    is_ours || (is_pending && part.tool.arguments.str("query") == query)
}

/// A call's strings are searched as the model wrote them, without JSON's escapes. The JSON follows, for its numbers.
fn searchable(transcript: &Transcript, item: ItemIndex) -> String {
    let part = transcript.part(item);
    let mut text = part.text.to_string();
    part.tool.arguments.each_string(&mut |string| text.extend([&**string, "\n"]));
    if part.kind == PartKind::Call {
        text += &part.tool.arguments_text();
    }
    text
}

/// Lower case, where that leaves every byte offset as it is.
fn fold_case(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    text.chars()
        .map(|c| c.to_lowercase().next().filter(|lower| lower.len_utf8() == c.len_utf8()).unwrap_or(c))
        .collect()
}
