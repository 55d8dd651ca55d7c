//! Gives the model back what was set aside. The caller's whole history is the store.

mod answer;
mod search;
mod tool;

use std::ops::Range;

pub use answer::{RecallResult, RecalledImage};
pub use tool::{RecallToolOptions, recall_tool};

use crate::text::{cut_before, one_line};
use crate::transcript::{IndexRange, ItemIndex, Part, PartKind, RecallId, Transcript};
use crate::value::{Text, Value};

/// One call for most results, and small enough for a 16k window.
const PAGE_BYTES: usize = 16_000;
const PAGE_TOKENS: usize = 5000;
const MEDIA_PER_PAGE: usize = 4;
const HITS_PER_PAGE: usize = 20;
/// After a result's id, it asks for the call's arguments, so that a call needs only one id in the digest.
const ARGUMENTS_SUFFIX: &str = ".args";
const USAGE: &str =
    "Give `id` (r and 12 digits, from a set-aside note or the digest) or `query` (words to search for).";

/// `arguments` come from a model, so whatever is wrong with them is answered in words.
pub fn recall(transcript: &Transcript, arguments: &Value) -> RecallResult {
    let decoded = arguments.as_str().and_then(|json| Value::from_json(json).ok());
    let arguments = decoded.as_ref().unwrap_or(arguments);
    let word = |key| match arguments.get(key) {
        number @ Value::Number(_) => number.to_json(),
        other => other.as_str().unwrap_or("").trim().to_owned(),
    };
    let (id, query) = (word("id"), word("query"));
    let Some(page) =
        (if word("page").is_empty() { Some(1) } else { word("page").parse().ok().filter(|&page| page > 0) })
    else {
        return RecallResult::not_found("`page` must be a whole number from 1.");
    };
    match find(transcript, &id) {
        Some(part) => original(part, page),
        None if !query.is_empty() => hits(transcript, arguments.get("query").as_str().unwrap_or(&query), page),
        None if id.is_empty() => RecallResult::not_found(USAGE),
        None => RecallResult::not_found(&format!("Nothing has the id \"{}\". {USAGE}", one_line(&id, 40))),
    }
}

fn find<'a>(transcript: &'a Transcript, id: &str) -> Option<&'a Part> {
    let wanted = RecallId::parse(id)?;
    let item = (ItemIndex(0)..transcript.end()).each().rfind(|&item| RecallId::of(transcript, item) == wanted)?;
    Some(if id.contains(ARGUMENTS_SUFFIX) { transcript.call_of(item) } else { transcript.part(item) })
}

fn original_text(part: &Part) -> Text {
    if part.kind == PartKind::Call { part.tool.arguments_text() } else { part.text.clone() }
}

/// Pages end at a line break where one is near, and never inside a character.
fn pages_of(text: &str) -> Vec<Range<usize>> {
    let (mut pages, mut start) = (Vec::new(), 0);
    loop {
        let mut end = cut_before(text, start + PAGE_BYTES);
        while crate::tokens::count(&text[start..end]) > PAGE_TOKENS {
            end = cut_before(text, start + (end - start) / 4 * 3);
        }
        if end == text.len() {
            pages.push(start..end);
            return pages;
        }
        let line_end = text[start..end].rfind('\n').filter(|&at| at > (end - start) * 7 / 8);
        end = line_end.map_or(end, |at| start + at + 1);
        pages.push(start..end);
        start = end;
    }
}

fn original(part: &Part, page: usize) -> RecallResult {
    let text = original_text(part);
    let ranges = pages_of(&text);
    let pages = ranges.len().max(part.media.len().div_ceil(MEDIA_PER_PAGE));
    if page > pages {
        return RecallResult::past_the_end(pages);
    }
    let media = part
        .media
        .iter()
        .skip((page - 1) * MEDIA_PER_PAGE)
        .take(MEDIA_PER_PAGE)
        .map(|(media, _)| RecalledImage::of(media));
    let text = ranges.get(page - 1).map(|range| text.slice(range.clone())).unwrap_or_default();
    RecallResult::page(text, media.collect(), page, pages)
}

fn hits(transcript: &Transcript, query: &str, page: usize) -> RecallResult {
    let hits = search::search(transcript, query);
    let pages = hits.len().div_ceil(HITS_PER_PAGE);
    match hits.chunks(HITS_PER_PAGE).nth(page - 1) {
        Some(shown) => {
            let lines: Vec<_> = shown.iter().map(|hit| hit.describe(transcript)).collect();
            let text =
                format!("Matches: {}, newest first. Ask by id for the whole text.\n{}", hits.len(), lines.join("\n"));
            RecallResult::page(text.as_str().into(), Vec::new(), page, pages)
        }
        None if pages > 0 => RecallResult::past_the_end(pages),
        None => {
            RecallResult::not_found(&format!("Nothing matches \"{}\". Try fewer or other words.", one_line(query, 80)))
        }
    }
}
