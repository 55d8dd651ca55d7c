//! What the report draws. pkg-template/report/detail.ts has the shape.

use rustc_hash::FxHashMap;
use typed_index_collections::TiVec;

use super::pieces::{Origin, PieceIndex, PieceStore, StoredPiece};
use super::recording::Recording;
use super::walk::Run;
use crate::transcript::{ItemIndex, PartKind, Role, Transcript};
use crate::value::{Value, object};

/// About how many bytes of a session's text the report holds.
const TEXT_BUDGET: usize = 3_000_000;
const SHORTEST_EXCERPT: usize = 40;
const LONGEST_EXCERPT: usize = 20_000;
const LONGEST_TOOL_NAME: usize = 60;

type Labels = TiVec<PieceIndex, String>;

pub fn detail(recording: &Recording, pieces: &PieceStore, runs: &[(&str, Run)]) -> Value {
    let transcript = &recording.transcript;
    let labels: Labels = pieces.all.iter().map(|piece| label(transcript, piece.origin)).collect();
    // Each text is made twice, so that they are never all in memory at once.
    let lengths: Vec<usize> = pieces.all.iter().map(|piece| text_of(transcript, piece).len()).collect();
    let longest = longest_excerpt(&lengths);

    let mut described_pieces = Vec::with_capacity(pieces.all.len());
    for (piece, label) in pieces.all.iter().zip(&labels) {
        described_pieces.push(describe_piece(transcript, piece, label, longest));
    }
    let mut described_runs = Value::Object(Vec::new());
    for (name, run) in runs {
        described_runs = described_runs.with(name, describe_run(run, recording, pieces, &labels));
    }
    let times: Vec<Value> = recording.requests.iter().map(|request| request.time.into()).collect();
    object! { "times": times, "pieces": described_pieces, "runs": described_runs }
}

fn describe_piece(transcript: &Transcript, piece: &StoredPiece, label: &str, longest: usize) -> Value {
    let text = text_of(transcript, piece);
    let mut end = longest.min(text.len());
    while !text.is_char_boundary(end) {
        end -= 1;
    }
    let (excerpt, rest) = text.split_at(end);
    let left_out = rest.chars().count();
    let is_stand_in = !matches!(piece.origin, Origin::Item(_));
    Value::Array(vec![label.into(), piece.tokens.round().into(), excerpt.into(), left_out.into(), is_stand_in.into()])
}

/// The length to cut every text at, so that together they keep to the budget.
fn longest_excerpt(lengths: &[usize]) -> usize {
    let mut longest = LONGEST_EXCERPT;
    let total_when_cut_at = |longest: usize| lengths.iter().map(|&length| length.min(longest)).sum::<usize>();
    while longest > SHORTEST_EXCERPT && total_when_cut_at(longest) > TEXT_BUDGET {
        longest = longest * 3 / 4;
    }
    longest
}

fn describe_run(run: &Run, recording: &Recording, pieces: &PieceStore, labels: &Labels) -> Value {
    let views: Vec<Value> = run.views.iter().map(|view| whole_numbers(view)).collect();
    object! {
        "cached": rounded(&run.cached, 1.0),
        "written": rounded(&run.written, 1.0),
        "bill": rounded(&run.running_bill, 1e4),
        "batches": whole_numbers(&run.batches),
        "contents": mean_contents(run, recording, pieces, labels),
        "views": views,
    }
}

/// How many tokens of the average request fall under each label.
fn mean_contents(run: &Run, recording: &Recording, pieces: &PieceStore, labels: &Labels) -> Value {
    let mut means = FxHashMap::<&str, f64>::default();
    means.insert("system prompt, tools", recording.overhead);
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
        (PartKind::Text, Role::Note) => "host's note",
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
