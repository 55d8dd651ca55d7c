//! The crate's own interface. The same tests run natively and in wasm, where `usize` is narrower and SIMD is on.
#![cfg(test)]

use secateur::{ErrorCode, Format, History, PruneOptions, Value, prune, recall};
use serde_json::json;
#[cfg(target_arch = "wasm32")]
use wasm_bindgen_test::wasm_bindgen_test as test;

fn output_of(step: usize) -> String {
    (0..120).map(|line| format!("step {step}, line {line}: all is well\n")).collect()
}

fn step(id: &str, name: &str, input: serde_json::Value, output: &str) -> [Value; 2] {
    let call = json!({ "type": "tool_use", "id": id, "name": name, "input": input });
    let result = json!({ "type": "tool_result", "tool_use_id": id, "content": output });
    [json!({ "role": "assistant", "content": [call] }), json!({ "role": "user", "content": [result] })].map(Value::from)
}

fn history(steps: usize) -> Vec<Value> {
    let work = (0..steps).flat_map(|n| step(&format!("c{n}"), "bash", json!({ "command": n }), &output_of(n)));
    std::iter::once(json!({ "role": "user", "content": "go" }).into()).chain(work).collect()
}

fn small_window() -> PruneOptions {
    Value::from(json!({ "model": { "contextWindow": 16_000 } })).to_options().unwrap()
}

#[test]
fn a_short_history_is_sent_as_it_is() {
    let pruned = prune(&history(2), &small_window()).unwrap();
    assert_eq!(pruned.report.format, Format::Anthropic);
    assert_eq!((pruned.report.edits.len(), pruned.report.tokens_after), (0, pruned.report.tokens_before));
    assert_eq!(pruned.messages, history(2));
}

#[test]
fn a_long_history_is_folded_and_its_first_result_recalled() {
    let pruned = prune(&history(25), &small_window()).unwrap();
    assert!(pruned.report.fits && pruned.report.tokens_after < 16_000 && pruned.report.tokens_before > 16_000);
    let chapter = pruned.messages[0].to_json();
    assert!(chapter.contains("<session-digest"), "the digest does not come first");
    let id = chapter.split(|c: char| !c.is_ascii_alphanumeric()).find(|word| word.len() == 13 && word.starts_with('r'));
    assert_eq!(&*recall(&history(25), &json!({ "id": id }).into()).unwrap().text, output_of(0));
}

#[test]
fn a_history_that_grows_and_shrinks_gives_what_a_new_one_gives() {
    let mut kept = History::default();
    for steps in (0..20).chain([7, 8, 20]) {
        let (messages, known) = (history(steps), kept.len());
        kept.update(messages.len(), messages.iter().enumerate().skip(known));
        let expected = History::new(&messages).prune(&small_window()).unwrap();
        assert_eq!(kept.prune(&small_window()).unwrap(), expected, "after {steps} steps");
    }
}

#[test]
fn an_id_is_the_same_on_every_target() {
    let text = "export const a = 1;\n";
    let messages = step("c1", "read", json!({ "path": "src/a.ts", "limit": 20 }), text);
    assert_eq!(&*recall(&messages, &json!({ "id": "r442956841109" }).into()).unwrap().text, text);
}

#[test]
fn a_bad_or_misspelt_option_is_named() {
    for (options, message) in [
        (json!({ "limits": { "tokens": -1 } }), "option `limits.tokens` must be a number ≥ 0, not -1"),
        (
            json!({ "limits": { "token": 1 } }),
            "unknown option `limits.token`; expected one of tokens, replyTokens, bytes, images",
        ),
        (json!({ "preset": 3 }), r#"option `preset` must be one of "careful", "balanced", "lean", not 3"#),
        (json!({ "protect": { "tools": ["a", 1] } }), "option `protect.tools[1]` must be a string, not 1"),
        (json!("lean"), r#"options must be an object, not "lean""#),
    ] {
        let error = Value::from(options).to_options::<PruneOptions>().unwrap_err();
        assert_eq!((error.code, error.message.as_str()), (ErrorCode::InvalidOption, message));
    }
}
