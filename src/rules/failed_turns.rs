//! Failed turns: all but the newest few are left out of what is sent.

use serde::Serialize;

use crate::formats::is_failed_turn;
use crate::value::{KeyList, Value};

#[cfg_attr(not(target_arch = "wasm32"), expect(dead_code, reason = "only the binding selects fields for this rule"))]
pub(crate) const KEYS: KeyList = KeyList { structure: &["role", "stopReason", "content", "type"], data: &[] };

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct FailedTurns {
    /// The indexes of those that go, in ascending order.
    pub dropped: Vec<usize>,
    /// How many stay.
    pub kept: usize,
}

/// Sorts the failed turns among pi's messages. A `keep` that is no number ≥ 0 is the default, and a fraction rounds up.
pub fn failed_turns(messages: &[Value], keep: Option<f64>) -> FailedTurns {
    let keep = keep.filter(|keep| *keep >= 0.0).map_or(1, |keep| keep.ceil() as usize);
    let mut failed: Vec<usize> = (0..messages.len()).filter(|&index| is_failed_turn(&messages[index])).collect();
    let kept = keep.min(failed.len());
    failed.truncate(failed.len() - kept);
    FailedTurns { dropped: failed, kept }
}
