//! Replays a recorded session under each policy, and bills it. `docs/measurements.md` gives the method.
//!
//! `sessions` reads the file, `recording` finds its requests, and `fit` sizes them. `walk` sends them once for each
//! policy. The figures go into an `outcome`, and what the report draws into its `detail`. An `overview` sums
//! the outcomes of several sessions, and advises a preset.

mod baselines;
mod bill;
mod cache;
mod counted;
mod detail;
mod figures;
mod fit;
mod kept;
mod misses;
mod options;
mod outcome;
mod overview;
mod pieces;
mod presets;
mod pricing;
mod quotes;
mod recording;
mod tariff;
mod title;
mod walk;

use baselines::{Baseline, Rule};
pub use bill::BillParts;
pub use counted::Counted;
use kept::KeptMeter;
pub use kept::KeptShares;
pub use options::ReplaySettings;
pub use outcome::{BillCheck, Explanation, Outcome, SessionReplay};
pub use overview::{Overview, SessionFigures, overview};
use presets::Pruner;
use pricing::Pricing;
use recording::Recording;
use tariff::Tariff;
use walk::{Run, Strategy, Walker};

use crate::error::Result;
use crate::models::Profile;
use crate::plan::Preset;
use crate::sessions::unknown_log;
pub use crate::sessions::{Session, SessionReader, Source};

const UNPRUNED: &str = "none";
const BASELINES: [(&str, Option<Rule>); 4] = [
    (UNPRUNED, None),
    ("last-10", Some(Rule::MaskResults { above: 0.0, keep: 10 })),
    ("clear-100k", Some(Rule::MaskResults { above: 100_000.0, keep: 3 })),
    ("drop-100k", Some(Rule::DropWork { above: 100_000.0, keep: 3 })),
];
/// From the one that keeps the most to the one that keeps the least.
const PRESETS: [(&str, Preset); 3] =
    [("careful", Preset::Careful), ("balanced", Preset::Balanced), ("lean", Preset::Lean)];
const REPLY_TOKENS: f64 = crate::plan::REPLY_TOKENS as f64;
/// A session that was compacted before it reached this size was compacted by its user, not for want of room.
const SMALLEST_HOST_LIMIT: f64 = 100_000.0;
/// A session whose replayed input is further than this share from its recorded input is flagged.
const FAR_OFF_SHARE: f64 = 0.25;
const REQUESTS_PER_PROGRESS_CALL: usize = 256;

/// Replays the session under every policy. Gives `None` if it has no reply to replay.
pub fn replay(
    session: Session,
    options: &ReplaySettings,
    counted: &mut dyn Counted,
    on_progress: &mut dyn FnMut(f64),
) -> Result<Option<SessionReplay>> {
    options.check()?;
    let in_detail = options.detail.unwrap_or(true);
    let mut session = session.into_sent()?;
    if session.entries.is_empty() {
        return Ok(None);
    }
    let pricing = Pricing::new(&session, options.model.as_ref());
    session.warnings.extend(pricing.warning.clone());
    let mut recording = Recording::new(&mut session, options)?;
    if recording.requests.is_empty() {
        return Ok(None);
    }
    if !recording.has_readable_reply() {
        return Err(unknown_log());
    }
    counted::mark_shared(&mut recording, &session, counted);

    let profile = &pricing.profile;
    let limit = request_limit(&recording, profile, pricing.is_as_recorded() && session.usage_fits_messages());
    let mut walker = Walker::new(&recording, profile, &session.warmed_at);
    let total = recording.requests.len() * (BASELINES.len() + PRESETS.len());
    let mut done = 0;
    let mut on_request = || {
        done += 1;
        if done % REQUESTS_PER_PROGRESS_CALL == 0 || done == total {
            on_progress(done as f64 / total as f64);
        }
    };
    let (mut runs, mut outcomes) = (Vec::new(), Vec::new());
    let source = session.source;
    let mut walk = |name, policy: &mut dyn Strategy, keeps_views| {
        let mut meter = KeptMeter::new(policy, &recording, source);
        let run = walker.walk(&mut meter, keeps_views, &mut on_request);
        outcomes.push((name, outcome_of(&run, simulated_summaries(name, &run, &recording).len(), meter.shares())));
        runs.push((name, run));
    };
    for (name, rule) in BASELINES {
        walk(name, &mut Baseline::new(&recording, rule, limit), in_detail && rule.is_none());
    }
    let mut warned_of = Vec::new();
    for (name, preset) in PRESETS {
        let mut pruner = Pruner::new(&recording, profile, &options.for_preset(preset, profile, limit), limit);
        walk(name, &mut pruner, in_detail);
        for warning in pruner.warnings() {
            if !warned_of.contains(&warning.code) {
                warned_of.push(warning.code);
                session.warnings.push(warning.message);
            }
        }
    }

    let (_, unpruned) = &runs[0];
    let check = check_bill(&recording, &session, &pricing, unpruned);
    let shared_requests = recording.requests.iter().filter(|request| request.is_shared).count();
    let explanations =
        runs.iter().map(|(name, run)| (*name, explain(name, run, unpruned, &recording, profile))).collect();
    let detail = in_detail.then(|| detail::detail(&recording, &walker, &runs));
    let is_far_off = check.is_some_and(|it| (it.replayed - it.recorded).abs() > it.recorded * FAR_OFF_SHARE);
    Ok(Some(SessionReplay {
        title: title::title(&recording.transcript),
        source,
        format: recording.format,
        model: pricing.model,
        other_models: recording.models_beside(pricing.recorded_model.as_deref()),
        was_pruned: session.was_pruned,
        cleared_tokens: recording.cleared_tokens().round(),
        recorded_model: pricing.recorded_model,
        is_repriced: options.model.is_some(),
        has_default_prices: pricing.warning.is_some(),
        profile: pricing.profile,
        requests: recording.requests.len() - shared_requests,
        shared_requests,
        outcomes,
        explanations,
        check,
        // The usage of pruned requests is meant to be far from the bill without pruning.
        is_far_off: is_far_off && !session.was_pruned,
        warnings: session.warnings,
        detail,
    }))
}

/// The largest request that any policy may send. What the host was seen to do counts for more than the catalogue.
fn request_limit(recording: &Recording, profile: &Profile, is_as_recorded: bool) -> f64 {
    let window = profile.context_window as f64;
    // Half a token is added, so that rounding cannot put the peak itself over the limit.
    let peak = recording.sizes.peak + 0.5;
    let mut limit = window - REPLY_TOKENS.min(window / 4.0);

    let was_compacted = recording.requests.iter().any(|request| request.summary.is_some());
    if was_compacted {
        limit = limit.min(peak.max(SMALLEST_HOST_LIMIT));
    }
    // Recorded usage shows that the provider accepted these requests.
    if is_as_recorded && recording.requests.iter().any(|request| request.usage.is_some()) {
        limit = limit.max(peak);
    }
    limit
}

/// The requests before which a policy got a summary that the file does not hold. Only "no pruning" gets those that it does.
fn simulated_summaries(policy: &str, run: &Run, recording: &Recording) -> Vec<usize> {
    let is_recorded = |request: usize| policy == UNPRUNED && recording.requests[request].summary.is_some();
    run.summaries.iter().copied().filter(|&request| !is_recorded(request)).collect()
}

fn explain(policy: &str, run: &Run, unpruned: &Run, recording: &Recording, profile: &Profile) -> Explanation {
    let simulated = simulated_summaries(UNPRUNED, unpruned, recording);
    // What the model read again after a recorded compaction is in the file already.
    let cuts = match policy {
        UNPRUNED => Some(&simulated),
        _ => PRESETS.iter().any(|(name, _)| *name == policy).then_some(&run.batches),
    };
    Explanation {
        parts: run.bill,
        rereading: cuts.map(|cuts| bill::rereading(run, cuts, &Tariff { profile })),
        why_dearer: bill::why_dearer(run, unpruned, unpruned.summaries.len() - simulated.len()),
    }
}

fn outcome_of(run: &Run, simulated_summaries: usize, kept: KeptShares) -> Outcome {
    Outcome {
        bill: run.bill.total(),
        peak_tokens: run.peak.round(),
        batches: run.batches.len(),
        summaries: run.summaries.len(),
        simulated_summaries,
        missed_quotes: run.misses.len(),
        kept,
    }
}

/// Both sides are at the recorded model's prices, whatever the policies are priced as.
fn check_bill(recording: &Recording, session: &Session, pricing: &Pricing, unpruned: &Run) -> Option<BillCheck> {
    let profile = &pricing.recorded;
    let tariff = Tariff { profile };
    let mut check = BillCheck { requests: 0, recorded: 0.0, replayed: unpruned.checked_input };
    for usage in recording.requests.iter().filter(|request| !request.is_shared).filter_map(|request| request.usage) {
        check.requests += 1;
        check.recorded += tariff.recorded_input(&usage);
    }
    if check.requests == 0 {
        return None;
    }
    if !pricing.is_as_recorded() {
        let mut host = Baseline::new(recording, None, request_limit(recording, profile, session.usage_fits_messages()));
        let mut walker = Walker::new(recording, profile, &session.warmed_at);
        check.replayed = walker.walk(&mut host, false, &mut || {}).checked_input;
    }
    Some(check)
}
