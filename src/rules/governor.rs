//! When to compact: a breaker for a summariser that fails, and a floor that spaces out poor compactions.

use serde::{Deserialize, Deserializer, Serialize};

use crate::cost::{REGROWTH_FACTOR, RegrowthFloor, SMALLEST_GAIN_TOKENS};
use crate::value::Value;
use crate::value::options::expect;

const MAX_CONSECUTIVE_FAILURES: f64 = 3.0;
const STATE_VERSION: usize = 1;

/// When a `CompactionGovernor` holds a compaction back. The options hold its state too, so it can be stored and taken
/// up again.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify), tsify(rename = "GovernorOptions"))]
pub struct Governor {
    /// After this many failures in a row, it allows no compaction until a success or `reset()`. By default 3.
    pub max_failures: f64,
    /// The next compaction waits until the context is this many times what the last one left. By default 1.5.
    pub regrowth_factor: f64,
    /// A compaction that frees fewer tokens counts as a success, but does not make the next one wait. By default 256.
    pub freed_epsilon: f64,
    /// Also stops a summariser that fails often, though not in a row. By default there is no such rule.
    pub failure_rate: Option<FailureRate>,
    /// An earlier governor's `state`, to carry on from. By default it starts afresh.
    pub state: GovernorState,
}

/// Stops compactions at `max` failures among the last `window` tries.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct FailureRate {
    /// How many of the last tries count.
    #[serde(deserialize_with = "at_least_one")]
    pub window: usize,
    /// How many failures among them stop compactions. A figure below 1 is a share of the window.
    #[serde(deserialize_with = "above_zero")]
    pub max: f64,
}

/// Plain JSON, to store and pass back as the `state` option.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct GovernorState {
    /// The version of this layout, which is 1.
    #[serde(deserialize_with = "known_version")]
    pub version: usize,
    /// How many tries in a row have failed.
    #[serde(default)]
    pub failures: usize,
    /// The next compaction waits until the context has more tokens than this.
    #[serde(default)]
    pub floor: f64,
    /// Whether each of the last tries failed, oldest first. Kept only with `failureRate`.
    #[serde(default)]
    pub recent: Vec<bool>,
}

/// The state of the context when the governor is asked.
#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(deny_unknown_fields)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct GovernorQuery {
    /// The size of the context now.
    pub tokens: f64,
    /// The size above which you want to compact.
    pub threshold: f64,
    /// Waits for neither the threshold nor regrowth, as you would want after "prompt too long". By default `false`.
    #[serde(default)]
    pub forced: bool,
}

/// What a compaction achieved.
#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct CompactionOutcome {
    /// The size of the context before it.
    pub tokens_before: f64,
    /// How many tokens it freed. It is negative if the summary was longer than what it replaced.
    #[serde(deserialize_with = "any_number")]
    pub freed: f64,
}

/// Whether to compact now, and why.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct GovernorVerdict {
    /// Whether to compact now.
    pub compact: bool,
    /// The first of these that applies.
    ///
    /// - `"breaker-open"`: no, since too many tries have failed.
    /// - `"forced"`: yes, since you passed `forced`.
    /// - `"under-threshold"`: no, since `tokens` is not above `threshold`.
    /// - `"awaiting-regrowth"`: no, since the context has not grown enough since the last compaction.
    /// - `"over-threshold"`: yes.
    pub reason: VerdictReason,
}

/// Why a governor allows a compaction, or holds it back.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub enum VerdictReason {
    BreakerOpen,
    Forced,
    UnderThreshold,
    AwaitingRegrowth,
    OverThreshold,
}

impl Default for Governor {
    fn default() -> Self {
        Self {
            max_failures: MAX_CONSECUTIVE_FAILURES,
            regrowth_factor: REGROWTH_FACTOR,
            freed_epsilon: SMALLEST_GAIN_TOKENS,
            failure_rate: None,
            state: GovernorState { version: STATE_VERSION, failures: 0, floor: 0.0, recent: Vec::new() },
        }
    }
}

impl Governor {
    pub fn check(&self, query: GovernorQuery) -> GovernorVerdict {
        let floor = RegrowthFloor { tokens: self.state.floor };
        let (compact, reason) = if self.is_breaker_open() {
            (false, VerdictReason::BreakerOpen)
        } else if query.forced {
            (true, VerdictReason::Forced)
        } else if query.tokens <= query.threshold {
            (false, VerdictReason::UnderThreshold)
        } else if !floor.is_passed_by(query.tokens) {
            (false, VerdictReason::AwaitingRegrowth)
        } else {
            (true, VerdictReason::OverThreshold)
        };
        GovernorVerdict { compact, reason }
    }

    pub fn record_success(&mut self, outcome: CompactionOutcome) {
        self.state.failures = 0;
        self.remember_try(false);
        if outcome.freed >= self.freed_epsilon {
            self.state.floor = RegrowthFloor::after(outcome.tokens_before, outcome.freed, self.regrowth_factor).tokens;
        }
    }

    pub fn record_failure(&mut self) {
        self.state.failures = self.state.failures.saturating_add(1);
        self.remember_try(true);
    }

    /// For a new task.
    pub fn reset(&mut self) {
        self.state = Self::default().state;
    }

    fn is_breaker_open(&self) -> bool {
        let recent_failures = self.state.recent.iter().filter(|&&failed| failed).count() as f64;
        let fails_too_often = self.failure_rate.is_some_and(|FailureRate { window, max }| {
            recent_failures >= if max < 1.0 { max * window as f64 } else { max }
        });
        fails_too_often || self.state.failures as f64 >= self.max_failures
    }

    fn remember_try(&mut self, failed: bool) {
        let (recent, window) = (&mut self.state.recent, self.failure_rate.map_or(0, |rate| rate.window));
        recent.push(failed);
        recent.drain(..recent.len().saturating_sub(window));
    }
}

fn number_where(test: fn(f64) -> bool) -> impl Fn(&Value) -> Option<f64> {
    move |value| value.as_number().filter(|&number| test(number))
}

fn at_least_one<'de, D: Deserializer<'de>>(deserializer: D) -> Result<usize, D::Error> {
    Ok(expect(deserializer, "a number ≥ 1", number_where(|number| number >= 1.0))? as usize)
}

fn above_zero<'de, D: Deserializer<'de>>(deserializer: D) -> Result<f64, D::Error> {
    expect(deserializer, "a number above 0", number_where(|number| number > 0.0))
}

fn any_number<'de, D: Deserializer<'de>>(deserializer: D) -> Result<f64, D::Error> {
    expect(deserializer, "a number", number_where(|number| !number.is_nan()))
}

fn known_version<'de, D: Deserializer<'de>>(deserializer: D) -> Result<usize, D::Error> {
    Ok(expect(deserializer, "1", number_where(|number| number == STATE_VERSION as f64))? as usize)
}
