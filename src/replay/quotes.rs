//! The lines that an edit quotes from a file. The model must have been able to see them.

use rustc_hash::FxHashMap;

use crate::conventions::tools::each_quoted_line;
use crate::transcript::ItemIndex;
use crate::transcript::{PartKind, Transcript};

/// A shorter line, such as `});`, proves nothing.
const SHORTEST: usize = 20;
/// Bounds the work for lines that end alike.
const MOST_LENGTHS: usize = 64;

/// Lines are numbered. They are matched by their ends, since tools put a line number or a path in front.
pub struct Quotes {
    pub count: usize,
    /// By item: the lines that it quotes.
    pub made: Vec<Vec<usize>>,
    /// By item: the quoted lines that it holds.
    pub held: Vec<Vec<usize>>,
}

impl Quotes {
    pub fn find(transcript: &Transcript) -> Self {
        let parts = || (0..transcript.items.len()).map(|item| transcript.part(ItemIndex(item)));
        let mut numbers = FxHashMap::<&[u8], usize>::default();
        let mut lengths = FxHashMap::<&[u8], Vec<usize>>::default();
        let mut made = vec![Vec::new(); transcript.items.len()];
        for (part, made) in parts().zip(&mut made).filter(|(part, _)| part.kind == PartKind::Call) {
            each_quoted_line(&part.tool.arguments, &mut |line| {
                let line = line.trim_ascii().as_bytes();
                let Some(start) = line.len().checked_sub(SHORTEST) else { return };
                let lengths = lengths.entry(&line[start..]).or_default();
                if !lengths.contains(&line.len()) && lengths.len() < MOST_LENGTHS {
                    lengths.push(line.len());
                }
                let next = numbers.len();
                made.push(*numbers.entry(line).or_insert(next));
            });
        }
        let mut held = vec![Vec::new(); transcript.items.len()];
        for (part, held) in parts().zip(&mut held).filter(|_| !numbers.is_empty()) {
            let mut search = |text: &str| {
                for line in text.lines().map(|line| line.trim_ascii_end().as_bytes()) {
                    let ending = |length: usize| line.get(line.len().checked_sub(length)?..);
                    let lengths = ending(SHORTEST).and_then(|end| lengths.get(end)).into_iter().flatten();
                    held.extend(lengths.filter_map(|&length| numbers.get(ending(length)?)));
                }
            };
            search(&part.text);
            part.tool.arguments.each_string(&mut |text| search(text));
        }
        Self { count: numbers.len(), made, held }
    }
}
