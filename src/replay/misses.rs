//! Finds the missed quotes: replies that quote a line which was visible without pruning, and is not under a policy.

use std::ops::Range;

use typed_index_collections::TiVec;

use super::pieces::{PieceIndex, PieceStore};
use super::quotes::{QuoteIndex, Quotes};
use crate::transcript::{IndexRange, ItemIndex, Transcript};

/// A reply that quotes lines which its request did not hold.
pub struct Miss {
    pub request: usize,
    pub lines: Vec<NeededLine>,
}

impl Miss {
    /// The tokens that it would take to fetch the lines again.
    pub fn refetched_tokens(&self) -> f64 {
        self.lines.iter().map(|line| line.source_tokens).fold(0.0, f64::max)
    }
}

/// A line that a reply quotes, and that the model could see without pruning.
#[derive(Clone, Copy)]
pub struct NeededLine {
    pub quote: QuoteIndex,
    /// The call that quotes it.
    pub call: ItemIndex,
    /// The newest piece that showed it without pruning.
    pub source: PieceIndex,
    source_tokens: f64,
}

/// Where a quoted line was last seen.
#[derive(Clone, Copy, Default)]
struct Sighting {
    search: usize,
    piece: PieceIndex,
}

pub struct MissFinder<'a> {
    pub quotes: Quotes<'a>,
    /// The quoted lines that each piece shows. It is brought up to date with the store before each search.
    pub shown: TiVec<PieceIndex, Vec<QuoteIndex>>,
    transcript: &'a Transcript,
    /// The lines that the reply to each request needs. The first walk fills this in.
    needed: Vec<Vec<NeededLine>>,
    last_seen: TiVec<QuoteIndex, Sighting>,
    /// Searches are numbered from 1, so that `last_seen` never has to be cleared.
    search: usize,
}

impl<'a> MissFinder<'a> {
    pub fn new(transcript: &'a Transcript) -> Self {
        let quotes = Quotes::find(transcript);
        let last_seen = vec![Sighting::default(); quotes.lines.len()].into();
        Self { quotes, shown: TiVec::new(), transcript, needed: Vec::new(), last_seen, search: 0 }
    }

    /// Call it for each request in turn, and for the policy without pruning first.
    pub fn check(
        &mut self,
        request: usize,
        reply: Range<ItemIndex>,
        sent: &[PieceIndex],
        pieces: &PieceStore,
    ) -> Option<Miss> {
        if reply.each().any(|item| !self.quotes.made[item].is_empty()) {
            self.search_in(sent, pieces);
        }
        let is_first_walk = request == self.needed.len();
        if is_first_walk {
            self.needed.push(self.lines_seen_by(reply, pieces));
        }
        let is_missing = |line: &&NeededLine| self.piece_showing(line.quote).is_none();
        let lines: Vec<NeededLine> = self.needed[request].iter().filter(is_missing).copied().collect();
        if lines.is_empty() { None } else { Some(Miss { request, lines }) }
    }

    fn lines_seen_by(&self, reply: Range<ItemIndex>, pieces: &PieceStore) -> Vec<NeededLine> {
        let mut lines = Vec::new();
        for call in reply.each() {
            for &quote in &self.quotes.made[call] {
                if let Some(source) = self.piece_showing(quote) {
                    lines.push(NeededLine { quote, call, source, source_tokens: pieces[source].tokens });
                }
            }
        }
        lines
    }

    fn search_in(&mut self, sent: &[PieceIndex], pieces: &PieceStore) {
        for piece in (self.shown.next_key()..pieces.all.next_key()).each() {
            let mut shown = Vec::new();
            pieces.each_text(piece, self.transcript, &mut |text| self.quotes.find_in(text, &mut shown));
            self.shown.push(shown);
        }
        self.search += 1;
        for &piece in sent {
            for &quote in &self.shown[piece] {
                self.last_seen[quote] = Sighting { search: self.search, piece };
            }
        }
    }

    /// The newest piece in which the latest search found this line.
    fn piece_showing(&self, quote: QuoteIndex) -> Option<PieceIndex> {
        let sighting = self.last_seen[quote];
        if sighting.search == self.search { Some(sighting.piece) } else { None }
    }
}
