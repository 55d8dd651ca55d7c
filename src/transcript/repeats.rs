//! Finds what is said again and again, such as a scheduled prompt and its stock reply.

use rustc_hash::FxHashMap;

use super::{ItemIndex, PartKind, Role, Transcript};
use crate::text::Pattern;

/// What has been said so many times is said often.
pub const OFTEN: usize = 3;

#[derive(Debug, Clone, Default)]
pub struct Repeats {
    counts: FxHashMap<u64, u8>,
}

impl Repeats {
    /// Takes in the newest item, and says whether the user has said it often before.
    pub(super) fn is_said_often(&mut self, transcript: &Transcript, item: ItemIndex) -> bool {
        let part = transcript.part(item);
        if part.kind != PartKind::Text || transcript.items[item].role != Role::User {
            return false;
        }
        let count = self.counts.entry(Pattern::of(&transcript.message_of(item).speaker, &part.text).exact).or_default();
        *count = count.saturating_add(1);
        usize::from(*count) > OFTEN
    }
}
