//! Answers a query with the passages that match it best.
//!
//! Each source is cut into passages, whose terms go into the index. A query ranks the passages by those terms, and
//! only the best are read again: to look for the whole phrase, to leave out repeats, and to be quoted.

mod escapes;
mod hits;
mod index;
mod letters;
mod listing;
mod own_calls;
mod passages;
mod query;
mod rank;
mod source;
mod terms;

pub use index::Index;
use query::Query;
use source::Searchable;

use super::original::Original;
use super::{MaxTokens, RecallResult};
use crate::text::one_line;
use crate::transcript::Transcript;

/// About a dozen passages. More add little, and every later request pays for them.
const PAGE_TOKENS: usize = 2000;
/// A search inside one original is for a spot, around which the model can then ask for lines.
const PAGE_TOKENS_WITHIN: usize = 800;
const NO_MATCH: &str = "Nothing matches";

pub fn everywhere(
    transcript: &Transcript,
    index: &mut Index,
    query: &str,
    page: usize,
    bound: MaxTokens,
) -> RecallResult {
    let (sources, own) = source::all(transcript, index, query);
    let result = search(&sources, query, page, bound, PAGE_TOKENS).unwrap_or_else(|| {
        RecallResult::not_found(&format!("{NO_MATCH} \"{}\". Try other words for the query.", one_line(query, 60)))
    });
    if page == 1 { result.taken_from(own_calls::holding(own, query)) } else { result }
}

/// `None` if nothing matches, or if the original is so short that it is better given whole.
pub fn within(
    original: Original,
    index: &mut Index,
    query: &str,
    page: usize,
    bound: MaxTokens,
) -> Option<RecallResult> {
    let source = Searchable::of_text(original, index);
    if source.indexed.passages.len() <= 1 {
        return None;
    }
    search(&[source], query, page, bound, PAGE_TOKENS_WITHIN)
}

fn search(
    sources: &[Searchable],
    query: &str,
    page: usize,
    bound: MaxTokens,
    page_tokens: usize,
) -> Option<RecallResult> {
    let query = Query::new(query);
    let hits = hits::best(sources, &query);
    (!hits.is_empty()).then(|| listing::page(hits, &query, page, bound, page_tokens))
}
