//! How long the cache lay unused, by the history's own times. In doubt the answer is "not at all".

use chrono::{DateTime, FixedOffset};
use xxhash_rust::xxh3::xxh3_64;

use crate::value::Value;

/// A longer gap is two clocks being compared, such as `performance.now()` and `Date.now()`.
const LONGEST_CREDIBLE_GAP_MS: f64 = 5.0 * 365.0 * 86_400_000.0;

/// Times that the caller supplies beside the messages.
#[derive(Debug, Clone, Default)]
pub struct Clock {
    /// By message index. They take precedence over the messages' own.
    pub times: Vec<Option<f64>>,
    pub warmed_at: Vec<f64>,
}

/// Follows the times of the messages, to tell at each boundary how long the cache has lain unused.
#[derive(Default, Clone)]
pub(super) struct IdleTimer {
    /// The latest time seen so far. An earlier one is not believed.
    latest: f64,
    /// The time of the newest input since the last boundary, which is about when the next request goes out.
    newest_input: Option<f64>,
    cache_last_used: Option<f64>,
}

impl IdleTimer {
    pub fn see(&mut self, time: Option<f64>, is_from_model: bool) {
        let Some(time) = time.filter(|&time| time >= self.latest) else { return };
        self.latest = time;
        if is_from_model {
            self.cache_last_used = Some(time);
        } else {
            self.newest_input = Some(time);
        }
    }

    /// A hash of all of the clock that can have had a bearing, once this many messages have been seen.
    pub fn hash_of_times(&self, clock: &Clock, messages: usize) -> u64 {
        let mut bytes = Vec::with_capacity(8 * messages);
        for index in 0..messages {
            bytes.extend_from_slice(&clock.times.get(index).copied().flatten().unwrap_or(f64::NAN).to_le_bytes());
        }
        for time in clock.warmed_at.iter().filter(|&&time| time <= self.latest) {
            bytes.extend_from_slice(&time.to_le_bytes());
        }
        xxh3_64(&bytes)
    }

    /// Records that a request goes out now, and gives the ms since the cache was last used or refreshed.
    pub fn pass_request(&mut self, warmed_at: &[f64]) -> f64 {
        let now = self.newest_input.take();
        let last_used = std::mem::replace(&mut self.cache_last_used, now);
        let (Some(last_used), Some(now)) = (last_used, now) else { return 0.0 };
        let refreshes = warmed_at.iter().copied().filter(|&time| time <= now);
        let idle = now - refreshes.fold(last_used, f64::max);
        if idle < LONGEST_CREDIBLE_GAP_MS { idle } else { 0.0 }
    }
}

/// Reads an ISO 8601 string, or an epoch time whose size shows it to be in seconds, ms or µs.
pub fn time_in_ms(value: &Value) -> Option<f64> {
    let time = value.as_number().or_else(|| parse_iso(value.as_str()?))?;
    match time {
        1e9..1e11 => Some(time * 1e3),
        1e14..1e17 => Some(time / 1e3),
        _ => (time > 0.0 && time < 1e14).then_some(time),
    }
}

/// A time without a zone is taken for UTC. Only the gaps between times matter.
fn parse_iso(text: &str) -> Option<f64> {
    // chrono wants a whole offset, so these endings complete one that is missing or has only hours.
    let time =
        ["", "Z", ":00"].iter().find_map(|ending| format!("{text}{ending}").parse::<DateTime<FixedOffset>>().ok())?;
    Some(time.timestamp_millis() as f64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_time_agrees() {
        let ms = 1_709_251_199_000.0;
        let spellings: [Value; 8] = [
            ms.into(),
            (ms / 1e3).into(),
            (ms * 1e3).into(),
            "2024-02-29T23:59:59Z".into(),
            "2024-03-01T05:29:59.000+05:30".into(),
            "2024-02-29 18:59:59-0500".into(),
            "2024-02-29 21:59:59-02".into(),
            "2024-02-29T23:59:59".into(),
        ];
        for spelling in spellings {
            assert_eq!(time_in_ms(&spelling), Some(ms), "{spelling:?}");
        }
        let impossible = ["2024-13-01T00:00:00Z", "2023-02-29T00:00:00Z", "2024-01-01T25:00:00Z"].map(Value::from);
        for nonsense in [0.0.into(), f64::NAN.into(), "yesterday".into(), Value::Null].into_iter().chain(impossible) {
            assert_eq!(time_in_ms(&nonsense), None);
        }
    }
}
