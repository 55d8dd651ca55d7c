//! Conversations written by hand, one for each kind of tie. Every request of each must also keep all the promises.

use secateur::Format::{self, AiSdk, Anthropic, LangChain, OpenAiAgents, OpenAiChat, OpenAiResponses};
use secateur::{History, ValidateOptions, Value};
use serde_json::{Value as Json, json};

use crate::common::output;
use crate::conversation::{Call, Content, Conversation, Outcome, POLICY, Reply, Said, Turn};
use crate::promises::{assert_all_kept, restores};
use crate::session::{Request, Session};

const WITH_UPDATES: [Format; 4] = [AiSdk, OpenAiResponses, OpenAiAgents, LangChain];
const EFFORT: Said = Said::Update { sets_effort: true };
const TEXT_FORMAT: Said = Said::Update { sets_effort: false };

fn ask(text: &str) -> Said {
    Said::User(Content { text: text.into(), images: Vec::new() })
}

fn answer(text: &str) -> Said {
    Said::Reply(Reply { text: Some(text.into()), ..Reply::default() })
}

fn outcome(serial: usize, name: &'static str, tokens: usize) -> Outcome {
    let call = Call { id: format!("call_{serial}"), name, arguments: json!({ "number": serial }), program: None };
    Outcome {
        call,
        content: Content { text: output(serial, tokens), images: Vec::new() },
        failed: false,
        is_running: false,
    }
}

fn call(outcome: &Outcome) -> Said {
    Said::Reply(Reply { calls: vec![outcome.call.clone()], ..Reply::default() })
}

fn result(outcome: &Outcome) -> Said {
    Said::Results(vec![outcome.clone()], None)
}

/// Steps of 1,000 tokens. Fifteen are more than a request can hold.
fn work(serials: std::ops::Range<usize>) -> Vec<Said> {
    serials.map(|serial| outcome(serial, "bash", 1000)).flat_map(|it| [call(&it), result(&it)]).collect()
}

fn options(alternates_roles: bool) -> Json {
    let model = json!({ "contextWindow": 16_000, "family": { "alternatesRoles": alternates_roles } });
    json!({ "model": model, "protect": { "tools": [POLICY] } })
}

fn conversation(parts: &[&[Said]], options: Json) -> Conversation {
    let turns = parts
        .concat()
        .into_iter()
        .map(|said| Turn { said, time: 1000.0, is_pinned: false, asks_for_fold: false })
        .collect();
    Conversation { turns, options, usage: None, has_transients: false, has_notes: false }
}

fn play(format: Format, options: Json, parts: &[&[Said]]) -> Session {
    let session = Session::play(format, conversation(parts, options));
    assert_all_kept(&session);
    assert!(session.requests.iter().all(|request| request.pruning.report.fits));
    session
}

fn turns_sent(session: &Session, request: &Request) -> Vec<usize> {
    let mut turns: Vec<usize> = request.sent_indexes().iter().map(|&message| session.turn_of[message]).collect();
    turns.dedup();
    turns
}

fn last_turns_sent(session: &Session) -> Vec<usize> {
    turns_sent(session, session.requests.last().unwrap())
}

fn has_restored(session: &Session) -> bool {
    session.requests.windows(2).any(|pair| restores(&pair[0], &pair[1]))
}

#[test]
fn a_call_stays_while_its_tool_runs_and_goes_with_its_last_result() {
    let tests = outcome(900, "run_tests", 20);
    let running = Outcome { is_running: true, ..outcome(900, "run_tests", 1) };
    let start = [ask("Go."), call(&tests), result(&running), answer("Started."), ask("Read meanwhile.")];
    let end = [call(&outcome(901, "wait", 1)), Said::Results(vec![tests.clone(), outcome(901, "wait", 1)], None)];
    for format in [Anthropic, AiSdk] {
        let meanwhile = play(format, options(false), &[&start, &work(0..20)]);
        assert_eq!(last_turns_sent(&meanwhile)[..3], [1, 2, 4]);
        let whole = play(format, options(false), &[&start, &work(0..20), &end, &work(20..40)]);
        assert!(!has_restored(&whole));
        assert!(last_turns_sent(&whole)[1] > 46, "{format:?}");
    }
}

#[test]
fn a_call_that_parts_two_turns_keeps_its_late_result() {
    let (policy, late) = (outcome(900, POLICY, 200), outcome(901, "bash", 200));
    let start = [ask("Go."), call(&policy), result(&policy), call(&late), ask("Meanwhile, build."), result(&late)];
    for format in [OpenAiResponses, OpenAiAgents] {
        assert_eq!(last_turns_sent(&play(format, options(true), &[&start, &work(0..20)]))[..5], [1, 2, 3, 4, 5]);
    }
}

#[test]
fn a_call_that_comes_back_brings_the_answer_that_the_ask_then_needs() {
    let (late, other) = (outcome(900, "deploy", 20), outcome(901, "bash", 20));
    let both = Said::Reply(Reply { calls: vec![late.call.clone(), other.call.clone()], ..Reply::default() });
    let start = [ask("Go."), both, result(&other), answer("Deploying."), ask("Meanwhile, build.")];
    let session = play(OpenAiResponses, options(true), &[&start, &work(0..20), &[result(&late)]]);
    assert!(has_restored(&session));
    assert_eq!(last_turns_sent(&session)[..4], [1, 2, 3, 4]);
}

#[test]
fn a_limit_does_not_count_on_folding_a_step_that_must_stay() {
    let mut late = outcome(900, "upload", 20);
    late.call.arguments = json!({ "text": output(900, 7000) });
    // Calls cannot be evicted, so only folding makes room.
    let mut writes = Vec::new();
    for serial in 0..8 {
        let mut write = outcome(serial, "upload", 1);
        write.call.arguments = json!({ "text": output(serial, 300) });
        writes.extend([call(&write), result(&write)]);
    }
    let last = outcome(901, "bash", 3000);
    let end = [call(&last), Said::Results(vec![last.clone(), late.clone()], None)];
    let session = play(OpenAiResponses, options(false), &[&[ask("Go."), call(&late), ask("Go on.")], &writes, &end]);
    assert_eq!(last_turns_sent(&session), [1, 2, 19, 20]);
}

#[test]
fn two_updates_that_both_hold_keep_the_answer_between_them() {
    for format in WITH_UPDATES {
        let first = [ask("One."), answer("Done."), TEXT_FORMAT, ask("Two.")];
        let second = [answer("Done."), EFFORT, ask("Three.")];
        let session = play(format, options(false), &[&first, &work(0..5), &second, &work(5..25)]);
        assert_eq!(last_turns_sent(&session)[..4], [2, 14, 15, 16], "{format:?}");
    }
}

#[test]
fn an_update_before_every_step_does_not_keep_the_work_from_folding() {
    let steps: Vec<Said> = (0..40).flat_map(|serial| [vec![EFFORT], work(serial..serial + 1)].concat()).collect();
    for format in WITH_UPDATES {
        let sent = last_turns_sent(&play(format, options(false), &[&[ask("Go.")], &steps]));
        assert!(sent[1] > 80, "{format:?}: {sent:?}");
    }
}

#[test]
fn validate_reports_two_updates_in_a_row() {
    for format in WITH_UPDATES {
        let broken = |parts: &[Said]| {
            let session = Session::play(format, conversation(&[parts], options(false)));
            let history: &[Value] = &session.requests.last().unwrap().history;
            let violations = History::new(history).validate(&ValidateOptions { format: Some(format), model: None });
            Vec::from_iter(violations.unwrap().iter().map(|it| (it.rule, it.message_index)))
        };
        assert_eq!(broken(&[ask("One."), EFFORT, TEXT_FORMAT, ask("Two.")]), [("consecutive-updates", 2)]);
        assert_eq!(broken(&[EFFORT, ask("One."), EFFORT, ask("Two.")]), []);
    }
}

#[test]
fn where_roles_alternate_the_digest_joins_an_ask_that_follows_system_text() {
    let second = [answer("Done."), Said::System("Plan only.".into()), ask("Two.")];
    let session = play(OpenAiChat, options(true), &[&[ask("One.")], &work(0..5), &second, &work(5..25)]);
    let messages = &session.requests.last().unwrap().messages;
    assert_eq!([0, 1, 2].map(|index| messages[index].str("role")), ["system", "user", "assistant"]);
    assert!(messages[1].to_json().contains("</session-digest>\\n\\nTwo."));
}

#[test]
fn a_programs_output_belongs_to_the_reply_that_it_opens() {
    let mut inner = outcome(900, "bash", 20);
    inner.call.program = Some("program_1".into());
    let start =
        Reply { starts_program: inner.call.program.clone(), calls: vec![inner.call.clone()], ..Reply::default() };
    let end = Reply { ends_program: inner.call.program.clone(), text: Some("Done.".into()), ..Reply::default() };
    let turns = [ask("Go."), Said::Reply(start), result(&inner), Said::Reply(end), ask("Next.")];
    for format in [OpenAiResponses, OpenAiAgents] {
        // Each request that was sent must be a boundary of the later history, and a note's key names one.
        let requests = play(format, options(false), &[&turns]).requests;
        let keys = |request: &Request| History::new(&request.history).note_keys(&request.options, None).unwrap().all;
        assert_eq!(keys(&requests[2])[..2], keys(&requests[1]));
    }
}
