//! The texts that the digest already holds whole, so that none is quoted twice.

use rustc_hash::{FxHashMap, FxHashSet};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::digest::line::{Line, Tag};

#[derive(Default)]
pub struct Quoted {
    texts: FxHashSet<u64>,
    /// The newest text from each source.
    newest: FxHashMap<u64, u64>,
}

impl Quoted {
    /// Lines must be added oldest first.
    pub fn add(&mut self, line: &Line) {
        // What the model says again is still said again, so its words are never looked up.
        if let Some(quote) = line.as_quote().filter(|quote| !quote.is_abridged && quote.tag != Tag::Assistant) {
            let text = xxh3_64(quote.body.as_bytes());
            self.texts.insert(text);
            self.newest.insert(key_of(quote.tag, &quote.source), text);
        }
    }

    pub fn has(&self, text: &str) -> bool {
        self.texts.contains(&xxh3_64(text.as_bytes()))
    }

    /// Whether the digest holds this text, and no later text from the same source has replaced it.
    pub fn is_newest_copy(&self, tag: Tag, source: &str, text: &str) -> bool {
        self.newest
            .get(&key_of(tag, source))
            .map_or_else(|| self.has(text), |&newest| newest == xxh3_64(text.as_bytes()))
    }
}

fn key_of(tag: Tag, source: &str) -> u64 {
    xxh3_64_with_seed(source.as_bytes(), tag as u64)
}
