//! How much of each text the report holds: all of it, unless the session's texts together are over the budget.

use typed_index_collections::TiVec;

use super::text_of;
use crate::replay::pieces::{Origin, PieceIndex, PieceStore};
use crate::replay::recording::Recording;
use crate::replay::walk::Run;
use crate::text::cut_before;

/// About how many bytes of a session's text the report holds.
const TEXT_BUDGET: usize = 6_000_000;
/// Even in a huge session, this much shows what a piece is.
const SHORTEST_EXCERPT: usize = 40;
/// A chapter, and a call with a missed quote, are what a reader comes to see. They may be this many times as long.
const FAVOUR: usize = 16;

/// The bytes to keep of each piece's text. The longest texts are cut first, all to the same length.
pub fn lengths(recording: &Recording, pieces: &PieceStore, runs: &[(&str, Run)]) -> TiVec<PieceIndex, usize> {
    let text = |piece| text_of(&recording.transcript, piece);
    // Each text is made again when it is needed, so that they are never all in memory at once.
    let mut lengths: TiVec<PieceIndex, usize> = pieces.all.iter().map(|piece| text(piece).len()).collect();
    let mut weights: TiVec<PieceIndex, usize> =
        pieces.all.iter().map(|piece| if piece.origin == Origin::Chapter { FAVOUR } else { 1 }).collect();
    for (_, run) in runs.iter().filter(|(_, run)| !run.views.is_empty()) {
        for line in run.misses.iter().flat_map(|miss| &miss.lines) {
            weights[PieceIndex::of_whole(line.call)] = FAVOUR;
        }
    }

    let longest = longest_that_fits(|longest| {
        let kept = lengths.iter().zip(&weights).map(|(&length, weight)| length.min(longest * weight) as u64);
        kept.sum::<u64>() <= TEXT_BUDGET as u64
    });
    for (index, length) in lengths.iter_mut_enumerated() {
        if *length > longest * weights[index] {
            *length = cut_before(&text(&pieces[index]), longest * weights[index]);
        }
    }
    lengths
}

/// A binary search between the shortest excerpt and the whole budget.
fn longest_that_fits(fits: impl Fn(usize) -> bool) -> usize {
    let (mut low, mut high) = (SHORTEST_EXCERPT, TEXT_BUDGET);
    while low < high {
        let middle = (low + high).div_ceil(2);
        if fits(middle) {
            low = middle;
        } else {
            high = middle - 1;
        }
    }
    low
}
