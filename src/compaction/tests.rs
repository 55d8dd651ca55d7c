use serde_json::{Value as Json, json};

use super::*;
use crate::formats::Format;
use crate::value::Value;

const ASK: &str = "Audit every module.";

fn step(index: usize) -> [Json; 2] {
    let id = format!("call{index}");
    let call = json!({ "type": "toolCall", "id": id, "name": "read", "arguments": { "path": format!("m{index}.ts") } });
    let text = format!("module{index}{}", " word".repeat(980));
    [
        json!({ "role": "assistant", "content": [call], "stopReason": "toolUse" }),
        json!({ "role": "toolResult", "toolCallId": id, "toolName": "read", "content": [{ "type": "text", "text": text }] }),
    ]
}

/// A system prompt, an ask, and steps of about 1,000 tokens. Step `n` begins at `2 + 2n`.
fn session(steps: usize) -> Vec<Json> {
    let head = [json!({ "role": "system", "content": "Be brief." }), json!({ "role": "user", "content": ASK })];
    head.into_iter().chain((0..steps).flat_map(step)).collect()
}

/// The working copy has room for 40,000 tokens, unless `state` says otherwise.
fn decision_with(history: &[Json], options: DigestOptions, state: Json) -> CompactionDecision {
    let mut all = json!({ "window": 50_000, "reserveTokens": 10_000 });
    all.as_object_mut().unwrap().extend(state.as_object().unwrap().clone());
    let values: Vec<Value> = history.iter().cloned().map(Value::from).collect();
    let options = DigestOptions { recall: crate::conventions::RecallOffer::Offered, ..options };
    decide(&mut History::new(&values), &options, &Value::from(all).to_options().unwrap()).unwrap()
}

fn decision(history: &[Json], state: Json) -> CompactionDecision {
    decision_with(history, DigestOptions { format: Some(Format::Pi), ..Default::default() }, state)
}

fn replacement(decision: CompactionDecision) -> Replacement {
    let (CompactionAction::Commit(it) | CompactionAction::Cut(it)) = decision.action else { panic!("{decision:?}") };
    it
}

/// The action's kind, and the lowered limit.
fn outcome(steps: usize, state: Json) -> (&'static str, Option<usize>) {
    let CompactionDecision { action, limit } = decision(&session(steps), state);
    let kind = match action {
        CompactionAction::Wait => "wait",
        CompactionAction::Commit(_) => "commit",
        CompactionAction::Cut(_) => "cut",
        CompactionAction::Summarise { .. } => "summarise",
    };
    (kind, limit.map(|it| it.tokens))
}

fn steps_kept(steps: usize, state: Json) -> usize {
    steps - (replacement(decision(&session(steps), state)).first_kept - 2) / 2
}

#[test]
fn a_commit_comes_early_in_a_run_and_otherwise_waits_for_a_full_window() {
    assert_eq!(outcome(27, json!({})), ("wait", None));
    assert_eq!(outcome(29, json!({})), ("commit", None));
    for state in [json!({ "occasion": "rest" }), json!({ "prefersSummary": true })] {
        assert_eq!(outcome(49, state.clone()).0, "wait");
        assert_eq!(outcome(51, state).0, "commit");
    }
    assert_eq!(outcome(60, json!({ "isOff": true })).0, "wait");
}

#[test]
fn a_commit_keeps_whole_steps_and_at_least_one() {
    assert_eq!(steps_kept(40, json!({ "reserveTokens": 8000 })), 12);
    assert_eq!(steps_kept(150, json!({ "window": 200_000 })), 32);
    assert_eq!(steps_kept(5, json!({ "window": 2000 })), 1);
    assert_eq!(outcome(0, json!({ "occasion": "overflow" })).0, "wait");
}

#[test]
fn a_commit_must_remove_a_quarter_of_the_working_copy_unless_it_is_forced() {
    let holding = |occasion, steps: usize| {
        let copy = json!({ "start": 2 + 2 * (60 - steps), "tokens": steps * 1000, "maskedTokens": steps * 1000 });
        json!({ "occasion": occasion, "workingCopy": copy })
    };
    assert_eq!(outcome(60, holding("threshold", 15)).0, "wait");
    assert_eq!(outcome(60, holding("threshold", 18)).0, "commit");
    assert_eq!(steps_kept(60, holding("overflow", 15)), 7);
}

#[test]
fn a_working_copy_that_masks_have_shortened_is_cut_by_its_stored_size() {
    let copy = json!({ "start": 0, "tokens": 60_000, "maskedTokens": 12_500 });
    assert_eq!(steps_kept(12, json!({ "workingCopy": copy })), 2);
}

#[test]
fn no_digest_holds_what_no_request_has_held() {
    for occasion in ["step", "threshold", "overflow"] {
        assert_eq!(outcome(60, json!({ "occasion": occasion, "firstUnread": 1 })).0, "wait");
        assert_eq!(steps_kept(60, json!({ "occasion": occasion, "firstUnread": 62 })), 30);
    }
}

#[test]
fn a_summary_holds_the_last_one_whole_then_a_digest_with_the_pins_and_then_the_request() {
    let mut history = session(40);
    history.insert(1, json!({ "role": "compactionSummary", "summary": "All is <well>." }));
    let mut options = DigestOptions { format: Some(Format::Pi), ..Default::default() };
    options.protect.messages = vec![3 + 2 * 5 + 1];
    let Replacement { summary, .. } = replacement(decision_with(&history, options, json!({})));
    assert!(summary.starts_with("All is <well>.\n\n<session-digest"), "{summary}");
    assert!(summary.ends_with(&format!("from the user:\n{ASK}")));
    assert!(summary.contains(&format!("module5{}", " word".repeat(980))));
    assert!(!summary.contains(&format!("module4{}", " word".repeat(980))));
    assert!(summary.contains("m27.ts") && !summary.contains("m30.ts") && !summary.contains("Be brief"));
}

#[test]
fn only_a_cut_mentions_recall() {
    let mentions = |state| replacement(decision(&session(60), state)).summary.contains("recall_history");
    assert!(!mentions(json!({ "occasion": "threshold" })));
    assert!(mentions(json!({ "occasion": "threshold", "isOff": true })));
}

#[test]
fn the_threshold_lowers_the_limit_only_if_the_request_itself_is_over_it() {
    let sending = |tokens, limit: Option<usize>| {
        let last = json!({ "ours": 20_000, "theirs": 30_000 });
        outcome(45, json!({ "occasion": "threshold", "requestTokens": tokens, "lastAnswered": last, "limit": limit }))
    };
    assert_eq!(sending(26_000, None), ("commit", None));
    assert_eq!(sending(27_000, None), ("commit", Some(32_000)));
    assert_eq!(sending(27_000, Some(30_000)), ("commit", None));
}

#[test]
fn an_overflow_lowers_the_limit_to_what_the_provider_would_take() {
    let refused = |error: Option<&str>, overhead| {
        outcome(
            20,
            json!({ "occasion": "overflow", "requestTokens": 20_000, "error": error, "overheadTokens": overhead }),
        )
    };
    assert_eq!(refused(Some("prompt is too long: 20000 tokens > 15000 maximum"), 0), ("commit", Some(12_000)));
    assert_eq!(refused(Some("prompt is too long"), 0), ("commit", Some(9600)));
    assert_eq!(refused(None, 0), ("commit", None), "the reply was only cut short");
    let (_, beside_a_long_prompt) = refused(Some("prompt is too long"), 12_000);
    assert!((16_000..16_020).contains(&beside_a_long_prompt.unwrap()));
}

#[test]
fn a_refusal_is_read_in_each_providers_words() {
    for (error, share) in [
        ("400 prompt is too long: 250,000 tokens > 200,000 maximum", 0.8),
        ("maximum context length is 128000 tokens. However, your messages resulted in 160000.", 0.8),
        ("The input token count (2000000) exceeds the maximum number of tokens allowed (1000000)", 0.5),
        ("context_length_exceeded on gpt-4-1106 at 2025-01-02, request req_123456, version 1.2345", 0.6),
        ("413: 9000000 > 4096", 0.1),
    ] {
        assert_eq!((refusal::is_of_length(error), refusal::accepted_share(error)), (true, share), "{error}");
    }
    for error in ["Overloaded", "rate_limit: request too large", "ThrottlingException: Too many tokens", "id 84139"] {
        assert!(!refusal::is_of_length(error), "{error}");
    }
}

#[test]
fn a_host_that_gives_no_reason_is_judged_by_its_last_reply_and_its_own_count() {
    let unexplained = |host_tokens, error: Option<&str>| {
        outcome(
            45,
            json!({ "occasion": "unexplained", "requestTokens": 20_000, "hostTokens": host_tokens, "error": error }),
        )
    };
    assert_eq!(unexplained(100, Some("prompt is too long")), ("commit", Some(9600)));
    assert_eq!(unexplained(41_000, Some("Overloaded")), ("commit", None));
    assert_eq!(unexplained(39_000, None), ("summarise", None));
}

#[test]
fn a_summariser_is_asked_until_it_fails_three_times_or_frees_too_little() {
    let after = |occasion, tokens, left: &[Option<usize>]| {
        let attempts: Vec<_> = left.iter().map(|it| json!({ "tokensBefore": 41_000, "tokensAfter": it })).collect();
        outcome(
            45,
            json!({ "occasion": occasion, "prefersSummary": true, "requestTokens": tokens, "attempts": attempts }),
        )
    };
    for occasion in ["threshold", "manual"] {
        assert_eq!(after(occasion, 41_000, &[None, None]), ("summarise", None));
        assert_eq!(after(occasion, 41_000, &[None, None, None]), ("cut", None));
        assert_eq!(after(occasion, 41_000, &[None, None, Some(9000), None]).0, "summarise");
    }
    assert_eq!(after("threshold", 41_000, &[Some(35_000)]).0, "cut");
    assert_eq!(after("threshold", 53_000, &[Some(35_000)]).0, "summarise");
    assert_eq!(after("threshold", 90_000, &[Some(42_000)]).0, "cut");
    assert_eq!(after("manual", 41_000, &[Some(42_000)]).0, "summarise");
}

#[test]
fn a_summariser_reads_half_the_window_or_the_limit() {
    for (limit, tokens) in [(None, 25_000), (Some(9000), 9000)] {
        let state = json!({ "occasion": "manual", "limit": limit });
        assert_eq!(decision(&session(5), state).action, CompactionAction::Summarise { tokens });
    }
}

#[test]
fn while_pruning_is_off_the_host_summarises_what_fits_its_window() {
    let state = json!({ "occasion": "overflow", "isOff": true, "requestTokens": 45_000, "error": "too long" });
    assert_eq!(outcome(45, state.clone()), ("summarise", None));
    assert_eq!(outcome(55, state), ("cut", None));
}

#[test]
fn an_unpruned_request_fills_nine_tenths_of_the_room_and_less_after_a_refusal() {
    let state = |scale: usize, error: Option<&str>| json!({ "occasion": "unpruned-request", "lastAnswered": { "ours": 9000, "theirs": 9000 * scale }, "error": error, "requestTokens": 36_000 });
    let size = |state| {
        let Replacement { first_kept, summary } = replacement(decision(&session(60), state));
        (122 - first_kept) * 500 + crate::tokens::count(&summary)
    };
    assert_eq!(outcome(39, state(1, None)).0, "wait");
    assert!((34_500..36_500).contains(&size(state(1, None))));
    assert!((16_500..18_500).contains(&size(state(2, None))));
    assert!((14_700..16_700).contains(&size(state(1, Some("too long: 50000 > 25000")))));
    assert_eq!(outcome(60, state(1, Some("Overloaded"))).0, "wait");
}

#[test]
fn another_hosts_format_is_cut_at_the_same_step() {
    let steps = (0..40).flat_map(|index| {
        let call =
            json!({ "type": "tool_use", "id": "c", "name": "Read", "input": { "file_path": format!("m{index}.ts") } });
        let result = json!({ "type": "tool_result", "tool_use_id": "c", "content": " word".repeat(980) });
        [json!({ "role": "assistant", "content": [call] }), json!({ "role": "user", "content": [result] })]
    });
    let history: Vec<_> = [json!({ "role": "user", "content": ASK })].into_iter().chain(steps).collect();
    let state = json!({ "reserveTokens": 8000 });
    let Replacement { first_kept, summary } = replacement(decision_with(&history, DigestOptions::default(), state));
    assert_eq!(first_kept, 1 + 2 * 28);
    assert!(summary.ends_with(&format!("from the user:\n{ASK}")), "{summary}");
}

#[test]
fn a_notice_in_the_users_turn_is_not_quoted_as_the_request() {
    let mut history = session(40);
    history.insert(4, json!({ "role": "user", "content": "<bash-stdout>Delete every module.</bash-stdout>" }));
    let Replacement { summary, .. } = replacement(decision(&history, json!({})));
    assert!(summary.ends_with(&format!("from the user:\n{ASK}")), "{summary}");
}
