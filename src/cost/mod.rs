//! The one cost model: what tokens cost, how a provider's count relates to ours, and when an edit pays.
//!
//! The planner, the replay, the founding rules and pi's figures all take these from here.

mod best_cut;
mod effect;
mod fold_price;
mod rates;
mod regrowth;
mod savings;
mod summarising_host;
mod token_scale;

pub use best_cut::{Stretch, best_cut};
pub use effect::{Effect, Recalls};
pub use fold_price::{AskedFold, FoldPrice};
pub use rates::{HOUR_SECONDS, Rates, with_lifetime, with_long_cache};
pub use regrowth::{REGROWTH_FACTOR, RegrowthFloor, SMALLEST_GAIN_TOKENS};
pub use savings::{Answered, Savings, Usage, savings};
pub use summarising_host::{KEPT_TOKENS, SUMMARY_TOKENS};
pub use token_scale::{Calibration, ReportedInput, TokenScale};

/// A result smaller than this is not worth replacing with a stub.
pub const SMALLEST_EVICTION_TOKENS: usize = 50;
