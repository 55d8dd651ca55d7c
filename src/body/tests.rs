use serde_json::{Value as Json, json};

use super::*;
use crate::conventions::RecallOffer;

const MODEL: &str = "gpt-6.2-sol";

/// An ask, and steps of three items each: reasoning, a call and its result.
fn history(steps: usize) -> Vec<Json> {
    let step = |n: usize| {
        let output = Vec::from_iter((0..400).map(|line| format!("row {line} of table {n} is in order"))).join("\n");
        [
            json!({ "type": "reasoning", "id": format!("rs_{n}"), "summary": [], "encrypted_content": "sealed" }),
            json!({ "type": "function_call", "id": format!("fc_{n}"), "call_id": format!("c{n}"), "name": "check",
                "arguments": format!(r#"{{"table":{n}}}"#) }),
            json!({ "type": "function_call_output", "call_id": format!("c{n}"), "output": output }),
        ]
    };
    [json!({ "role": "user", "content": "Check each table." })].into_iter().chain((0..steps).flat_map(step)).collect()
}

fn send(body: Json) -> (Vec<Json>, Prepared) {
    let body = Body::read(body.to_string(), &HISTORY_FIELDS).unwrap();
    let options = PruneOptions { recall: RecallOffer::Offered, ..Default::default() };
    let host = Observed { is_live: true, ..Default::default() };
    let (json, prepared) = body.prepare(&mut body.to_history(), &options, &host).unwrap();
    (serde_json::from_str::<Json>(&json).unwrap()["input"].as_array().unwrap().clone(), prepared)
}

fn count_of(kind: &str, items: &[Json]) -> usize {
    items.iter().filter(|item| item["type"] == kind).count()
}

#[test]
fn reasoning_is_sent_exactly_as_long_as_what_stood_before_it() {
    let mut requests: Vec<Vec<Json>> = Vec::new();
    let mut stripped = 0;
    for steps in 0..40 {
        let (sent, _) = send(json!({ "model": MODEL, "store": false, "input": history(steps) }));
        for (place, call) in sent.iter().enumerate().filter(|(_, item)| item["type"] == "function_call") {
            let step: usize = call["call_id"].as_str().unwrap()[1..].parse().unwrap();
            let has_reasoning = sent[place - 1]["type"] == "reasoning";
            let before = &sent[..place - usize::from(has_reasoning)];
            assert_eq!(has_reasoning, before == requests[step], "step {step} of {steps}");
            assert_eq!(has_reasoning, call.get("id").is_some());
            stripped += usize::from(!has_reasoning);
        }
        requests.push(sent);
    }
    assert!(stripped > 0);
}

#[test]
fn reasoning_stays_where_it_is_not_bound_or_an_id_is_needed() {
    let reasoning_and_calls = |model: &str, store: bool, input: Vec<Json>| {
        let (sent, prepared) = send(json!({ "model": model, "store": store, "input": input }));
        assert!(!prepared.report.edits.is_empty());
        (count_of("reasoning", &sent), count_of("function_call", &sent))
    };
    let with_search = |item: Json| match item["type"].as_str() {
        Some("reasoning") => {
            vec![item.clone(), json!({ "type": "web_search_call", "id": format!("ws{}", item["id"]) })]
        }
        _ => vec![item],
    };
    let searching = history(60).into_iter().flat_map(with_search).collect();
    for (model, store, input) in
        [("gpt-5.5", false, history(60)), (MODEL, true, history(60)), (MODEL, false, searching)]
    {
        let (reasoning, calls) = reasoning_and_calls(model, store, input);
        assert_eq!(reasoning, calls, "{model}, store: {store}");
    }
}

#[test]
fn the_digest_names_the_recall_tool_as_the_body_offers_it() {
    let text_sent = |tools: Json, added: Json| {
        let added = json!({ "type": "additional_tools", "role": "developer", "tools": added });
        let (sent, _) = send(json!({ "model": MODEL, "tools": tools, "input": ([vec![added], history(60)].concat()) }));
        Json::from(&sent[1..]).to_string()
    };
    let in_namespace =
        json!([{ "type": "namespace", "name": "mcp__secateur", "tools": [{ "name": "recall_history" }] }]);
    assert!(text_sent(json!([]), in_namespace).contains("recall_history"));
    assert!(text_sent(json!([{ "name": "mcp__x__recall_history" }]), json!([])).contains("mcp__x__recall_history"));
    assert!(!text_sent(json!([{ "name": "check" }]), json!([])).contains("recall_history"));
}

#[test]
fn codexs_times_show_a_cold_cache() {
    let is_cold_after = |pause: f64| {
        let mut input = history(18);
        input.push(json!({ "role": "assistant", "content": "All are in order." }));
        input.push(json!({ "role": "user", "content": "Now the views." }));
        let last = input.len() - 1;
        for (index, item) in input.iter_mut().enumerate().filter(|(_, item)| item.get("id").is_none()) {
            let time = 1.8e9 + index as f64 + if index == last { pause } else { 0.0 };
            item["internal_chat_message_metadata_passthrough"] = json!({ "create_time": time });
        }
        send(json!({ "model": MODEL, "input": input })).1.effect.is_cold
    };
    assert!(!is_cold_after(10.0) && is_cold_after(86_400.0));
}

#[test]
fn a_request_for_compaction_is_pruned_and_keeps_its_trigger() {
    let trigger = json!({ "type": "compaction_trigger" });
    let (sent, prepared) = send(json!({ "model": MODEL, "input": ([history(60), vec![trigger.clone()]].concat()) }));
    assert!(sent.len() < 100 && prepared.report.warnings.is_empty());
    assert_eq!(sent.last(), Some(&trigger));
}

#[test]
fn a_body_is_cut_the_same_however_it_is_spaced() {
    for json in [
        r#"{"input":[1],"messages":[2,[3]],"contents":[]}"#,
        "{ \"input\" :\n[ 1 ] ,\"messages\"\t: [2 , [3]\r\n], \"contents\": [ ] }",
    ] {
        let body = Body::read(json.into(), &HISTORY_FIELDS).unwrap();
        assert_eq!(Vec::from_iter(body.messages()), ["2", "[3]"]);
        assert_eq!(body.fields.to_json(), r#"{"input":[1],"contents":[]}"#);
    }
    for broken in [r#"{"input"::[1]}"#, r#"{"input":[1,]}"#, r#"{"input":[1"#, r#"{"input""#] {
        assert!(Body::read(broken.into(), &HISTORY_FIELDS).is_none(), "{broken}");
    }
}
