//! The calls and the questions for approval that have no answer yet, and which of them an answer is for.
//!
//! Ids decide where both sides have one. Otherwise the names must not differ. Ids can repeat in every turn or be
//! missing, so the first match in the model's newest run wins, and after that the newest match before it.

use std::collections::{BTreeSet, VecDeque};

use xxhash_rust::xxh3::xxh3_64;

use super::{ItemIndex, PartKind, Tool, Transcript};

/// The ways in which an answer can match. Each open item is listed under every key that would find it.
#[derive(Clone, Copy)]
enum MatchKey<'a> {
    Id(&'a str),
    /// For an answer with no id, which matches whatever has its name, or anything if it has no name either.
    Name(&'a str),
    /// For an answer with an id, which also matches an item that has none.
    NameWithoutId(&'a str),
}

#[derive(Default, Clone)]
pub(super) struct OpenCalls {
    /// The hash of a key, and an item that it finds.
    listed: BTreeSet<(u64, ItemIndex)>,
    /// The open items that are not listed yet. Nearly every answer is for the first of these, so most never are.
    waiting: VecDeque<ItemIndex>,
    /// The first open item of the newest run, once it has one.
    run_start: Option<ItemIndex>,
}

impl OpenCalls {
    pub fn start_run(&mut self) {
        self.run_start = None;
    }

    pub fn add(&mut self, item: ItemIndex) {
        self.run_start.get_or_insert(item);
        self.waiting.push_back(item);
    }

    /// The open item of this kind that `answer` is for. It stays open if more answers will follow.
    pub fn take(&mut self, transcript: &Transcript, answer: ItemIndex, kind: PartKind) -> Option<ItemIndex> {
        let answer = &transcript.part(answer).tool;
        let run_start = self.run_start.unwrap_or(transcript.end());
        if let Some(&first) = self.waiting.front()
            && self.listed.is_empty()
            && first >= run_start
            && !answer.is_running
            && transcript.part(first).kind == kind
            && answers(answer, &transcript.part(first).tool)
        {
            return self.waiting.pop_front();
        }

        self.list_waiting(transcript);
        let keys = if answer.id.is_empty() {
            [MatchKey::Name(&answer.name); 2]
        } else {
            [MatchKey::Id(&answer.id), MatchKey::NameWithoutId(&answer.name)]
        };
        let keys = keys.map(|key| key.hash(kind));
        let first_in_run =
            |&key: &u64| self.listed.range((key, run_start)..(key, transcript.end())).next().map(|&(_, item)| item);
        let last_before =
            |&key: &u64| self.listed.range((key, ItemIndex(0))..(key, run_start)).next_back().map(|&(_, item)| item);
        let found = keys.iter().filter_map(first_in_run).min().or_else(|| keys.iter().filter_map(last_before).max())?;
        if !answer.is_running {
            for key in keys_of(transcript, found) {
                self.listed.remove(&(key, found));
            }
        }
        Some(found)
    }

    fn list_waiting(&mut self, transcript: &Transcript) {
        for item in self.waiting.drain(..) {
            for key in keys_of(transcript, item) {
                self.listed.insert((key, item));
            }
        }
    }
}

fn answers(answer: &Tool, call: &Tool) -> bool {
    if !answer.id.is_empty() && !call.id.is_empty() {
        answer.id == call.id
    } else {
        answer.name.is_empty() || answer.name == call.name
    }
}

fn keys_of(transcript: &Transcript, item: ItemIndex) -> [u64; 4] {
    let (kind, Tool { id, name, .. }) = (transcript.part(item).kind, &transcript.part(item).tool);
    let by_id = if id.is_empty() {
        [MatchKey::NameWithoutId(name), MatchKey::NameWithoutId("")]
    } else {
        [MatchKey::Id(id); 2]
    };
    [MatchKey::Name(name), MatchKey::Name(""), by_id[0], by_id[1]].map(|key| key.hash(kind))
}

impl MatchKey<'_> {
    fn hash(self, kind: PartKind) -> u64 {
        let (way, text) = match self {
            Self::Id(id) => (0, id),
            Self::Name(name) => (2, name),
            Self::NameWithoutId(name) => (4, name),
        };
        xxh3_64(text.as_bytes()).wrapping_add(way + u64::from(kind == PartKind::Call))
    }
}
