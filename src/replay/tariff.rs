//! Turns token counts into dollars, at one model's prices.

use crate::cost::Rates;
use crate::models::Profile;
use crate::sessions::RecordedUsage;

pub struct Tariff<'a> {
    pub profile: &'a Profile,
}

impl Tariff<'_> {
    pub fn rates_at(&self, request_tokens: f64) -> Rates {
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
