//! A whole request: its overhead, its cache markers, its fallback, and what a host needs around it.
#![cfg(test)]
#![cfg(not(target_arch = "wasm32"))]

mod common;

use common::*;
use secateur::{
    Answered, Body, Effect, ErrorCode, HISTORY_FIELDS, History, Landmark, MarkerOptions, Model, Observed, Output,
    PayloadOptions, Prepared, PruneOptions, Request, Result, Usage, Value, count_tokens, mark_payload, model_profile,
    prune, savings,
};
use serde_json::{Value as Json, json};

fn prepare(system: Json, tools: Json, history: &[Value], options: &PruneOptions, host: Json) -> Result<Prepared> {
    let host: Observed = Value::from(host).to_options()?;
    Request { system: &system.into(), tools: &tools.into(), messages: &mut History::new(history) }
        .prepare(options, &host)
}

fn sent(prepared: &Prepared, history: &[Value]) -> Vec<Value> {
    prepared.outputs.iter().map(|output| output.to_message(history).into_owned()).collect()
}

fn with_limit(tokens: usize) -> PruneOptions {
    options(json!({ "model": "claude-opus-4-5", "limits": { "tokens": tokens } }))
}

/// A system prompt with this many cache markers.
fn marked_system(markers: usize) -> Json {
    vec![json!({ "type": "text", "text": "Be brief.", "cache_control": { "type": "ephemeral" } }); markers].into()
}

/// The index of each message that has a cache marker.
fn marked(messages: &[Value]) -> Vec<usize> {
    (0..messages.len()).filter(|&index| messages[index].to_json().contains("cache_control")).collect()
}

#[test]
fn the_system_prompt_and_the_tools_count_against_the_limit() {
    let history = session(10, 500);
    let (system, tools) = (output(0, 700), json!([{ "name": "bash", "description": output(1, 900) }]));
    let overhead = count_tokens(&system) + count_tokens(&Value::from(tools.clone()).to_json());
    let limit = tokens_of(&history) + overhead - 1;
    let options = options(json!({ "limits": { "tokens": limit } }));
    let with = |system: Json, tools: Json| prepare(system, tools, &history, &options, json!({})).unwrap();

    assert_eq!(sent(&with(json!(system), Json::Null), &history), history);
    assert_eq!(sent(&with(Json::Null, tools.clone()), &history), history);
    let both = with(json!(system), tools);
    assert_eq!(both.overhead_tokens, overhead);
    assert!(tokens_of(&sent(&both, &history)) + overhead <= limit);
}

#[test]
fn the_callers_overhead_replaces_the_measured_one() {
    let options = options(json!({ "overhead": { "tokens": 42 } }));
    let prepared = prepare(json!(output(0, 700)), Json::Null, &session(1, 10), &options, json!({})).unwrap();
    assert_eq!(prepared.overhead_tokens, 42);
}

#[test]
fn the_end_is_marked_first_then_the_anchor_and_there_is_never_a_fifth_marker() {
    let history = session(10, 500);
    let tool = json!({ "name": "bash", "cache_control": { "type": "ephemeral" } });
    for (on_system, on_tools, spare) in [(0, 0, 2), (1, 1, 2), (3, 0, 1), (2, 1, 1), (3, 1, 0), (4, 0, 0), (4, 1, 0)] {
        let (system, tools) = (marked_system(on_system), vec![tool.clone(); on_tools].into());
        let prepared = prepare(system, tools, &history, &with_limit(4000), json!({ "markers": {} })).unwrap();
        let messages = sent(&prepared, &history);
        let anchor_and_end = [prepared.report.cache_anchor.unwrap(), messages.len() - 1];
        assert_eq!(marked(&messages), anchor_and_end[2 - spare..], "{on_system} and {on_tools} in use");
    }
}

#[test]
fn a_marker_on_the_request_is_one_of_the_four() {
    let history = session(10, 500);
    let with = |on_system: usize, markers: Json| {
        let host = json!({ "markers": markers });
        let prepared = prepare(marked_system(on_system), Json::Null, &history, &with_limit(4000), host).unwrap();
        (marked(&sent(&prepared, &history)).len(), prepared.request_marker)
    };
    let marker = json!({ "type": "ephemeral" });
    assert_eq!(with(2, json!({ "onRequest": marker })), (1, None));
    assert_eq!(with(3, json!({ "onRequest": marker })), (0, None));
    assert_eq!(with(3, json!({ "endsOnRequest": true })), (0, Some(marker.into())));
    assert_eq!(with(4, json!({ "endsOnRequest": true })), (0, None));
}

fn marker(ttl: &str) -> Json {
    json!({ "type": "ephemeral", "ttl": ttl })
}

#[test]
fn our_markers_take_the_lifetime_that_the_request_asks_for() {
    let system = |ttl| json!([{ "type": "text", "text": "Be brief.", "cache_control": marker(ttl) }]);
    let hours_in = |system: Json, markers: Json| {
        let history = session(10, 500);
        let host = json!({ "markers": markers });
        let prepared = prepare(system, Json::Null, &history, &with_limit(4000), host).unwrap();
        let ours = Value::from([sent(&prepared, &history), Vec::from_iter(prepared.request_marker)].concat()).to_json();
        (ours.matches("ephemeral").count(), ours.matches(r#""ttl":"1h""#).count())
    };
    assert_eq!(hours_in(system("1h"), json!({})), (2, 2));
    assert_eq!(hours_in(system("1h"), json!({ "endsOnRequest": true })), (2, 2));
    assert_eq!(hours_in(Json::Null, json!({ "ttl": "1h" })), (2, 2));
    assert_eq!(hours_in(Json::Null, json!({ "onRequest": marker("1h") })), (1, 1));
    // The caller keeps only the prompt for an hour.
    assert_eq!(hours_in(system("1h"), json!({ "onRequest": marker("5m") })), (1, 0));
    // The provider would refuse an hour after five minutes.
    assert_eq!(hours_in(system("5m"), json!({ "ttl": "1h" })), (2, 0));
    assert_eq!(hours_in(system("1h"), json!({ "addedLater": 1 })), (2, 0));
}

#[test]
fn the_conversations_markers_say_how_long_the_cache_lives() {
    let seconds = |tools: Json, messages: &[Json], on_request: Json| {
        let history = &mut History::new(&Vec::from_iter(messages.iter().cloned().map(Value::from)));
        let markers = Value::from(json!({ "onRequest": on_request })).to_options().unwrap();
        Request { system: &Value::Null, tools: &tools.into(), messages: history }.cache_seconds(Some(&markers))
    };
    let said = |role, ttl| json!({ "role": role, "content": [{ "type": "text", "cache_control": marker(ttl) }] });
    let in_each_format = [
        said("user", "1h"),
        said("system", "1h"),
        json!({ "role": "user", "content": [{ "text": "Hi" }, { "cachePoint": marker("1h") }] }),
        json!({ "role": "user", "content": "Hi", "providerOptions": { "anthropic": { "cacheControl": marker("1h") } } }),
        json!({ "role": "user", "content": "Hi", "providerData": { "bedrock": { "cachePoint": marker("1h") } } }),
        json!({ "type": "human", "content": [{ "type": "text", "cache_control": marker("1h") }] }),
        json!({ "info": { "role": "user" }, "parts": [{ "metadata": { "anthropic": { "cacheControl": marker("1h") } } }] }),
    ];
    for message in in_each_format {
        assert_eq!(seconds(Json::Null, std::slice::from_ref(&message), Json::Null), Some(3600.0), "{message}");
    }
    let tools = json!([{ "name": "bash", "cache_control": marker("1h") }]);
    assert_eq!(seconds(tools.clone(), &[], Json::Null), Some(3600.0));
    assert_eq!(seconds(Json::Null, &[], marker("1h")), Some(3600.0));
    assert_eq!(seconds(Json::Null, &[said("user", "1h"), said("user", "5m")], Json::Null), Some(3600.0));
    assert_eq!(seconds(tools, &[said("system", "1h"), said("user", "5m")], Json::Null), None);
    // A tool's arguments are data.
    let call =
        json!({ "role": "assistant", "content": [{ "type": "tool_use", "input": { "cache_control": marker("1h") } }] });
    assert_eq!(seconds(Json::Null, &[call], Json::Null), None);
}

/// The markers that a first turn of the AI SDK's gets, the warnings' codes, and whether voided thinking is to be dropped.
fn first_turn(provider: &str, model_id: &str, model: Json) -> (Vec<&'static str>, Vec<&'static str>, bool) {
    let history = [json!({ "role": "user", "content": [{ "type": "text", "text": "Hello." }] }).into()];
    let mut given = json!({ "format": "ai-sdk" });
    if !model.is_null() {
        given["model"] = model;
    }
    let options = Value::from(given).to_options().unwrap();
    let host = json!({ "modelId": model_id, "markers": { "provider": provider } });
    let prepared = prepare(Json::Null, Json::Null, &history, &options, host).unwrap();
    let text = sent(&prepared, &history)[0].to_json();
    let markers = ["cacheControl", "cachePoint"].into_iter().filter(|key| text.contains(key)).collect();
    (markers, prepared.report.warnings.iter().map(|warning| warning.code).collect(), prepared.bound_reasoning)
}

#[test]
fn the_provider_chooses_the_marker() {
    let with = |provider| first_turn(provider, "anthropic.claude-opus-4-5", Json::Null);
    for provider in ["anthropic", "openrouter", "gateway"] {
        assert_eq!(with(provider), (vec!["cacheControl"], vec![], false));
    }
    assert_eq!(with("converse"), (vec!["cachePoint"], vec![], false));
    for provider in ["openai", "azure", "other"] {
        assert_eq!(with(provider), (vec![], vec!["cache-unmarked"], false));
    }
}

#[test]
fn a_claude_that_is_newer_than_the_table_is_still_cached() {
    for (provider, marker) in [("anthropic", "cacheControl"), ("converse", "cachePoint")] {
        assert_eq!(first_turn(provider, "claude-opus-9-1", Json::Null), (vec![marker], vec!["unknown-model"], false));
    }
}

#[test]
fn an_unknown_id_gets_only_what_the_user_says_that_it_takes() {
    let with = |model| first_turn("anthropic", "our-deployment", model);
    assert_eq!(with(Json::Null), (vec![], vec!["unknown-model", "cache-unmarked"], false));
    assert_eq!(with(json!({ "contextWindow": 50_000 })), (vec![], vec!["cache-unmarked"], false));
    assert_eq!(with(json!({ "cache": { "kind": "none" } })), (vec![], vec![], false));
    assert_eq!(with(json!({ "cache": { "kind": "breakpoint" } })), (vec!["cacheControl"], vec![], false));
    assert_eq!(with(json!({ "boundReasoning": true })), (vec![], vec!["cache-unmarked"], true));
    assert_eq!(with(json!("claude-opus-5-5")), (vec!["cacheControl"], vec![], true));
    // This one is known, and would refuse the adaptive thinking that the setting needs.
    assert!(!first_turn("anthropic", "claude-opus-4-5", json!({ "boundReasoning": true })).2);
}

#[test]
fn the_system_prompt_gets_a_marker_only_if_one_is_left() {
    let history = session(10, 500);
    let with = |system: Json, added_later: usize| {
        let host = json!({ "markers": { "marksSystem": true, "addedLater": added_later } });
        let prepared = prepare(system.clone(), Json::Null, &history, &with_limit(4000), host).unwrap();
        let message = json!({ "content": system }).into();
        (marked(&sent(&prepared, &history)).len(), prepared.system_patch.map(|patch| marked(&[patch.apply(&message)])))
    };
    assert_eq!(with(json!("Be brief."), 1), (2, Some(vec![0])));
    assert_eq!(with(json!("Be brief."), 2), (2, None));
    assert_eq!(with(marked_system(1), 0), (2, None));
    assert_eq!(with(json!(""), 0), (2, None));
}

#[test]
fn markers_in_the_messages_that_went_unpruned_are_counted() {
    let [call, _] = command(10, "");
    let since = [
        call,
        json!({ "role": "user", "content": 7 }).into(),
        json!({ "role": "user", "content": marked_system(4) }).into(),
    ];
    let history = [&session(10, 500)[..], &since].concat();
    let host = json!({ "isLive": true, "markers": {} });
    let messages = sent(&prepare(Json::Null, Json::Null, &history, &with_limit(4000), host).unwrap(), &history);
    assert_eq!(marked(&messages), [messages.len() - 1]);
}

#[test]
fn a_system_message_for_one_turn_is_not_marked() {
    let reminder = json!({ "role": "system", "content": "Be brief.", "clear_at": "next_user_message" }).into();
    let options = Value::from(json!({ "format": "anthropic" })).to_options().unwrap();
    let outputs =
        secateur::mark_cache(&History::new(&[text_message("user", "Hello.", None), reminder]), None, &options).unwrap();
    assert!(matches!(outputs[..], [Output::Edited { index: 0, .. }, Output::Original(1)]));
}

#[test]
fn a_malformed_message_gives_the_last_good_request_and_what_came_since() {
    let (good, options) = (session(10, 500), with_limit(4000));
    let [call, _] = command(10, "");
    let since = [call, json!({ "role": "user", "content": 7 }).into()];
    let history = [&good[..], &since].concat();

    let error = prepare(Json::Null, Json::Null, &history, &options, json!({})).unwrap_err();
    assert_eq!(error.code, ErrorCode::InvalidMessage);

    let prepared = prepare(Json::Null, Json::Null, &history, &options, json!({ "isLive": true })).unwrap();
    let last_good = prune(&good, &options).unwrap().messages;
    assert!(is_chapter(&last_good[0]));
    assert_eq!(sent(&prepared, &history), [&last_good[..], &since].concat());
    assert!(prepared.report.edits.iter().all(|edit| !edit.is_new));
    assert_eq!(Vec::from_iter(prepared.report.warnings.iter().map(|warning| warning.code)), ["prune-failed"]);
}

#[test]
fn a_patch_changes_the_result_and_keeps_the_fields_that_are_never_read() {
    let result = |text: &str| -> Value {
        let block = json!({ "type": "tool_result", "tool_use_id": "c0", "content": text, "trace": [1, 2] });
        json!({ "role": "user", "content": [block], "savedBy": "host" }).into()
    };
    let mut history = session(1, 10);
    history[2] = result(&output(0, 9000));

    let outputs = History::new(&history).prune(&with_limit(4000)).unwrap().outputs;
    let [Output::Original(0), Output::Original(1), Output::Edited { index: 2, patch }] = &outputs[..] else {
        panic!("only the result should be edited: {outputs:?}");
    };
    let patched = patch.apply(&history[2]);
    assert_eq!(patched, result(text_of(&patched)));
    assert_eq!(recall_pages(&history, ids_in(text_of(&patched))[0]).concat(), output(0, 9000));
}

fn text_message(role: &str, text: &str, marker: Option<&Json>) -> Value {
    let mut block = json!({ "type": "text", "text": text });
    if let Some(marker) = marker {
        block["cache_control"] = marker.clone();
    }
    json!({ "role": role, "content": [block] }).into()
}

/// Three asks in the same words, with `marker` on the messages at `indexes`.
fn payload(indexes: &[usize], marker: &Json) -> Vec<Value> {
    let turns = [("user", "Go on."), ("assistant", "Done.")].into_iter().cycle().take(5).enumerate();
    turns.map(|(index, (role, text))| text_message(role, text, indexes.contains(&index).then_some(marker))).collect()
}

fn with_payload_marked(system: Json, messages: Vec<Value>, options: &PayloadOptions) -> Vec<Value> {
    let request = Request { system: &system.into(), tools: &Value::Null, messages: &mut History::new(&messages) };
    // A patch adds its key last, and `json!` sorts the keys. Going through serde_json sorts these too.
    let sorted =
        |output: &Output| serde_json::from_str::<Json>(&output.to_message(&messages).to_json()).unwrap().into();
    mark_payload(&request, options).iter().map(sorted).collect()
}

#[test]
fn a_payload_is_marked_at_the_landmark_with_the_hosts_lifetime() {
    let hour = json!({ "type": "ephemeral", "ttl": "1h" });
    let options = PayloadOptions { anchor: Landmark::at_end_of(&payload(&[], &hour)[..3]), ..Default::default() };
    assert_eq!(with_payload_marked(Json::Null, payload(&[4], &hour), &options), payload(&[2, 4], &hour));
    // The host has used all four, or has caching off.
    assert_eq!(with_payload_marked(marked_system(3), payload(&[4], &hour), &options), payload(&[4], &hour));
    assert_eq!(with_payload_marked(Json::Null, payload(&[], &hour), &options), payload(&[], &hour));
}

#[test]
fn a_marker_that_the_host_left_on_the_first_message_moves_to_the_end() {
    let marker = json!({ "type": "ephemeral" });
    let options = PayloadOptions { moves_marker_to_end: true, ..Default::default() };
    assert_eq!(with_payload_marked(Json::Null, payload(&[0], &marker), &options), payload(&[4], &marker));
}

#[test]
fn the_hosts_marker_moves_off_a_transient_and_is_not_added_twice() {
    let hour = marker("1h");
    let anchor = Landmark::at_end_of(&payload(&[], &hour)[..4]);
    let options = PayloadOptions { anchor, transient: Some(1), ..Default::default() };
    assert_eq!(with_payload_marked(Json::Null, payload(&[4], &hour), &options), payload(&[3], &hour));
}

fn answered(usage: Usage, effect: Effect) -> Answered {
    let model = Some(Model::Described(Value::from(model()).to_options().unwrap()));
    Answered { usage, model, effect: Some(effect), is_shadow: false }
}

#[test]
fn savings_are_reads_not_paid_less_the_price_of_the_batches() {
    let billed = |cache_read, cache_write, tokens_set_aside, has_batch: bool| {
        let effect = Effect { tokens_set_aside, unchanged_tokens: has_batch.then_some(0.0), ..Effect::default() };
        answered(Usage { input: 1000.0, output: 500.0, cache_read, cache_write }, effect)
    };
    let requests = [
        billed(0.0, 19_000.0, 50_000.0, true),
        billed(20_000.0, 0.0, 50_000.0, false),
        billed(29_000.0, 0.0, 170_000.0, false),
    ];

    let total = savings(&requests);
    assert_eq!((total.requests, total.input_tokens, total.cached_tokens), (3, 71_000.0, 49_000.0));
    assert_eq!(total.tokens_not_sent, 270_000.0);
    // 270,000 reads at $0.30 a million, less 19,000 writes and 1,000 plain tokens at $3.45 and $2.70 more.
    assert!((total.dollars - 0.01275).abs() < 1e-12, "{}", total.dollars);
    assert!((savings(&requests[..1]).dollars + 0.05325).abs() < 1e-12);
}

#[test]
fn a_step_that_comes_back_for_its_late_result_is_priced_as_a_break_in_the_cache() {
    let [call, result] = step("slow", "bash", json!({ "command": "make all" }), "Built.");
    let mut history = session(40, 1000);
    history.splice(1..1, [call.clone(), user("Go on meanwhile.")]);
    let prepared =
        |history: &[Value]| prepare(Json::Null, Json::Null, history, &with_limit(20_000), json!({})).unwrap();
    assert!(!sent(&prepared(&history), &history).contains(&call));

    history.extend([answer("Still waiting."), result]);
    let after = prepared(&history);
    let messages = sent(&after, &history);
    let restored = messages.iter().position(|message| *message == call).unwrap();
    assert_eq!(after.effect.unchanged_tokens, Some(tokens_of(&messages[..restored]) as f64));
}

#[test]
fn past_the_window_savings_are_against_a_host_that_summarises() {
    let model = Model::Described(Value::from(model()).to_options().unwrap());
    let profile = model_profile(Some(&model), &Default::default());
    let usage = Usage { cache_read: 50_000.0, ..Usage::default() };
    let saved = |history: f64, new_tokens| {
        savings(&[answered(usage, Effect { tokens_set_aside: history - 50_000.0, new_tokens, ..Effect::default() })])
    };

    // The host starts again from 22,000 tokens when the history reaches 200,000, and again at 378,000.
    let not_sent = [200_000.0, 208_000.0, 300_000.0, 386_000.0].map(|history| saved(history, 0.0).tokens_not_sent);
    assert_eq!(not_sent, [150_000.0, -20_000.0, 72_000.0, -20_000.0]);
    assert!((saved(208_000.0, 0.0).dollars + 0.006).abs() < 1e-12);

    // A summary reads 178,000 tokens, caches 22,000 anew and writes 2,000. A hundredth of the growth pays a hundredth.
    let summary = (178_000.0 * 0.3 + 22_000.0 * 3.75 + 2000.0 * profile.cost.base.output) / 1e6;
    let share = |history| saved(history, 1780.0).dollars - saved(history, 0.0).dollars;
    assert!((share(300_000.0) - summary / 100.0).abs() < 1e-12);
    assert_eq!(share(200_000.0), 0.0);
}

#[test]
fn in_shadow_all_that_was_sent_counts_whatever_the_window_is_taken_to_be() {
    let effect = Effect { tokens: 50_000.0, tokens_set_aside: 250_000.0, ..Effect::default() };
    let request = Answered { is_shadow: true, ..answered(Usage { cache_read: 300_000.0, ..Usage::default() }, effect) };
    assert!((savings(&[request]).dollars - 0.075).abs() < 1e-12);
}

/// Sends each request of a history to a perfect cache. Gives the bill and what was counted as saved.
fn bill_of(history: &[Value], options: &PruneOptions) -> (f64, f64) {
    let mut cached = 0.0;
    let mut send = |end: usize| {
        let effect = prepare(Json::Null, Json::Null, &history[..end], options, json!({})).unwrap().effect;
        let cache_read = effect.unchanged_tokens.unwrap_or(std::mem::replace(&mut cached, effect.tokens));
        answered(Usage { cache_read, cache_write: effect.tokens - cache_read, ..Usage::default() }, effect)
    };
    let ends = (1..=history.len()).filter(|&end| history.get(end).is_none_or(|next| next.str("role") == "assistant"));
    let total = savings(&ends.map(&mut send).collect::<Vec<_>>());
    (total.cost, total.dollars)
}

#[test]
fn what_recalls_cost_comes_off_the_savings() {
    let plain = session(60, 1000);
    let mut recalling = plain.clone();
    for at in [101, 81, 61] {
        let recall = step(&format!("r{at}"), "look_back", json!({ "query": at }), &"found ".repeat(3000));
        recalling.splice(at..at, recall);
    }
    let (whole, _) = bill_of(&plain, &options(json!({ "protect": { "recentTokens": 1_000_000 } })));
    for history in [plain, recalling] {
        let (bill, saved) =
            bill_of(&history, &options(json!({ "recall": "look_back", "limits": { "tokens": 20_000 } })));
        assert!((whole - bill - saved).abs() < 1e-6, "{saved} is not {whole} less {bill}");
    }
}

#[test]
fn the_lifetime_that_a_request_asks_for_is_planned_and_priced() {
    let cache = |model: &str, observed| {
        let options = options(json!({ "model": model }));
        let profile = prepare(Json::Null, Json::Null, &session(1, 10), &options, observed).unwrap().profile;
        (profile.cache.ttl_seconds, profile.cost.base.cache_write / profile.cost.base.input)
    };
    let marked = || json!({ "markers": { "onRequest": { "type": "ephemeral", "ttl": "1h" } } });
    assert_eq!(cache("claude-opus-4-5", json!({})), (300.0, 1.25));
    assert_eq!(cache("claude-opus-4-5", marked()), (3600.0, 2.0));
    assert_eq!(cache("claude-opus-4-5", json!({ "cacheSeconds": 3600 })), (3600.0, 2.0));
    assert_eq!(cache("gpt-5.6-sol", marked()), (1800.0, 1.25));
    assert_eq!(cache("gpt-5.6-sol", json!({ "cacheSeconds": 43_200 })), (43_200.0, 1.25));
}

#[test]
fn a_large_cap_on_the_reply_sets_its_room_unless_the_caller_has() {
    let history = session(60, 1000);
    let sent_tokens = |limits, observed| {
        let protect = json!({ "recentTokens": 1_000_000 });
        let options = options(json!({ "model": { "contextWindow": 64_000 }, "protect": protect, "limits": limits }));
        prepare(Json::Null, Json::Null, &history, &options, observed).unwrap().report.tokens_after
    };
    let by_default = sent_tokens(json!({}), json!({}));
    assert!(by_default > 14_000 && sent_tokens(json!({}), json!({ "replyTokens": 50_000 })) <= 14_000);
    assert_eq!(sent_tokens(json!({}), json!({ "replyTokens": 100 })), by_default);
    assert_eq!(sent_tokens(json!({ "replyTokens": 16_000 }), json!({ "replyTokens": 50_000 })), by_default);
}

#[test]
fn the_end_of_a_history_that_the_provider_holds_goes_as_it_came() {
    let history = session(40, 1000);
    let observed = json!({ "providerHoldsHistory": true, "markers": {} });
    let prepared = prepare(Json::Null, Json::Null, &history, &with_limit(20_000), observed).unwrap();
    assert_eq!(sent(&prepared, &history), history);
    assert_eq!(prepared.report.warnings[0].code, "provider-holds-history");
}

/// What is sent for a body that has these fields beside its messages, with cache markers.
fn prepare_body(mut fields: Json, field: &str, messages: &[Value]) -> (Json, Prepared) {
    fields[field] = serde_json::to_value(messages).unwrap();
    let body = Body::read(fields.to_string(), &HISTORY_FIELDS).unwrap();
    let host = Observed { markers: Some(MarkerOptions::default()), ..Default::default() };
    let (json, prepared) = body.prepare(&mut body.to_history(), &PruneOptions::default(), &host).unwrap();
    (serde_json::from_str(&json).unwrap(), prepared)
}

#[test]
fn a_bodys_cap_on_the_reply_sets_its_room() {
    // The newest result is clipped only where it does not fit.
    let history = session(1, 20_000);
    let tokens_sent = |mut fields: Json| {
        fields["model"] = json!("claude-opus-4-5");
        prepare_body(fields, "messages", &history).1.report.tokens_after
    };
    assert_eq!(tokens_sent(json!({ "max_tokens": 1000 })), tokens_of(&history));
    for fields in [
        json!({ "max_tokens": 190_000 }),
        json!({ "max_completion_tokens": 190_000 }),
        json!({ "max_output_tokens": 190_000 }),
        json!({ "generationConfig": { "maxOutputTokens": 190_000 } }),
        json!({ "inferenceConfig": { "maxTokens": 190_000 } }),
    ] {
        assert!(tokens_sent(fields.clone()) <= 10_000, "{fields}");
    }
}

#[test]
fn a_bodys_markers_set_its_caches_lifetime_and_price() {
    let cache_of = |fields: Json| {
        let profile = prepare_body(fields, "messages", &session(1, 10)).1.profile;
        (profile.cache.ttl_seconds, profile.cost.base.cache_write / profile.cost.base.input)
    };
    let (model, system) = ("claude-opus-4-5", json!([{ "type": "text", "text": "Hi", "cache_control": marker("1h") }]));
    assert_eq!(cache_of(json!({ "model": model })), (300.0, 1.25));
    assert_eq!(cache_of(json!({ "model": model, "cache_control": marker("1h") })), (3600.0, 2.0));
    assert_eq!(cache_of(json!({ "modelId": model, "system": system })), (3600.0, 2.0));
    assert_eq!(cache_of(json!({ "model": model, "system": system, "cache_control": marker("5m") })), (300.0, 1.25));
    assert_eq!(cache_of(json!({ "model": "gpt-5.6", "prompt_cache_options": { "ttl": "12h" } })).0, 43_200.0);
}

#[test]
fn a_body_that_continues_a_stored_history_is_left_as_it_is() {
    let history = session(40, 5000);
    let model = "claude-opus-4-5";
    assert!(!prepare_body(json!({ "model": model }), "messages", &history).1.report.edits.is_empty());
    for mut fields in [
        json!({ "previous_response_id": "r" }),
        json!({ "conversation": { "id": "c" } }),
        json!({ "thread": { "type": "continue", "previous_message_id": "m" } }),
        json!({ "config": { "cachedContent": "c" } }),
    ] {
        fields["model"] = json!(model);
        let (sent, prepared) = prepare_body(fields, "messages", &history);
        assert_eq!(sent["messages"], serde_json::to_value(&history).unwrap());
        assert!(prepared.report.warnings.iter().any(|warning| warning.code == "provider-holds-history"));
    }
}

#[test]
fn plain_text_in_a_bodys_input_is_in_the_responses_format() {
    let hello = json!({ "role": "user", "content": "Hello" }).into();
    let format = prepare_body(json!({ "model": "gpt-5.6" }), "input", &[hello]).1.report.format;
    assert_eq!(format, secateur::Format::OpenAiResponses);
}
