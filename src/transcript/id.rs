//! The id by which the model asks for an item that was set aside.

use std::fmt;

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::{ItemIndex, PartKind, Transcript};

const SMALLEST: u64 = 100_000_000_000;

/// A hash of a tool's name, its arguments and the decoded content, as `r` and 12 digits: digits go three to a token.
/// Ids stand in users' stored sessions, so how they are made must never change.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct RecallId(u64);

impl RecallId {
    pub fn of(transcript: &Transcript, item: ItemIndex) -> Self {
        transcript.items[item].id
    }

    pub(super) fn work_out(transcript: &Transcript, item: ItemIndex) -> Self {
        let (part, call) = (transcript.part(item), transcript.call_of(item));
        let seed = if call.kind == PartKind::Call { call.hash } else { 0 };
        Self::from_hashes(part.hash_with_unread(), seed)
    }

    /// The id that the item had when less of it was read. For most items it is the same.
    pub fn formerly_of(transcript: &Transcript, item: ItemIndex) -> Self {
        let (part, call) = (transcript.part(item), transcript.call_of(item));
        Self::from_hashes(part.former_hash(), if call.kind == PartKind::Call { call.former_hash() } else { 0 })
    }

    fn from_hashes(part: u64, call: u64) -> Self {
        Self(SMALLEST + xxh3_64_with_seed(&part.to_le_bytes(), call) % (9 * SMALLEST))
    }

    /// Finds the id in whatever a model wrapped around it.
    pub fn parse(text: &str) -> Option<Self> {
        text.split(|c: char| !c.is_ascii_digit()).find(|digits| digits.len() == 12)?.parse().ok().map(Self)
    }
}

impl fmt::Display for RecallId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "r{}", self.0)
    }
}
