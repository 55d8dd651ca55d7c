//! What the planner promises of every request, and when it makes a batch for each reason.
#![cfg(test)]
#![cfg(not(target_arch = "wasm32"))]

mod common;

use std::ops::Range;

use common::*;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use secateur::{EditKind, History, PruneOptions, Pruned, Reason, Value, prune};
use serde_json::json;

const CACHE_LIFETIME_MS: f64 = 300_000.0;
const HOUR_MS: f64 = 3_600_000.0;

#[derive(Debug, Clone)]
enum Event {
    Command { tokens: usize },
    Read { file: usize, tokens: usize },
    Write { file: usize },
    Ask { pause_ms: f64 },
}

#[derive(Debug, Clone)]
struct Session {
    events: Vec<Event>,
    preset: &'static str,
    cache: &'static str,
    limit: usize,
    overhead: usize,
}

fn sessions() -> impl Strategy<Value = Session> {
    let event = prop_oneof![
        12 => (5..1500usize).prop_map(|tokens| Event::Command { tokens }),
        1 => Just(Event::Command { tokens: 13_000 }),
        4 => (0..3usize, 100..1500usize).prop_map(|(file, tokens)| Event::Read { file, tokens }),
        2 => (0..3usize).prop_map(|file| Event::Write { file }),
        2 => select(&[0.0, HOUR_MS][..]).prop_map(|pause_ms| Event::Ask { pause_ms }),
    ];
    let presets = select(&["careful", "balanced", "lean"][..]);
    let caches = select(&["breakpoint", "prefix", "none"][..]);
    (vec(event, 25..40), presets, caches, 2500..12_000usize, 0..800usize)
        .prop_map(|(events, preset, cache, limit, overhead)| Session { events, preset, cache, limit, overhead })
}

impl Session {
    /// The whole history, and the options with its times.
    fn write(&self) -> (Vec<Value>, PruneOptions) {
        let mut model = model();
        model["contextWindow"] = json!(16_000);
        model["cache"]["kind"] = json!(self.cache);
        let mut options = options(json!({
            "model": model,
            "preset": self.preset,
            "limits": { "tokens": self.limit },
            "overhead": { "tokens": self.overhead },
        }));
        let mut history = vec![user("Fix the build.")];
        let mut now = 1000.0;
        options.time_of.push(Some(now));
        for (serial, event) in self.events.iter().enumerate() {
            let id = format!("c{serial}");
            let path = |file| json!({ "path": format!("src/file{file}.rs") });
            options.time_of.push(Some(now));
            history.extend(match *event {
                Event::Command { tokens } => command(serial, &output(serial, tokens)),
                Event::Read { file, tokens } => step(&id, "read", path(file), &output(serial, tokens)),
                Event::Write { file } => step(&id, "write", path(file), "ok"),
                Event::Ask { pause_ms } => {
                    now += pause_ms;
                    [answer("Done."), user(&format!("Now do task {serial}."))]
                }
            });
            now += 1000.0;
            options.time_of.push(Some(now));
        }
        (history, options)
    }

    /// The history at each request, and what is sent for it.
    fn play(&self) -> Vec<(Vec<Value>, Pruned)> {
        let (whole, options) = self.write();
        let request = |length| (whole[..length].to_vec(), prune(&whole[..length], &options).unwrap());
        (1..=whole.len()).step_by(2).map(request).collect()
    }
}

proptest! {
    #![proptest_config(seeded(16))]

    #[test]
    fn a_request_extends_the_last_exactly_when_no_edit_is_new(session in sessions()) {
        let requests = session.play();
        let mut batches = 0;
        for ((old_history, last), (history, next)) in requests.iter().zip(&requests[1..]) {
            let extended = [&last.messages[..], &history[old_history.len()..]].concat();
            let has_batch = next.report.edits.iter().any(|edit| edit.is_new);
            prop_assert_eq!(next.messages == extended, !has_batch, "at {} messages", history.len());
            batches += usize::from(has_batch);
        }
        prop_assert!(batches > 0, "the session is too short to test anything");
    }

    #[test]
    fn the_limit_holds_with_the_overhead(session in sessions()) {
        for (_, Pruned { messages, report }) in session.play() {
            prop_assert!(report.fits);
            prop_assert!(tokens_of(&messages) + session.overhead <= session.limit);
        }
    }

    #[test]
    fn the_counts_are_right_and_the_savings_add_up(session in sessions()) {
        for (history, Pruned { messages, report }) in session.play() {
            prop_assert_eq!((report.tokens_before, report.tokens_after), (tokens_of(&history), tokens_of(&messages)));
            let saved: isize = report.edits.iter().map(|edit| edit.tokens_saved).sum();
            prop_assert_eq!(saved, report.tokens_before as isize - report.tokens_after as isize);
        }
    }

    #[test]
    fn a_warm_history_equals_a_fresh_one(session in sessions(), changed_step in 0..25usize) {
        let (mut whole, options) = session.write();
        let mut warm = History::default();
        // It grows step by step, goes back as after a rewind, and catches up at once.
        for length in (1..=whole.len()).step_by(2).chain([21, whole.len()]) {
            warm.update(length, whole[..length].iter().enumerate().skip(warm.len()));
            prop_assert_eq!(warm.prune(&options).unwrap(), History::new(&whole[..length]).prune(&options).unwrap());
        }

        let start = 2 * changed_step + 1;
        whole[start..start + 2].clone_from_slice(&command(99, &output(99, 700)));
        warm.update(whole.len(), whole.iter().enumerate().skip(start).take(2));
        prop_assert_eq!(warm.prune(&options).unwrap(), History::new(&whole).prune(&options).unwrap());
    }
}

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
