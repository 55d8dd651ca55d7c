//! Which prices a session is replayed at.

use crate::cost::{HOUR_SECONDS, with_long_cache};
use crate::models::{self, Model, Profile, Resolved};
use crate::sessions::Session;

pub struct Pricing {
    /// The model that answered most often.
    pub recorded_model: Option<String>,
    /// That model's profile. The recorded usage is always priced with it.
    pub recorded: Profile,
    /// The id of the model that the policies are priced as, if it has one.
    pub model: Option<String>,
    pub profile: Profile,
    /// Why the prices are a guess, if they are.
    pub warning: Option<String>,
}

impl Pricing {
    /// `given` is the model that the caller wants the session priced as.
    pub fn new(session: &Session, given: Option<&Model>) -> Self {
        let recorded_model = session.model().as_deref().map(Model::from);
        let model = given.or(recorded_model.as_ref());
        let resolved = models::resolve(model);
        let warning = warning_about(model, &resolved);
        let mut profile = resolved.profile;
        let mut recorded = models::resolve(recorded_model.as_ref()).profile;
        if had_hour_long_cache(session) {
            recorded = with_long_cache(recorded, HOUR_SECONDS);
            if given.is_none_or(|given| can_choose_lifetime(given, &profile)) {
                profile = with_long_cache(profile, HOUR_SECONDS);
            }
        }
        let id_of = |model: Option<&Model>| model.and_then(Model::id).map(String::from);
        Self { recorded_model: id_of(recorded_model.as_ref()), recorded, model: id_of(model), profile, warning }
    }

    pub fn is_as_recorded(&self) -> bool {
        self.profile == self.recorded
    }
}

fn warning_about(model: Option<&Model>, resolved: &Resolved) -> Option<String> {
    if model.is_none() {
        return Some("the file names no model, so default prices are used".into());
    }
    let id = resolved.unknown_id.as_ref()?;
    Some(format!("no prices are known for model \"{id}\", so {}", resolved.guess()))
}

/// Claude Code pays more for a cache that lives an hour, and pi can be set to. The recorded usage shows whether it did.
fn had_hour_long_cache(session: &Session) -> bool {
    let mut written = 0.0;
    let mut written_for_an_hour = 0.0;
    for usage in session.entries.iter().filter_map(|entry| entry.usage) {
        written += usage.cache_write;
        written_for_an_hour += usage.cache_write_hour;
    }
    written_for_an_hour * 2.0 > written
}

/// Only Claude sells the longer lifetime. A profile that the caller wrote is taken at its word.
fn can_choose_lifetime(model: &Model, profile: &Profile) -> bool {
    match model {
        Model::Described(figures) => {
            let is_stated = figures.cache.ttl_seconds.is_some() || figures.cost.cache_write.is_some();
            !is_stated && profile.cache.kind == models::CacheKind::Breakpoint
        }
        _ => profile.family.vendor == models::Vendor::Anthropic,
    }
}
