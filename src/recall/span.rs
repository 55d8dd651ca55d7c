//! A range of ids, such as `r100000000001..r100000000002`, which the digest gives for what it has left out.

use super::original::{Original, paged};
use super::{MaxTokens, RecallResult};
use crate::digest;
use crate::transcript::{IndexRange, ItemIndex, RecallId, Transcript};

/// A line for each thing in the range, or `None` unless `ids` is a range that the history holds.
pub fn page_of_span(transcript: &Transcript, ids: &str, page: usize, bound: MaxTokens) -> Option<RecallResult> {
    let (first, last) = ids.split_once("..")?;
    let (first, last) = (RecallId::parse(first)?, Original::find(transcript, last)?.item);
    // The same call can stand twice with the same result. The nearer one gives the shorter answer.
    let first = (ItemIndex(0)..last.next()).each().rfind(|&item| RecallId::of(transcript, item) == first)?;
    let originals = (first..last.next()).each().map(|item| Original::new(transcript, item));
    Some(paged(&digest::outline(transcript, first..=last).as_str().into(), page, bound, originals))
}
