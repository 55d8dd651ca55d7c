//! Hashes what `pkg-template/core/bridge/fingerprints.ts` writes: all that is read of each message, in segments.

use xxhash_rust::xxh3::xxh3_64_with_seed;

#[derive(Default)]
pub struct Fingerprints {
    pub of_messages: Vec<u64>,
    /// A secret, so that one user cannot write a message that passes for another's.
    seed: u64,
    /// The hash of the current message's segments so far.
    unfinished: Option<u64>,
}

impl Fingerprints {
    pub fn new(seed: u64) -> Self {
        Self { seed, ..Self::default() }
    }

    pub fn restart(&mut self) {
        *self = Self::new(self.seed);
    }

    /// Each segment follows a little-endian `u32`: twice its length, plus one if it ends its message.
    pub fn add(&mut self, mut segments: &[u8]) {
        while let Some((header, rest)) = segments.split_first_chunk() {
            let header = u32::from_le_bytes(*header) as usize;
            let (segment, later) = rest.split_at(header / 2);
            let hash = xxh3_64_with_seed(segment, self.unfinished.take().unwrap_or(self.seed));
            if header % 2 == 1 {
                self.of_messages.push(hash);
            } else {
                self.unfinished = Some(hash);
            }
            segments = later;
        }
    }
}
