use super::RowKind::{Chapter, Notice, Prompt, Reply, Result, Thinking};
use super::*;

/// A row that the host holds under its own text as the handle.
fn held(kind: RowKind, text: &str) -> HostRow {
    HostRow { handle: Some(text.into()), ..gone(kind, text) }
}

fn gone(kind: RowKind, text: &str) -> HostRow {
    HostRow { kind, text: text.into(), ..HostRow::default() }
}

fn rider(kind: RowKind, text: &str, carrier: &str) -> HostRow {
    HostRow { carrier: Some(carrier.into()), ..gone(kind, text) }
}

fn planning(planned: Vec<HostRow>, folded_prompts: Vec<HostRow>) -> HostRows {
    HostRows { planned, folded_prompts, ..HostRows::default() }
}

fn shown(host: &HostRows) -> Vec<String> {
    let show = |row: NewRow| match row {
        NewRow::Kept { handle } => handle,
        NewRow::Words { text } => format!("words: {}", text.as_str()),
        NewRow::Rebuilt { index } => format!("built: {}", host.planned[index].text),
        NewRow::RecordCall { .. } => "call".into(),
        NewRow::Record { text, .. } => format!("record: {text}"),
        NewRow::RecordClosing { .. } => "closing".into(),
    };
    rewrite(host).rows.unwrap().into_iter().map(show).collect()
}

#[test]
fn the_digest_goes_in_a_result_after_the_prompts_that_it_stands_for() {
    let first = HostRow { opens_session: true, ..held(Prompt, "never push") };
    let host = planning(
        vec![gone(Chapter, "one"), gone(Chapter, "two"), held(Prompt, "ask"), held(Reply, "reply")],
        vec![first, gone(Prompt, "go on"), held(Prompt, "see a"), gone(Prompt, "go on")],
    );
    let expected = ["never push", "words: see a\n\ngo on", "call", "record: one\n\ntwo", "closing", "ask", "reply"];
    assert_eq!(shown(&host), expected);
}

#[test]
fn only_what_the_user_typed_is_written_in_their_turn() {
    let output = "<bash-stdout>output</bash-stdout>";
    let stubbed = HostRow { is_edited: true, ..gone(Prompt, "stub") };
    let planned = vec![rider(Notice, "report", "folded"), rider(Prompt, "typed", "folded"), stubbed];
    let rows = shown(&planning(planned, vec![gone(Notice, "notice"), gone(Prompt, output)]));
    assert!(rows[0].starts_with("words: [Earlier steps"));
    assert_eq!(rows[1..], ["call", "record: <host>report</host>\n\n<host>stub</host>", "closing", "words: typed"]);
}

#[test]
fn a_stub_takes_a_results_place_unless_a_rider_would_go_with_it() {
    let stub = |handle: &str| HostRow { is_edited: true, text: "stub".into(), ..held(Result, handle) };
    let host = planning(vec![held(Prompt, "ask"), stub("a"), stub("b"), rider(Notice, "report", "b")], Vec::new());
    assert_eq!(shown(&host), ["ask", "built: stub", "b"]);
}

#[test]
fn bound_thinking_goes_with_any_batch_and_is_not_missed_afterwards() {
    let planned = vec![held(Prompt, "ask"), held(Thinking, "thought"), held(Reply, "reply")];
    let mut host = HostRows { held: planned.clone(), binds_thinking: true, ..planning(planned, Vec::new()) };
    assert_eq!(rewrite(&host).rows, None);

    host.held.insert(1, held(Reply, "dropped"));
    assert_eq!(shown(&host), ["ask", "reply"]);
    assert_eq!(shown(&HostRows { binds_thinking: false, ..host.clone() }), ["ask", "thought", "reply"]);

    host.held = vec![held(Prompt, "ask"), held(Reply, "reply")];
    host.planned[1].handle = None;
    assert_eq!(rewrite(&host).rows, None);
}

#[test]
fn nothing_is_due_once_the_host_holds_the_rewrite() {
    let mut host = planning(vec![gone(Chapter, "one"), held(Prompt, "ask")], vec![gone(Prompt, "rule")]);
    (host.held, host.head) = (vec![held(Notice, "summary")], 1);
    let hold = |row: NewRow| match row {
        NewRow::Kept { handle } => held(Notice, &handle),
        NewRow::Words { text } => gone(Notice, text.as_str()),
        NewRow::RecordCall { id } => HostRow { call: Some(id), ..gone(Reply, "") },
        NewRow::Record { id, text } => HostRow { call: Some(id), ..gone(Result, &text) },
        NewRow::RecordClosing { text } => gone(Reply, text),
        NewRow::Rebuilt { .. } => unreachable!(),
    };
    assert_eq!(shown(&host), ["summary", "words: rule", "call", "record: one", "closing", "ask"]);
    host.held = rewrite(&host).rows.unwrap().into_iter().map(hold).collect();
    assert_eq!(rewrite(&host).rows, None);
    host.planned[0].text = "two".into();
    assert!(rewrite(&host).rows.is_some());
}

#[test]
fn the_record_is_closed_only_where_the_users_turn_would_follow_it() {
    let last_two = |next: Option<HostRow>, awaits_prompt: bool| {
        let planned = [gone(Chapter, "one")].into_iter().chain(next).collect();
        let rows = shown(&HostRows { awaits_prompt, ..planning(planned, Vec::new()) });
        rows[rows.len() - 2..].to_vec()
    };
    assert_eq!(last_two(Some(held(Notice, "notice")), false), ["closing", "notice"]);
    assert_eq!(last_two(Some(held(Reply, "reply")), true), ["record: one", "reply"]);
    assert_eq!(last_two(None, true), ["record: one", "closing"]);
    // A request must not end with a reply.
    assert_eq!(last_two(None, false), ["call", "record: one"]);
}

fn words_of(prompts: impl Iterator<Item = String>) -> Vec<String> {
    let prompts: Vec<HostRow> = prompts.map(|text| gone(Prompt, &text)).collect();
    let (_, words) = prompts::before_record(&prompts);
    words.unwrap().as_str().split("\n\n").map(String::from).collect()
}

#[test]
fn long_pastes_give_way_to_a_short_prompt_of_any_age() {
    let pastes = (0..200).map(|index| format!("{index}:{}:end", "paste ".repeat(2000)));
    let words = words_of(["Never push to main".into()].into_iter().chain(pastes));
    assert_eq!(words[0], "Never push to main");
    assert!(words[1].starts_with("[Some messages are left out"));
    assert!(words[2].starts_with("129:paste") && words[2].ends_with(":end") && words[2].len() < 500);
    let newest = words.last().unwrap();
    assert!(newest.starts_with("199:paste") && newest.ends_with(":end") && (4000..4100).contains(&newest.len()));
    assert!(words.concat().len() < 40_000);
}

#[test]
fn among_too_many_short_prompts_the_shortest_and_then_the_newest_stay() {
    let asks = (0..100).map(|index| format!("{index:02}{}", "a".repeat(798)));
    let words = words_of(["Never push to main".into()].into_iter().chain(asks));
    assert_eq!(
        (words[0].as_str(), &words[1][..5], &words[2][..2], words.len()),
        ("Never push to main", "[Some", "61", 41)
    );
}
