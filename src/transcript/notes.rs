//! Notes: what a model wrote at a boundary, for the chapter of the next fold.

use serde::de::Error;
use serde::{Deserialize, Deserializer};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::{ItemIndex, PartKind, Role, Transcript};
use crate::value::Text;
use crate::value::options::expect;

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
        let notes = expect(deserializer, wanted, |value| value.is_object().then(|| value.clone()))?;
        let mut list = Vec::new();
        for (key, text) in notes.entries().iter().filter(|(_, text)| !text.is_null()) {
            let text: String = text.to_option(&format!("notes.{key}")).map_err(Error::custom)?;
            list.push((key.to_string(), text.as_str().into()));
        }
        Ok(Self(list))
    }
}

impl Transcript {
    /// For each boundary, the key of a note that is written there.
    ///
    /// It is a hash of all that was said and done before, so one store can serve many conversations. The system
    /// prompt, reasoning, times and options play no part, so a note outlives a change in those. Users store keys, so
    /// how they are made must never change.
    pub fn note_keys(&self) -> Vec<String> {
        // What follows the last results may be gone from the next request.
        let lasting = self.boundaries.iter().map(|boundary| boundary.before_transients.first().unwrap_or(boundary));
        lasting.map(|boundary| format!("n{:016x}", boundary.note_hash)).collect()
    }

    /// The hash for a note's key after this item, given the one before it.
    pub(super) fn note_hash_after(&self, item: ItemIndex, hash: u64) -> u64 {
        if self.counts_in_note_key(item) { xxh3_64_with_seed(&self.part(item).hash.to_le_bytes(), hash) } else { hash }
    }

    fn counts_in_note_key(&self, item: ItemIndex) -> bool {
        let part = self.part(item);
        match part.kind {
            PartKind::Text => self.items[item].role != Role::System && !part.text.is_empty(),
            PartKind::Call | PartKind::Result | PartKind::Attachment => true,
            _ => false,
        }
    }

    /// Puts each note at the boundary that it was written at. A note of another conversation has none.
    pub fn attach_notes(&mut self, notes: &Notes) {
        if notes.0.is_empty() {
            return;
        }
        let keys = self.note_keys();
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
