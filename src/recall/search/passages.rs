//! Cuts a text into passages, where a reader would.

use std::ops::Range;

use memchr::memmem;

use crate::text::cut_before;

/// Enough for a statement and its reason, and about 150 tokens in any script.
const PASSAGE_BYTES: usize = 600;
/// A shorter rest stays with the passage before it, where it has its context.
const LEAST_REST_BYTES: usize = 150;
/// Where to cut, best first: after a paragraph, a line, a line inside JSON, a sentence, a record, a clause, a word.
const BREAKS: [&str; 11] = ["\n\n", "\n", "\\n", ". ", "。", "},", ", ", "，", "、", " ", ","];
const LONGEST_HEADING: usize = 120;
/// `\ud83c\udf3f`.
const LONGEST_ESCAPE: usize = 12;

/// They follow each other without a gap. An empty text has one, through which its call can be found.
pub fn cut(text: &str) -> Vec<Range<usize>> {
    let (mut passages, mut start) = (Vec::new(), 0);
    while text.len() - start > PASSAGE_BYTES + LEAST_REST_BYTES {
        let end = start + break_before(&text[start..], PASSAGE_BYTES);
        passages.push(start..end);
        start = end;
    }
    passages.push(start..text.len());
    passages
}

/// The best place to cut in the second half of the first `limit` bytes.
pub fn break_before(text: &str, limit: usize) -> usize {
    let window = &text.as_bytes()[limit / 2..limit];
    for mark in BREAKS {
        if let Some(at) = memmem::rfind_iter(window, mark).find(|at| !ends_in_heading(&text[..limit / 2 + at])) {
            return limit / 2 + at + mark.len();
        }
    }
    let near_end = limit.saturating_sub(LONGEST_ESCAPE).max(limit / 2);
    match memchr::memchr(b'\\', &text.as_bytes()[near_end..limit]) {
        Some(at) => near_end + at,
        None => cut_before(text, limit),
    }
}

/// Whether the last line is a heading, or introduces a list. It belongs with what follows it.
fn ends_in_heading(text: &str) -> bool {
    let near_end = text.as_bytes()[text.len().saturating_sub(LONGEST_HEADING)..].trim_ascii_end();
    let line = memchr::memrchr(b'\n', near_end).map(|at| &near_end[at + 1..]);
    line.is_some_and(|line| line.starts_with(b"#") || line.ends_with(b":"))
}
