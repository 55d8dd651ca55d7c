//! What the report draws. pkg-template/report/detail.ts has the shape.

mod excerpts;
mod losses;

use rustc_hash::FxHashMap;
use typed_index_collections::TiVec;

use super::pieces::{Origin, PieceIndex, PieceStore, StoredPiece};
use super::recording::Recording;
use super::walk::{Run, Walker};
use crate::transcript::{ItemIndex, PartKind, RecallId, Role, Transcript};
use crate::value::{Value, object};

const LONGEST_TOOL_NAME: usize = 60;

type Labels = TiVec<PieceIndex, String>;

pub fn detail(recording: &Recording, walker: &Walker, runs: &[(&str, Run)]) -> Value {
    let (transcript, pieces) = (&recording.transcript, &walker.pieces);
    let labels: Labels = pieces.all.iter().map(|piece| label(transcript, piece.origin)).collect();
    let lengths = excerpts::lengths(recording, pieces, runs);

    let mut described_pieces = Vec::with_capacity(pieces.all.len());
    for (index, piece) in pieces.all.iter_enumerated() {
        described_pieces.push(describe_piece(transcript, piece, &labels[index], lengths[index]));
    }
    let mut described_runs = Value::Object(Vec::new());
    for (name, run) in runs {
        described_runs = described_runs.with(name, describe_run(run, recording, walker, &labels));
    }
    let (mut times, mut replies, mut side_requests) = (Vec::new(), Vec::new(), Vec::new());
    for (index, request) in recording.requests.iter().enumerate() {
        if request.is_side {
            side_requests.push(index);
        }
        times.push(Value::from(request.time));
        replies.push(whole_numbers(&[request.reply.start.into(), request.reply.end.into()]));
    }
    object! {
        "times": times,
        "replies": replies,
        "sideRequests": whole_numbers(&side_requests),
        "pieces": described_pieces,
        "runs": described_runs,
    }
}

fn describe_piece(transcript: &Transcript, piece: &StoredPiece, label: &str, length: usize) -> Value {
    let text = text_of(transcript, piece);
    let (excerpt, rest) = text.split_at(length);
    let mut described = object! { "label": label, "tokens": piece.tokens.round(), "text": excerpt };
    if !rest.is_empty() {
        described = described.with("cut", rest.chars().count());
    }
    match piece.origin {
        Origin::Item(item) => {
            let described = described.with("id", RecallId::of(transcript, item).to_string());
            match transcript.items[item].partner {
                Some(call) if transcript.part(item).kind == PartKind::Result => {
                    described.with("call", usize::from(call))
                }
                _ => described,
            }
        }
        Origin::Stub(item) => described.with("standsFor", usize::from(item)),
        Origin::Chapter | Origin::Summary { .. } | Origin::Unrecorded { .. } => described,
    }
}

fn describe_run(run: &Run, recording: &Recording, walker: &Walker, labels: &Labels) -> Value {
    let views: Vec<Value> = run.views.iter().map(|view| whole_numbers(view)).collect();
    let losses = losses::find(run, recording, walker);
    object! {
        "cached": rounded(&run.cached, 1.0),
        "written": rounded(&run.written, 1.0),
        "rewritten": rounded(&run.rewritten, 1.0),
        "bill": rounded(&run.running_bill, 1e4),
        "batches": whole_numbers(&run.batches),
        "summaries": whole_numbers(&run.summaries),
        "contents": mean_contents(run, recording, &walker.pieces, labels),
        "views": views,
        "chapters": losses.chapters,
        "misses": losses.misses,
    }
}

/// How many tokens of the average request fall under each label.
fn mean_contents(run: &Run, recording: &Recording, pieces: &PieceStore, labels: &Labels) -> Value {
    let mut means = FxHashMap::<&str, f64>::default();
    means.insert("system prompt, tools", recording.sizes.overhead);
    for (piece, &times) in run.times_sent.iter_enumerated() {
        let mean = pieces[piece].tokens * times as f64 / recording.requests.len() as f64;
        *means.entry(&labels[piece]).or_default() += mean;
    }
    let mut contents = Vec::new();
    for (label, tokens) in means {
        if tokens >= 0.5 {
            contents.push(Value::Array(vec![label.into(), tokens.round().into()]));
        }
    }
    Value::Array(contents)
}

/// Rounds each number to the nearest `1 / scale`.
fn rounded(numbers: &[f64], scale: f64) -> Value {
    Value::Array(numbers.iter().map(|number| Value::from((number * scale).round() / scale)).collect())
}

fn whole_numbers(numbers: &[usize]) -> Value {
    Value::Array(numbers.iter().copied().map(Value::from).collect())
}

fn label(transcript: &Transcript, origin: Origin) -> String {
    match origin {
        Origin::Item(item) => item_label(transcript, item),
        Origin::Stub(_) => "stub".into(),
        Origin::Chapter => "digest".into(),
        Origin::Unrecorded { .. } => "not in the file".into(),
        Origin::Summary { .. } => "host's summary".into(),
    }
}

fn item_label(transcript: &Transcript, item: ItemIndex) -> String {
    let tool: String = transcript.call_of(item).tool.name.chars().take(LONGEST_TOOL_NAME).collect();
    let label = match (transcript.part(item).kind, transcript.items[item].role) {
        (PartKind::Call, _) => return format!("{tool} call"),
        (PartKind::Result, _) => return format!("{tool} result"),
        (PartKind::Reasoning(_), _) => "reasoning",
        (PartKind::Attachment, _) => "attachment",
        (PartKind::Text, Role::System) => "system message",
        (PartKind::Text, Role::Summary) => "host's summary",
        (PartKind::Text, Role::User) => "user",
        (PartKind::Text, Role::Notice) => "host's notice",
        (PartKind::Text, Role::Model) => "assistant",
        _ => "other",
    };
    label.into()
}

fn text_of(transcript: &Transcript, piece: &StoredPiece) -> String {
    let Origin::Item(item) = piece.origin else { return piece.text.to_string() };
    let part = transcript.part(item);
    let mut text = if part.kind == PartKind::Call { part.tool.arguments.to_json() } else { part.text.to_string() };
    for (media, _) in &part.media {
        text.insert_str(0, &format!("[{}] ", media.describe()));
    }
    text
}
