//! Stage 6: says how much of the request the next batch will leave alone.
//!
//! A breakpoint cache can read back only a prefix that an earlier request marked. So the planner promises in advance
//! where its next edit will start, the caller puts a breakpoint there, and the batch keeps that promise.

use super::batch::Batch;
use super::digest_budget::DigestBudget;
use super::entry::Entry;
use super::layout::Layout;
use super::policy::{Folding, Policy};
use super::situation::Situation;
use crate::transcript::ItemIndex;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Anchor {
    /// Only the head stays: the next batch will rewrite the digest.
    AfterHead,
    /// The next batch will add a chapter.
    AfterDigest,
    /// The next batch will only evict, from this item on.
    Before(ItemIndex),
}

impl Anchor {
    pub fn at_start(policy: &Policy) -> Self {
        match policy.folding {
            Folding::InEveryBatch => Self::AfterHead,
            Folding::WhenCrowded => Self::Before(ItemIndex(0)),
        }
    }

    /// The anchor for the request that `situation` describes.
    pub fn next(situation: &Situation) -> Self {
        let layout = situation.layout;
        if situation.policy.folding == Folding::WhenCrowded && !situation.last_try.is_crowded {
            let will_go =
                |entry: &&Entry| (entry.is_evicted_when_old() && !entry.is_protected) || entry.goes_with_next_batch();
            let first_to_go = layout.entries.iter().find(will_go);
            Self::Before(first_to_go.map_or(situation.past.boundary.item, |entry| entry.item))
        } else if next_fold_rewrites_digest(situation) {
            Self::AfterHead
        } else {
            Self::AfterDigest
        }
    }

    /// A fold changes everything after the digest, so it must wait until the anchor has moved back there.
    pub fn allows_folding(self) -> bool {
        !matches!(self, Self::Before(_))
    }

    /// Whether this anchor stands among the items, and the batch changes nothing before it.
    pub fn survives(self, batch: &Batch, layout_before: &Layout) -> bool {
        matches!(self, Self::Before(item) if batch.first_change(layout_before) >= Some(item))
    }
}

/// The old chapters are rewritten when that is worth its price, or when another might not fit beside them.
fn next_fold_rewrites_digest(situation: &Situation) -> bool {
    let (layout, budget) = (situation.layout, DigestBudget::new(situation));
    let may_not_fit = layout.digest.size().tokens + layout.tokens_of_next_chapter() > budget.most_tokens;
    may_not_fit || budget.is_worth_shrinking(&layout.digest, false)
}
