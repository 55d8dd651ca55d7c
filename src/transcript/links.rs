//! What ties a message to others, beyond its calls and results.

use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64;

use super::{IndexRange, ItemIndex, PartKind, Transcript};
use crate::value::Path;

/// What one message says of its ties.
#[derive(Debug, Clone, Default)]
pub struct Links {
    pub compaction: Option<Compaction>,
    pub update: Option<Update>,
    /// A hash of the id of each program that made one of its calls.
    pub programs: Vec<u64>,
    /// How many things it holds that a reply can cite.
    pub sources: Sources,
    pub citations: Vec<Citations>,
}

/// A provider's own summary. The provider ignores what stands before it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Compaction {
    Unsigned,
    /// Claude refuses this one anywhere but first.
    Signed,
}

/// A change of the model's settings in mid-conversation. OpenAI refuses two in a row.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Update {
    pub sets_effort: bool,
    pub sets_text_format: bool,
    /// Whether its message holds nothing else.
    pub is_alone: bool,
}

impl Update {
    pub fn add(&mut self, more: Self) {
        self.sets_effort |= more.sets_effort;
        self.sets_text_format |= more.sets_text_format;
    }

    /// Whether it sets all that `other` does. One that sets nothing that we know is never covered.
    pub fn covers(self, other: Self) -> bool {
        (other.sets_effort || other.sets_text_format)
            && self.sets_effort >= other.sets_effort
            && self.sets_text_format >= other.sets_text_format
    }
}

/// A number for each kind of source. The provider counts each kind across the whole request.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Sources {
    pub documents: usize,
    pub search_results: usize,
    pub web_searches: usize,
}

impl Sources {
    pub fn add(&mut self, more: Self) {
        self.documents += more.documents;
        self.search_results += more.search_results;
        self.web_searches += more.web_searches;
    }

    pub fn shares_a_kind_with(self, other: Self) -> bool {
        self.each().into_iter().zip(other.each()).any(|(ours, theirs)| ours > 0 && theirs > 0)
    }

    pub fn covers(self, needed: Self) -> bool {
        self.each().into_iter().zip(needed.each()).all(|(held, needed)| held >= needed)
    }

    fn each(self) -> [usize; 3] {
        [self.documents, self.search_results, self.web_searches]
    }
}

/// The citations of one text block.
#[derive(Debug, Clone)]
pub struct Citations {
    pub path: Path,
    /// The fewest sources that the request must hold for each of them to point at one.
    pub needs: Sources,
}

impl Links {
    pub fn program(id: &str) -> u64 {
        xxh3_64(id.as_bytes())
    }
}

/// Finds a program by its id. Most histories have none, so the calls are indexed only once one is asked for.
#[derive(Default, Clone)]
pub(super) struct Programs {
    calls_by_id: FxHashMap<u64, ItemIndex>,
    indexed_until: ItemIndex,
}

impl Programs {
    pub fn find(&mut self, transcript: &Transcript, id: u64) -> Option<ItemIndex> {
        for item in (self.indexed_until..transcript.end()).each() {
            let part = transcript.part(item);
            if part.kind == PartKind::Call {
                self.calls_by_id.insert(Links::program(&part.tool.id), item);
            }
        }
        self.indexed_until = transcript.end();
        self.calls_by_id.get(&id).copied()
    }
}

/// A message with a call that a program made, and that program.
#[derive(Debug, Clone, Copy)]
pub struct ProgramCall {
    /// The message's first item.
    pub item: ItemIndex,
    pub program: ItemIndex,
}

impl Transcript {
    /// The programs whose calls are in the message that starts with this item.
    pub fn programs_of(&self, item: ItemIndex) -> impl Iterator<Item = ItemIndex> {
        let from_here = &self.program_calls[self.program_calls.partition_point(|call| call.item < item)..];
        from_here.iter().take_while(move |call| call.item == item).map(|call| call.program)
    }
}
