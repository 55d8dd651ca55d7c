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

pub struct Quotes {
    pub count: usize,
    /// The lines that each item quotes.
    pub made: TiVec<ItemIndex, Vec<QuoteIndex>>,
    /// The quoted lines that each item holds.
    pub held: TiVec<ItemIndex, Vec<QuoteIndex>>,
}

impl Quotes {
    pub fn find(transcript: &Transcript) -> Self {
        let mut quoted = QuotedLines::default();
        let mut made: TiVec<ItemIndex, _> = vec![Vec::new(); transcript.items.len()].into();
        let mut held = made.clone();
        for item in transcript.items.keys() {
            let part = transcript.part(item);
            if part.kind == PartKind::Call {
                each_quoted_line(&part.tool.arguments, &mut |line| {
                    if let Some(quote) = quoted.add(line) {
                        made[item].push(quote);
                    }
                });
            }
        }
        let count = quoted.numbers.len();
        if count > 0 {
            for item in transcript.items.keys() {
                let part = transcript.part(item);
                quoted.find_in(&part.text, &mut held[item]);
                part.tool.arguments.each_string(&mut |text| quoted.find_in(text, &mut held[item]));
            }
        }
        Self { count, made, held }
    }
}

/// Lines are matched by their ends, since tools put a line number or a path in front.
#[derive(Default)]
struct QuotedLines<'a> {
    numbers: FxHashMap<&'a [u8], QuoteIndex>,
    /// The lengths of the quoted lines, by their last `SHORTEST` bytes.
    lengths: FxHashMap<&'a [u8], Vec<usize>>,
}

impl<'a> QuotedLines<'a> {
    /// Numbers a line, unless it is too short.
    fn add(&mut self, line: &'a str) -> Option<QuoteIndex> {
        let line = line.trim_ascii().as_bytes();
        let lengths = self.lengths.entry(last_bytes(line, SHORTEST)?).or_default();
        if !lengths.contains(&line.len()) && lengths.len() < MOST_LENGTHS {
            lengths.push(line.len());
        }
        let next = QuoteIndex(self.numbers.len());
        Some(*self.numbers.entry(line).or_insert(next))
    }

    /// Adds to `found` each quoted line with which a line of `text` ends.
    fn find_in(&self, text: &str, found: &mut Vec<QuoteIndex>) {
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
