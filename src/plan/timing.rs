//! Whether a batch pays while the cache is warm. This is the rent-or-buy problem.
//!
//! Keeping a token that could go costs a cache read on every request: the rent. Removing it makes the provider cache
//! everything after it anew, and the model read some of it again: the price.
//! Nobody knows how long the session will last, so the batch is made once the
//! rent paid so far, plus that of the next few requests, is above the price with its margin.

use super::anchor::Anchor;
use super::digest_budget::DigestBudget;
use super::draft::{Action, Draft};
use super::layout::Place;
use super::situation::Situation;
use crate::cost::{Rates, Stretch, best_cut};
use crate::models::{CacheKind, Profile};
use crate::transcript::{ItemIndex, PartKind, Signature};

/// Our count is an estimate, so a request is priced as if it were this much larger.
const TIER_MARGIN: f64 = 20.0 / 19.0;

/// The prices that a draft is judged by.
#[derive(Clone, Copy)]
pub struct Terms {
    /// About how many tokens the draft saves.
    pub saving: f64,
    /// What each of them costs on every request. It includes what they add to the others' price by raising their tier.
    pub rent: f64,
    /// The rates of the request after the batch.
    rates: Rates,
    /// Whether the batch would bring the request into a cheaper tier.
    pub leaves_tier: bool,
}

impl Terms {
    pub fn of(draft: &Draft) -> Self {
        let (situation, saving) = (&draft.situation, draft.total_saving());
        let left = situation.size().tokens.saturating_sub(saving as usize);
        let now = rates_for(situation, situation.size().tokens);
        // It has left a tier only if it stays out once the model has read again what it needs.
        let rates = rates_for(situation, left + situation.usual_reread_tokens().min(saving as usize));
        let left_in_all = situation.room.request_tokens(left) as f64 / situation.room.scale;
        let usual_growth = situation.tally.tokens / situation.room.scale / (situation.past.request + 1) as f64;
        let surcharge =
            (now.read - rates.read).max(0.0) * left_in_all + (now.write - rates.write).max(0.0) * usual_growth;
        Self { saving, rent: now.read + surcharge / saving.max(1.0), rates, leaves_tier: surcharge > 0.0 }
    }
}

/// The rates of a request whose messages have so many tokens.
fn rates_for(situation: &Situation, tokens: usize) -> Rates {
    let request_tokens = situation.room.request_tokens(tokens) as f64 * TIER_MARGIN;
    Rates::for_timing(&situation.settings.profile, request_tokens as usize)
}

/// Whether a shorter request could have lower prices.
pub fn is_in_dearer_tier(situation: &Situation) -> bool {
    rates_for(situation, situation.size().tokens) != rates_for(situation, 0)
}

/// Whether the request enters a dearer tier if it grows by so many tokens.
pub fn nears_dearer_tier(situation: &Situation, growth: usize) -> bool {
    let tokens = situation.size().tokens;
    rates_for(situation, tokens + growth) != rates_for(situation, tokens)
}

/// The place from which the draft has paid for itself, if there is one.
/// The items before `first_new` were in the last request, and so are cached.
pub fn paid_from(draft: &Draft, terms: Terms, first_new: ItemIndex) -> Option<Place> {
    let place = best_cut(stretches(draft, terms, first_new))?;
    let cost = stretches(draft, terms, first_new).skip(place).map(|stretch| stretch.cost).sum();
    can_afford(&draft.situation, terms, cost, 0.0).then_some(Place(place))
}

/// Whether the loss is bearable if the session ends right after the batch. `cost` is the price with its margin, and
/// `bill_ahead` is what the session will have cost on top of its bill so far. Both are reckoned on our tokens.
fn can_afford(situation: &Situation, terms: Terms, cost: f64, bill_ahead: f64) -> bool {
    let bill = situation.tally.bill / situation.room.scale + bill_ahead;
    terms.leaves_tier || cost / margin(situation) <= bill * situation.policy.most_price_share
}

/// Whether the whole draft will have paid after so many more requests of this growth.
pub fn will_have_paid(draft: &Draft, terms: Terms, first_new: ItemIndex, requests: f64, growth: f64) -> bool {
    let Situation { past, policy, layout, .. } = draft.situation;
    let after_head = stretches(draft, terms, first_new).skip(layout.place_of(past.head_end()).0);
    let (cost, benefit) = after_head.fold((0.0, 0.0), |(cost, benefit), it| (cost + it.cost, benefit + it.benefit));
    // As much becomes old as is added, and on average it pays rent for half of the requests.
    let token_requests = terms.saving * requests + growth * requests * (requests / 2.0 + policy.requests_ahead);
    let bill_ahead = requests * (draft.situation.size().tokens as f64 * terms.rates.read + growth * terms.rates.write);
    cost - benefit <= token_requests * terms.rent && can_afford(&draft.situation, terms, cost, bill_ahead)
}

fn margin(situation: &Situation) -> f64 {
    if situation.begins_ask() { situation.policy.price_margin_at_ask } else { situation.policy.price_margin }
}

/// For each entry, what the draft gains on it, and what it costs if the cache breaks before it.
fn stretches(
    draft: &Draft,
    Terms { rent, rates, .. }: Terms,
    first_new: ItemIndex,
) -> impl DoubleEndedIterator<Item = Stretch> + ExactSizeIterator {
    let (policy, margin) = (draft.situation.policy, margin(&draft.situation));
    let only_start = where_cache_breaks(draft);

    draft.places().map(move |place| {
        let (entry, action) = (&draft.entries()[place], &draft.actions[place]);
        // An item that is new in this request must be written to the cache with or without a batch.
        let mut recached_tokens = if entry.item < first_new { draft.tokens_after(place) } else { 0 };
        if only_start == Some(place) {
            recached_tokens += recached_digest_tokens(draft);
        }
        // Wherever a batch starts, it reaches the last entry. So that one bears what every batch costs.
        let is_last = place.next() == draft.entries().next_key();
        let reread_tokens = if is_last { draft.situation.usual_reread_tokens() } else { 0 };
        let price = recached_tokens as f64 * rates.rewrite()
            + reread_tokens as f64 * rates.write
            + rethought_tokens(draft, place) as f64 * rates.output;
        let rent_ahead = draft.saving(place) * rent * policy.requests_ahead;
        Stretch {
            benefit: if draft.keeps(place) { 0.0 } else { entry.rent + rent_ahead },
            cost: price * margin,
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
    if is_current && is_voided { draft.entries()[place].size.tokens } else { 0 }
}

/// Whether this is reasoning that the model loses when anything before it is edited.
pub fn is_bound_reasoning(profile: &Profile, kind: PartKind) -> bool {
    matches!(kind, PartKind::Reasoning(signature) if signature != Signature::None) && profile.bound_reasoning
}
