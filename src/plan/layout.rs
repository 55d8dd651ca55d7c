//! What a request holds: the digest, and the items that are still sent.

use std::ops::{Deref, Range};

use typed_index_collections::TiVec;

use super::entry::Entry;
use super::past::Past;
use super::timing::is_bound_reasoning;
use crate::digest::Digest;
use crate::models::Profile;
use crate::transcript::{ItemIndex, Part, Size, index_type};

/// About what a chapter's tags and opening line take.
const CHAPTER_FRAME_TOKENS: usize = 100;

index_type! {
    /// An entry's position in the layout. Unlike an item's index, it changes when something before it is folded.
    Place
}

/// The entries, in the order of the history. They keep their total size, since every boundary asks for it.
#[derive(Debug, Clone, Default)]
pub struct Entries {
    list: TiVec<Place, Entry>,
    size: Size,
    hidden_tokens: usize,
}

impl Entries {
    pub fn push(&mut self, entry: Entry) {
        self.insert(self.list.next_key(), entry);
    }

    pub fn insert(&mut self, place: Place, entry: Entry) {
        self.size += entry.size;
        self.hidden_tokens += entry.hidden_tokens;
        self.list.insert(place, entry);
    }

    pub fn retain(&mut self, stays: impl FnMut(&Entry) -> bool) {
        self.list.retain(stays);
        self.size = self.list.iter().map(|entry| entry.size).sum();
        self.hidden_tokens = self.list.iter().map(|entry| entry.hidden_tokens).sum();
    }

    pub fn add_hidden(&mut self, place: Place, tokens: usize) {
        let entry = &mut self.list[place];
        for sum in [&mut entry.hidden_tokens, &mut entry.size.tokens, &mut self.hidden_tokens, &mut self.size.tokens] {
            *sum += tokens;
        }
    }

    /// Takes off up to so many hidden tokens. The newest go first, since the older have outlasted an earlier fall.
    pub fn drop_newest_hidden(&mut self, tokens: usize) {
        let mut left = tokens.min(self.hidden_tokens);
        self.hidden_tokens -= left;
        self.size.tokens -= left;
        for entry in self.list.iter_mut().rev() {
            if left == 0 {
                return;
            }
            let dropped = left.min(entry.hidden_tokens);
            for sum in [&mut entry.hidden_tokens, &mut entry.size.tokens, &mut left] {
                *sum -= dropped;
            }
        }
    }

    /// `rents` has one figure for each entry.
    pub fn add_rents(&mut self, rents: impl Iterator<Item = f64>) {
        for (entry, rent) in self.list.iter_mut().zip(rents) {
            entry.rent += rent;
        }
    }
}

impl Deref for Entries {
    type Target = TiVec<Place, Entry>;

    fn deref(&self) -> &Self::Target {
        &self.list
    }
}

#[derive(Debug, Clone, Default)]
pub struct Layout {
    pub entries: Entries,
    pub digest: Digest,
    /// The item after the last one that was folded.
    pub folded_until: ItemIndex,
}

impl Layout {
    pub fn size(&self) -> Size {
        self.digest.size() + self.entries.size
    }

    /// Its tokens as reports give them, without the hidden ones.
    pub fn counted_tokens(&self) -> usize {
        self.size().tokens - self.entries.hidden_tokens
    }

    /// About how large a chapter on all the entries would be.
    pub fn tokens_of_next_chapter(&self) -> usize {
        CHAPTER_FRAME_TOKENS + self.entries.iter().map(|entry| entry.line_tokens).sum::<usize>()
    }

    /// The place of the first entry at or after `item`.
    pub fn place_of(&self, item: ItemIndex) -> Place {
        self.entries.partition_point(|entry| entry.item < item)
    }

    /// The tokens of the entries before `item`, without the hidden ones.
    pub fn entry_tokens_before(&self, item: ItemIndex) -> usize {
        self.entries[..self.place_of(item)].iter().map(|entry| entry.counted_size().tokens).sum()
    }

    /// Leaves out the bound reasoning from the first change on, which would be refused, and gives its items.
    /// With `None`, all the entries follow a change.
    pub fn strip_voided_reasoning(
        &mut self,
        first_change: Option<ItemIndex>,
        past: Past,
        profile: &Profile,
    ) -> Vec<ItemIndex> {
        if !profile.bound_reasoning {
            return Vec::new();
        }
        let is_voided = |&item: &ItemIndex| {
            // The request's last message must keep its role, so it cannot be emptied.
            let is_all_of_last_message = || {
                past.item(item).message.next() == past.boundary.message
                    && past.message_of(item).parts.iter().all(Part::is_removable_reasoning)
            };
            is_bound_reasoning(profile, past.item(item).kind)
                && past.part(item).is_removable_reasoning()
                && !is_all_of_last_message()
        };
        let later = &self.entries[self.place_of(first_change.unwrap_or_default())..];
        let voided: Vec<_> = later.iter().map(|entry| entry.item).filter(is_voided).collect();
        if !voided.is_empty() {
            self.entries.retain(|entry| voided.binary_search(&entry.item).is_err());
        }
        voided
    }

    /// The places of each step, in order.
    pub fn steps(&self) -> impl Iterator<Item = Range<Place>> {
        let mut end = 0;
        self.entries.raw.chunk_by(|a, b| a.step == b.step).map(move |step| {
            let start = end;
            end += step.len();
            Place(start)..Place(end)
        })
    }
}
