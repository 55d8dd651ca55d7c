//! Follows the recorded usage from request to request, and explains each rise and each fall.
//!
//! A rise is the new items, their hidden reasoning, or something that the file does not hold. A fall is reasoning that
//! the provider dropped, or else an edit that the host made and did not record. Both hold for every policy, so one
//! that edits nothing costs what no pruning does.

use std::ops::Range;

use typed_index_collections::TiVec;

use super::scale::fit_scale;
use crate::cost::SUMMARY_TOKENS;
use crate::replay::pieces::PieceIndex;
use crate::replay::recording::{RecordedRequest, RecordedSummary};
use crate::transcript::{IndexRange, ItemIndex, PartKind, Role, Transcript};

/// One step's tokens can differ from the usual scale by this share, and by this many tokens of framing.
const NOISE_SHARE: f64 = 0.25;
const NOISE_TOKENS: f64 = 200.0;
/// A smaller rise than this is put down to the step's own items.
const LEAST_UNRECORDED_TOKENS: f64 = 500.0;
/// A smaller fall than this is left for the next steps to even out.
const LEAST_CLEARED_TOKENS: f64 = 2000.0;
/// An item keeps this share of its size, however little the usage rose.
const LEAST_SHARE: f64 = 0.1;

/// What the provider counted for one piece, and for how long. The times are boundaries.
#[derive(Clone, Copy)]
pub struct Weight {
    pub tokens: f64,
    /// From here on the provider no longer reads it, whatever is sent.
    pub dropped_at: usize,
    /// For an unrecorded piece: where a recorded compaction took it out.
    pub compacted_at: usize,
}

impl Weight {
    fn new(tokens: f64) -> Self {
        Self { tokens, dropped_at: usize::MAX, compacted_at: usize::MAX }
    }
}

#[derive(Default)]
pub struct Sizes {
    /// The provider's tokens for each of ours, in a usual step.
    pub scale: f64,
    /// The provider's tokens for the system prompt and the tools.
    pub overhead: f64,
    /// The largest request that the host sent.
    pub peak: f64,
    /// Those of the items, and then those of the `unrecorded` pieces.
    pub weights: TiVec<PieceIndex, Weight>,
    /// What the provider counted and the file does not hold, by the item that each piece stands before.
    pub unrecorded: Vec<ItemIndex>,
}

impl Sizes {
    /// Also gives each recorded summary its size. `overhead` is what the file itself holds of the system prompt and tools.
    /// Unless the usage `fits_messages`, it is that of other requests, and its rises and falls are not followed.
    pub fn fit(
        requests: &mut [RecordedRequest],
        transcript: &Transcript,
        is_sent: &TiVec<ItemIndex, bool>,
        overhead: f64,
        fits_messages: bool,
    ) -> Self {
        let fitted = fit_scale(requests, transcript);
        let follows_usage = fitted.is_some() && fits_messages;
        let scale = fitted.unwrap_or(1.0);
        let weights = transcript.items.keys().map(|it| Weight::new(transcript.part(it).size.tokens as f64 * scale));
        let sizes = Self { scale, overhead, weights: weights.collect(), ..Self::default() };
        let mut follower =
            Follower { transcript, sizes, sent: Vec::new(), sent_tokens: 0.0, fresh: Vec::new(), summary: 0.0, now: 0 };

        let mut next_item = ItemIndex(0);
        let mut hidden_output = 0.0;
        let mut has_overhead = false;
        for request in requests.iter_mut().filter(|request| !request.is_side) {
            follower.now = request.boundary;
            follower.fresh.extend((next_item..request.reply.start).each().filter(|&item| is_sent[item]));
            next_item = request.reply.start;
            if let Some(summary) = &request.summary {
                follower.compact(summary);
            }
            if let Some(usage) = request.usage {
                let unexplained = usage.context() - follower.size();
                if !has_overhead {
                    follower.sizes.overhead = (overhead + unexplained).max(0.0);
                    has_overhead = true;
                } else if request.summary.is_some() {
                    follower.summary = (follower.summary + unexplained).max(0.0);
                }
                if follows_usage {
                    follower.follow(usage.context(), hidden_output, next_item);
                }
            }
            if let Some(summary) = &mut request.summary {
                summary.tokens = follower.summary;
            }
            follower.end_request();
            hidden_output = request.usage.map_or(0.0, |usage| usage.output) - follower.tokens_in(&request.reply);
        }
        Self { peak: follower.sizes.peak + follower.sizes.overhead, ..follower.sizes }
    }
}

/// The request that the host sent, as far as the session has been followed.
struct Follower<'a> {
    transcript: &'a Transcript,
    /// Its `peak` is without the overhead.
    sizes: Sizes,
    /// What the request shares with the one before, oldest first.
    sent: Vec<PieceIndex>,
    sent_tokens: f64,
    /// The items that are new in it.
    fresh: Vec<ItemIndex>,
    summary: f64,
    now: usize,
}

impl Follower<'_> {
    fn size(&self) -> f64 {
        self.sizes.overhead + self.summary + self.sent_tokens + self.fresh_tokens()
    }

    fn fresh_tokens(&self) -> f64 {
        self.fresh.iter().map(|&item| self.tokens_of(item)).sum()
    }

    fn tokens_of(&self, item: ItemIndex) -> f64 {
        self.sizes.weights[PieceIndex::of_whole(item)].tokens
    }

    fn tokens_in(&self, items: &Range<ItemIndex>) -> f64 {
        items.each().map(|item| self.tokens_of(item)).sum()
    }

    /// `None` for an unrecorded piece.
    fn item_of(&self, piece: PieceIndex) -> Option<ItemIndex> {
        Some(ItemIndex(piece.0)).filter(|&item| item < self.transcript.end())
    }

    fn is_reasoning(&self, item: ItemIndex) -> bool {
        matches!(self.transcript.part(item).kind, PartKind::Reasoning(_))
    }

    /// Takes the dropped pieces out of `sent`, and sums the rest.
    fn recount(&mut self) {
        let weights = &self.sizes.weights;
        self.sent.retain(|&piece| weights[piece].dropped_at > self.now);
        self.sent_tokens = self.sent.iter().map(|&piece| weights[piece].tokens).sum();
    }

    fn end_request(&mut self) {
        self.sizes.peak = self.sizes.peak.max(self.size() - self.sizes.overhead);
        self.sent_tokens += self.fresh_tokens();
        self.sent.extend(self.fresh.drain(..).map(PieceIndex::of_whole));
    }

    fn compact(&mut self, summary: &RecordedSummary) {
        let summarised = self.transcript.head_end..summary.kept_from;
        self.fresh.retain(|item| !summarised.contains(item));
        for piece in std::mem::take(&mut self.sent) {
            match self.item_of(piece) {
                Some(item) if summarised.contains(&item) => {}
                Some(_) => self.sent.push(piece),
                None => self.sizes.weights[piece].compacted_at = self.now,
            }
        }
        self.recount();
        let counted = crate::tokens::count(&summary.text) as f64 * self.sizes.scale;
        self.summary = if counted > 0.0 { counted } else { SUMMARY_TOKENS };
    }

    /// Brings the request to the `recorded` size. `hidden_output` is what the last reply had beyond what the file shows.
    fn follow(&mut self, recorded: f64, hidden_output: f64, end: ItemIndex) {
        if self.size() > recorded {
            self.explain_fall(recorded);
        }
        let unexplained = recorded - self.size();
        if let Some(&reasoning) = self.fresh.iter().find(|&&item| self.is_reasoning(item)) {
            self.sizes.weights[PieceIndex::of_whole(reasoning)].tokens += unexplained.min(hidden_output).max(0.0);
        }

        let (fresh, unexplained) = (self.fresh_tokens(), recorded - self.size());
        if unexplained > fresh * NOISE_SHARE + LEAST_UNRECORDED_TOKENS {
            self.sizes.unrecorded.push(end);
            self.sent_tokens += unexplained;
            self.sent.push(self.sizes.weights.push_and_get_key(Weight::new(unexplained)));
        } else if fresh > 0.0 {
            let share = (1.0 + unexplained / fresh).max(LEAST_SHARE);
            for &item in &self.fresh {
                self.sizes.weights[PieceIndex::of_whole(item)].tokens *= share;
            }
        }
    }

    /// Takes out of the request what the provider no longer counted.
    fn explain_fall(&mut self, recorded: f64) {
        // Some providers never read reasoning again, and others only until the next ask.
        let mut excess = self.size() - recorded;
        for &item in &self.fresh {
            if self.is_reasoning(item) {
                let weight = &mut self.sizes.weights[PieceIndex::of_whole(item)];
                let unread = excess.min(weight.tokens);
                weight.tokens -= unread;
                excess -= unread;
            }
        }
        // Without an ask, a small rise is more likely a result that the host cut short.
        let has_ask = self.fresh.iter().any(|&item| self.transcript.items[item].role == Role::User);
        if excess > self.fresh_tokens() * if has_ask { NOISE_SHARE } else { 1.0 } + NOISE_TOKENS {
            excess -= self.drop_reasoning(excess);
        }
        if excess > self.fresh_tokens() + LEAST_CLEARED_TOKENS {
            self.clear_oldest(excess);
        }
    }

    /// Drops up to `excess` tokens of reasoning, recorded or not, if that explains much of the fall. Says how many went.
    fn drop_reasoning(&mut self, excess: f64) -> f64 {
        let may_go = |piece: &PieceIndex| self.item_of(*piece).is_none_or(|item| self.is_reasoning(item));
        let candidates: Vec<PieceIndex> = self.sent.iter().copied().filter(may_go).collect();
        let weights = &mut self.sizes.weights;
        if candidates.iter().map(|&piece| weights[piece].tokens).sum::<f64>() < excess / 2.0 {
            return 0.0;
        }
        // The newest goes first, since whatever is older has outlasted an earlier fall.
        let mut dropped = 0.0;
        for &piece in candidates.iter().rev() {
            if dropped + weights[piece].tokens / 2.0 > excess {
                break;
            }
            dropped += weights[piece].tokens;
            weights[piece].dropped_at = self.now;
        }
        self.recount();
        dropped
    }

    /// The file does not say what the host took out. Hosts clear the oldest results first.
    fn clear_oldest(&mut self, mut excess: f64) {
        for only_results in [true, false] {
            for &piece in &self.sent {
                let item = self.item_of(piece);
                let is_result = item.is_some_and(|item| self.transcript.part(item).kind == PartKind::Result);
                let is_head = item.is_some_and(|item| item < self.transcript.head_end);
                let weight = &mut self.sizes.weights[piece];
                if is_result == only_results && !is_head && weight.tokens <= excess && excess > NOISE_TOKENS {
                    excess -= weight.tokens;
                    weight.dropped_at = self.now;
                }
            }
        }
        self.recount();
    }
}
