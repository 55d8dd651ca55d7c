//! Stage 3: whether to make a batch at this boundary, and why. It changes nothing, and returns what is to change.

use super::batch::Batch;
use super::draft::Draft;
use super::edits::Reason;
use super::situation::Situation;
use super::timing::{self, Terms};
use super::{fit, propose};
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
    if let Some(item) = situation.requested_fold(first_new) {
        // At a limit the batch may have to take more than was asked for.
        let reason = if situation.is_at_limit() { Reason::Limit } else { Reason::Requested };
        return try_batch(propose::fold_before(situation, item), reason);
    }
    let mut draft = propose::propose(situation);
    if situation.is_at_limit() {
        return try_batch(draft, Reason::Limit);
    }
    let terms = Terms::of(&draft);
    let is_worth_making = |saving: f64| saving >= least_saving(&situation, terms.leaves_tier);
    if situation.awaits_reply() && is_worth_making(terms.saving) && (terms.leaves_tier || !is_too_soon(&situation, 0)) {
        if situation.is_cold() {
            return try_batch(draft, Reason::ColdCache);
        }
        if (terms.leaves_tier || situation.has_regrown())
            && let Some(place) = timing::paid_from(&draft, terms, first_new)
            && is_worth_making(draft.places().skip(place.0).map(|place| draft.saving(place)).sum())
        {
            draft.keep_before(place);
            return try_batch(draft, if terms.leaves_tier { Reason::PriceTier } else { Reason::RentPaid });
        }
    }
    let requests = situation.pace.requests_unbilled() as f64;
    Decision::Wait {
        rents: draft.places().map(|place| draft.saving(place) * terms.rent * requests).collect(),
        asks_for_note: may_ask_for_note && situation.note_schedule.wants_note(&draft, first_new),
    }
}

fn try_batch(mut draft: Draft, reason: Reason) -> Decision {
    let situation = draft.situation;
    let Situation { room, policy, last_try, .. } = situation;
    propose::evict_brief(&mut draft);
    if reason == Reason::Limit {
        fit::fit_within_limits(&mut draft);
    }
    let batch = Batch::write(&draft, reason);
    let (size, size_after) = (situation.size(), batch.layout.size() - room.system_text);
    let freed = size - size_after;
    let helps = freed.tokens > 0
        || (freed.images > 0 && size.images > room.soft.images)
        || (freed.bytes > 0 && size.bytes > room.soft.bytes);

    let (before, gain) = (situation.request_tokens() as f64, freed.tokens as f64 * room.scale);
    let was_all_that_could_go = reason != Reason::Requested;
    let is_poor = was_all_that_could_go && gain < before * policy.poor_batch_share && freed.images == 0;
    let floor = is_poor.then(|| RegrowthFloor::after(before, gain.max(SMALLEST_GAIN_TOKENS), REGROWTH_FACTOR));
    let is_crowded =
        size_after.tokens > room.soft.scaled(policy.crowded_share).tokens && (helps || last_try.is_crowded);
    Decision::Try { batch: helps.then_some(batch), outcome: LastTry { floor: floor.unwrap_or_default(), is_crowded } }
}

/// The fewest tokens that a batch must save to be worth making at all. The model will read some of them again.
pub fn least_saving(situation: &Situation, leaves_tier: bool) -> f64 {
    let Situation { settings, policy, .. } = situation;
    let has_no_cache = Rates::for_timing(&settings.profile, situation.request_tokens()).rewrite() == 0.0;
    let least = if situation.is_cold() || has_no_cache || leaves_tier {
        policy.least_cheap_saving_tokens
    } else if situation.begins_ask() {
        policy.least_saving_tokens_at_ask
    } else {
        policy.least_saving_tokens
    };
    (situation.in_proportion(least) + situation.usual_reread_tokens()).max(1) as f64
}

/// Whether the session is too short for one more batch. `tokens_ahead` asks this of it when it is so much longer.
pub fn is_too_soon(situation: &Situation, tokens_ahead: usize) -> bool {
    let Situation { settings, policy, tally, room, .. } = situation;
    let tokens = tally.tokens + tokens_ahead as f64 * room.scale;
    tokens <= (tally.batches + 1) as f64 * policy.tokens_per_batch as f64 * settings.proportion
}
