//! Stage 3: whether to make a batch at this boundary, and why. It changes nothing, and returns what is to change.

use super::batch::Batch;
use super::draft::Draft;
use super::edits::Reason;
use super::situation::Situation;
use super::{fit, propose, timing};
use crate::cost::{REGROWTH_FACTOR, Rates, RegrowthFloor, SMALLEST_GAIN_TOKENS};
use crate::transcript::ItemIndex;

pub enum Decision {
    /// What could have gone is sent once more. `rents` is what that costs for each entry.
    Wait { rents: Vec<f64>, asks_for_note: bool },
    /// A batch was due. There is none if it would have freed nothing.
    Try { batch: Option<Batch>, outcome: LastTry },
}

/// What the last batch that was tried means for the next.
#[derive(Debug, Clone, Copy, Default)]
pub struct LastTry {
    /// After a batch that freed little, another would free as little. So the request must first grow.
    pub floor: RegrowthFloor,
    /// Whether it left the request near its limit.
    pub is_crowded: bool,
}

/// The items before `first_new` were in the last request.
pub fn decide(situation: Situation, first_new: ItemIndex, may_ask_for_note: bool) -> Decision {
    let mut draft = propose::propose(situation);
    if situation.is_at_limit() {
        fit::fit_within_limits(&mut draft);
        return try_batch(&draft, Reason::Limit);
    }
    if situation.awaits_reply() && draft.total_saving() >= least_saving(&situation) {
        if situation.is_cold() {
            return try_batch(&draft, Reason::ColdCache);
        }
        if situation.is_near_dearer_tier() {
            return try_batch(&draft, Reason::PriceTier);
        }
        let may_pay = situation.has_regrown() && !is_too_short_to_pay_back(&situation, 0);
        if may_pay && let Some(place) = timing::paid_from(&draft, first_new) {
            draft.keep_before(place);
            return try_batch(&draft, Reason::RentPaid);
        }
    }
    let read_price = Rates::for_timing(&situation.settings.profile, situation.request_tokens()).read;
    let requests = situation.pace.requests_unbilled() as f64;
    Decision::Wait {
        rents: draft.places().map(|place| draft.saving(place) * read_price * requests).collect(),
        asks_for_note: may_ask_for_note && situation.note_schedule.wants_note(&draft, first_new),
    }
}

fn try_batch(draft: &Draft, reason: Reason) -> Decision {
    let situation = &draft.situation;
    let Situation { room, policy, last_try, .. } = *situation;
    let batch = Batch::write(draft, reason);
    let (size, size_after) = (situation.size(), batch.layout.size() - room.system_text);
    let freed = size - size_after;
    let helps = freed.tokens > 0
        || (freed.images > 0 && size.images > room.soft.images)
        || (freed.bytes > 0 && size.bytes > room.soft.bytes);

    let (before, gain) = (situation.request_tokens() as f64, freed.tokens as f64);
    let is_poor = gain < before * policy.poor_batch_share && freed.images == 0;
    let floor = is_poor.then(|| RegrowthFloor::after(before, gain.max(SMALLEST_GAIN_TOKENS), REGROWTH_FACTOR));
    let is_crowded =
        size_after.tokens > room.soft.scaled(policy.crowded_share).tokens && (helps || last_try.is_crowded);
    Decision::Try { batch: helps.then_some(batch), outcome: LastTry { floor: floor.unwrap_or_default(), is_crowded } }
}

/// The fewest tokens that a batch must save to be worth making at all.
pub fn least_saving(situation: &Situation) -> f64 {
    let Situation { settings, policy, room, .. } = situation;
    let (smallest, largest) = policy.least_saving_base_tokens;
    // Under a small limit, the smallest base could be more than any batch can save.
    let base = settings.recent_tokens.clamp(smallest.min(room.whole.tokens / 8), largest);
    let share = if situation.is_cold() { policy.least_saving_share_when_cold } else { policy.least_saving_share };
    (base as f64 * share).max(1.0)
}

/// Whether the session is likely to end before a batch has earned its price back. With no cache, a batch has no price.
/// `tokens_ahead` asks this of the session when it is so much longer.
pub fn is_too_short_to_pay_back(situation: &Situation, tokens_ahead: usize) -> bool {
    let Situation { past, settings, policy, .. } = situation;
    // What counts as short shrinks with the window, and with how little the caller wants kept.
    let scaled_down = settings.recent_tokens.saturating_mul(4).min(settings.profile.context_window / 4);
    let session_tokens = past.tokens_since(past.head_end()) + tokens_ahead;
    let is_short = session_tokens < policy.short_session_tokens.min(scaled_down);
    is_short && Rates::for_timing(&settings.profile, situation.request_tokens()).rewrite() > 0.0
}
