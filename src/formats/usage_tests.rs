//! The usage that replies carry, read as it arrives from JS.

use crate::formats::{Format, message_keys};
use crate::value::Value;

fn usage_in(format: Format, json: &str) -> Option<(usize, usize)> {
    let message = message_keys().select(&Value::from_json(json).unwrap());
    format.read(&message, 0).unwrap().reported_input.map(|reported| (reported.tokens, reported.output))
}

#[test]
fn input_includes_the_cache_and_output_the_reasoning() {
    let tokens = r#"{"input":100,"output":5,"reasoning":2,"cache":{"read":20,"write":3}}"#;
    let replies = [
        (Format::Pi, r#"{"role":"assistant","usage":{"input":100,"output":7,"cacheRead":20,"cacheWrite":3}}"#),
        (Format::LangChain, r#"{"type":"ai","content":"a","usage_metadata":{"input_tokens":123,"output_tokens":7}}"#),
        (Format::OpenCode, r#"{"info":{"role":"assistant","tokens":TOKENS},"parts":[{"type":"text","text":"a"}]}"#),
        (Format::OpenCode2, r#"{"role":"assistant","content":[],"stored":{"tokens":TOKENS}}"#),
    ];
    for (format, json) in replies {
        assert_eq!(usage_in(format, &json.replace("TOKENS", tokens)), Some((123, 7)), "{format:?}");
    }
}

#[test]
fn reasoning_that_opencode_counts_among_the_output_is_not_added_again() {
    let json =
        r#"{"role":"assistant","content":[],"stored":{"tokens":{"input":100,"output":7,"reasoning":2,"total":107}}}"#;
    assert_eq!(usage_in(Format::OpenCode2, json), Some((100, 7)));
}

#[test]
fn only_a_reply_has_usage() {
    let json = r#"{"type":"human","content":"a","usage_metadata":{"input_tokens":123,"output_tokens":7}}"#;
    assert_eq!(usage_in(Format::LangChain, json), None);
}
