//! The limits on a request, and the room that they leave.
//!
//! A `Limit` is on the whole request, in the provider's tokens. The planner can change only the messages after the
//! leading system text, and counts them in our tokens. So it never compares a size with a limit, only with the `Room`.

use serde::Deserialize;

use super::policy::Policy;
use crate::cost::Calibration;
use crate::models::Profile;
use crate::transcript::Size;

/// The room that is left for a reply, unless the caller says how much it needs.
pub const REPLY_TOKENS: usize = 16_384;
/// The share of a limit that is kept free for transient messages.
const TRANSIENT_SHARE: f64 = 1.0 / 16.0;
/// The fixed part is rounded up to this share of the limit, and to no more than `LARGEST_ROUNDING`.
const ROUNDING_SHARE: f64 = 1.0 / 64.0;
const LARGEST_ROUNDING: Size = Size { tokens: 2048, bytes: 16_384, images: 1 };

/// The most that a request may hold. A limit comes before `protect`, and only a valid request comes before it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct LimitOptions {
    /// The most tokens in a request, as the provider counts them and with `overhead`. By default the model's window,
    /// less `replyTokens`.
    pub tokens: Option<usize>,
    /// The room to leave in the window for the reply. It also holds beside `tokens`, unless that is above the window. A
    /// figure that fills the whole window is ignored. By default 16,384, or a quarter of the window if that is less. An
    /// adapter takes the request's cap on the reply where that is more.
    pub reply_tokens: Option<usize>,
    /// The largest size of a request. By default the provider's limit, where that is known.
    pub bytes: Option<usize>,
    /// The most images in a request. By default the provider's limit, where that is known.
    pub images: Option<usize>,
}

/// A bound on the whole request, in the provider's tokens.
#[derive(Debug, Clone, Copy, PartialEq)]
struct Limit {
    most: Size,
}

impl Limit {
    fn in_our_tokens(self, calibration: &Calibration) -> Size {
        Size { tokens: calibration.in_our_tokens(self.most.tokens), ..self.most }
    }

    /// What it leaves beside `taken`, in our tokens.
    fn room_beside(self, taken: Size, calibration: &Calibration) -> Size {
        let room = self.in_our_tokens(calibration) - taken;
        let by_usage = calibration.most_beside_unseen(self.most.tokens);
        Size { tokens: room.tokens.min(by_usage.unwrap_or(usize::MAX)), ..room }
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Limits {
    hard: Limit,
    /// Past this a batch is forced.
    soft: Limit,
}

impl Limits {
    pub fn new(given: LimitOptions, profile: &Profile, policy: &Policy) -> Self {
        let window = profile.context_window;
        // No request could leave the whole window to its reply, so such a figure says nothing.
        let reply_tokens = given.reply_tokens.filter(|&tokens| tokens < window);
        let defaults = Size {
            tokens: window - reply_tokens.unwrap_or(REPLY_TOKENS.min(window / 4)),
            bytes: profile.limits.bytes.unwrap_or(usize::MAX),
            images: profile.limits.images.unwrap_or(usize::MAX),
        };
        // A limit above the window says that our window is wrong. Any other must leave the reply its room.
        let crowds_reply = |tokens| reply_tokens.is_some() && defaults.tokens < tokens && tokens <= window;
        let tokens = given.tokens.filter(|&tokens| !crowds_reply(tokens));
        // Images are counted exactly, so they need no margin.
        let images = given.images.unwrap_or(defaults.images);
        let given_or = |default: Size| Limit {
            most: Size {
                tokens: tokens.unwrap_or(default.tokens),
                bytes: given.bytes.unwrap_or(default.bytes),
                images,
            },
        };
        Self { hard: given_or(defaults), soft: given_or(defaults.scaled(policy.soft_limit_share)) }
    }

    /// Makes batches come early enough that a transient still fits. Its own size varies, and so must not steer the plan.
    pub fn leave_room_for_transients(&mut self) {
        let beside_transients = Size { images: usize::MAX, ..self.hard.most.scaled(1.0 - TRANSIENT_SHARE) };
        self.soft.most = self.soft.most.zip(beside_transients, usize::min);
    }

    /// The most tokens that a request may hold.
    pub fn most_tokens(&self) -> usize {
        self.hard.most.tokens
    }

    pub fn room(&self, system_text: Size, overhead: Size, calibration: &Calibration) -> Room {
        let rounding = self.hard.most.scaled(ROUNDING_SHARE).zip(LARGEST_ROUNDING, usize::min);
        let round_up = |size: usize, step| size.checked_next_multiple_of(step).unwrap_or(size);
        // Every past decision is taken again on each call. Without the rounding, a date in the system prompt could
        // change one.
        let fixed_part = (system_text + overhead).zip(rounding, round_up);
        let scale = calibration.ratio();
        Room {
            system_text,
            whole: self.hard.in_our_tokens(calibration),
            exact: self.hard.room_beside(system_text + overhead, calibration),
            hard: self.hard.room_beside(fixed_part, calibration),
            soft: self.soft.room_beside(fixed_part, calibration),
            scale,
            beside_messages: calibration.unseen_tokens().max((fixed_part.tokens as f64 * scale) as usize),
        }
    }
}

/// What the limits leave for the messages at one boundary, in our tokens.
#[derive(Debug, Clone, Copy, Default)]
pub struct Room {
    /// The leading system text, exactly.
    pub system_text: Size,
    /// The hard limit, with nothing taken off.
    pub whole: Size,
    /// `hard` without the rounding. It is used only as a last resort, and to say whether the request fits.
    pub exact: Size,
    /// What each limit leaves beside the system text and the overhead, rounded up.
    pub hard: Size,
    pub soft: Size,
    /// The provider's tokens for each of ours.
    pub scale: f64,
    /// The provider's tokens for all but the messages.
    pub beside_messages: usize,
}

impl Room {
    /// What the provider counts for a request whose messages have so many of our tokens.
    pub fn request_tokens(&self, tokens: usize) -> usize {
        self.beside_messages.saturating_add((tokens as f64 * self.scale) as usize)
    }

    /// So many of the provider's tokens, in ours.
    pub fn in_our_tokens(&self, tokens: usize) -> usize {
        (tokens as f64 / self.scale) as usize
    }
}
