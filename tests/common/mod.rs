//! Small histories in Anthropic's format, and the means to read what comes back.
// Each test file is a crate of its own, and uses only some of these.
#![allow(dead_code)]

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use secateur::{PruneOptions, Value, count_tokens, recall};
use serde_json::{Value as Json, json};

/// What each part of a message counts, beside its content.
pub const FRAME_TOKENS: usize = 3;

/// The same cases on every run, so that a failure can be repeated.
pub fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() }
}

/// A text of about this many tokens, which differs for each `serial`.
pub fn output(serial: usize, tokens: usize) -> String {
    format!("out {serial}{}", " word".repeat(tokens))
}

pub fn user(text: &str) -> Value {
    json!({ "role": "user", "content": text }).into()
}

pub fn answer(text: &str) -> Value {
    json!({ "role": "assistant", "content": text }).into()
}

/// A call and its result. The values of `input` must be strings.
pub fn step(id: &str, name: &str, input: Json, result: &str) -> [Value; 2] {
    let call = json!({ "type": "tool_use", "id": id, "name": name, "input": input });
    let result = json!({ "type": "tool_result", "tool_use_id": id, "content": result });
    [json!({ "role": "assistant", "content": [call] }), json!({ "role": "user", "content": [result] })].map(Value::from)
}

pub fn command(serial: usize, result: &str) -> [Value; 2] {
    step(&format!("c{serial}"), "bash", json!({ "command": format!("make {serial}") }), result)
}

/// One ask and then `steps` commands. Step `n`, from 0, is the messages `2n + 1` and `2n + 2`.
pub fn session(steps: usize, result_tokens: usize) -> Vec<Value> {
    let mut history = vec![user("Fix the build.")];
    history.extend((0..steps).flat_map(|serial| command(serial, &output(serial, result_tokens))));
    history
}

/// A window of 200,000 tokens, and a breakpoint cache that lives five minutes.
pub fn model() -> Json {
    json!({
        "contextWindow": 200_000,
        "cost": { "input": 3, "output": 15, "cacheRead": 0.3, "cacheWrite": 3.75 },
        "cache": { "kind": "breakpoint", "ttlSeconds": 300 },
    })
}

/// The options as a JS caller writes them. The format is Anthropic's, and the model is `model()` unless one is given.
pub fn options(mut given: Json) -> PruneOptions {
    given["format"] = json!("anthropic");
    if given["model"].is_null() {
        given["model"] = model();
    }
    Value::from(given).to_options().unwrap()
}

/// The tests' own count, by the rule of `countMessage`: the texts, the calls' names and arguments, and 3 for each part.
pub fn tokens_of(messages: &[Value]) -> usize {
    messages.iter().map(|message| tokens_of_content(message.get("content"))).sum()
}

fn tokens_of_content(content: &Value) -> usize {
    match content.as_str() {
        Some(text) => FRAME_TOKENS + count_tokens(text),
        None => content.elements().iter().map(tokens_of_block).sum(),
    }
}

fn tokens_of_block(block: &Value) -> usize {
    let mut tokens = FRAME_TOKENS;
    for key in ["text", "name", "content"] {
        tokens += count_tokens(block.str(key));
    }
    for (key, argument) in block.get("input").entries() {
        tokens += 1 + count_tokens(key) + count_tokens(argument.as_str().unwrap());
    }
    tokens
}

/// The text of a message's first part, be that words or a result.
pub fn text_of(message: &Value) -> &str {
    let content = message.get("content");
    match content.elements().first() {
        Some(block) if block.has("content") => block.str("content"),
        Some(block) => block.str("text"),
        None => content.as_str().unwrap(),
    }
}

pub fn is_chapter(message: &Value) -> bool {
    text_of(message).starts_with("<session-digest")
}

/// Each `r` with 12 digits after it.
pub fn ids_in(text: &str) -> Vec<&str> {
    let is_id = |word: &&str| {
        word.strip_prefix('r').is_some_and(|digits| digits.len() == 12 && digits.bytes().all(|it| it.is_ascii_digit()))
    };
    text.split(|it: char| !it.is_ascii_alphanumeric()).filter(is_id).collect()
}

/// The text of each page of an original.
pub fn recall_pages(history: &[Value], id: &str) -> Vec<String> {
    let ask_for = |page: usize| recall(history, &json!({ "id": id, "page": page }).into()).unwrap();
    let mut pages = Vec::new();
    for page in 1..=ask_for(1).pages {
        let answer = ask_for(page);
        assert!(answer.found, "page {page} of {id}");
        pages.push(answer.text.to_string());
    }
    pages
}
