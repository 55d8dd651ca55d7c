//! Plays generated conversations in every format, and checks what `prune` promises of each request.
//!
//! For a longer search: `SEEDS=500 FIRST_SEED=1000 cargo test --test generated`.
#![cfg(test)]
#![cfg(not(target_arch = "wasm32"))]

#[path = "../common/mod.rs"]
mod common;
mod conversation;
mod promises;
mod session;
mod spelling;
mod ties;

use std::collections::BTreeSet;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};

use common::ids_in;
use conversation::{Said, Turn, generate};
use promises::{assert_all_kept, copies_in, restores, results_of};
use secateur::{Format, PruneOptions, RecallOptions, Value};
use serde_json::json;
use session::{Request, Session, history_of};

fn seeds(usual_count: u64) -> Range<u64> {
    let number = |name, usual| std::env::var(name).map_or(usual, |text| text.parse().unwrap());
    let first = number("FIRST_SEED", 0);
    first..first + number("SEEDS", usual_count)
}

/// Each seed has one format. All are tried before this fails, so that one run names every seed to look at.
fn for_each_session(usual_count: u64, mut check: impl FnMut(&mut Session, u64)) {
    let format_of = |seed: u64| Format::ALL[seed as usize % Format::ALL.len()];
    let mut play = |seed| check(&mut Session::play(format_of(seed), generate(seed, Some(format_of(seed)))), seed);
    let fails = |&seed: &u64| {
        let has_failed = catch_unwind(AssertUnwindSafe(|| play(seed))).is_err();
        if has_failed {
            eprintln!("  that was seed {seed}, in {}", format_of(seed).name());
        }
        has_failed
    };
    assert_eq!(Vec::from_iter(seeds(usual_count).filter(fails)), [0; 0], "these seeds fail");
}

#[test]
fn every_request_keeps_every_promise() {
    let mut seen = BTreeSet::new();
    for_each_session(66, |session, _| {
        assert_all_kept(session);
        for (last, request) in session.requests.iter().zip(&session.requests[1..]) {
            seen.extend(
                request.new_edits().flat_map(|edit| [format!("{:?}", edit.kind), format!("{:?}", edit.reason)]),
            );
            seen.extend(restores(last, request).then(|| "Restore".to_owned()));
        }
        all_that_went_can_be_recalled(session);
    });
    assert_eq!(seen.len(), 15, "the sessions do not reach every kind of edit and every reason: {seen:?}");
}

fn all_that_went_can_be_recalled(session: &mut Session) {
    let (last, options) =
        (session.requests.last().unwrap(), RecallOptions { format: Some(session.format), max_tokens: None });
    let json = last.json();
    let gone = results_of(session, last).filter(|outcome| copies_in(&json, outcome) == 0);
    let gone: Vec<String> = gone.map(|outcome| outcome.content.text.clone()).collect();
    let mut recall = |arguments: serde_json::Value| session.warm.recall(&arguments.into(), &options).unwrap();
    for id in ids_in(&json.replace("\\n", " ")) {
        assert!(recall(json!({ "id": id })).found, "{id} does not open");
    }
    for text in gone {
        let label = text.split([' ', '\n']).next().unwrap();
        let hits = recall(json!({ "query": label })).text.to_string();
        let mut whole = |id: &str| -> String {
            let pages = recall(json!({ "id": id })).pages;
            (1..=pages).map(|page| recall(json!({ "id": id, "page": page })).text.to_string()).collect()
        };
        assert!(ids_in(&hits).into_iter().any(|id| whole(id) == text), "{label} cannot be recalled");
    }
}

#[test]
fn what_is_remembered_never_changes_a_request() {
    for_each_session(22, |session, seed| {
        let mut random = fastrand::Rng::with_seed(seed);
        let Session { requests, warm, format, conversation, .. } = session;
        let mut prune_both = |history: &[Value], known: &[Value], options: &PruneOptions| {
            warm.update(history.len(), history.iter().enumerate().filter(|&(index, it)| known.get(index) != Some(it)));
            let pruning = warm.prune(options).unwrap();
            assert!(pruning == history_of(history).prune(options).unwrap(), "at {} messages", history.len());
            pruning
        };
        // The host goes back as after a rewind, and then catches up at once.
        let (earlier, last) = (&requests[random.usize(..requests.len())], requests.last().unwrap());
        assert!(prune_both(&earlier.history, &last.history, &earlier.options) == earlier.pruning);
        assert!(prune_both(&last.history, &earlier.history, &last.options) == last.pruning);

        let mut known = last.history.clone();
        for change in CHANGES {
            let start = random.usize(1..conversation.turns.len() / 2);
            conversation.turns[start..start + 6].iter_mut().for_each(change);
            let spelt =
                (0..conversation.turns.len()).flat_map(|turn| spelling::spell(*format, &conversation.turns, turn));
            let history: Vec<Value> =
                spelt.map(Value::from).chain(last.history[last.stored().len()..].to_vec()).collect();
            prune_both(&history, &known, &last.options);
            known = history;
        }
        let other: PruneOptions = Value::from(generate(seed + 1, Some(*format)).options).to_options().unwrap();
        let mut options = PruneOptions { preset: other.preset, limits: other.limits, ..last.options.clone() };
        prune_both(&known, &known, &options);
        options.time_of.iter_mut().skip(9).flatten().for_each(|time| *time += 7_200_000.0);
        prune_both(&known, &known, &options);
    });
}

/// Edits of old turns. Most leave a message's length and its tokens as they were.
const CHANGES: [fn(&mut Turn); 3] = [
    |turn| match &mut turn.said {
        Said::User(content) => content.text = content.text.replace("the", "and"),
        Said::Results(outcomes, _) => outcomes[0].content.text = outcomes[0].content.text.replace("the", "and"),
        _ => {}
    },
    |turn| match &mut turn.said {
        Said::Reply(reply) => reply.usage += 4000,
        Said::Results(outcomes, _) => outcomes[0].failed ^= true,
        _ => {}
    },
    |turn| match &mut turn.said {
        Said::Reply(reply) => reply.calls.iter_mut().for_each(|call| call.name = "skill"),
        Said::Results(outcomes, _) => outcomes[0].content.images.iter_mut().for_each(|image| *image = 0),
        _ => {}
    },
];

#[test]
fn a_conversation_is_cut_at_the_same_steps_with_the_same_ids_in_every_format() {
    for seed in seeds(3) {
        let outlines = Format::ALL.map(|format| {
            let mut conversation = generate(seed, None);
            // A pin is on a message, and formats differ in what one holds.
            conversation.turns.iter_mut().for_each(|turn| turn.is_pinned = false);
            let session = Session::play(format, conversation);
            let outline = |request: &Request| {
                let kept =
                    request.sent_indexes().into_iter().filter(|&it| !matches!(session.said_in(it), Said::Results(..)));
                let turns: BTreeSet<usize> = kept.map(|message| session.turn_of[message]).collect();
                let ids: BTreeSet<String> = ids_in(&request.json()).into_iter().map(String::from).collect();
                (turns, ids, request.pruning.report.tokens_after)
            };
            session.requests.iter().map(outline).collect::<Vec<_>>()
        });
        for (format, outline) in Format::ALL.iter().zip(&outlines) {
            let first = outline.iter().zip(&outlines[0]).position(|(own, first)| own != first);
            assert_eq!(first, None, "seed {seed}: {} differs from pi at this request", format.name());
        }
    }
}
