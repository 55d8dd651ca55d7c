//! Works out what the report draws.

mod excerpts;
mod losses;
mod shape;

use rustc_hash::FxHashMap;
pub use shape::Detail;
use shape::{PolicyRun, ShownPiece};
use typed_index_collections::TiVec;

use super::pieces::{Origin, PieceIndex, PieceStore, StoredPiece};
use super::recording::Recording;
use super::walk::{Run, Walker};
use crate::conventions::ToolKind;
use crate::transcript::{ItemIndex, PartKind, RecallId, Role, Transcript};

const LONGEST_TOOL_NAME: usize = 60;

type Labels = TiVec<PieceIndex, String>;

pub fn detail(recording: &Recording, walker: &Walker, runs: &[(&'static str, Run)]) -> Detail {
    let (transcript, pieces) = (&recording.transcript, &walker.pieces);
    let labels: Labels = pieces.all.iter().map(|piece| label(transcript, piece.origin)).collect();
    let lengths = excerpts::lengths(recording, pieces, runs);

    let describe = |(index, piece): (PieceIndex, _)| describe_piece(transcript, piece, &labels[index], lengths[index]);
    let requests = &recording.requests;
    Detail {
        times: requests.iter().map(|request| request.time).collect(),
        replies: requests.iter().map(|request| (request.reply.start.into(), request.reply.end.into())).collect(),
        side_requests: (0..requests.len()).filter(|&index| requests[index].is_side).collect(),
        recorded_summaries: (0..requests.len()).filter(|&index| requests[index].summary.is_some()).collect(),
        pieces: pieces.all.iter_enumerated().map(describe).collect(),
        runs: runs.iter().map(|(name, run)| (*name, describe_run(run, recording, walker, &labels))).collect(),
    }
}

fn describe_piece(transcript: &Transcript, piece: &StoredPiece, label: &str, length: usize) -> ShownPiece {
    let text = text_of(transcript, piece);
    let (excerpt, rest) = text.split_at(length);
    let cut = (!rest.is_empty()).then(|| rest.chars().count());
    let mut shown = ShownPiece {
        label: label.into(),
        tokens: piece.tokens.round(),
        text: excerpt.into(),
        cut,
        ..Default::default()
    };
    match piece.origin {
        Origin::Item(item) => {
            let is_result = transcript.part(item).kind == PartKind::Result;
            shown.id = Some(RecallId::of(transcript, item).to_string());
            shown.call = transcript.items[item].partner.filter(|_| is_result).map(usize::from);
        }
        Origin::Stub(item) => shown.stands_for = Some(item.into()),
        Origin::Chapter | Origin::Summary { .. } | Origin::Unrecorded { .. } => {}
    }
    shown
}

fn describe_run(run: &Run, recording: &Recording, walker: &Walker, labels: &Labels) -> PolicyRun {
    let losses::Losses { chapters, misses } = losses::find(run, recording, walker);
    PolicyRun {
        cached: rounded(&run.cached, 1.0),
        written: rounded(&run.written, 1.0),
        rewritten: rounded(&run.rewritten, 1.0),
        bill: rounded(&run.running_bill, 1e4),
        batches: run.batches.clone(),
        summaries: run.summaries.clone(),
        contents: mean_contents(run, recording, &walker.pieces, labels),
        views: run.views.clone(),
        chapters,
        misses,
    }
}

/// How many tokens of the average request fall under each label.
fn mean_contents(run: &Run, recording: &Recording, pieces: &PieceStore, labels: &Labels) -> Vec<(String, f64)> {
    let mut means = FxHashMap::<&str, f64>::default();
    means.insert("system prompt, tools", recording.sizes.overhead);
    for (piece, &times) in run.times_sent.iter_enumerated() {
        let mean = pieces[piece].tokens * times as f64 / recording.requests.len() as f64;
        *means.entry(&labels[piece]).or_default() += mean;
    }
    means
        .into_iter()
        .filter(|(_, tokens)| *tokens >= 0.5)
        .map(|(label, tokens)| (label.into(), tokens.round()))
        .collect()
}

/// Rounds each number to the nearest `1 / scale`.
fn rounded(numbers: &[f64], scale: f64) -> Vec<f64> {
    numbers.iter().map(|number| (number * scale).round() / scale).collect()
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
    let mut text = match part.kind {
        // In a script, a patch is one long literal, in which no missed line could be marked.
        PartKind::Call if part.tool.meaning.kind == ToolKind::Edit => part.tool.plain_arguments().to_json(),
        PartKind::Call => part.tool.arguments.to_json(),
        _ => part.text.to_string(),
    };
    for (media, _) in &part.media {
        text.insert_str(0, &format!("[{}] ", media.describe()));
    }
    text
}
