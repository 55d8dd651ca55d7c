//! The texts that the digest already holds whole, so that none is quoted twice.

use rustc_hash::{FxHashMap, FxHashSet};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::digest::line::Line;
use crate::digest::quote::{Quote, QuoteKind};

/// A text counts as held only as the same kind of quote. A tool's copy cannot stand in for the user's words.
#[derive(Default)]
pub struct Quoted {
    texts: FxHashSet<u64>,
    /// The newest text from each source.
    newest: FxHashMap<u64, u64>,
}

impl Quoted {
    /// Lines must be added oldest first.
    pub fn add(&mut self, line: &Line) {
        // What somebody says again is still said again, so only documents are looked up.
        if let Some(quote) = line.as_quote().filter(|quote| !quote.is_abridged && !quote.source.name.is_empty()) {
            let text = key_of(quote.kind, &quote.body);
            self.texts.insert(text);
            self.newest.insert(key_of(quote.kind, &quote.source.name), text);
        }
    }

    fn has(&self, quote: &Quote) -> bool {
        self.texts.contains(&key_of(quote.kind, &quote.body))
    }

    /// Whether the digest holds this text, and no later text from the same source has replaced it.
    pub fn has_as_newest(&self, quote: &Quote) -> bool {
        let newest = self.newest.get(&key_of(quote.kind, &quote.source.name));
        newest.map_or_else(|| self.has(quote), |&newest| newest == key_of(quote.kind, &quote.body))
    }
}

fn key_of(kind: QuoteKind, text: &str) -> u64 {
    xxh3_64_with_seed(text.as_bytes(), kind as u64)
}
