//! Whether a batch pays while the cache is warm. This is the rent-or-buy problem.
//!
//! Keeping a token that could go costs a cache read on every request: the rent. Removing it makes the provider cache
//! everything after it anew: the price. Nobody knows how long the session will last, so the batch is made once the
//! rent paid so far, plus that of the next few requests, is above the price with its margin.

use super::anchor::Anchor;
use super::digest_budget::DigestBudget;
use super::draft::{Action, Draft};
use super::layout::Place;
use super::situation::Situation;
use crate::cost::{Rates, Stretch, best_cut};
use crate::models::{CacheKind, Profile};
use crate::transcript::{ItemIndex, PartKind, Signature};

/// The place from which the draft has paid for itself, if there is one.
/// The items before `first_new` were in the last request, and so are cached.
#[inline(never)]
pub fn paid_from(draft: &Draft, first_new: ItemIndex) -> Option<Place> {
    best_cut(stretches(draft, first_new)).map(Place)
}

/// Whether the whole draft, which saves `saving` tokens, will have paid after so many more requests of this growth.
#[inline(never)]
pub fn will_have_paid(draft: &Draft, first_new: ItemIndex, saving: f64, requests: f64, growth: f64) -> bool {
    let Situation { past, settings, policy, layout, .. } = draft.situation;
    let after_head = stretches(draft, first_new).skip(layout.place_of(past.head_end()).0);
    let shortfall: f64 = after_head.map(|stretch| stretch.cost - stretch.benefit).sum();
    // As much becomes old as is added, and on average it pays rent for half of the requests.
    let token_requests = saving * requests + growth * requests * (requests / 2.0 + policy.requests_ahead);
    shortfall <= token_requests * Rates::for_timing(&settings.profile, draft.situation.request_tokens()).read
}

/// For each entry, what the draft gains on it, and what it costs if the cache breaks before it.
fn stretches(draft: &Draft, first_new: ItemIndex) -> impl DoubleEndedIterator<Item = Stretch> + ExactSizeIterator {
    let Situation { settings, policy, .. } = draft.situation;
    let rates = Rates::for_timing(&settings.profile, draft.situation.request_tokens());
    let only_start = where_cache_breaks(draft);

    draft.places().map(move |place| {
        let (entry, action) = (&draft.entries()[place], &draft.actions[place]);
        // An item that is new in this request must be written to the cache with or without a batch.
        let mut recached_tokens = if entry.item < first_new { draft.tokens_after(place) } else { 0 };
        if only_start == Some(place) {
            recached_tokens += recached_digest_tokens(draft);
        }
        let price = recached_tokens as f64 * rates.rewrite() + rethought_tokens(draft, place) as f64 * rates.output;
        let rent_ahead = draft.saving(place) * rates.read * policy.requests_ahead;
        Stretch {
            benefit: if draft.keeps(place) { 0.0 } else { entry.rent + rent_ahead },
            cost: price * policy.price_margin,
            can_start: only_start.map_or(matches!(action, Action::Evict), |start| start == place),
        }
    })
}

/// The place from which the cache is lost, however much of the draft is carried out.
/// `None` means that it is lost only from the first edit on, so that a batch may start at any eviction.
fn where_cache_breaks(draft: &Draft) -> Option<Place> {
    let Situation { past, settings, layout, anchor, .. } = draft.situation;
    if draft.has_folds() {
        // The new chapter comes before all that stays.
        return Some(layout.place_of(past.head_end()));
    }
    if settings.profile.cache.kind != CacheKind::Breakpoint {
        return None;
    }
    let breakpoint = match anchor {
        Anchor::Before(item) => layout.place_of(item),
        Anchor::AfterHead | Anchor::AfterDigest => Place(0),
    };
    Some(breakpoint.min(draft.first_change()?))
}

/// When a fold also shrinks the old chapters, what is left of them must be cached anew.
fn recached_digest_tokens(draft: &Draft) -> usize {
    let digest = &draft.situation.layout.digest;
    if !draft.has_folds() || draft.situation.anchor != Anchor::AfterHead {
        return 0;
    }
    let budget = DigestBudget::new(&draft.situation);
    digest.size().tokens.saturating_sub(digest.excess_tokens(&budget.for_old_chapters(budget.most_tokens)))
}

/// The model thinks again what it loses in the middle of an ask. Earlier thinking it would mostly have ignored.
fn rethought_tokens(draft: &Draft, place: Place) -> usize {
    let Situation { past, settings, .. } = draft.situation;
    let item = draft.entries()[place].item;
    let is_current = item >= past.boundary.ask.start;
    let is_voided = draft.keeps(place) && is_bound_reasoning(&settings.profile, past.item(item).kind);
    if is_current && is_voided { past.tokens_of(item) } else { 0 }
}

/// Whether this is reasoning that the model loses when anything before it is edited.
pub fn is_bound_reasoning(profile: &Profile, kind: PartKind) -> bool {
    matches!(kind, PartKind::Reasoning(signature) if signature != Signature::None) && profile.bound_reasoning
}
