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

/// The numbers of steps after which a session of steps of this size makes a batch.
fn batches_in(steps: usize, result_tokens: usize, options: &PruneOptions) -> Vec<usize> {
    let history = session(steps, result_tokens);
    let is_batch =
        |&step: &usize| prune(&history[..=2 * step], options).unwrap().report.edits.iter().any(|it| it.is_new);
    (1..=steps).filter(is_batch).collect()
}

fn with_new_ask(history: &[Value]) -> Vec<Value> {
    [history, &[answer("Done."), user("Go on.")]].concat()
}

/// The model, with reads so cheap that no rent adds up.
fn model_without_rent() -> serde_json::Value {
    let mut model = model();
    model["cost"]["cacheRead"] = json!(0.0001);
    model
}

#[test]
fn a_batch_is_made_once_the_rent_has_come_to_its_price() {
    // Reads are so cheap here that the rent is the last condition to be met.
    let mut model = model();
    model["cost"]["cacheRead"] = json!(0.03);
    // Two steps stay, and one is cached. With a line of 50 tokens for each of n old steps, and 6,000 tokens read again,
    // the price is 1.7 × ((2,015 + 50n) × 3.72 + 6,000 × 3.75), or about 63,500. The old steps have been sent n(n − 1)/2
    // times and have 8n ahead, at 1,965 × 0.03 each. That is a rent of 62,100 for 39 of them, and 64,800 for 40.
    assert_eq!(batches_in(60, 2000, &options(json!({ "model": model }))), [42]);
}

#[test]
fn a_batch_waits_until_its_price_is_a_small_share_of_the_bill() {
    // Twenty steps stay, so the price is about (19 × 5,015 + 1,700) × 3.45 + 6,000 × 3.75 = 357,000. The rent comes sooner.
    // After n steps the bill is 5,015 × (3.45n + 0.15n(n + 1)), and 12% of that passes the price at step 53.
    let mut model = model();
    model["contextWindow"] = json!(1_000_000);
    assert_eq!(batches_in(55, 5000, &options(json!({ "model": model, "protect": { "recentTokens": 100_000 } }))), [53]);
}

#[test]
fn a_batch_is_made_once_the_cache_has_expired() {
    let (history, options) = (session(41, 1000), options(json!({ "model": model_without_rent() })));
    assert_eq!(edits(&history, &after_pause(CACHE_LIFETIME_MS, &history, &options)), []);
    let cold = after_pause(CACHE_LIFETIME_MS + 1.0, &history, &options);
    assert_eq!(edits(&history, &cold), [(EditKind::Fold, Reason::ColdCache, 1..75)]);
}

#[test]
fn even_a_cold_batch_must_free_twice_what_is_read_again() {
    let folds_after_pause = |steps: usize| {
        let history = session(steps, 1000);
        let options = options(json!({ "model": model_without_rent(), "protect": { "recentTokens": 40_000 } }));
        !edits(&history, &after_pause(HOUR_MS, &history, &options)).is_empty()
    };
    assert_eq!([52, 53].map(folds_after_pause), [false, true]);
}

#[test]
fn a_new_ask_brings_a_batch_that_the_middle_of_one_does_not() {
    let mut model = model();
    model["cost"]["cacheRead"] = json!(0.02);
    let (history, options) = (session(48, 2000), options(json!({ "model": model })));
    assert_eq!(edits(&history, &options), []);
    assert_eq!(edits(&with_new_ask(&history), &options), [(EditKind::Fold, Reason::RentPaid, 0..93)]);
}

#[test]
fn a_session_of_80_000_tokens_has_one_batch_at_most() {
    let mut uncached = model();
    uncached["cache"]["kind"] = json!("none");
    let always_cold: Vec<f64> = (1..=160).map(|message| f64::from(message) * HOUR_MS).collect();
    for preset in ["careful", "balanced", "lean"] {
        for model in [model(), uncached.clone()] {
            let warm = options(json!({ "model": model, "preset": preset }));
            let cold = PruneOptions { time_of: always_cold.iter().copied().map(Some).collect(), ..warm.clone() };
            assert!(batches_in(39, 2000, &warm).len() <= 1, "{preset}");
            assert_eq!(batches_in(39, 2000, &cold).len(), 1, "{preset}");
        }
    }
}

#[test]
fn a_batch_is_made_a_twentieth_before_any_dearer_tier() {
    let history = session(30, 1000);
    let with_tier_above = |tokens: usize| {
        let mut model = model();
        // No request can get under the first of them.
        model["cost"]["tiers"] = json!([
            { "inputTokensAbove": 500, "input": 3, "cacheRead": 0.31, "cacheWrite": 3.75 },
            { "inputTokensAbove": tokens, "input": 6, "cacheRead": 0.6, "cacheWrite": 7.5 },
        ]);
        options(json!({ "model": model }))
    };
    let tokens = tokens_of(&history);
    assert_eq!(edits(&history, &with_tier_above(tokens * 100 / 94)), []);
    assert_eq!(edits(&history, &with_tier_above(tokens * 100 / 96)), [(EditKind::Fold, Reason::PriceTier, 1..53)]);
}

#[test]
fn a_limit_is_in_the_tokens_of_the_family_until_there_is_usage() {
    let history = session(10, 1000);
    let is_edited = |model: &str, percent: usize| {
        let limits = json!({ "tokens": tokens_of(&history) * percent / 100 });
        !edits(&history, &options(json!({ "model": model, "limits": limits, "protect": { "recentTokens": 50_000 } })))
            .is_empty()
    };
    for (model, percent) in [("gpt-5", 100), ("claude-sonnet-4-5", 118), ("claude-opus-4-7", 153)] {
        assert_eq!([is_edited(model, percent - 1), is_edited(model, percent + 1)], [true, false], "{model}");
    }
}

/// Steps of 500 tokens, each with thinking that is stored as a signature alone.
fn session_with_signatures(steps: usize, signature_bytes: usize) -> Vec<Value> {
    let mut history = vec![user("Fix the build.")];
    for serial in 0..steps {
        let thinking = json!({ "type": "thinking", "thinking": "", "signature": "x".repeat(signature_bytes) });
        let call =
            json!({ "type": "tool_use", "id": format!("c{serial}"), "name": "bash", "input": { "command": "make" } });
        let [_, result] = command(serial, &output(serial, 500));
        history.extend([json!({ "role": "assistant", "content": [thinking, call] }).into(), result]);
    }
    history
}

#[test]
fn a_signature_weighs_on_a_limit_and_not_in_the_report() {
    let options = options(json!({ "limits": { "tokens": 12_000 }, "protect": { "recentTokens": 50_000 } }));
    let report = |steps, bytes| prune(&session_with_signatures(steps, bytes), &options).unwrap().report;
    // 6,400 bytes hold 1,000 tokens beside their envelope, so a step weighs about 1,520.
    assert_eq!([report(7, 6400).edits.len(), report(8, 400).edits.len()], [0, 0]);
    assert_eq!(report(8, 6400).edits[0].reason, Reason::Limit);
    assert_eq!(report(7, 6400).tokens_after, report(7, 400).tokens_after);
}

#[test]
fn the_usage_says_whether_hidden_thinking_is_read_again() {
    let history = session_with_signatures(10, 8);
    let is_edited = |tokens_per_step: f64| {
        let usage = |message: usize| json!({ "input": 10.0 + (message / 2) as f64 * tokens_per_step, "output": 1010 });
        let usage: Vec<_> = (0..history.len()).map(usage).collect();
        let given = json!({ "usageOf": usage, "limits": { "tokens": 12_000 }, "protect": { "recentTokens": 50_000 } });
        !edits(&history, &options(given)).is_empty()
    };
    assert_eq!([520.0, 1520.0].map(is_edited), [false, true]);
}

#[test]
fn a_model_that_needs_many_files_at_once_comes_to_see_them_all() {
    let files: Vec<String> = (0..20).map(|serial| output(serial, 4000)).collect();
    let (mut history, options) = (vec![user("Compare them.")], options(json!({})));
    let mut reads = 0;
    loop {
        let sent = prune(&history, &options).unwrap().messages;
        let is_in_view = |file: &String| sent.iter().any(|message| text_of(message) == file);
        let Some(missing) = files.iter().position(|file| !is_in_view(file)) else { break };
        history.extend(step(
            &format!("r{reads}"),
            "read",
            json!({ "path": format!("{missing}.txt") }),
            &files[missing],
        ));
        reads += 1;
        assert!(reads < 40, "it reads in circles");
    }
    assert!(reads > 20, "nothing was set aside");
    // The next ask starts afresh.
    let after = prune(&with_new_ask(&history), &options).unwrap().report;
    assert!(after.tokens_after < 30_000, "{}", after.tokens_after);
}

#[test]
fn one_token_over_the_limit_forces_a_batch_down_to_seven_tenths() {
    let history = session(10, 1000);
    let with_limit =
        |tokens: usize| options(json!({ "limits": { "tokens": tokens }, "protect": { "recentTokens": 50_000 } }));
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
        let mut history = session(40, 1000);
        history.extend(step("read", "read", json!({ "path": "a.rs" }), &output(40, 1000)));
        history.extend(step("write", "write", json!({ "path": path, "content": "fn main() {}" }), "ok"));
        history.extend([answer("Done."), user("Go on.")]);
        let options = options(json!({ "model": model_without_rent(), "protect": { "recentTokens": 4000 } }));
        edits(&history, &after_pause(HOUR_MS, &history, &options))
    };
    let fold = (EditKind::Fold, Reason::ColdCache, 0..75);
    assert_eq!(edits_after_writing("a.rs"), [fold.clone(), (EditKind::Evict, Reason::Superseded, 82..83)]);
    assert_eq!(edits_after_writing("b.rs"), [fold]);
}

#[test]
fn each_preset_keeps_its_recent_tokens_and_no_more() {
    // The only batch is the one after the pause.
    let model = model_without_rent();
    let mid_ask = session(60, 1000);
    let new_ask = with_new_ask(&mid_ask);
    let results: Vec<&Value> = mid_ask[2..].iter().step_by(2).collect();

    for (preset, kind, kept_mid_ask, kept_at_new_ask) in
        [("careful", EditKind::Evict, 20, 12), ("balanced", EditKind::Fold, 4, 3), ("lean", EditKind::Fold, 2, 2)]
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
