//! Byte-pair merging of a long piece, in linear time.
//!
//! A token ranks after both of its halves, so merges happen in rising order of rank, one sweep for each. All the
//! pairs that make one token appear in one earlier sweep, from left to right, so no list of positions needs sorting.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::FxHashMap;

use super::merges::{Merges, NO_TOKEN, Table};

/// Merging takes about twelve times a piece's size in memory. An unbroken run longer than this is counted in parts,
/// which can be off by a token or so at each joint.
const MAX_LEN: usize = 1 << 24;

pub fn count(piece: &[u8], merges: &Table) -> usize {
    piece.chunks(MAX_LEN).map(|part| count_exactly(part, merges)).sum()
}

fn count_exactly(piece: &[u8], merges: &Table) -> usize {
    let mut merging = LongPiece {
        cells: piece.iter().map(|&byte| PackedToken::new(byte.into(), 1)).collect(),
        ..LongPiece::default()
    };
    for (at, pair) in piece.windows(2).enumerate() {
        merging.propose(merges.of_bytes(pair[0], pair[1]), at);
    }
    let mut count = piece.len();
    while let Some(Reverse(token)) = merging.ranks.pop() {
        for at in merging.positions.remove(&token).unwrap_or_default() {
            count -= usize::from(merging.join(at as usize, token, merges));
        }
    }
    count
}

/// A token and its length in bytes. It stands at the token's first byte; the last byte has the length alone.
#[derive(Clone, Copy)]
struct PackedToken(u32);

impl PackedToken {
    fn new(token: u32, len: usize) -> Self {
        Self(token << 8 | len as u32)
    }

    fn token(self) -> u32 {
        self.0 >> 8
    }

    fn len(self) -> usize {
        usize::from(self.0 as u8)
    }
}

/// A piece that is being merged, with one cell for each of its bytes.
#[derive(Default)]
struct LongPiece {
    cells: Vec<PackedToken>,
    /// Where each token could be made. An entry goes stale when either half joins something else first.
    positions: FxHashMap<u32, Vec<u32>>,
    ranks: BinaryHeap<Reverse<u32>>,
}

impl LongPiece {
    fn propose(&mut self, token: u32, at: usize) {
        if token != NO_TOKEN {
            let positions = self.positions.entry(token).or_default();
            if positions.is_empty() {
                self.ranks.push(Reverse(token));
            }
            positions.push(at as u32);
        }
    }

    /// Makes `token` at `at`, if its halves still stand there.
    fn join(&mut self, at: usize, token: u32, merges: &Table) -> bool {
        let left = self.cells[at];
        let Some(&right) = self.cells.get(at + left.len()).filter(|_| left.token() != NO_TOKEN) else { return false };
        let len = left.len() + right.len();
        let made = match len {
            2 => merges.of_bytes(left.token() as u8, right.token() as u8),
            _ => merges.of_tokens(left.token(), right.token()),
        };
        if made != token {
            return false;
        }
        self.cells[at + left.len()] = PackedToken::new(NO_TOKEN, len);
        self.cells[at + len - 1] = PackedToken::new(NO_TOKEN, len);
        self.cells[at] = PackedToken::new(token, len);
        if at > 0 {
            let before = at - self.cells[at - 1].len();
            self.propose(merges.of_tokens(self.cells[before].token(), token), before);
        }
        if let Some(after) = self.cells.get(at + len) {
            self.propose(merges.of_tokens(token, after.token()), at);
        }
        true
    }
}
