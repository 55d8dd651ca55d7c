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

    /// Whether the item has this id, or had it when less of the item or of its call was read.
    pub fn was_ever_of(self, transcript: &Transcript, item: ItemIndex) -> bool {
        let (part, call) = (transcript.part(item), transcript.call_of(item));
        let is_made_with = |seed| part.hashes().any(|hash| Self::from_hashes(hash, seed) == self);
        if call.kind == PartKind::Call { call.hashes().any(is_made_with) } else { is_made_with(0) }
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

#[cfg(test)]
mod tests {
    use std::rc::Rc;

    use super::*;
    use crate::transcript::{Clock, Message, Part, Role, Slot, Tool};
    use crate::value::Value;

    fn transcript_of(arguments: &[&str], texts: &[&str]) -> Transcript {
        let tool = || Tool::new(&"call".into(), &"look".into());
        // The last reading is today's.
        let read = |readings: &[&str], part: &dyn Fn(&Value) -> Part| {
            let (now, earlier) = readings.split_last().unwrap();
            earlier.iter().fold(part(&(*now).into()), |now, &then| now.once_read_as(&part(&then.into())))
        };
        let call = read(arguments, &|arguments| Part::call(tool(), arguments));
        let result = Part::result(tool(), vec![read(texts, &|text| Part::text(text, Slot::Fixed))]);
        let messages = [Message::new(Role::Model, vec![call]), Message::new(Role::Tool, vec![result])];
        Transcript::new(&messages.map(Rc::new), &Clock::default())
    }

    #[test]
    fn the_id_from_each_earlier_reader_still_finds_its_result() {
        let (today, result) = (transcript_of(&["a", "ab"], &["x", "xy", "xyz"]), ItemIndex(1));
        let finds =
            |arguments, text| RecallId::of(&transcript_of(&[arguments], &[text]), result).was_ever_of(&today, result);
        assert!(finds("a", "x") && finds("a", "xy") && finds("ab", "xy") && finds("ab", "xyz"));
        assert!(!finds("b", "x") && !finds("a", "y"));
    }
}
