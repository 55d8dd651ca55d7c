//! Counting o200k tokens: split the text into pieces, and merge each piece's bytes unless its count is remembered.

mod class;
mod memo;
mod merge_long;
mod merge_short;
mod merges;
mod recent;
mod split;
#[cfg(test)]
mod tests;

use std::cell::RefCell;
use std::hint::black_box;

use memo::{Memo, WORD_LEN};
use merges::{BUCKETS, Planes, Table};
pub use recent::count_recurring;
#[cfg(target_arch = "wasm32")]
pub use recent::remember_counts;

/// The most bytes that a token is taken to stand for. It is on the high side for English and for code.
pub const BYTES_PER_TOKEN: usize = 6;
/// Bytes counted in one call of `Counter::count_stretch`.
const STRETCH: usize = 2048;

static PLANES: &Planes = include_bytes!(concat!(env!("OUT_DIR"), "/planes.bin"));
static PILOTS: &[u8; BUCKETS] = include_bytes!(concat!(env!("OUT_DIR"), "/pilots.bin"));

thread_local! {
    static COUNTER: RefCell<Counter> = RefCell::new(Counter {
        merges: Table::open(PLANES, PILOTS),
        memo: Memo::new(),
    });
}

/// The number of o200k tokens in `text`. Special tokens such as `<|endoftext|>` count as plain text.
pub fn count(text: &str) -> usize {
    // V8 swaps in optimised code only between calls, so the loop's body must stay a call that nothing can inline.
    let count_stretch = black_box(Counter::count_stretch as fn(&mut Counter, &[u8], &mut usize) -> usize);
    COUNTER.with_borrow_mut(|counter| {
        let (mut at, mut tokens) = (0, 0);
        while at < text.len() {
            tokens += count_stretch(counter, text.as_bytes(), &mut at);
        }
        tokens
    })
}

struct Counter {
    merges: Table,
    memo: Memo,
}

impl Counter {
    /// Counts whole pieces from `position` on for about `STRETCH` bytes, and moves it past them.
    fn count_stretch(&mut self, text: &[u8], position: &mut usize) -> usize {
        let (mut start, mut tokens) = (*position, 0);
        let stop = text.len().min(start + STRETCH);
        while start < stop {
            let end = split::piece_end(text, start);
            tokens += match text[start..].first_chunk() {
                Some(window) if end - start <= WORD_LEN => self.memo.word(window, end - start, &self.merges),
                _ => self.count_piece(&text[start..end]),
            };
            start = end;
        }
        *position = start;
        tokens
    }

    #[inline(never)]
    fn count_piece(&mut self, piece: &[u8]) -> usize {
        if piece.len() <= WORD_LEN {
            let mut window = [0; 16];
            window[..piece.len()].copy_from_slice(piece);
            self.memo.word(&window, piece.len(), &self.merges)
        } else if piece.len() <= merge_short::MAX_LEN {
            self.memo.phrase(piece, &self.merges)
        } else {
            merge_long::count(piece, &self.merges)
        }
    }
}
