//! How large a page may be.

use serde::{Deserialize, Deserializer};

use crate::transcript::Transcript;
use crate::value::options::expect;

/// Less would not hold a heading, an id, a line of text and the note.
const LEAST_TOKENS: usize = 100;
/// What the line that says how to read on can take.
const NOTE_TOKENS: usize = 24;
/// A fresh result is sure of half the room. The rest of that half is for the call, and for what the model says with it.
const PAGES_IN_ROOM: usize = 3;
/// The room drifts from one request to the next, and pages must not be cut anew while the model reads through them.
const ROUNDING_TOKENS: usize = 256;

/// The most tokens that a page may take, its note and its images included.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct MaxTokens(usize);

impl MaxTokens {
    pub(crate) const UNBOUNDED: Self = Self(usize::MAX);

    /// `None` below 100.
    pub fn new(tokens: usize) -> Option<Self> {
        (tokens >= LEAST_TOKENS).then_some(Self(tokens))
    }

    /// The largest page that `prune` will send whole, if the messages have `room` tokens in all.
    pub(crate) fn for_room(room: usize, transcript: &Transcript) -> Self {
        let ask = transcript.boundaries.last().map_or(0, |boundary| transcript.tokens_in(boundary.ask.clone()));
        // An ask that is larger than the room is itself clipped, to less than half of it.
        let share = room.checked_sub(ask).unwrap_or(room / 2) / PAGES_IN_ROOM;
        Self((share - share % ROUNDING_TOKENS).max(LEAST_TOKENS))
    }

    pub fn get(self) -> usize {
        self.0
    }

    pub(super) fn at_most(self, tokens: usize) -> Self {
        Self(self.0.min(tokens))
    }

    /// What is left for the text and the images.
    pub(super) fn beside_note(self) -> usize {
        self.0 - NOTE_TOKENS
    }
}

impl<'de> Deserialize<'de> for MaxTokens {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        expect(deserializer, "a number from 100", |value| Self::new(value.as_number()? as usize))
    }
}
