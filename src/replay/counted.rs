//! Tells which requests another file holds too, as a fork holds its parent's, so that a run bills each of them once.

use std::collections::BTreeSet;

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::recording::{RecordedRequest, Recording};
use crate::sessions::{RecordedMessage, Session};
use crate::transcript::{IndexRange, ItemIndex, Transcript};

/// A provider's id of this length is random, and so tells one reply from all others.
const UNIQUE_ID_LENGTH: usize = 20;

/// The requests that a run has billed so far, by their keys.
pub trait Counted {
    fn has(&self, key: u64) -> bool;
    fn add(&mut self, key: u64);
}

impl Counted for BTreeSet<u64> {
    fn has(&self, key: u64) -> bool {
        self.contains(&key)
    }

    fn add(&mut self, key: u64) {
        self.insert(key);
    }
}

/// Marks the requests that have been counted, and counts the others.
pub fn mark_shared(recording: &mut Recording, session: &Session, counted: &mut dyn Counted) {
    let keys = keys_of(recording, session);
    for (request, key) in recording.requests.iter_mut().zip(&keys) {
        request.is_shared |= key.is_some_and(|key| counted.has(key));
    }
    for (request, key) in recording.requests.iter().zip(keys) {
        if let Some(key) = key.filter(|_| !request.is_shared) {
            counted.add(key);
        }
    }
}

/// For each request, a key that a copy of it has too.
fn keys_of(recording: &Recording, session: &Session) -> Vec<Option<u64>> {
    let transcript = &recording.transcript;
    let mut keys = Vec::with_capacity(recording.requests.len());
    let mut conversation = 0;
    let mut hashed_until = ItemIndex(0);
    for RecordedRequest { reply, summary, .. } in &recording.requests {
        // A copy may begin at a compaction.
        if summary.is_some() {
            (conversation, hashed_until) = (0, reply.start);
        }
        conversation = (hashed_until..reply.end).each().fold(conversation, |hash, item| mix(hash, transcript, item));
        hashed_until = reply.end;
        let reply_alone = reply.each().fold(0, |hash, item| mix(hash, transcript, item));
        let entry = reply.each().next().map(|first| recording.entry_of(first, session));
        keys.push(entry.and_then(|entry| key_of(entry, reply_alone, conversation)));
    }
    keys
}

/// Two runs of one task can read the same, so a reply with neither an id nor a time has no key.
fn key_of(entry: &RecordedMessage, reply_alone: u64, conversation: u64) -> Option<u64> {
    match &entry.reply_id {
        Some(id) if id.len() >= UNIQUE_ID_LENGTH => Some(xxh3_64_with_seed(id.as_bytes(), reply_alone)),
        Some(id) => Some(xxh3_64_with_seed(id.as_bytes(), conversation)),
        None => Some(xxh3_64_with_seed(&entry.time?.to_le_bytes(), conversation)),
    }
}

fn mix(hash: u64, transcript: &Transcript, item: ItemIndex) -> u64 {
    let part = transcript.part(item);
    xxh3_64_with_seed(part.tool.id.as_bytes(), xxh3_64_with_seed(&part.hash.to_le_bytes(), hash))
}
