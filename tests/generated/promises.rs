//! What `prune` promises of every request. Each check gets a request and the one before it.

use std::panic::{AssertUnwindSafe, catch_unwind};

use secateur::{EditKind, Format, History, PruneOptions, Reason, ValidateOptions, Value, prune};
use serde_json::json;

use crate::conversation::{CACHE_MS, Outcome, POLICY, Said};
use crate::session::{Request, Session};
use crate::spelling::{IMAGE_OPENING, SIGNATURE};

const PROMISES: [fn(&Session, &Request, &Request); 10] = [
    no_rule_is_newly_broken,
    two_replies_meet_only_if_they_did,
    what_governs_is_sent,
    it_extends_the_last_exactly_when_no_edit_is_new,
    the_anchor_survives_a_batch_that_was_not_forced,
    no_bound_thinking_follows_a_change,
    the_limits_hold_and_the_counts_are_right,
    protected_results_go_last,
    each_reason_has_its_cause,
    the_recall_tool_is_named_only_when_offered,
];

pub fn assert_all_kept(session: &Session) {
    for (last, request) in session.requests.iter().zip(&session.requests[1..]) {
        let is_kept =
            catch_unwind(AssertUnwindSafe(|| PROMISES.map(|promise| promise(session, last, request)))).is_ok();
        assert!(is_kept, "at {} messages, with {:?}", request.history.len(), Vec::from_iter(request.new_edits()));
    }
}

fn no_rule_is_newly_broken(session: &Session, _: &Request, request: &Request) {
    if request.new_edits().next().is_none() {
        return;
    }
    let options = ValidateOptions { format: Some(session.format), model: request.options.model.clone() };
    let broken = |messages| History::new(messages).validate(&options).unwrap();
    let before = broken(&request.history);
    for violation in broken(&request.messages) {
        assert!(before.iter().any(|it| it.rule == violation.rule), "{violation:?}");
    }
}

fn two_replies_meet_only_if_they_did(session: &Session, _: &Request, request: &Request) {
    let turn_of = |message: &usize| session.turn_of[*message];
    let takes_turn = |turn: &usize| match &session.conversation.turns[*turn].said {
        Said::Reply(reply) => !reply.failed && !reply.compaction,
        said => matches!(said, Said::User(_) | Said::Results(..)),
    };
    let is_answer =
        |turn: usize| matches!(&session.conversation.turns[turn].said, Said::Reply(it) if it.calls.is_empty());
    let is_reply = |turn: usize| matches!(session.conversation.turns[turn].said, Said::Reply(_));
    let turns: Vec<usize> = request.sent_indexes().iter().map(turn_of).filter(takes_turn).collect();
    for pair in turns.windows(2).filter(|pair| pair[0] != pair[1]) {
        // A compaction block is sent first, with its results.
        let follows_compaction =
            matches!(&session.conversation.turns[pair[0].max(1) - 1].said, Said::Reply(it) if it.compaction);
        assert!(pair[0] < pair[1] || follows_compaction, "turns {pair:?} are out of order");
        assert!(!is_answer(pair[0]) || !is_reply(pair[1]), "turns {pair:?} are both the model's");
    }
}

/// System text, the newest update of each setting, and the current ask.
fn what_governs_is_sent(session: &Session, _: &Request, request: &Request) {
    let (sent, stored) = (request.sent_indexes(), 0..request.stored().len());
    let newest = |is_it: &dyn Fn(&Said) -> bool| stored.clone().rfind(|&index| is_it(session.said_in(index)));
    let compaction = newest(&|said| matches!(said, Said::Reply(reply) if reply.compaction));
    let update_of = |effort| newest(&|said| matches!(said, Said::Update { sets_effort } if *sets_effort == effort));
    let updates = [true, false].map(update_of).into_iter().filter(|&update| update > compaction).flatten();
    let ask = newest(&|said| matches!(said, Said::User(_) | Said::Results(_, Some(_))));
    let system = stored.clone().filter(|&index| matches!(session.said_in(index), Said::System(_)));
    for index in system.chain(updates).chain(ask).chain(compaction) {
        assert!(sent.contains(&index), "message {index} is not sent");
    }
}

/// What the provider's cache sees, in order. Converse's messages are joined, so there it is each block.
fn units(format: Format, messages: &[Value]) -> Vec<Value> {
    if format != Format::BedrockConverse {
        return messages.to_vec();
    }
    messages.iter().flat_map(|message| message.get("content").elements().to_vec()).collect()
}

/// The request as it would be with no new edit.
fn grown(session: &Session, last: &Request, request: &Request) -> Vec<Value> {
    let mut units_before = units(session.format, &last.messages);
    units_before.truncate(units_before.len() - last.options.transient.unwrap_or(0));
    [units_before, units(session.format, &request.history[last.stored().len()..])].concat()
}

/// The units of the request, and how many of them it has in common with `grown`. A host sends no failed turn.
fn compared(session: &Session, last: &Request, request: &Request) -> (Vec<Value>, usize) {
    let [before, now] = [grown(session, last, request), units(session.format, &request.messages)].map(without_failed);
    let shared = before.iter().zip(&now).take_while(|(before, now)| before == now).count();
    (now, shared)
}

fn without_failed(mut messages: Vec<Value>) -> Vec<Value> {
    messages.retain(|message| message.str("stopReason") != "error" && !message.get("info").has("error"));
    messages
}

fn it_extends_the_last_exactly_when_no_edit_is_new(session: &Session, last: &Request, request: &Request) {
    let extends = grown(session, last, request) == units(session.format, &request.messages);
    // A batch that was made for a transient's sake goes with it.
    let may_be_undone = last.options.transient.is_some() && last.new_edits().any(|edit| edit.reason == Reason::Limit);
    assert!(
        may_be_undone || extends == request.new_edits().next().is_none(),
        "{:?} after {:?}",
        request.sent_indexes(),
        last.sent_indexes()
    );
}

fn the_anchor_survives_a_batch_that_was_not_forced(session: &Session, last: &Request, request: &Request) {
    let Some(anchor) = last.pruning.report.cache_anchor.filter(|_| session.format != Format::BedrockConverse) else {
        return;
    };
    // The provider ignores what stands before a compaction block, so no cache is lost there.
    let is_compacted = request.json().contains("compaction");
    // The anchor is placed before a note arrives. In a full digest the old chapters must then make room for it.
    let json = request.json();
    let newest_note = json.rfind("<model-note").and_then(|start| json[start..].split(". It holds").next());
    let makes_room_for_note =
        newest_note.is_some_and(|note| !last.json().contains(note)) && json.matches("<session-digest").count() == 1;
    let is_exempt = restores(last, request) || is_compacted || makes_room_for_note;
    if request.new_edits().any(|edit| edit.reason == Reason::RentPaid) && !is_exempt {
        let anchored = without_failed(last.messages[..=anchor].to_vec())
            .len()
            .min(last.messages.len() - last.options.transient.unwrap_or(0));
        assert!(compared(session, last, request).1 >= anchored, "the anchor was {anchor}");
    }
}

/// Whether a message that the last request lacked has come back.
pub fn restores(last: &Request, request: &Request) -> bool {
    let sent_before = last.sent_indexes();
    request.sent_indexes().iter().any(|index| *index < last.stored().len() && !sent_before.contains(index))
}

fn no_bound_thinking_follows_a_change(session: &Session, last: &Request, request: &Request) {
    if session.conversation.options["model"]["boundReasoning"] == true {
        let (units, shared) = compared(session, last, request);
        assert!(units.iter().skip(shared + 1).all(|unit| !unit.to_json().contains(SIGNATURE)), "after {shared}");
    }
}

fn the_limits_hold_and_the_counts_are_right(session: &Session, _: &Request, request: &Request) {
    let (PruneOptions { limits, overhead, .. }, report) = (&request.options, &request.pruning.report);
    let saved: isize = report.edits.iter().map(|edit| edit.tokens_saved).sum();
    assert_eq!(saved, report.tokens_before as isize - report.tokens_after as isize);
    if request.new_edits().next().is_some() {
        let options = json!({ "format": session.format, "model": { "contextWindow": 10_000_000 } });
        let counted =
            prune(&request.messages, &Value::from(options).to_options().unwrap()).unwrap().report.tokens_before;
        // Joining the digest to the user's turn saves some frames.
        let is_joined = session.conversation.options["model"]["family"]["alternatesRoles"] == true;
        assert!(counted == report.tokens_after || (is_joined && counted < report.tokens_after), "{counted} are sent");
    }
    if !report.fits {
        // All that these conversations must send is small, unless ties hold a long run of steps together.
        let is_tied = |message| match session.said_in(message) {
            Said::Reply(reply) => reply.calls.iter().any(|call| call.program.is_some()),
            Said::Results(outcomes, _) => {
                outcomes.iter().any(|outcome| !is_answer_to_last_reply(session, message, outcome))
            }
            _ => false,
        };
        return assert!(request.sent_indexes().into_iter().any(is_tied), "it does not fit");
    }
    let window = session.conversation.options["model"]["contextWindow"].as_u64().unwrap() as usize;
    let most_tokens = limits.tokens.unwrap_or(window).min(window - limits.reply_tokens.unwrap_or(0));
    assert!(report.tokens_after + overhead.tokens.unwrap_or(0) <= most_tokens);
    let json = request.json();
    assert!(json.matches(IMAGE_OPENING).count() <= limits.images.unwrap_or(usize::MAX));
    assert!(json.len() + overhead.bytes.unwrap_or(0) <= limits.bytes.unwrap_or(usize::MAX), "{} bytes", json.len());
}

fn is_answer_to_last_reply(session: &Session, message: usize, outcome: &Outcome) -> bool {
    let before = &session.conversation.turns[session.turn_of[message] - 1].said;
    matches!(before, Said::Reply(reply) if reply.calls.iter().any(|call| call.id == outcome.call.id))
}

/// The results of the last request, but for those with images, which a limit on images takes first.
pub fn results_of<'a>(session: &'a Session, last: &Request) -> impl Iterator<Item = &'a Outcome> + use<'a> {
    let results = session.conversation.turns[..last.turns].iter().flat_map(|turn| match &turn.said {
        Said::Results(outcomes, _) => &outcomes[..],
        _ => &[],
    });
    results.filter(|outcome| outcome.content.images.is_empty())
}

/// How often the result's whole text stands in this JSON, as a string of its own.
pub fn copies_in(json: &str, outcome: &Outcome) -> usize {
    json.matches(&Value::from(outcome.content.text.as_str()).to_json()).count()
}

fn protected_results_go_last(session: &Session, last: &Request, request: &Request) {
    if request.options.protect.tools.is_empty() || request.new_edits().next().is_none() {
        return;
    }
    let (before, now) = (last.json(), request.json());
    let mut protected = results_of(session, last).filter(|outcome| outcome.call.name == POLICY);
    if protected.any(|outcome| copies_in(&now, outcome) < copies_in(&before, outcome)) {
        assert!(request.new_edits().any(|edit| edit.reason == Reason::Limit), "a protected result went for no limit");
        // A pin and a running program protect results too.
        let protects_others = !request.options.protect.messages.is_empty() || now.contains("srvtoolu");
        let is_plain = |it: &&Outcome| it.call.name == "bash" && it.content.text.len() > 2000;
        let is_repeated = |outcome| copies_in(&Value::from(request.history.clone()).to_json(), outcome) > 1;
        let plain = results_of(session, last).filter(is_plain).find(|it| copies_in(&now, it) > 0 && !is_repeated(it));
        assert!(
            protects_others || plain.is_none(),
            "a protected result went before {}",
            &plain.unwrap().content.text[..8]
        );
    }
}

/// The planner's figures are tested in `tests/planner.rs`. This checks only that what a reason names is there.
fn each_reason_has_its_cause(session: &Session, last: &Request, request: &Request) {
    let (turns, model) = (&session.conversation.turns, &session.conversation.options["model"]);
    for edit in request.new_edits().filter(|_| !restores(last, request)) {
        let said = || (edit.start..edit.end).map(|message| session.said_in(message));
        let has_cause = match edit.reason {
            Reason::ColdCache => turns[request.turns - 1].time - turns[last.turns - 1].time > CACHE_MS,
            Reason::PriceTier => model["cost"]["tiers"][0].is_object(),
            Reason::FailedTurn => said().all(|said| matches!(said, Said::Reply(reply) if reply.failed)),
            Reason::VoidedReasoning => edit.kind == EditKind::Strip && model["boundReasoning"] == true,
            Reason::SpentReasoning => turns[session.turn_of[edit.end - 1]..request.turns]
                .iter()
                .any(|turn| matches!(turn.said, Said::User(_) | Said::Results(_, Some(_)))),
            Reason::Superseded => edit.kind == EditKind::Evict,
            Reason::Requested => request.options.fold_before.last() >= Some(&last.stored().len()),
            Reason::Limit | Reason::RentPaid => matches!(edit.kind, EditKind::Fold | EditKind::Evict | EditKind::Clip),
        };
        assert!(has_cause, "{edit:?}");
    }
}

fn the_recall_tool_is_named_only_when_offered(session: &Session, _: &Request, request: &Request) {
    let offer = &session.conversation.options["recall"];
    if offer != true && request.new_edits().next().is_some() {
        assert!(!request.json().contains(if offer == false { "recall" } else { "recall_history" }));
    }
}
