//! Byte-pair merging of a short piece: scan for the best pair, join it, repeat. Quadratic, but with no allocation.

use super::merges::{Merges, NO_TOKEN};

/// The longest piece taken, and the longest token.
pub const MAX_LEN: usize = 128;

/// The tokens of one piece as a linked list, each stored at the position of its first byte.
/// Arrays of 256 let a `u8` index them with no bounds check.
pub struct Parts {
    pub token: [u32; 256],
    pub next: [u8; 256],
    previous: [u8; 256],
    /// The token that a part and the next would make, with the part's position in the low byte.
    /// So the least candidate is the best merge, and the leftmost among equals.
    candidate: [u32; 256],
}

const NO_CANDIDATE: u32 = NO_TOKEN << 8;

impl Parts {
    pub fn new() -> Self {
        Self { token: [NO_TOKEN; 256], next: [0; 256], previous: [u8::MAX; 256], candidate: [0; 256] }
    }

    /// Merges a piece of 1 to `MAX_LEN` bytes, and gives the number of tokens left.
    #[inline(never)]
    pub fn merge(&mut self, piece: &[u8], merges: &impl Merges) -> usize {
        let len = piece.len().min(MAX_LEN);
        // The first part's `previous` is always 255, where `NO_TOKEN` stands.
        for at in 0..len {
            self.token[at] = piece[at].into();
            self.next[at] = at as u8 + 1;
            self.previous[at + 1] = at as u8;
            self.candidate[at] =
                if at + 1 < len { merges.of_bytes(piece[at], piece[at + 1]) << 8 | at as u32 } else { NO_CANDIDATE };
        }
        // With `NO_TOKEN` at both ends, which merges with nothing, the loop needs no test for them.
        self.token[len] = NO_TOKEN;
        // The scan reads four at a time, so that its comparisons overlap.
        self.candidate[len..len + 4].fill(NO_CANDIDATE);
        let rows = len.div_ceil(4);
        let (mut best, mut count) = (least(&self.candidate.as_chunks().0[..rows]), len);
        while best < NO_CANDIDATE {
            let (token, at) = (best >> 8, usize::from(best as u8));
            let (before, absorbed) = (usize::from(self.previous[at]), usize::from(self.next[at]));
            let after = usize::from(self.next[absorbed]);
            let with_before = merges.of_tokens(self.token[before], token) << 8 | before as u32;
            let with_after = merges.of_tokens(token, self.token[after]) << 8 | at as u32;
            self.token[at] = token;
            self.next[at] = after as u8;
            self.previous[after] = at as u8;
            // The scan leaves out the two new candidates, so it runs while their lookups wait for memory.
            for stale in [before, at, absorbed] {
                self.candidate[stale] = NO_CANDIDATE;
            }
            best = least(&self.candidate.as_chunks().0[..rows]).min(with_before.min(with_after));
            self.candidate[before] = with_before;
            self.candidate[at] = with_after;
            count -= 1;
        }
        count
    }
}

#[inline(always)]
fn least(rows: &[[u32; 4]]) -> u32 {
    let [mut a, mut b, mut c, mut d] = [NO_CANDIDATE; 4];
    for row in rows {
        [a, b, c, d] = [a.min(row[0]), b.min(row[1]), c.min(row[2]), d.min(row[3])];
    }
    a.min(b).min(c.min(d))
}
