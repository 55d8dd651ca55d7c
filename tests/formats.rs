//! What must hold in every format, tested on one generated conversation that is written in each of them.
#![cfg(test)]
#![cfg(not(target_arch = "wasm32"))]

use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use secateur::{
    Body, ErrorCode, Format, HISTORY_FIELDS, History, LimitOptions, MarkCacheOptions, MarkerOptions, Observed, Output,
    PruneOptions, RecallOffer, Request, ValidateOptions, Value, mark_cache, prune, recall,
};
use serde_json::{Value as Json, json};

const MODEL: &str = "claude-opus-4-5";
const LIMIT: usize = 4000;
/// A field that no format reads.
const PRIVATE: &str = "callersOwn";

fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() }
}

/// One call and its result.
#[derive(Debug, Clone)]
struct Step {
    tool: &'static str,
    word: String,
    lines: usize,
    is_followed_by_user: bool,
}

impl Step {
    fn output(&self, number: usize) -> String {
        (0..self.lines).map(|line| format!("step {number}, line {line}: \"{}\" is well\n", self.word)).collect()
    }
}

/// Even the shortest of these is over `LIMIT`.
fn conversation() -> impl Strategy<Value = Vec<Step>> {
    let tool = prop::sample::select(vec!["bash", "grep", "fetch"]);
    let step = (tool, "[a-zé😀]{1,6}", 50..90_usize, prop::bool::weighted(0.2))
        .prop_map(|(tool, word, lines, is_followed_by_user)| Step { tool, word, lines, is_followed_by_user });
    prop::collection::vec(step, 8..14)
}

fn user(format: Format, text: &str) -> Json {
    match format {
        Format::Gemini => json!({ "role": "user", "parts": [{ "text": text }] }),
        Format::OpenCode => json!({ "info": { "role": "user" }, "parts": [{ "type": "text", "text": text }] }),
        Format::BedrockConverse => json!({ "role": "user", "content": [{ "text": text }] }),
        Format::OpenCode2 => json!({ "role": "user", "content": [{ "type": "text", "text": text }], "stored": {} }),
        Format::OpenAiAgents => json!({ "role": "user", "content": text }),
        Format::LangChain => json!({ "type": "human", "content": text }),
        Format::Items | Format::OpenAiResponses => json!({ "type": "message", "role": "user", "content": text }),
        _ => json!({ "role": "user", "content": [{ "type": "text", "text": text }] }),
    }
}

fn call(format: Format, id: &str, name: &str, input: &Json) -> Json {
    let reply = |block: Json| json!({ "role": "assistant", "content": [block] });
    let text = input.to_string();
    match format {
        Format::Pi => reply(json!({ "type": "toolCall", "id": id, "name": name, "arguments": input })),
        Format::AiSdk => reply(json!({ "type": "tool-call", "toolCallId": id, "toolName": name, "input": input })),
        Format::Anthropic => reply(json!({ "type": "tool_use", "id": id, "name": name, "input": input })),
        Format::OpenAiChat => {
            let call = json!({ "id": id, "type": "function", "function": { "name": name, "arguments": text } });
            json!({ "role": "assistant", "content": null, "tool_calls": [call] })
        }
        Format::OpenAiResponses => json!({ "type": "function_call", "call_id": id, "name": name, "arguments": text }),
        Format::Gemini => json!({ "role": "model", "parts": [{ "functionCall": { "name": name, "args": input } }] }),
        Format::LangChain => json!({ "type": "ai", "tool_calls": [{ "id": id, "name": name, "args": input }] }),
        Format::Items => json!({ "role": "assistant", "type": "tool_call", "name": name, "content": text }),
        Format::OpenCode => unreachable!("its calls and results are written together, in `step_in`"),
        Format::OpenCode2 => {
            let part = json!({ "type": "tool-call", "id": id, "name": name, "input": input });
            json!({ "role": "assistant", "content": [part], "stored": {} })
        }
        Format::OpenAiAgents => json!({ "type": "function_call", "callId": id, "name": name, "arguments": text }),
        Format::BedrockConverse => reply(json!({ "toolUse": { "toolUseId": id, "name": name, "input": input } })),
    }
}

/// Each block that holds a result carries a private field.
fn result(format: Format, id: &str, name: &str, text: &str) -> Json {
    match format {
        Format::Pi => {
            let block = json!({ "type": "text", "text": text, PRIVATE: id });
            json!({ "role": "toolResult", "toolCallId": id, "toolName": name, "content": [block] })
        }
        Format::AiSdk => {
            let output = json!({ "type": "text", "value": text });
            let block =
                json!({ "type": "tool-result", "toolCallId": id, "toolName": name, "output": output, PRIVATE: id });
            json!({ "role": "tool", "content": [block] })
        }
        Format::Anthropic => {
            let block = json!({ "type": "tool_result", "tool_use_id": id, "content": text, PRIVATE: id });
            json!({ "role": "user", "content": [block] })
        }
        Format::OpenAiChat => json!({ "role": "tool", "tool_call_id": id, "content": text }),
        Format::OpenAiResponses => json!({ "type": "function_call_output", "call_id": id, "output": text }),
        Format::Gemini => {
            let part = json!({ "functionResponse": { "name": name, "response": { "output": text } }, PRIVATE: id });
            json!({ "role": "user", "parts": [part] })
        }
        Format::LangChain => json!({ "type": "tool", "tool_call_id": id, "content": text }),
        Format::Items => json!({ "role": "tool", "type": "tool_result", "content": text }),
        Format::OpenCode => unreachable!("its calls and results are written together, in `step_in`"),
        Format::OpenCode2 => {
            let result = json!({ "type": "text", "value": text });
            let part = json!({ "type": "tool-result", "id": id, "name": name, "result": result, PRIVATE: id });
            json!({ "role": "tool", "content": [part], "stored": {} })
        }
        Format::OpenAiAgents => {
            let output = json!({ "type": "text", "text": text, PRIVATE: id });
            json!({ "type": "function_call_result", "callId": id, "name": name, "output": output })
        }
        Format::BedrockConverse => {
            let block = json!({ "toolResult": { "toolUseId": id, "content": [{ "text": text }] }, PRIVATE: id });
            json!({ "role": "user", "content": [block] })
        }
    }
}

/// The messages that hold a call and its result.
fn step_in(format: Format, id: &str, name: &str, input: &Json, text: &str) -> Vec<Json> {
    if format != Format::OpenCode {
        return vec![call(format, id, name, input), result(format, id, name, text)];
    }
    let state = json!({ "status": "completed", "input": input, "output": text, PRIVATE: id });
    let part = json!({ "type": "tool", "tool": name, "callID": id, "state": state });
    vec![json!({ "info": { "role": "assistant" }, "parts": [{ "type": "step-start" }, part] })]
}

/// The conversation in one format. Every message carries a private field.
fn written_in(format: Format, steps: &[Step]) -> Vec<Value> {
    let mut messages = vec![user(format, "Why does the build fail?")];
    for (number, step) in steps.iter().enumerate() {
        let id = format!("call_{number}");
        let input = json!({ "command": format!("make {number}") });
        messages.extend(step_in(format, &id, step.tool, &input, &step.output(number)));
        if !step.is_followed_by_user {
            continue;
        }
        if format == Format::BedrockConverse {
            // Its roles must alternate, so the user's words share the turn of the result.
            messages.last_mut().unwrap()["content"].as_array_mut().unwrap().push(json!({ "text": "Go on." }));
        } else {
            messages.push(user(format, "Go on."));
        }
    }
    messages.into_iter().map(|message| Value::from(message).with(PRIVATE, json!({ "kept": [1, 2] }))).collect()
}

fn limited_to(tokens: usize) -> PruneOptions {
    PruneOptions {
        model: Some(MODEL.into()),
        recall: RecallOffer::Offered,
        limits: LimitOptions { tokens: Some(tokens), ..Default::default() },
        ..Default::default()
    }
}

fn broken_rules(format: Format, messages: &[Value]) -> Vec<&'static str> {
    let options = ValidateOptions { format: Some(format), model: Some(MODEL.into()) };
    History::new(messages).validate(&options).unwrap().iter().map(|violation| violation.rule).collect()
}

fn as_json(messages: &[Value]) -> String {
    Value::from(messages.to_vec()).to_json()
}

fn recall_ids(text: &str) -> BTreeSet<String> {
    let is_id = |word: &&str| word.len() == 13 && word.starts_with('r') && word[1..].parse::<u64>().is_ok();
    text.replace("\\n", " ").split(|c: char| !c.is_ascii_alphanumeric()).filter(is_id).map(String::from).collect()
}

/// The values of one field, at any depth.
fn fields_named(name: &str, value: &Value) -> Vec<Value> {
    let mut found = Vec::new();
    for element in value.elements() {
        found.extend(fields_named(name, element));
    }
    for (key, field) in value.entries() {
        if &**key == name {
            found.push(field.clone());
        }
        found.extend(fields_named(name, field));
    }
    found
}

fn count_markers(messages: &[Value]) -> usize {
    let all = Value::from(messages.to_vec());
    ["cache_control", "cacheControl", "cachePoint", "cache"].iter().map(|key| fields_named(key, &all).len()).sum()
}

/// Random keys would never get past a reader's first line, so keys and strings are mostly the formats' own words.
fn arbitrary_message() -> impl Strategy<Value = Json> {
    let one_of = |words: &'static str| prop::sample::select(words.split_whitespace().collect::<Vec<_>>());
    let key = one_of(
        "role type content text id name data parts tool_calls tool_call_id call_id output input arguments source \
         functionCall functionResponse response kwargs summary providerOptions cache_control timestamp usage \
         info state status",
    );
    let role = one_of("user assistant tool system model toolResult bashExecution");
    let kind = one_of(
        "text image document thinking reasoning tool_use tool_result tool-call tool-result toolCall tool_call \
         function_call function_call_output shell_call_output web_search_call message human ai",
    );
    let leaf = prop_oneof![
        Just(Json::Null),
        any::<bool>().prop_map(Json::from),
        any::<f64>().prop_map(Json::from),
        ".{0,12}".prop_map(Json::from),
        kind.clone().prop_map(Json::from),
    ];
    leaf.prop_recursive(4, 40, 4, move |inner| {
        let fields = prop::collection::vec((key.clone(), inner.clone()), 0..4);
        let object = (prop::option::of(role.clone()), prop::option::of(kind.clone()), fields);
        let object = object.prop_map(|(role, kind, fields)| {
            let mut object = json!({ "role": role, "type": kind });
            for (key, value) in fields {
                object[key] = value;
            }
            object
        });
        prop_oneof![1 => prop::collection::vec(inner, 0..4).prop_map(Json::from), 2 => object]
    })
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn a_conversation_is_detected_and_valid_in_every_format(steps in conversation()) {
        for format in Format::ALL {
            let history = written_in(format, &steps);
            assert_eq!(prune(&history, &PruneOptions::default()).unwrap().report.format, format);
            assert_eq!(broken_rules(format, &history), [""; 0], "{format:?}");
        }
    }

    #[test]
    fn a_result_without_its_call_is_invalid_in_every_format(steps in conversation()) {
        // opencode cannot store one without the other.
        for format in Format::ALL.into_iter().filter(|&format| format != Format::OpenCode) {
            let mut history = written_in(format, &steps);
            history.remove(1);
            let mut broken = broken_rules(format, &history);
            broken.retain(|&rule| format != Format::BedrockConverse || rule != "roles-not-alternating");
            assert_eq!(broken, ["orphan-result"], "{format:?}");
        }
    }

    #[test]
    fn a_pruned_conversation_fits_and_is_still_valid(steps in conversation(), limit in 1500..LIMIT) {
        for format in Format::ALL {
            let pruned = prune(&written_in(format, &steps), &limited_to(limit)).unwrap();
            assert!(pruned.report.tokens_before > limit && pruned.report.tokens_after <= limit, "{format:?}");
            assert_eq!(broken_rules(format, &pruned.messages), [""; 0], "{format:?}");
        }
    }

    #[test]
    fn recall_ids_are_the_same_in_every_format(steps in conversation()) {
        let ids_in = |history: &[Value]| recall_ids(&as_json(&prune(history, &limited_to(LIMIT)).unwrap().messages));
        let expected = ids_in(&written_in(Format::Anthropic, &steps));
        for format in Format::ALL {
            let history = written_in(format, &steps);
            assert_eq!(ids_in(&history), expected, "{format:?}");
            let original = |id: &String| recall(&history, &json!({ "id": id }).into()).unwrap().text.to_string();
            assert!(expected.iter().map(original).any(|text| text == steps[0].output(0)), "{format:?}");
        }
    }

    #[test]
    fn unknown_fields_survive_a_patch(mut steps in conversation()) {
        // The last result cannot be folded, so one that is over the limit has to be edited in place.
        let last = steps.last_mut().unwrap();
        (last.lines, last.is_followed_by_user) = (600, false);
        for format in Format::ALL {
            let history = written_in(format, &steps);
            let outputs = History::new(&history).prune(&limited_to(LIMIT)).unwrap().outputs;
            assert!(matches!(outputs.last(), Some(Output::Edited { .. })), "{format:?}");
            for output in outputs {
                let Output::Edited { index, patch } = output else { continue };
                let edited = patch.apply(&history[index]);
                assert!(edited.to_json().len() < history[index].to_json().len(), "{format:?}");
                assert_eq!(fields_named(PRIVATE, &edited), fields_named(PRIVATE, &history[index]), "{format:?}");
            }
        }
    }

    #[test]
    fn a_body_is_sent_as_its_messages_would_be_and_keeps_its_spelling(mut steps in conversation()) {
        let last = steps.last_mut().unwrap();
        (last.lines, last.is_followed_by_user) = (600, false);
        let observed = Observed { markers: Some(MarkerOptions::default()), ..Default::default() };
        for format in Format::ALL {
            let history = written_in(format, &steps);
            // No writer of JSON would spell these in this way again.
            let spelt = |message: &Value| message.to_json().replacen('{', r#"{ "z" : [1.0, "\u00e9"] , "#, 1);
            let messages = Vec::from_iter(history.iter().map(spelt)).join(" ,\n");
            let (head, tail) = (r#"{ "seed": 18446744073709551615, "messages": [ "#, " ],\t\"n\": 1e0 }\n");
            let body = Body::read(format!("{head}{messages}{tail}"), &HISTORY_FIELDS).unwrap();
            let (json, _) = body.prepare(&mut body.to_history(), &limited_to(LIMIT), &observed).unwrap();

            let parsed = Vec::from_iter((0..history.len()).map(|index| body.message(index)));
            let mut request = Request { system: &Value::Null, tools: &Value::Null, messages: &mut History::new(&parsed) };
            let outputs = request.prepare(&limited_to(LIMIT), &observed).unwrap().outputs;
            let expected = Vec::from_iter(outputs.iter().map(|output| output.to_message(&parsed).into_owned()));
            assert_eq!(Value::from_json(&json).unwrap().get("messages").elements(), expected, "{format:?}");
            assert!(json.starts_with(head) && json.ends_with(tail) && !json.contains(r#""z":[1,"#), "{format:?}");
            assert!(json.contains(r#"[1.0, "\u00e9"]"#), "{format:?}");
        }
    }

    #[test]
    fn marking_again_and_again_never_makes_a_fifth_marker(steps in conversation(), used in 0..6_usize) {
        for format in Format::ALL {
            // A user turn after each step gives every format more places for a marker than it may use.
            let steps: Vec<_> = steps.iter().map(|step| Step { is_followed_by_user: true, ..step.clone() }).collect();
            let mut messages = written_in(format, &steps);
            let options = MarkCacheOptions { model: Some(MODEL.into()), used, ..Default::default() };
            for anchor in 0..messages.len() {
                let outputs = mark_cache(&History::new(&messages), Some(anchor), &options).unwrap();
                messages = outputs.iter().map(|output| output.to_message(&messages).into_owned()).collect();
            }
            // opencode takes a marker only on the text of a reply, and these replies have none.
            let takes_markers = !matches!(format, Format::Pi | Format::Gemini | Format::Items | Format::OpenCode);
            let expected = if takes_markers { 4_usize.saturating_sub(used) } else { 0 };
            assert_eq!(count_markers(&messages), expected, "{format:?}");
        }
    }
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn arbitrary_json_is_pruned_or_the_message_at_fault_is_named(
        messages in prop::collection::vec(arbitrary_message(), 0..5),
    ) {
        let messages: Vec<Value> = messages.into_iter().map(Value::from).collect();
        for format in Format::ALL.map(Some).into_iter().chain([None]) {
            let checked = History::new(&messages).validate(&ValidateOptions { format, model: None });
            let _ = mark_cache(&History::new(&messages), Some(0), &MarkCacheOptions { format, ..Default::default() });
            match prune(&messages, &PruneOptions { format, ..limited_to(20) }) {
                Ok(pruned) => {
                    assert_eq!(pruned.report.format, format.unwrap_or(pruned.report.format));
                    assert!(checked.unwrap().iter().all(|violation| violation.message_index < messages.len()));
                }
                Err(error) => {
                    assert!(error.message_index.unwrap() < messages.len());
                    // Doubt about the format stops only an edit. Any other fault stops `validate` too.
                    if error.code != ErrorCode::AmbiguousFormat {
                        assert_eq!(checked, Err(error));
                    }
                }
            }
        }
    }
}

#[test]
fn the_digest_is_written_in_the_format_of_the_history() {
    let steps = vec![Step { tool: "bash", word: "all".into(), lines: 60, is_followed_by_user: false }; 30];
    for format in Format::ALL {
        let pruned = prune(&written_in(format, &steps), &limited_to(LIMIT)).unwrap();
        assert!(pruned.messages[0].to_json().contains("<session-digest"), "{format:?}");
        assert_eq!(prune(&pruned.messages, &PruneOptions::default()).unwrap().report.format, format);
    }
}

#[test]
fn a_name_is_the_one_that_serde_uses() {
    for format in Format::ALL {
        assert_eq!(serde_json::to_value(format).unwrap(), format.name());
        assert_eq!(serde_json::from_value::<Format>(format.name().into()).unwrap(), format);
    }
}

#[test]
fn reasoning_is_weighed_once_in_each_compatible_servers_fields() {
    let thought = "Let me think about the next step. ".repeat(200);
    let tokens = secateur::count_tokens(&thought);
    let encrypted = json!([{ "type": "reasoning.encrypted", "data": "x".repeat(5000) }]);
    let details = json!([{ "type": "reasoning.text", "text": thought }]);
    let spellings = [
        json!({ "reasoning": thought }),
        json!({ "reasoning_content": thought }),
        json!({ "reasoning_content": thought, "reasoning_text": thought }),
        json!({ "reasoning_content": "", "reasoning": thought }),
        json!({ "reasoning_text": thought, "reasoning_opaque": "x".repeat(5000) }),
        json!({ "thinking": thought }),
        json!({ "reasoning_details": details }),
        json!({ "reasoning_details": details, "reasoning": thought }),
        json!({ "reasoning_details": encrypted, "reasoning": thought }),
    ];
    let assert_weighed = |format, messages: &[Json]| {
        let messages = Vec::from_iter(messages.iter().cloned().map(Value::from));
        let report = prune(&messages, &PruneOptions { format: Some(format), ..Default::default() }).unwrap().report;
        assert!((tokens..tokens + 20).contains(&report.tokens_before), "{} in {messages:?}", report.tokens_before);
    };
    for fields in spellings {
        let mut chat = fields.clone();
        chat["role"] = json!("assistant");
        chat["content"] = json!("Done.");
        assert_weighed(Format::OpenAiChat, &[chat]);
        assert_weighed(Format::LangChain, &[json!({ "type": "ai", "content": "Done.", "additional_kwargs": fields })]);
        for options in [json!({ "openaiCompatible": fields }), json!({ "openrouter": fields })] {
            // OpenRouter's package sends no plain copy beside a signature.
            if options["openrouter"]["reasoning_details"] != encrypted {
                let reply = json!({ "role": "assistant", "content": "Done.", "providerOptions": options });
                assert_weighed(Format::AiSdk, &[reply]);
            }
        }
        let call = json!({ "type": "function_call", "callId": "c", "name": "ls", "providerData": fields });
        assert_weighed(Format::OpenAiAgents, &[call]);
    }

    let said = |data| json!({ "role": "assistant", "content": [{ "type": "output_text", "text": "Done.", "providerData": data }] });
    assert_weighed(Format::OpenAiAgents, &[said(json!({ "reasoning_content": thought }))]);
    let own_item = json!({ "type": "reasoning", "content": [], "rawContent": [{ "text": thought }] });
    assert_weighed(Format::OpenAiAgents, &[own_item, said(json!({ "reasoning": thought }))]);
    let chunk = json!({ "type": "thinking", "thinking": [{ "type": "text", "text": thought }] });
    assert_weighed(Format::OpenAiChat, &[json!({ "role": "assistant", "content": [chunk] })]);
}
