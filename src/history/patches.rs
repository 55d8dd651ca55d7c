//! The patches of the last request. Working one out takes its message's text, which has mostly been let go.

use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::formats::Format;
use crate::plan::Piece;
use crate::transcript::Transcript;
use crate::value::Patch;

/// By the index of the message, with a hash of all else that it was made from.
#[derive(Default)]
pub struct Patches(FxHashMap<usize, (u64, Patch)>);

impl Patches {
    pub fn forget(&mut self, message: usize) {
        self.0.remove(&message);
    }

    pub fn take(&mut self, message: usize, hash: u64) -> Option<Patch> {
        self.0.remove(&message).filter(|(known, _)| *known == hash).map(|(_, patch)| patch)
    }

    pub fn put(&mut self, message: usize, hash: u64, patch: Patch) {
        self.0.insert(message, (hash, patch));
    }
}

/// A hash of what is to be left of a message.
pub fn hash_of(format: Format, pieces: &[Piece], transcript: &Transcript) -> u64 {
    let mut hash = format as u64;
    for piece in pieces {
        let Piece::Item { item, rewrite, .. } = *piece else { continue };
        let numbers =
            [transcript.items[item].part, rewrite.map_or(0, |rewrite| rewrite.media_gone + 1)].map(usize::to_le_bytes);
        hash = xxh3_64_with_seed(numbers.as_flattened(), hash);
        hash = rewrite.map_or(hash, |rewrite| xxh3_64_with_seed(rewrite.text.as_bytes(), hash));
    }
    hash
}
