//! The user's folded prompts, which stay in the user's turn. In a result alone, neither the model nor the host's guard
//! would take "never push to main" for the user's rule.

use rustc_hash::FxHashSet;
use serde::Serialize;

use super::{HostRow, RowKind};
use crate::conventions::host_texts;
use crate::text::head_and_tail;

/// About 4,000 tokens. They are paid for with every request, and the digest has the same words.
const MOST_BYTES: usize = 16_000;
const MOST_BYTES_EACH: usize = 4000;
/// The session's first prompt is kept whole up to this size, since the host sends its riders again one request late.
const MOST_OPENING_BYTES: usize = 16_000;

const OPENING: &str = "[Earlier steps of this conversation were set aside. A record of them follows.]";
const LEFT_OUT: &str = "[Some messages are left out here. The record that follows tells of them.]";

/// Text that may stand in a user's turn: what the user typed, or a fixed line of ours. Only this file can make one.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct UsersWords(String);

impl UsersWords {
    pub(super) fn of(row: &HostRow) -> Option<Self> {
        let is_users = row.kind == RowKind::Prompt && !row.is_edited && !host_texts::is_all_the_hosts(&row.text);
        (is_users && !row.text.trim().is_empty()).then(|| Self(row.text.clone()))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    fn abridged(self) -> Self {
        if self.0.len() <= MOST_BYTES_EACH {
            return self;
        }
        let (head, tail) = head_and_tail(&self.0, MOST_BYTES_EACH);
        Self(format!("{head}\n[…]\n{tail}"))
    }
}

/// The session's first prompt, if it can stay as the host holds it, and the newest others that fit. Those become one
/// row, since the host offers each row that a compaction leaves as one more place to rewind to.
///
/// A request opens with the user's turn, so there is always one of the two.
pub fn before_record(folded: &[HostRow]) -> (Option<&HostRow>, Option<UsersWords>) {
    let stays = |row: &&HostRow| row.opens_session && row.handle.is_some() && row.text.len() <= MOST_OPENING_BYTES;
    let first = folded.first().filter(stays);

    let mut texts = Vec::new();
    let (mut seen, mut bytes) = (FxHashSet::default(), 0);
    // Of a prompt that is said again, the newest copy stays. None is passed over for its size, since it may lift a rule.
    for row in folded[usize::from(first.is_some())..].iter().rev().filter(|row| seen.insert(&row.text)) {
        let Some(UsersWords(text)) = UsersWords::of(row).map(UsersWords::abridged) else { continue };
        bytes += text.len();
        if bytes > MOST_BYTES {
            texts.push(LEFT_OUT.into());
            break;
        }
        texts.push(text);
    }
    if first.is_none() && texts.is_empty() {
        texts.push(OPENING.into());
    }
    texts.reverse();
    (first, (!texts.is_empty()).then(|| UsersWords(texts.join("\n\n"))))
}
