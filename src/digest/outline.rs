//! The lines that a gap in the digest stands for, for when the model asks for them by their range of ids.

use std::ops::RangeInclusive;

use super::line::write_lines;
use super::record::{ChapterItems, Coverage, record};
use crate::transcript::{IndexRange, ItemIndex, Transcript};

/// What stays of a long quote at its start and its end, in tokens. Its id leads to the rest.
const QUOTE_ENDS: (usize, usize) = (200, 100);

pub fn outline(transcript: &Transcript, items: RangeInclusive<ItemIndex>) -> String {
    let items = (*items.start()..items.end().next()).each().map(|item| (item, Coverage::Whole)).collect();
    let mut lines = record(&ChapterItems { transcript, items, horizon: transcript.end() }, &[]).lines;
    for line in &mut lines {
        line.abridge(QUOTE_ENDS.0, QUOTE_ENDS.1);
    }
    let mut text = String::new();
    write_lines(&lines, &mut text);
    text
}
