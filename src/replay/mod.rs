//! Replays a recorded session under each policy, and bills it. `docs/replay.md` gives the method.
//!
//! File → `sessions` → `recording` → a `walk` for each policy → figures, and the report's `detail`.

mod baselines;
mod cache;
mod detail;
mod pieces;
mod presets;
mod quotes;
mod recording;
mod tariff;
mod walk;

pub use crate::sessions::{Reader, Session};
use baselines::{Baseline, Masking};
use presets::Pruner;
use recording::Recording;
use serde::Deserialize;
use tariff::Tariff;
use walk::{Run, Walker};

use crate::error::Result;
use crate::formats::Format;
use crate::models::{self, Model, Profile, Resolved};
use crate::plan::Preset;
use crate::value::Value;
use crate::value::object;

const BASELINES: [(&str, Option<Masking>); 3] = [
    ("none", None),
    ("last-10", Some(Masking { above: 0.0, keep: 10 })),
    ("clear-100k", Some(Masking { above: 100_000.0, keep: 3 })),
];
const PRESETS: [(&str, Preset); 3] =
    [("careful", Preset::Careful), ("balanced", Preset::Balanced), ("lean", Preset::Lean)];
const REPLY_TOKENS: f64 = crate::plan::REPLY_TOKENS as f64;
/// A session that was compacted before it reached this size was compacted by its user, not for want of room.
const SMALLEST_HOST_LIMIT: f64 = 100_000.0;

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct ReplaySettings {
    /// By default the model that the file recorded.
    pub model: Option<Model>,
    /// For bare messages. By default it is detected.
    pub format: Option<Format>,
    /// Whether to keep what `reportHtml` draws. By default `true`.
    pub detail: Option<bool>,
}

/// The `SessionReplay` of the public interface, or `None` if the session has no reply to replay.
pub fn replay(
    mut session: Session,
    options: &ReplaySettings,
    on_progress: &mut dyn FnMut(f64),
) -> Result<Option<Value>> {
    let (format, in_detail) = (options.format, options.detail.unwrap_or(true));
    let as_recorded = options.model.is_none();
    let model = options.model.clone().or_else(|| session.model().as_deref().map(Model::from));
    let profile = profile(model.as_ref(), as_recorded, &mut session)?;
    if session.entries.is_empty() {
        return Ok(None);
    }
    let recording = Recording::new(&mut session, format)?;
    if recording.requests.is_empty() {
        return Ok(None);
    }

    let limit = limit(&recording, &profile, as_recorded && !session.was_pruned);
    let mut walker = Walker::new(&recording, &profile, &session.warmed_at);
    let (mut done, all) = (0, recording.requests.len() * (BASELINES.len() + PRESETS.len()));
    let mut on_request = || {
        done += 1;
        if done % 256 == 0 || done == all {
            on_progress(done as f64 / all as f64);
        }
    };
    let mut runs = Vec::new();
    for (name, masking) in BASELINES {
        let mut host = Baseline::new(&recording, masking, limit);
        runs.push((name, walker.walk(&mut host, in_detail && masking.is_none(), &mut on_request)));
    }
    for (name, preset) in PRESETS {
        let mut pruner = Pruner::new(&recording, &profile, preset, limit);
        runs.push((name, walker.walk(&mut pruner, in_detail, &mut on_request)));
    }

    Ok(Some(object! {
        "source": session.source.name(),
        "format": recording.format.name(),
        "model": model.as_ref().and_then(Model::id),
        "profile": Value::from(serde_json::to_value(&profile).unwrap_or_default()),
        "requests": recording.requests.len(),
        "outcomes": Value::Object(runs.iter().map(|(name, run)| ((*name).into(), outcome(run))).collect()),
        "check": check(&recording, &profile, &runs[0].1),
        "warnings": session.warnings.into_iter().map(Value::from).collect::<Vec<_>>(),
        "detail": in_detail.then(|| detail::detail(&recording, &walker.pieces, &runs)),
    }))
}

fn profile(model: Option<&Model>, as_recorded: bool, session: &mut Session) -> Result<Profile> {
    let Resolved { mut profile, unknown_id, .. } = models::resolve(model);
    if let Some(id) = unknown_id {
        session.warnings.push(format!("no prices are known for model \"{id}\", so default prices are used"));
    } else if model.is_none() {
        session.warnings.push("the file names no model, so default prices are used".into());
    }
    if as_recorded {
        tariff::follow_recorded_lifetime(&mut profile, session.entries.iter().filter_map(|entry| entry.usage.as_ref()));
    }
    Ok(profile)
}

/// The largest request that any policy may send. What the host was seen to do counts for more than the catalogue.
fn limit(recording: &Recording, profile: &Profile, as_recorded: bool) -> f64 {
    // Half a token more, so that rounding cannot put the peak itself over the limit.
    let (window, peak) = (profile.context_window as f64, recording.peak + 0.5);
    let by_window = window - REPLY_TOKENS.min(window / 4.0);
    let was_compacted = recording.requests.iter().any(|request| request.summary.is_some());
    let by_host = if was_compacted { by_window.min(peak.max(SMALLEST_HOST_LIMIT)) } else { by_window };
    let was_accepted = as_recorded && recording.requests.iter().any(|request| request.usage.is_some());
    if was_accepted { by_host.max(peak) } else { by_host }
}

fn outcome(run: &Run) -> Value {
    object! {
        "bill": run.bill,
        "peakTokens": run.peak.round(),
        "batches": run.batches.len(),
        "summaries": run.summaries,
        "missedQuotes": run.missed_quotes,
    }
}

fn check(recording: &Recording, profile: &Profile, unpruned: &Run) -> Value {
    let usages = || recording.requests.iter().filter_map(|request| request.usage.as_ref());
    let recorded: f64 = usages().map(|usage| Tariff(profile).recorded_input(usage)).sum();
    let check = object! { "requests": usages().count(), "recorded": recorded, "replayed": unpruned.checked_input };
    Value::from(usages().next().map(|_| check))
}
