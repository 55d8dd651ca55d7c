//! The user's folded prompts, which stay in the user's turn. In a result alone, neither the model nor the host's guard
//! would take "never push to main" for the user's rule.

use rustc_hash::FxHashSet;
use serde::Serialize;

use super::{HostRow, RowKind};
use crate::conventions::host_texts;
use crate::text::head_and_tail;

/// A longer prompt is likely to hold a paste, and the user's own words to stand at its ends.
const SHORT_BYTES: usize = 1000;
const ENDS_BYTES: usize = 450;
/// For the short prompts, and then the ends of the long ones: about 8,000 tokens, paid for with every request.
const MOST_BYTES: usize = 32_000;
/// The newest long prompts keep more than their ends: this much each, and so much in all.
const MORE_BYTES_EACH: usize = 4000;
const MORE_BYTES: usize = 6000;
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

    fn abridged(&self, bytes: usize) -> String {
        if self.0.len() <= bytes {
            return self.0.clone();
        }
        let (head, tail) = head_and_tail(&self.0, bytes);
        format!("{head}\n[…]\n{tail}")
    }
}

/// The session's first prompt, if it can stay as the host holds it, and what fits of the others. Those become one
/// row, since the host offers each row that a compaction leaves as one more place to rewind to.
///
/// A request opens with the user's turn, so there is always one of the two.
pub fn before_record(folded: &[HostRow]) -> (Option<&HostRow>, Option<UsersWords>) {
    let stays = |row: &&HostRow| row.opens_session && row.handle.is_some() && row.text.len() <= MOST_OPENING_BYTES;
    let first = folded.first().filter(stays);

    // Of a prompt that is said again, the newest copy stays.
    let mut seen = FxHashSet::default();
    let others = folded[usize::from(first.is_some())..].iter().rev().filter(|row| seen.insert(&row.text));
    let prompts: Vec<UsersWords> = others.filter_map(UsersWords::of).collect();
    let shown = |(prompt, bytes): (&UsersWords, Option<usize>)| bytes.map_or(LEFT_OUT.into(), |it| prompt.abridged(it));
    let mut texts: Vec<String> = prompts.iter().zip(allowances(&prompts)).map(shown).rev().collect();
    texts.dedup_by(|next, text| next == LEFT_OUT && text == LEFT_OUT);
    if first.is_none() && texts.is_empty() {
        texts.push(OPENING.into());
    }
    (first, (!texts.is_empty()).then(|| UsersWords(texts.join("\n\n"))))
}

/// How many bytes of each prompt stay, if any. They come newest first. Age counts only among prompts of one size, and
/// among the long ones: a rule is short, and holds however old it is.
fn allowances(prompts: &[UsersWords]) -> Vec<Option<usize>> {
    let mut allowed = vec![None; prompts.len()];
    let mut sizes: Vec<(usize, usize)> = prompts.iter().map(|prompt| prompt.0.len()).enumerate().collect();
    sizes.sort_by_key(|&(_, size)| size.min(SHORT_BYTES + 1));
    let (mut bytes, mut more_bytes) = (0, 0);
    for (index, size) in sizes {
        let (least, most) = if size <= SHORT_BYTES { (size, size) } else { (ENDS_BYTES, size.min(MORE_BYTES_EACH)) };
        bytes += least;
        if bytes > MOST_BYTES {
            break;
        }
        more_bytes += most - least;
        allowed[index] = Some(if more_bytes <= MORE_BYTES { most } else { least });
    }
    allowed
}
