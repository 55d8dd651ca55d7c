//! Stage 3: whether to make the drafted batch at this boundary, and why. It changes nothing.

use super::draft::Draft;
use super::edits::Reason;
use super::layout::Place;
use super::situation::Situation;
use super::timing;
use crate::cost::Rates;
use crate::transcript::ItemIndex;

/// Why a batch is made now.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Decision {
    /// The request would be too large without it.
    Limit,
    /// The cache has expired, so the edit is free.
    ColdCache,
    /// It keeps the request out of a dearer price tier.
    PriceTier,
    /// The part of the draft from this place on costs more to keep, in rent paid and expected, than to remove.
    RentPaid { from: Place },
}

impl Decision {
    pub fn reason(self) -> Reason {
        match self {
            Self::Limit => Reason::Limit,
            Self::ColdCache => Reason::ColdCache,
            Self::PriceTier => Reason::PriceTier,
            Self::RentPaid { .. } => Reason::RentPaid,
        }
    }
}

/// The items before `first_new` were in the last request.
pub fn decide(draft: &Draft, first_new: ItemIndex) -> Option<Decision> {
    let situation = &draft.situation;
    if situation.is_at_limit() {
        return Some(Decision::Limit);
    }
    if !situation.awaits_reply() {
        return None;
    }
    let saving: f64 = draft.places().map(|place| draft.saving(place)).sum();
    if saving < least_saving(situation) {
        return None;
    }
    if situation.is_cold() {
        return Some(Decision::ColdCache);
    }
    if situation.is_near_dearer_tier() {
        return Some(Decision::PriceTier);
    }
    if !situation.has_regrown() || is_too_short_to_pay_back(situation, 0) {
        return None;
    }
    timing::paid_from(draft, first_new).map(|from| Decision::RentPaid { from })
}

/// The fewest tokens that a batch must save to be worth making at all.
pub fn least_saving(situation: &Situation) -> f64 {
    let Situation { settings, policy, .. } = situation;
    let (smallest, largest) = policy.least_saving_base_tokens;
    // Under a small limit, the smallest base could be more than any batch can save.
    let base = settings.recent_tokens.clamp(smallest.min(settings.limits.tokens / 8), largest);
    let share = if situation.is_cold() { policy.least_saving_share_when_cold } else { policy.least_saving_share };
    (base as f64 * share).max(1.0)
}

/// Whether the session is likely to end before a batch has earned its price back. With no cache, a batch has no price.
/// `tokens_ahead` asks this of the session when it is so much longer.
pub fn is_too_short_to_pay_back(situation: &Situation, tokens_ahead: usize) -> bool {
    let Situation { transcript, boundary, settings, policy, .. } = situation;
    // What counts as short shrinks with the window, and with how little the caller wants kept.
    let scaled_down = settings.recent_tokens.saturating_mul(4).min(settings.profile.context_window / 4);
    let session_tokens = transcript.tokens_in(transcript.head_end..boundary.item) + tokens_ahead;
    let is_short = session_tokens < policy.short_session_tokens.min(scaled_down);
    is_short && Rates::for_timing(&settings.profile, situation.request_tokens()).rewrite() > 0.0
}
