//! Turns a plan into the messages to send, told as edits to the caller's own.

use std::borrow::Cow;
use std::mem::take;

use serde::Serialize;

use super::join;
use super::patches::{self, Patches};
use super::values::{ByIndex, Values};
use crate::formats::{Detected, MessageEdit};
use crate::plan::{Piece, Planner};
use crate::transcript::{IndexRange, ItemIndex, MessageIndex, PartKind, Role, Sources, Transcript};
use crate::value::{Patch, Text, Value};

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
    /// One message that holds the blocks of these, and is then patched.
    Joined { joined: Vec<Output>, patch: Patch },
}

impl Output {
    /// The message itself. `history` must be the one that was pruned.
    pub fn to_message<'a>(&'a self, history: &'a (impl ByIndex + ?Sized)) -> Cow<'a, Value> {
        match self {
            Self::Original(index) => Cow::Borrowed(&history[*index]),
            Self::Edited { index, patch } => Cow::Owned(patch.apply(&history[*index])),
            Self::New { message, .. } => Cow::Borrowed(message),
            Self::Joined { joined, patch } => Cow::Owned(patch.apply(&join::joined_message(joined, history))),
        }
    }

    /// Edits the message further.
    pub(crate) fn amend(&mut self, more: Patch) {
        match self {
            Self::Original(index) => *self = Self::Edited { index: *index, patch: more },
            Self::Edited { patch, .. } | Self::Joined { patch, .. } => patch.append(more),
            Self::New { message, .. } => *message = more.apply(message),
        }
    }
}

pub struct Written {
    pub outputs: Vec<Output>,
    pub tokens: usize,
    pub cache_anchor: Option<usize>,
}

impl Written {
    /// Makes one message of each run of one role, and says how many then hold the last `transient` of those before.
    pub fn join_neighbours(&mut self, history: &Values, transient: usize) -> usize {
        let indexes = join::join_neighbours(&mut self.outputs, history);
        self.cache_anchor = self.cache_anchor.map(|anchor| indexes[anchor]);
        indexes.get(indexes.len().saturating_sub(transient)).map_or(0, |first| self.outputs.len() - first)
    }
}

pub fn write(
    planner: &Planner,
    transcript: &Transcript,
    values: &Values,
    detected: &Detected,
    patches: &mut Patches,
) -> Written {
    let mut outgoing = planner.outgoing(transcript);
    leave_stored_chapters_in_their_turn(&mut outgoing.pieces, transcript);
    let moved_sources =
        if transcript.has_citations { running_totals(planner.moved_sources(transcript)) } else { Vec::new() };
    // A chapter takes the form of the history's first user message.
    let like = transcript.first_user_message().map(usize::from);
    let mut writer = Writer { transcript, values, detected, like, moved_sources, last_patches: take(patches), patches };

    let joins_digest = planner.settings().alternates_roles && !detected.format.joins_neighbours();
    let are_of_one_message = |a: &Piece, b: &Piece| match (a, b) {
        (Piece::Item { item: a, .. }, Piece::Item { item: b, .. }) => {
            transcript.items[*a].message == transcript.items[*b].message
        }
        (Piece::Chapter(_), Piece::Chapter(_)) => joins_digest,
        _ => false,
    };
    let tokens = outgoing.pieces.iter().map(|piece| piece.size().tokens).sum();
    let mut written = Written { outputs: Vec::new(), tokens, cache_anchor: None };
    let mut pieces_written = 0;
    let mut messages = outgoing.pieces.chunk_by(are_of_one_message).peekable();
    while let Some(pieces) = messages.next() {
        let starts_before_anchor = pieces_written < outgoing.anchored;
        pieces_written += pieces.len();
        let joined = messages.peek().filter(|_| joins_digest).and_then(|next| writer.joined(pieces, next));
        if joined.is_some() {
            pieces_written += messages.next().map_or(0, <[Piece]>::len);
        }
        // Where neighbours are joined, a breakpoint can stand inside a message, after its chapters.
        if pieces_written <= outgoing.anchored || (starts_before_anchor && detected.format.joins_neighbours()) {
            written.cache_anchor = Some(written.outputs.len());
        }
        written.outputs.push(joined.unwrap_or_else(|| writer.message(pieces)));
    }
    written
}

/// A caller may have stored chapters as the first blocks of the user's turn. Until something comes between them and
/// the rest of it, they are sent as the parts of that message that they are.
fn leave_stored_chapters_in_their_turn(pieces: &mut [Piece], transcript: &Transcript) {
    let Some(last_chapter) = pieces.iter().rposition(|piece| matches!(piece, Piece::Chapter(_))) else { return };
    let Some(&Piece::Item { item: next, .. }) = pieces.get(last_chapter + 1) else { return };
    let is_of_turn = |&item: &ItemIndex| transcript.items[item].message == transcript.items[next].message;
    for piece in pieces[..=last_chapter].iter_mut().rev() {
        let Piece::Chapter(chapter) = *piece else { return };
        let Some(item) = chapter.source.filter(is_of_turn) else { return };
        *piece = Piece::Item { item, size: chapter.size, rewrite: None };
    }
}

/// Gives each message the sum of its own sources and those before it.
fn running_totals(mut sources: Vec<(MessageIndex, Sources)>) -> Vec<(MessageIndex, Sources)> {
    let mut total = Sources::default();
    for (_, own) in &mut sources {
        total.add(*own);
        *own = total;
    }
    sources
}

struct Writer<'a> {
    transcript: &'a Transcript,
    values: &'a Values,
    detected: &'a Detected,
    like: Option<usize>,
    /// All the sources up to each of these messages that are no longer sent as and where they were.
    moved_sources: Vec<(MessageIndex, Sources)>,
    last_patches: Patches,
    patches: &'a mut Patches,
}

impl Writer<'_> {
    fn message(&mut self, pieces: &[Piece]) -> Output {
        match pieces {
            [Piece::Item { item, .. }, ..] => self.own_message(*item, pieces),
            [Piece::Chapter(chapter)] => match chapter.source {
                Some(item) if self.transcript.message_of(item).parts.len() == 1 => self.output(item, Patch::default()),
                _ => Output::New { message: self.user_message(&chapter.text), like: self.like },
            },
            _ => Output::New { message: self.user_message(&text_of(pieces)), like: self.like },
        }
    }

    /// What is sent of the caller's message that `first` is of.
    fn own_message(&mut self, first: ItemIndex, pieces: &[Piece]) -> Output {
        let MessageIndex(index) = self.transcript.items[first].message;
        if self.is_whole(first, pieces) || !self.moved_sources.is_empty() {
            return self.output(first, self.edit(first, pieces).into_patch());
        }
        let hash = patches::hash_of(self.detected.format, pieces, self.transcript);
        let patch = self.last_patches.take(index, hash).unwrap_or_else(|| self.edit(first, pieces).into_patch());
        self.patches.put(index, hash, patch.clone());
        self.output(first, patch)
    }

    fn is_whole(&self, first: ItemIndex, pieces: &[Piece]) -> bool {
        pieces.len() == self.transcript.items_of_message(first).each().len()
            && pieces.iter().all(|piece| matches!(piece, Piece::Item { rewrite: None, .. }))
    }

    /// The digest and the user turn beside it as one message, if that is what these two are.
    fn joined(&self, first: &[Piece], second: &[Piece]) -> Option<Output> {
        let (digest, turn, item, digest_leads) = match (first[0], second[0]) {
            (Piece::Chapter(_), Piece::Item { item, .. }) => (first, second, item, true),
            (Piece::Item { item, .. }, Piece::Chapter(_)) => (second, first, item, false),
            _ => return None,
        };
        if !matches!(self.transcript.items[item].role, Role::User | Role::Notice | Role::Summary) {
            return None;
        }
        let (digest, mut edit) = (text_of(digest), self.edit(item, turn));
        for piece in turn {
            let Piece::Item { item: own, rewrite: None, .. } = *piece else { continue };
            let part = self.transcript.part(own);
            let (ours, theirs) = (Text::from(digest.as_str()), part.text.clone());
            let texts = if digest_leads { [ours, theirs] } else { [theirs, ours] };
            if part.kind == PartKind::Text && edit.set_text(part, Text::join(&texts, "\n\n")) {
                return Some(self.output(item, edit.into_patch()));
            }
        }
        let message = &self.values[self.transcript.items[item].message.0];
        edit.append(message, &self.user_message(&digest)).then(|| self.output(item, edit.into_patch()))
    }

    fn user_message(&self, text: &str) -> Value {
        self.detected.user_message(text, self.like.map_or(&Value::Null, |like| &self.values[like]))
    }

    fn output(&self, item: ItemIndex, patch: Patch) -> Output {
        let MessageIndex(index) = self.transcript.items[item].message;
        if patch.is_empty() { Output::Original(index) } else { Output::Edited { index, patch } }
    }

    /// The changes that leave only these pieces in the message that `first` is of.
    fn edit(&self, first: ItemIndex, pieces: &[Piece]) -> MessageEdit {
        let Self { transcript, values, moved_sources, .. } = self;
        let index = transcript.items[first].message;
        let message = &transcript.messages[index];
        let mut edit = MessageEdit::default();

        // A citation names its source by position. Once an earlier source has gone, it would name another or none.
        let moved = moved_sources[..moved_sources.partition_point(|&(source, _)| source <= index)].last();
        if let Some((_, moved)) = moved {
            for citations in message.links.citations.iter().filter(|it| moved.shares_a_kind_with(it.needs)) {
                edit.remove(&citations.path);
            }
        }

        if self.is_whole(first, pieces) {
            return edit;
        }
        let mut is_sent = vec![false; message.parts.len()];
        for piece in pieces {
            let Piece::Item { item, rewrite, .. } = *piece else { continue };
            is_sent[transcript.items[item].part] = true;
            if let Some(rewrite) = rewrite {
                edit.rewrite(&values[index.0], transcript.part(item), &rewrite.text, rewrite.media_gone);
            }
        }
        for (part, is_sent) in message.parts.iter().zip(is_sent) {
            if !is_sent {
                edit.leave_out(part);
            }
        }
        edit
    }
}

/// The chapters among these pieces as one text.
fn text_of(pieces: &[Piece]) -> String {
    let texts = pieces.iter().filter_map(|piece| match piece {
        Piece::Chapter(chapter) => Some(chapter.text.as_str()),
        Piece::Item { .. } => None,
    });
    texts.collect::<Vec<_>>().join("\n\n")
}
