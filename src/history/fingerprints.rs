//! Hashes all that is read of each message, as `pkg-template/core/bridge/fingerprints.ts` sends it.

use xxhash_rust::xxh3::xxh3_64_with_seed;

/// The bytes of a piece's kind, which are hashed with it.
const KIND_BYTES: usize = 2;

#[derive(Default)]
pub struct Fingerprints {
    pub of_messages: Vec<u64>,
    /// A secret, so that one user cannot write a message that passes for another's.
    pub seed: u64,
}

impl Fingerprints {
    /// Hashes each message's stretch of the tape. `starts` has one more entry, for the end.
    pub fn start(&mut self, tape: &[u8], starts: &[usize]) {
        self.of_messages =
            starts.windows(2).map(|ends| xxh3_64_with_seed(&tape[ends[0]..ends[1]], self.seed)).collect();
    }

    /// Adds pieces of the values that stand apart from the tape. Each has its message's index and its length as
    /// little-endian `u32`, then its kind, then its bytes, padded to an even length.
    pub fn add(&mut self, mut pieces: &[u8]) {
        while let Some((header, rest)) = pieces.split_first_chunk::<8>() {
            let header = u64::from_le_bytes(*header);
            let (fingerprint, length) = (&mut self.of_messages[header as u32 as usize], (header >> 32) as usize);
            *fingerprint = xxh3_64_with_seed(&rest[..KIND_BYTES + length], *fingerprint);
            pieces = &rest[KIND_BYTES + length.next_multiple_of(2)..];
        }
    }
}
