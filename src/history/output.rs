//! Turns a plan into the messages to send, told as edits to the caller's own.

use std::borrow::Cow;

use serde::Serialize;

use crate::formats::{Detected, MessageEdit};
use crate::plan::{Piece, Planner};
use crate::transcript::{MessageIndex, Role, Transcript};
use crate::value::{Patch, Value};

/// One message to send. Indexes are into the history.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(untagged)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub enum Output {
    /// The message as it is.
    Original(usize),
    /// An edited copy of the message.
    Edited { index: usize, patch: Patch },
    /// A message of ours. In JS it is made an instance of the same class as the message at `like`.
    New { message: Value, like: Option<usize> },
}

impl Output {
    /// The message itself. `history` must be the one that was pruned.
    pub fn to_message<'a>(&'a self, history: &'a [Value]) -> Cow<'a, Value> {
        match self {
            Self::Original(index) => Cow::Borrowed(&history[*index]),
            Self::Edited { index, patch } => Cow::Owned(patch.apply(&history[*index])),
            Self::New { message, .. } => Cow::Borrowed(message),
        }
    }

    /// Edits the message further.
    pub(crate) fn amend(&mut self, more: Patch) {
        match self {
            Self::Original(index) => *self = Self::Edited { index: *index, patch: more },
            Self::Edited { patch, .. } => patch.append(more),
            Self::New { message, .. } => *message = more.apply(message),
        }
    }
}

pub struct Written {
    pub outputs: Vec<Output>,
    pub tokens: usize,
    pub cache_anchor: Option<usize>,
}

pub fn write(planner: &Planner, transcript: &Transcript, values: &[Value], detected: &Detected) -> Written {
    let outgoing = planner.outgoing(transcript);
    // A chapter takes the form of the history's first user message.
    let like = transcript.messages.position(|message| message.role == Role::User).map(usize::from);
    let new_message = |text: &str| {
        let message = detected.user_message(text, like.map_or(&Value::Null, |like| &values[like]));
        Output::New { message, like }
    };
    let are_of_one_message = |a: &Piece, b: &Piece| match (a, b) {
        (Piece::Item { item: a, .. }, Piece::Item { item: b, .. }) => {
            transcript.items[*a].message == transcript.items[*b].message
        }
        _ => false,
    };

    let tokens = outgoing.pieces.iter().map(|piece| piece.size().tokens).sum();
    let mut written = Written { outputs: Vec::new(), tokens, cache_anchor: None };
    let mut pieces_written = 0;
    for pieces in outgoing.pieces.chunk_by(are_of_one_message) {
        pieces_written += pieces.len();
        if pieces_written <= outgoing.anchored {
            written.cache_anchor = Some(written.outputs.len());
        }
        written.outputs.push(match pieces[0] {
            Piece::Item { item, .. } => edited(transcript, transcript.items[item].message, pieces, values),
            Piece::Chapter(chapter) => match chapter.source {
                Some(MessageIndex(index)) => Output::Original(index),
                None => new_message(&chapter.text),
            },
        });
    }
    written
}

/// The message with only these pieces left in it.
fn edited(transcript: &Transcript, message: MessageIndex, pieces: &[Piece], values: &[Value]) -> Output {
    let (index, parts) = (message.0, &transcript.messages[message].parts);
    let is_whole = |piece: &Piece| matches!(piece, Piece::Item { rewrite: None, .. });
    if pieces.len() == parts.len() && pieces.iter().all(is_whole) {
        return Output::Original(index);
    }
    let mut edit = MessageEdit::default();
    let mut is_sent = vec![false; parts.len()];
    for piece in pieces {
        let Piece::Item { item, rewrite, .. } = *piece else { continue };
        is_sent[transcript.items[item].part] = true;
        if let Some(rewrite) = rewrite {
            edit.rewrite(&values[index], transcript.part(item), &rewrite.text, rewrite.media_gone);
        }
    }
    for (part, is_sent) in parts.iter().zip(is_sent) {
        if !is_sent {
            edit.leave_out(part);
        }
    }
    let patch = edit.into_patch();
    if patch.is_empty() { Output::Original(index) } else { Output::Edited { index, patch } }
}
