//! When the planner makes a batch for each reason. `tests/generated` has what it promises of every request.
#![cfg(test)]
#![cfg(not(target_arch = "wasm32"))]

mod common;

use std::ops::Range;

use common::*;
use secateur::{EditKind, PruneOptions, Pruned, Reason, Value, prune};
use serde_json::json;

const CACHE_LIFETIME_MS: f64 = 300_000.0;
const HOUR_MS: f64 = 3_600_000.0;

fn edits(history: &[Value], options: &PruneOptions) -> Vec<(EditKind, Reason, Range<usize>)> {
    let report = prune(history, options).unwrap().report;
    report.edits.iter().map(|edit| (edit.kind, edit.reason, edit.start..edit.end)).collect()
}

/// The same options, with a pause before the last message of the history.
fn after_pause(pause_ms: f64, history: &[Value], options: &PruneOptions) -> PruneOptions {
    let mut time_of = vec![Some(1000.0); history.len() - 1];
    time_of.push(Some(1000.0 + pause_ms));
    PruneOptions { time_of, ..options.clone() }
}

#[test]
fn a_batch_is_made_once_the_rent_has_come_to_its_price() {
    // Four steps stay, and three of them are cached: a price of 3 × (3.75 − 0.3) × 1.7 = 17.6 for each token of a step.
    // Five old steps have been sent 10 times and have 40 ahead, a rent of 50 × 0.3 = 15. Six have 63 × 0.3 = 18.9.
    let options = options(json!({ "protect": { "recentTokens": 20_000 } }));
    assert_eq!(edits(&session(9, 5000), &options), []);
    assert_eq!(edits(&session(10, 5000), &options), [(EditKind::Fold, Reason::RentPaid, 1..13)]);
}

#[test]
fn a_batch_is_made_once_the_cache_has_expired() {
    let (history, options) = (session(12, 1000), options(json!({ "protect": { "recentTokens": 4000 } })));
    assert_eq!(edits(&history, &after_pause(CACHE_LIFETIME_MS, &history, &options)), []);
    let cold = after_pause(CACHE_LIFETIME_MS + 1.0, &history, &options);
    assert_eq!(edits(&history, &cold), [(EditKind::Fold, Reason::ColdCache, 1..17)]);
}

#[test]
fn a_batch_is_made_a_twentieth_before_a_dearer_tier() {
    let history = session(10, 1000);
    let with_tier_above = |tokens: usize| {
        let mut model = model();
        model["cost"]["tiers"] = json!([{ "inputTokensAbove": tokens, "input": 6 }]);
        options(json!({ "model": model, "protect": { "recentTokens": 4000 } }))
    };
    let tokens = tokens_of(&history);
    assert_eq!(edits(&history, &with_tier_above(tokens * 100 / 94)), []);
    assert_eq!(edits(&history, &with_tier_above(tokens * 100 / 96)), [(EditKind::Fold, Reason::PriceTier, 1..13)]);
}

#[test]
fn one_token_over_the_limit_forces_a_batch_down_to_seven_tenths() {
    let history = session(10, 1000);
    let with_limit = |tokens: usize| options(json!({ "limits": { "tokens": tokens } }));
    assert_eq!(edits(&history, &with_limit(tokens_of(&history))), []);
    // Seven steps would leave the digest no room within seven tenths, so six stay.
    assert_eq!(edits(&history, &with_limit(tokens_of(&history) - 1)), [(EditKind::Fold, Reason::Limit, 1..9)]);
}

#[test]
fn the_reply_gets_the_room_that_is_asked_for() {
    let history = session(20, 1000);
    let sent_under = |limits| prune(&history, &options(json!({ "limits": limits }))).unwrap().report.tokens_after;
    let whole = tokens_of(&history);
    assert!((5000..=10_000).contains(&sent_under(json!({ "replyTokens": 190_000 }))));
    assert!(sent_under(json!({ "replyTokens": 190_000, "tokens": 50_000 })) <= 10_000);
    assert!(sent_under(json!({ "replyTokens": 1000, "tokens": 8000 })) <= 8000);
    assert_eq!(sent_under(json!({ "replyTokens": 170_000 })), whole);
    assert_eq!(sent_under(json!({ "replyTokens": 200_000 })), whole);
    assert_eq!(sent_under(json!({ "replyTokens": 190_000, "tokens": 500_000 })), whole);
}

#[test]
fn a_batch_also_evicts_a_recent_read_of_a_file_that_was_overwritten() {
    let edits_after_writing = |path: &str| {
        let mut history = session(8, 1000);
        history.extend(step("read", "read", json!({ "path": "a.rs" }), &output(8, 1000)));
        history.extend(step("write", "write", json!({ "path": path, "content": "fn main() {}" }), "ok"));
        history.extend([answer("Done."), user("Go on.")]);
        let options = options(json!({ "protect": { "recentTokens": 4000 } }));
        edits(&history, &after_pause(HOUR_MS, &history, &options))
    };
    let fold = (EditKind::Fold, Reason::ColdCache, 0..11);
    assert_eq!(edits_after_writing("a.rs"), [fold.clone(), (EditKind::Evict, Reason::Superseded, 18..19)]);
    assert_eq!(edits_after_writing("b.rs"), [fold]);
}

#[test]
fn each_preset_keeps_its_recent_tokens_and_no_more() {
    // Reads are so cheap that no rent adds up, and the only batch is the one after the pause.
    let mut model = model();
    model["cost"]["cacheRead"] = json!(0.001);
    let mid_ask = session(60, 1000);
    let new_ask = [&mid_ask[..], &[answer("Done."), user("Go on.")]].concat();
    let results: Vec<&Value> = mid_ask[2..].iter().step_by(2).collect();

    for (preset, kind, kept_mid_ask, kept_at_new_ask) in
        [("careful", EditKind::Evict, 30, 12), ("balanced", EditKind::Fold, 30, 10), ("lean", EditKind::Fold, 10, 4)]
    {
        for (history, kept) in [(&mid_ask, kept_mid_ask), (&new_ask, kept_at_new_ask)] {
            let options = after_pause(HOUR_MS, history, &options(json!({ "model": model, "preset": preset })));
            let Pruned { messages, report } = prune(history, &options).unwrap();
            let whole: Vec<usize> = (0..60).filter(|&step| messages.contains(results[step])).collect();
            assert_eq!(whole, Vec::from_iter(60 - kept..60), "{preset}");
            assert!(report.edits.iter().all(|edit| edit.kind == kind), "{preset}");
        }
    }
}
