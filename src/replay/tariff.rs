//! Dollars for tokens.

use crate::cost::{HOUR_SECONDS, Rates, with_long_cache};
use crate::models::Profile;
use crate::sessions::RecordedUsage;

pub struct Tariff<'a>(pub &'a Profile);

impl Tariff<'_> {
    fn at(&self, request_tokens: f64) -> Rates {
        Rates::new(self.0, request_tokens).per_token()
    }

    pub fn input(&self, cached: f64, written: f64) -> f64 {
        let prices = self.at(cached + written);
        cached * prices.read + written * prices.write
    }

    pub fn output(&self, context: f64, tokens: f64) -> f64 {
        tokens * self.at(context).output
    }

    pub fn recorded_input(&self, usage: &RecordedUsage) -> f64 {
        let prices = self.at(usage.context());
        usage.input * prices.input + usage.cache_read * prices.read + usage.cache_write * prices.write
    }
}

/// Claude ErrorCode, and pi on request, pay more for a cache that lives an hour. The usage shows it.
pub fn follow_recorded_lifetime<'a>(profile: &mut Profile, usages: impl Iterator<Item = &'a RecordedUsage>) {
    let (hour, all) = usages.fold((0.0, 0.0), |(hour, all), it| (hour + it.cache_write_hour, all + it.cache_write));
    if hour * 2.0 > all {
        *profile = with_long_cache(profile.clone(), HOUR_SECONDS);
    }
}
