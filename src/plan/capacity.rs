//! How large the messages may be at a boundary.
//!
//! The caller's limits are for the whole request, in the provider's tokens. The planner can change only the messages
//! after the leading system text, and counts them in our tokens. `Capacity` is the limits translated for that.

use super::Settings;
use crate::cost::Calibration;
use crate::transcript::{Size, Transcript};

/// The fixed part is rounded up to this share of the limit, and to no more than `LARGEST_ROUNDING`.
const ROUNDING_SHARE: f64 = 1.0 / 64.0;
const LARGEST_ROUNDING: Size = Size { tokens: 2048, bytes: 16_384, images: 1 };

#[derive(Debug, Clone, Copy, Default)]
pub struct Capacity {
    /// The leading system text, exactly.
    pub system_text: Size,
    /// The system text and the overhead together, rounded up. Every past decision is taken again on each call, and
    /// without the rounding a date in the system prompt could change one.
    pub fixed_part: Size,
    /// What the limits leave beside `fixed_part`.
    pub limit: Size,
    /// `limit` without the rounding. It is used only as a last resort, and to say whether the request fits.
    pub exact_limit: Size,
    /// What the soft limits leave beside `fixed_part`. Past this a batch is forced.
    pub soft_limit: Size,
    /// Past this many tokens the request is about to enter a dearer price tier.
    pub tier_warning: Option<usize>,
}

impl Capacity {
    pub fn new(transcript: &Transcript, settings: &Settings, calibration: &Calibration) -> Self {
        let system_text = transcript.system_text;
        let rounding = settings.limits.scaled(ROUNDING_SHARE).zip(LARGEST_ROUNDING, usize::min);
        let round_up = |size: usize, step| size.checked_next_multiple_of(step).unwrap_or(size);
        let fixed_part = (system_text + settings.overhead).zip(rounding, round_up);

        let in_our_tokens = |limit: Size| Size { tokens: calibration.in_our_tokens(limit.tokens), ..limit };
        let limits = in_our_tokens(settings.limits);
        let tier_warning = settings.profile.cost.tiers.first().map(|tier| {
            // Our count is an estimate, so the warning comes a twentieth early.
            let nearly = tier.input_tokens_above / 20 * 19;
            calibration.in_our_tokens(nearly).saturating_sub(fixed_part.tokens)
        });
        // A default limit has a margin for what we cannot see. The caller's own has none, so it is held to the usage.
        let held_to_usage = |room: Size, limit: Size| {
            let by_usage = calibration.most_beside_unseen(limit.tokens).filter(|_| settings.has_own_token_limit);
            let tokens = by_usage.map_or(room.tokens, |tokens| room.tokens.min(tokens));
            Size { tokens, ..room }
        };
        Self {
            system_text,
            fixed_part,
            limit: held_to_usage(limits - fixed_part, settings.limits),
            exact_limit: held_to_usage(limits - system_text - settings.overhead, settings.limits),
            soft_limit: held_to_usage(in_our_tokens(settings.soft_limits) - fixed_part, settings.soft_limits),
            tier_warning,
        }
    }

    /// Whether messages of this size, system text included, are within the limits.
    pub fn holds(&self, size: Size, settings: &Settings) -> bool {
        let fixed_part_fits = !(self.system_text + settings.overhead).exceeds(settings.limits);
        fixed_part_fits && !(size - self.system_text).exceeds(self.exact_limit)
    }
}
