//! Turns token counts into dollars, at one model's prices.

use crate::cost::{HOUR_SECONDS, Rates, with_long_cache};
use crate::models::Profile;
use crate::sessions::{RecordedUsage, Session};

pub struct Tariff<'a> {
    pub profile: &'a Profile,
}

impl Tariff<'_> {
    fn rates_at(&self, request_tokens: f64) -> Rates {
        Rates::new(self.profile, request_tokens).per_token()
    }

    pub fn input(&self, cached: f64, written: f64) -> f64 {
        let rates = self.rates_at(cached + written);
        cached * rates.read + written * rates.write
    }

    pub fn output(&self, context: f64, tokens: f64) -> f64 {
        tokens * self.rates_at(context).output
    }

    pub fn recorded_input(&self, usage: &RecordedUsage) -> f64 {
        let rates = self.rates_at(usage.context());
        usage.input * rates.input + usage.cache_read * rates.read + usage.cache_write * rates.write
    }
}

/// Claude Code pays more for a cache that lives an hour, and pi can be set to. The recorded usage shows whether it did.
pub fn follow_recorded_lifetime(profile: &mut Profile, session: &Session) {
    let mut written = 0.0;
    let mut written_for_an_hour = 0.0;
    for usage in session.entries.iter().filter_map(|entry| entry.usage) {
        written += usage.cache_write;
        written_for_an_hour += usage.cache_write_hour;
    }
    if written_for_an_hour * 2.0 > written {
        *profile = with_long_cache(profile.clone(), HOUR_SECONDS);
    }
}
