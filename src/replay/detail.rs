//! What the report draws. pkg-template/report/detail.ts has the shape.

use rustc_hash::FxHashMap;

use super::pieces::{Origin, Pieces};
use super::recording::Recording;
use super::walk::Run;
use crate::transcript::ItemIndex;
use crate::transcript::{Part, PartKind, Role, Transcript};
use crate::value::Value;
use crate::value::object;

/// About how many bytes of a session's text the report holds.
const TEXT_BUDGET: usize = 3_000_000;
const SHORTEST_EXCERPT: usize = 40;

pub fn detail(recording: &Recording, pieces: &Pieces, runs: &[(&str, Run)]) -> Value {
    let transcript = &recording.transcript;
    let labels: Vec<String> = pieces.all.iter().map(|piece| label(transcript, piece.origin)).collect();
    let text_of = |index: usize| match pieces.all[index].origin {
        Origin::Item(item) => text(transcript.part(ItemIndex(item))),
        _ => pieces.all[index].text.to_string(),
    };
    let longest = longest_excerpt(&(0..labels.len()).map(|index| text_of(index).len()).collect::<Vec<_>>());
    let described = pieces.all.iter().enumerate().map(|(index, piece)| {
        let text = text_of(index);
        let end = (0..=longest.min(text.len())).rfind(|&end| text.is_char_boundary(end)).unwrap_or(0);
        let (left_out, is_stand_in) = (text[end..].chars().count(), !matches!(piece.origin, Origin::Item(_)));
        vec![
            labels[index].as_str().into(),
            piece.tokens.round().into(),
            text[..end].into(),
            Value::from(left_out),
            is_stand_in.into(),
        ]
        .into()
    });
    let runs = runs.iter().map(|(name, run)| ((*name).into(), run_to_value(run, recording, pieces, &labels)));
    object! {
        "times": recording.requests.iter().map(|request| Value::from(request.time)).collect::<Vec<_>>(),
        "pieces": described.collect::<Vec<_>>(),
        "runs": Value::Object(runs.collect()),
    }
}

/// The length to cut every text at, so that together they keep to the budget.
fn longest_excerpt(lengths: &[usize]) -> usize {
    let mut longest = 20_000;
    while longest > SHORTEST_EXCERPT && lengths.iter().map(|&length| length.min(longest)).sum::<usize>() > TEXT_BUDGET {
        longest = longest * 3 / 4;
    }
    longest
}

fn run_to_value(run: &Run, recording: &Recording, pieces: &Pieces, labels: &[String]) -> Value {
    let rounded =
        |values: &[f64], scale: f64| values.iter().map(|it| ((it * scale).round() / scale).into()).collect::<Vec<_>>();
    let numbers = |values: &[usize]| Value::Array(values.iter().copied().map(Value::from).collect());
    let mut means = FxHashMap::<&str, f64>::default();
    means.insert("system prompt, tools", recording.overhead);
    for ((piece, label), &times) in pieces.all.iter().zip(labels).zip(&run.times_sent) {
        *means.entry(label).or_default() += piece.tokens * times as f64 / recording.requests.len() as f64;
    }
    let contents = means.into_iter().filter(|(_, tokens)| *tokens >= 0.5);
    object! {
        "cached": rounded(&run.cached, 1.0),
        "written": rounded(&run.written, 1.0),
        "bill": rounded(&run.running_bill, 1e4),
        "batches": numbers(&run.batches),
        "contents": contents.map(|(label, tokens)| vec![label.into(), tokens.round().into()].into()).collect::<Vec<_>>(),
        "views": run.views.iter().map(|view| numbers(view)).collect::<Vec<_>>(),
    }
}

fn label(transcript: &Transcript, origin: Origin) -> String {
    let item = match origin {
        Origin::Item(item) => item,
        Origin::Stub(_) => return "stub".into(),
        Origin::Chapter => return "digest".into(),
        Origin::Summary(_) => return "host's summary".into(),
    };
    let name = transcript.call_of(ItemIndex(item)).tool.name.chars().take(60).collect::<String>();
    match (transcript.part(ItemIndex(item)).kind, transcript.items.raw[item].role) {
        (PartKind::Call, _) => return format!("{name} call"),
        (PartKind::Result, _) => return format!("{name} result"),
        (PartKind::Reasoning(_), _) => "reasoning",
        (PartKind::Attachment, _) => "attachment",
        (PartKind::Text, Role::System) => "system message",
        (PartKind::Text, Role::Summary) => "host's summary",
        (PartKind::Text, Role::User) => "user",
        (PartKind::Text, Role::Note) => "host's note",
        (PartKind::Text, Role::Model) => "assistant",
        _ => "other",
    }
    .into()
}

fn text(part: &Part) -> String {
    let mut text = if part.kind == PartKind::Call { part.tool.arguments.to_json() } else { part.text.to_string() };
    for (media, _) in &part.media {
        text.insert_str(0, &format!("[{}] ", media.describe()));
    }
    text
}
