//! The lines that an edit quotes from a file. The model must have been able to see them.

use rustc_hash::FxHashMap;
use typed_index_collections::TiVec;

use crate::conventions::arguments::each_quoted_line;
use crate::transcript::{ItemIndex, PartKind, Transcript, index_type};

/// A shorter line, such as `});`, proves nothing.
const SHORTEST: usize = 20;
/// This bounds the work for lines that end alike.
const MOST_LENGTHS: usize = 64;

index_type! {
    /// The number of a quoted line. Equal lines share one.
    QuoteIndex
}

/// Lines are matched by their ends, since tools put a line number or a path in front.
#[derive(Default)]
pub struct Quotes<'a> {
    pub lines: TiVec<QuoteIndex, &'a str>,
    /// The lines that each item quotes, each once.
    pub made: TiVec<ItemIndex, Vec<QuoteIndex>>,
    numbers: FxHashMap<&'a [u8], QuoteIndex>,
    /// The lengths of the quoted lines, by their last `SHORTEST` bytes.
    lengths: FxHashMap<&'a [u8], Vec<usize>>,
}

impl<'a> Quotes<'a> {
    pub fn find(transcript: &'a Transcript) -> Self {
        let mut quotes = Self::default();
        // The last item that quoted each line.
        let mut quoted_by = TiVec::<QuoteIndex, Option<ItemIndex>>::new();
        for item in transcript.items.keys() {
            let part = transcript.part(item);
            let mut made = Vec::new();
            if part.kind == PartKind::Call {
                each_quoted_line(part.tool.plain_arguments(), &mut |line| {
                    let Some(quote) = quotes.add(line) else { return };
                    quoted_by.resize(quotes.lines.len(), None);
                    if quoted_by[quote].replace(item) != Some(item) {
                        made.push(quote);
                    }
                });
            }
            quotes.made.push(made);
        }
        quotes
    }

    /// Numbers a line, unless it is too short.
    fn add(&mut self, line: &'a str) -> Option<QuoteIndex> {
        let line = line.trim_ascii();
        let lengths = self.lengths.entry(last_bytes(line.as_bytes(), SHORTEST)?).or_default();
        if !lengths.contains(&line.len()) && lengths.len() < MOST_LENGTHS {
            lengths.push(line.len());
        }
        Some(*self.numbers.entry(line.as_bytes()).or_insert_with(|| self.lines.push_and_get_key(line)))
    }

    /// Adds to `found` each quoted line with which a line of `text` ends.
    pub fn find_in(&self, text: &str, found: &mut Vec<QuoteIndex>) {
        for line in text.lines() {
            let line = line.trim_ascii_end().as_bytes();
            let Some(lengths) = last_bytes(line, SHORTEST).and_then(|end| self.lengths.get(end)) else { continue };
            for &length in lengths {
                if let Some(&quote) = last_bytes(line, length).and_then(|end| self.numbers.get(end)) {
                    found.push(quote);
                }
            }
        }
    }
}

fn last_bytes(line: &[u8], count: usize) -> Option<&[u8]> {
    line.get(line.len().checked_sub(count)?..)
}
