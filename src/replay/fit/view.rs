//! From what a policy sends to what the provider counts: less what was dropped on the way, and with what the file
//! does not hold. No policy gets to prune the latter, since we cannot know that it could.

use super::Sizes;
use crate::replay::pieces::{PieceIndex, PieceStore};
use crate::replay::recording::RecordedRequest;
use crate::replay::walk::SimulatedRequest;
use crate::transcript::ItemIndex;

pub struct ProviderView<'a> {
    sizes: &'a Sizes,
    /// The recorded compactions up to this boundary have taken their unrecorded pieces out of this policy's requests too.
    compacted_until: usize,
    /// The first boundary at which any piece is dropped.
    first_drop: usize,
    /// A summary has replaced the unrecorded pieces before this item.
    pub summarised_until: ItemIndex,
}

impl<'a> ProviderView<'a> {
    pub fn new(sizes: &'a Sizes) -> Self {
        let first_drop = sizes.weights.iter().map(|weight| weight.dropped_at).min().unwrap_or(usize::MAX);
        Self { sizes, first_drop, compacted_until: 0, summarised_until: ItemIndex(0) }
    }

    /// What is sent in place of `request`, as the provider counts it.
    pub fn of(
        &mut self,
        sending: SimulatedRequest,
        request: &RecordedRequest,
        pieces: &PieceStore,
    ) -> SimulatedRequest {
        let now = request.boundary;
        // They go with the next edit, so that no policy pays for a break of the cache that it did not make.
        if sending.is_batch || sending.is_summarised {
            self.compacted_until = now;
        }
        let mut unrecorded = self.unrecorded(now, request.reply.start).peekable();
        if now < self.first_drop && unrecorded.peek().is_none() {
            return sending;
        }
        let mut counted = Vec::with_capacity(sending.pieces.len());
        let mut anchor = sending.anchor.filter(|&anchor| anchor == 0);
        for (place, &piece) in sending.pieces.iter().enumerate() {
            let item = pieces.item(piece);
            while let Some((_, earlier)) = unrecorded.next_if(|(before, _)| item.is_some_and(|item| *before <= item)) {
                counted.push(earlier);
            }
            if self.sizes.weights.get(piece).is_none_or(|weight| weight.dropped_at > now) {
                counted.push(piece);
            }
            if sending.anchor == Some(place + 1) {
                anchor = Some(counted.len());
            }
        }
        counted.extend(unrecorded.map(|(_, piece)| piece));
        SimulatedRequest { pieces: counted, anchor, ..sending }
    }

    /// The unrecorded pieces of a request that ends before the item `end`, each with the item that it stands before.
    fn unrecorded(&self, now: usize, end: ItemIndex) -> impl Iterator<Item = (ItemIndex, PieceIndex)> {
        let Sizes { weights, unrecorded, .. } = self.sizes;
        let first = weights.len() - unrecorded.len();
        let so_far = unrecorded.iter().take_while(move |&&before| before <= end);
        so_far.enumerate().map(move |(index, &before)| (before, PieceIndex(first + index))).filter(
            move |&(before, piece)| {
                let weight = weights[piece];
                weight.dropped_at > now && weight.compacted_at > self.compacted_until && before > self.summarised_until
            },
        )
    }
}
