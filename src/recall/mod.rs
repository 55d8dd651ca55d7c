//! Gives the model back what was set aside. The caller's whole history is the store.

mod answer;
mod arguments;
mod budget;
mod expense;
mod original;
mod search;
mod span;
mod tool;

pub use answer::{RecallHit, RecallResult, RecalledImage};
use arguments::Arguments;
pub use budget::MaxTokens;
pub(crate) use expense::recalls_in;
use original::Original;
pub use search::Index;
pub use tool::{RecallToolOptions, recall_tool};

use crate::text::one_line;
use crate::transcript::Transcript;
use crate::value::Value;

const USAGE: &str =
    "Give `id` (r and 12 digits, from a set-aside result or the digest) or `query` (words to search for).";

/// `arguments` come from a model, so whatever is wrong with them is answered in words.
pub fn recall(transcript: &Transcript, index: &mut Index, arguments: &Value, bound: MaxTokens) -> RecallResult {
    let Arguments { id, query, lines, page } = match Arguments::read(arguments) {
        Ok(arguments) => arguments,
        Err(advice) => return RecallResult::not_found(advice),
    };
    if let Some(lines) = span::page_of_span(transcript, &id, page, bound).filter(|_| query.is_empty()) {
        return lines;
    }
    match (Original::find(transcript, &id), lines) {
        (Some(original), Some(lines)) => original.page_of_lines(lines, page, bound),
        (Some(original), None) if query.is_empty() => original.page(page, bound),
        (Some(original), None) => {
            search::within(original, index, &query, page, bound).unwrap_or_else(|| original.page(page, bound))
        }
        (None, _) if !query.is_empty() => search::everywhere(transcript, index, &query, page, bound),
        (None, _) if id.is_empty() => RecallResult::not_found(USAGE),
        (None, _) => RecallResult::not_found(&format!("Nothing has the id \"{}\". {USAGE}", one_line(&id, 40))),
    }
}
