//! Notes: what a model wrote at a boundary, for the chapter of the next fold.

use serde::de::Error;
use serde::{Deserialize, Deserializer};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::{Boundary, IndexRange, ItemIndex, PartKind, Role, Transcript};
use crate::value::options::expect_object;
use crate::value::{Text, Value};

/// The caller's notes, each with its key.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Notes(pub Vec<(String, Text)>);

impl Notes {
    pub fn get(&self, key: &str) -> Option<&Text> {
        self.0.iter().find(|(listed, _)| listed == key).map(|(_, text)| text)
    }
}

impl<'de> Deserialize<'de> for Notes {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let wanted = "an object that gives each note's text under its key";
        let notes = expect_object(deserializer, wanted)?;
        let mut list = Vec::new();
        for (key, text) in notes.entries().iter().filter(|(_, text)| !text.is_null()) {
            let text: String = text.to_option(&format!("notes.{key}")).map_err(Error::custom)?;
            list.push((key.to_string(), text.as_str().into()));
        }
        Ok(Self(list))
    }
}

/// Running hashes of a history, for the keys of notes. Users store keys, so how these are made must never change.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct NoteHashes {
    /// What was said and done. System messages, reasoning, times and options play no part.
    said: u64,
    call_ids: u64,
    /// All that a model reads.
    whole: u64,
}

impl NoteHashes {
    pub fn add(&mut self, transcript: &Transcript, item: ItemIndex) {
        let part = transcript.part(item);
        let is_said = match part.kind {
            PartKind::Text if part.text.is_empty() => return,
            PartKind::Filler => return,
            PartKind::Text => transcript.items[item].role != Role::System,
            PartKind::Call | PartKind::Result | PartKind::Attachment => true,
            _ => false,
        };
        if is_said {
            self.said = chain(self.said, &part.hash.to_le_bytes());
        }
        if part.kind == PartKind::Call {
            self.call_ids = chain(self.call_ids, part.tool.id.as_bytes());
        }
        let names = part.media.iter().map(|(media, _)| &media.name).chain([&part.title]);
        let with_content = chain(self.whole, &part.hash_with_unread().to_le_bytes());
        self.whole = names.fold(with_content, |hash, name| chain(hash, name.as_bytes()));
    }
}

fn chain(hash: u64, bytes: &[u8]) -> u64 {
    xxh3_64_with_seed(bytes, hash)
}

/// What tells a conversation's notes from those of others in the same store.
pub enum NoteScope<'a> {
    /// An id that no other conversation has. The notes then outlive a change of the system prompt or the tools.
    Conversation(&'a str),
    /// All that a writer reads beside the messages. Whoever shares a key has then sent the same request.
    Request(&'a Value),
}

impl Boundary {
    /// Where a note's key ends. What follows the last results may be gone from the next request.
    pub fn keyed(&self) -> &Self {
        self.before_transients.first().unwrap_or(self)
    }

    /// The key of a note that is written here, among the notes of this conversation.
    pub fn note_key(&self) -> String {
        format!("n{:016x}", self.keyed().note_hashes.said)
    }
}

impl Transcript {
    /// For each boundary, the key of its note in a store that conversations share: `note_key`, a dash, and the scope.
    pub fn store_keys(&self, scope: &NoteScope) -> Vec<String> {
        let seed = match scope {
            NoteScope::Conversation(id) => chain(1, id.as_bytes()),
            NoteScope::Request(beside) => chain(2, beside.to_json().as_bytes()),
        };
        let key_of = |boundary: &Boundary| {
            let NoteHashes { call_ids, whole, .. } = boundary.keyed().note_hashes;
            let read = if matches!(scope, NoteScope::Request(_)) { whole } else { 0 };
            let hash = chain(seed, [call_ids, read].map(u64::to_le_bytes).as_flattened());
            format!("{}-{hash:016x}", boundary.note_key())
        };
        self.boundaries.iter().map(key_of).collect()
    }

    /// Whether the provider may act on this request before its model says anything: make an approved call, run a call
    /// of its own that is still open, or go on with a program. Such a request must be sent only once.
    pub fn sets_provider_to_work(&self, boundary: &Boundary) -> bool {
        let is_open = |call: ItemIndex| self.items[call].partner.is_none_or(|result| result >= boundary.item);
        (boundary.fresh..boundary.item).each().any(|item| {
            let kind = self.items[item].kind;
            kind == PartKind::Approval
                || (kind == PartKind::Call && is_open(item))
                || self.programs_of(item).any(is_open)
        })
    }

    /// Puts each note at the boundary that it was written at. A note of another conversation has none.
    pub fn attach_notes(&mut self, notes: &Notes) {
        if notes.0.is_empty() {
            return;
        }
        let keys: Vec<_> = self.boundaries.iter().map(Boundary::note_key).collect();
        let mut notes_hash = None;
        for (index, boundary) in self.boundaries.iter_mut().enumerate() {
            // A plan that was made without a note is of no use past it.
            if let Some(hash) = notes_hash {
                boundary.fingerprint = xxh3_64_with_seed(&boundary.fingerprint.to_le_bytes(), hash);
            }
            let is_first_with_key = index == 0 || keys[index - 1] != keys[index];
            let note = notes.get(&keys[index]).filter(|text| is_first_with_key && !text.trim().is_empty());
            if let Some(text) = note {
                notes_hash = Some(xxh3_64_with_seed(text.as_bytes(), notes_hash.unwrap_or(0) ^ index as u64));
                boundary.note = Some(text.clone());
            }
        }
    }
}
