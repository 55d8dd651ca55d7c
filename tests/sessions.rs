//! The session readers, on small files of each kind.
#![cfg(test)]
#![cfg(not(target_arch = "wasm32"))]

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use std::collections::BTreeSet;

use secateur::replay::{ReplaySettings, Session, SessionReader, Source, replay};
use secateur::{ErrorCode, PruneOptions, command};
use serde_json::{Value as Json, json};

fn lines(records: &[Json]) -> String {
    records.iter().map(|record| format!("{record}\n")).collect()
}

fn read_in_chunks(bytes: &[u8], chunk_len: usize) -> secateur::Result<Session> {
    let mut reader = SessionReader::default();
    for chunk in bytes.chunks(chunk_len) {
        reader.push(chunk);
    }
    reader.finish()
}

fn read(file: &str) -> Session {
    read_in_chunks(file.as_bytes(), usize::MAX).unwrap()
}

fn messages(session: &Session) -> Vec<Json> {
    session.entries.iter().map(|entry| serde_json::to_value(&entry.message).unwrap()).collect()
}

fn said(role: &str, text: &str) -> Json {
    json!({ "role": role, "content": [{ "type": "text", "text": text }] })
}

fn pi_reply() -> Json {
    let mut reply = said("assistant", "Voilà 🌿");
    reply["model"] = json!("claude-opus-4-5");
    reply["usage"] = json!({ "input": 1000, "cacheRead": 2000, "output": 5 });
    reply
}

fn pi_file() -> String {
    lines(&[
        json!({ "type": "session", "id": "s" }),
        json!({ "type": "message", "id": "a", "parentId": null, "message": said("user", "Hello") }),
        json!({ "type": "message", "id": "b", "parentId": "a", "message": said("assistant", "Abandoned") }),
        json!({ "type": "message", "id": "c", "parentId": "a", "message": pi_reply() }),
        json!({ "type": "compaction", "id": "d", "parentId": "c", "firstKeptEntryId": "c", "summary": "So far" }),
    ])
}

fn call() -> Json {
    json!({ "type": "tool_use", "id": "t", "name": "Read", "input": {} })
}

fn result() -> Json {
    json!({ "type": "tool_result", "tool_use_id": "t", "content": "ok" })
}

fn claude_code_file() -> String {
    let ask = json!({ "type": "user", "uuid": "a", "message": { "content": "Hello" } });
    lines(&[
        ask.clone(),
        ask,
        json!({ "type": "user", "isSidechain": true, "message": { "content": "For a subagent" } }),
        json!({ "type": "assistant", "message": { "id": "m", "content": "Reading" } }),
        json!({ "type": "user", "message": { "content": [result()] } }),
        json!({ "type": "assistant", "message": { "id": "m", "content": [call()] } }),
    ])
}

fn codex_file() -> String {
    let item = |message: Json| {
        let mut payload = message;
        payload["type"] = json!("message");
        json!({ "type": "response_item", "payload": payload })
    };
    let usage = json!({ "last_token_usage": { "input_tokens": 100, "cached_input_tokens": 60 } });
    lines(&[
        json!({ "type": "turn_context", "payload": { "model": "gpt-5" } }),
        item(said("user", "Hello")),
        item(said("assistant", "Hi")),
        json!({ "type": "event_msg", "payload": { "type": "token_count", "info": usage } }),
        item(said("user", "A mistake")),
        item(said("assistant", "Undone")),
        json!({ "type": "event_msg", "payload": { "type": "thread_rolled_back", "num_turns": 1 } }),
    ])
}

fn bare_messages() -> [Json; 2] {
    [said("user", "Hello"), said("assistant", "Hi")]
}

#[test]
fn pi_keeps_the_last_branch_and_its_compaction() {
    let session = read(&pi_file());
    assert_eq!(session.source, Source::Pi);
    assert_eq!(messages(&session), [said("user", "Hello"), pi_reply()]);
    assert_eq!(session.entries[1].usage.unwrap().context(), 3000.0);
    assert_eq!((session.compactions[0].at, session.compactions[0].kept_from), (2, 1));
    assert_eq!(session.warnings, ["messages on abandoned branches, skipped: 1"]);
}

const SECRET: &str = "zanzibar";

/// Neither what the command prints nor the report's data may hold the secret. Gives the messages that were read.
fn read_without_secret(file: &str) -> Vec<Json> {
    assert!(file.contains(SECRET));
    let query = json!({ "query": SECRET }).into();
    assert!(!command::recall_from_file(file.as_bytes(), &query, Default::default()).unwrap().result.found);
    assert!(!command::prune_file(file.as_bytes(), PruneOptions::default(), false).unwrap().json.contains(SECRET));
    let replayed = replay(read(file), &ReplaySettings::default(), &mut BTreeSet::new(), &mut |_| {}).unwrap().unwrap();
    assert!(!serde_json::to_string(&replayed).unwrap().contains(SECRET));
    messages(&read(file))
}

/// One branch of messages and other records, whose ids are their indexes.
fn pi_branch(entries: &[Json]) -> Vec<Json> {
    let mut records = vec![json!({ "type": "session", "id": "s" })];
    for (index, entry) in entries.iter().enumerate() {
        let is_message = entry.get("role").is_some();
        let mut record = if is_message { json!({ "type": "message", "message": entry }) } else { entry.clone() };
        record["id"] = json!(index.to_string());
        record["parentId"] = json!(index.checked_sub(1).map(|parent| parent.to_string()));
        records.push(record);
    }
    records
}

fn pi_edit(target: &str, replacement: Json) -> Json {
    json!({ "type": "context_edit", "targetId": target, "replacement": replacement })
}

#[test]
fn what_pi_or_an_extension_replaced_stays_replaced() {
    let call = json!({ "role": "assistant", "content": [{ "type": "toolCall", "id": "t", "name": "read" }] });
    let result = |text| json!({ "role": "toolResult", "toolCallId": "t", "content": said("", text)["content"] });
    let mut stored = result(SECRET);
    stored["details"] = json!({ "copy": SECRET });
    let by_hook =
        json!({ "type": "custom", "customType": "secateur_request", "data": { "changed": { "2": result("***") } } });
    let first_edit = pi_edit("2", json!({ "content": format!("still {SECRET}") }));
    for last_edit in [pi_edit("2", json!({ "content": "***" })), by_hook] {
        let entries = [said("user", "Hello"), call.clone(), stored.clone(), first_edit.clone(), pi_reply(), last_edit];
        let file = lines(&pi_branch(&entries));
        assert_eq!(read_without_secret(&file), [said("user", "Hello"), call.clone(), result("***"), pi_reply()]);
        assert_eq!(read(&file).warnings, ["messages that the host replaced or left out, not restored: 1"]);
    }
}

#[test]
fn what_pi_leaves_out_stays_out() {
    let private_command = json!({ "role": "bashExecution", "command": SECRET, "excludeFromContext": true });
    let mut retried = said("assistant", SECRET);
    retried["retryRecovery"] = json!({});
    for hidden in [
        vec![said("user", SECRET), pi_edit("0", Json::Null)],
        vec![json!({ "type": "custom_message", "content": SECRET }), pi_edit("0", Json::Null)],
        vec![said("user", SECRET), json!({ "type": "reset_boundary" })],
        vec![private_command],
        vec![retried],
    ] {
        let shown = [said("user", "Hello"), pi_reply()];
        assert_eq!(read_without_secret(&lines(&pi_branch(&[&hidden[..], &shown].concat()))), shown);
    }
}

#[test]
fn an_edit_holds_only_on_its_branch() {
    let mut records = pi_branch(&[said("user", "Hello"), pi_edit("0", Json::Null), pi_reply()]);
    records[3]["parentId"] = json!("0");
    assert_eq!(messages(&read(&lines(&records))), [said("user", "Hello"), pi_reply()]);
}

#[test]
fn what_claude_code_replaced_or_took_back_stays_hidden() {
    let line = |uuid: &str, message: Json| json!({ "type": message["role"], "uuid": uuid, "message": message });
    let reply = json!({ "role": "assistant", "content": [call()] });
    let answer =
        |text| json!({ "role": "user", "content": [{ "type": "tool_result", "tool_use_id": "t", "content": text }] });
    let mut only_shown = line("v", said("assistant", SECRET));
    only_shown["isVirtual"] = json!(true);
    let file = lines(&[
        line("a", said("user", "Hello")),
        line("refused", said("assistant", SECRET)),
        json!({ "type": "system", "retractedMessageUuids": ["refused"] }),
        line("b", reply.clone()),
        line("c", answer(SECRET)),
        only_shown,
        line("snipped", said("user", SECRET)),
        json!({ "type": "content-replacement", "replacements": [{ "toolUseId": "t", "replacement": "A preview" }] }),
        json!({ "type": "system", "snipMetadata": { "removedUuids": ["snipped"] } }),
    ]);
    assert_eq!(read_without_secret(&file), [said("user", "Hello"), reply, answer("A preview")]);
}

#[test]
fn claude_code_under_our_mod_is_read_as_its_originals() {
    let line = |uuid: &str, message: Json| json!({ "type": message["role"], "uuid": uuid, "message": message });
    let (mut copy, mut built) = (line("c", said("user", "Hello")), line("d", said("user", "A record follows")));
    (copy["copyOf"], built["rowSource"]) = (json!("a"), json!("hook"));
    let session = read(&lines(&[
        line("a", said("user", "Hello")),
        line("b", said("assistant", "Hi")),
        json!({ "type": "system", "subtype": "compact_boundary" }),
        copy,
        built,
        line("e", said("user", "Go on")),
    ]));
    assert_eq!(messages(&session), [said("user", "Hello"), said("assistant", "Hi"), said("user", "Go on")]);
    assert!(session.was_pruned && session.compactions.is_empty());
}

#[test]
fn what_the_user_undid_in_opencode_stays_undone() {
    let message = |id, role, text| json!({ "info": { "id": id, "role": role }, "parts": said("", text)["content"] });
    let stored = [message("a", "user", "Hello"), message("b", "assistant", "Hi"), message("c", "user", SECRET)];
    let export = json!({ "info": { "revert": { "messageID": "c" } }, "messages": stored });
    assert_eq!(read_without_secret(&export.to_string()), stored[..2]);
}

#[test]
fn a_record_is_found_after_a_torn_one() {
    let whole = format!(r#"{{"type":"message","message":{}}}"#, said("user", "Again"));
    let session = read(&format!(r#"{}{{"type":"mess{whole}"#, pi_file()));
    assert_eq!(messages(&session)[2], said("user", "Again"));
    assert_eq!(session.warnings[1], "line 6: cut off or not JSON, skipped");
}

#[test]
fn claude_code_joins_a_reply_and_puts_an_early_result_after_its_call() {
    let session = read(&claude_code_file());
    let reply = json!({ "role": "assistant", "content": [{ "type": "text", "text": "Reading" }, call()] });
    assert_eq!(session.source, Source::ClaudeCode);
    assert_eq!(messages(&session), [said("user", "Hello"), reply, json!({ "role": "user", "content": [result()] })]);
}

#[test]
fn claude_code_drops_an_ask_that_the_user_went_back_on() {
    let ask = |text: &str| json!({ "type": "user", "parentUuid": "p", "message": { "content": text } });
    let session = read(&lines(&[ask("First"), ask("Second")]));
    assert_eq!(messages(&session), [said("user", "Second")]);
}

#[test]
fn codex_gives_a_reply_its_usage_and_follows_a_rollback() {
    let session = read(&codex_file());
    assert_eq!(session.source, Source::Codex);
    assert_eq!(session.model().as_deref(), Some("gpt-5"));
    let usage = session.entries[1].usage.unwrap();
    assert_eq!((session.entries.len(), usage.input, usage.cache_read), (2, 40.0, 60.0));
    assert_eq!(session.warnings, ["messages on abandoned branches, skipped: 2"]);
}

#[test]
fn bare_messages_are_read_from_lines_an_array_or_a_body() {
    let bare = bare_messages();
    for file in [lines(&bare), format!("{:#}", json!(bare)), json!({ "history": bare }).to_string()] {
        let session = read(&file);
        assert_eq!(session.source, Source::Messages);
        assert_eq!(messages(&session), bare);
    }
}

#[test]
fn two_conversations_in_one_file_are_refused() {
    let file = lines(&[json!(bare_messages()), json!(bare_messages())]);
    let error = read_in_chunks(file.as_bytes(), usize::MAX).unwrap_err();
    assert_eq!(error.message, "holds 2 conversations; expected one to a file");
}

#[test]
fn a_body_with_nothing_to_prune_comes_back_byte_for_byte() {
    let body = r#"{ "seed": 18446744073709551615, "messages": [{ "role": "user",  "content": "Hello" }], "n": 1.0 }"#;
    assert_eq!(command::prune_file(body.as_bytes(), PruneOptions::default(), false).unwrap().json, body);
}

#[test]
fn a_replay_checks_its_bill_only_against_recorded_usage() {
    let replayed = |file: &str| {
        replay(read(file), &ReplaySettings::default(), &mut BTreeSet::new(), &mut |_| {}).unwrap().unwrap()
    };
    let check = replayed(&pi_file()).check.unwrap();
    assert_eq!(check.requests, 1);
    // A million tokens cost $5 as input and $0.50 from the cache.
    assert!((check.recorded - 0.006).abs() < 1e-12);
    assert_eq!(replayed(&lines(&bare_messages())).check, None);
}

fn any_file() -> impl Strategy<Value = String> {
    prop::sample::select(vec![pi_file(), claude_code_file(), codex_file(), lines(&bare_messages())])
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 128,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn chunks_line_ends_and_a_byte_order_mark_change_nothing(
        file in any_file(),
        start in prop::sample::select(vec!["", "\u{feff}", "\n"]),
        line_end in prop::sample::select(vec!["\n", "\r\n", "\n\n", "\r\n \r\n"]),
        chunk_len in 1..200_usize,
    ) {
        let expected = read(&file);
        let rewritten = format!("{start}{}", file.replace('\n', line_end));
        let session = read_in_chunks(rewritten.as_bytes(), chunk_len).unwrap();
        prop_assert_eq!(messages(&session), messages(&expected));
        prop_assert_eq!(session.source, expected.source);
        prop_assert_eq!(session.warnings, expected.warnings);
    }

    #[test]
    fn a_damaged_file_is_read_or_refused_alike_in_any_chunks(
        file in any_file(),
        damage in prop::collection::vec(any::<(prop::sample::Index, u8)>(), 0..8),
        end in any::<prop::sample::Index>(),
        chunk_len in 1..200_usize,
    ) {
        let mut bytes = file.into_bytes();
        for (place, byte) in damage {
            *place.get_mut(&mut bytes) = byte;
        }
        bytes.truncate(end.index(bytes.len() + 1));
        let whole = read_in_chunks(&bytes, usize::MAX);
        prop_assert_eq!(format!("{:?}", read_in_chunks(&bytes, chunk_len)), format!("{whole:?}"));
        if let Err(error) = whole {
            prop_assert_eq!(error.code, ErrorCode::UnreadableSession);
        }
    }
}
