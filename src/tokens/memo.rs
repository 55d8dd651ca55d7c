//! The counts of recent pieces, in tables of a fixed size. Whole pieces are compared, so a hit is always right.

use xxhash_rust::xxh3::xxh3_64;

use super::merge_short::{MAX_LEN, Parts};
use super::merges::{Table, zeroed};

/// The longest piece that fits in a `word` entry.
pub const WORD_LEN: usize = 15;
const WORD_BITS: u32 = 16;
const PHRASES: usize = 512;
const COUNT_SHIFT: u32 = 60;

pub struct Memo {
    /// Fifteen bytes of text, then four bits of length and four of count.
    words: Box<[[u64; 2]; 1 << WORD_BITS]>,
    /// Longer pieces, such as indentation and ruled lines.
    phrases: Vec<Phrase>,
    parts: Parts,
}

#[derive(Clone)]
struct Phrase {
    bytes: [u8; MAX_LEN],
    len: u8,
    count: u8,
}

/// For each length, the bits of two words that so many bytes cover.
static MASKS: [[u64; 2]; WORD_LEN + 1] = {
    let mut masks = [[0; 2]; WORD_LEN + 1];
    let mut len = 0;
    while len <= WORD_LEN {
        let mask = (1u128 << (8 * len)) - 1;
        masks[len] = [mask as u64, (mask >> 64) as u64];
        len += 1;
    }
    masks
};

impl Memo {
    pub fn new() -> Self {
        let phrases = vec![Phrase { bytes: [0; MAX_LEN], len: 0, count: 0 }; PHRASES];
        Self { words: zeroed(), phrases, parts: Parts::new() }
    }

    /// Counts the first `len` bytes of `window`: from 1 to `WORD_LEN`.
    #[inline(always)]
    pub fn word(&mut self, window: &[u8; 16], len: usize, merges: &Table) -> usize {
        let bytes = u128::from_le_bytes(*window);
        let low = bytes as u64 & MASKS[len][0];
        let high = (bytes >> 64) as u64 & MASKS[len][1] | (len as u64) << 56;
        let hash = (low ^ high.rotate_left(29)).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        let slot = (hash >> (64 - WORD_BITS)) as usize;
        if !holds(self.words[slot], low, high) {
            self.fetch_word(slot, low, high, merges);
        }
        (self.words[slot][1] >> COUNT_SHIFT) as usize
    }

    /// Puts a word in its slot. The old word moves to the paired slot, so two that collide do not evict each other.
    #[inline(never)]
    fn fetch_word(&mut self, slot: usize, low: u64, high: u64, merges: &Table) {
        if self.words[slot] != [0; 2] {
            self.words.swap(slot, slot ^ 1);
        }
        if !holds(self.words[slot], low, high) {
            let bytes = (u128::from(high) << 64 | u128::from(low)).to_le_bytes();
            let count = self.parts.merge(&bytes[..bytes[WORD_LEN].into()], merges);
            self.words[slot] = [low, high | (count as u64) << COUNT_SHIFT];
        }
    }

    /// Counts a piece of 1 to `MAX_LEN` bytes.
    pub fn phrase(&mut self, piece: &[u8], merges: &Table) -> usize {
        let entry = &mut self.phrases[xxh3_64(piece) as usize % PHRASES];
        if entry.bytes[..entry.len.into()] != *piece {
            entry.bytes[..piece.len()].copy_from_slice(piece);
            entry.len = piece.len() as u8;
            entry.count = self.parts.merge(piece, merges) as u8;
        }
        entry.count.into()
    }
}

#[inline(always)]
fn holds(entry: [u64; 2], low: u64, high: u64) -> bool {
    entry[0] == low && entry[1] & ((1 << COUNT_SHIFT) - 1) == high
}
