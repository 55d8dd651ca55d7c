//! The counts of long texts that were seen lately, by their hashes. A message whose text was let go is read again when
//! it is needed, and a system prompt comes with every request. Neither is counted twice.

use std::cell::RefCell;
use std::mem::take;

use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// A shorter text is counted about as quickly as it is looked up.
const SHORTEST_BYTES: usize = 200;
/// In most other scripts the pieces are longer and seldom repeat, so counting is several times as slow.
const SHORTEST_BYTES_BEYOND_ASCII: usize = 32;

thread_local! {
    static RECENT: RefCell<RecentCounts> = RefCell::default();
}

/// When the newer table is full it becomes the older. So a count stays for as long as it is used.
#[derive(Default)]
struct RecentCounts {
    newer: FxHashMap<u64, usize>,
    older: FxHashMap<u64, usize>,
    most_in_each: usize,
    seed: u64,
}

/// From now on, remembers counts in about this many bytes. With a secret seed, nobody can make two texts collide.
#[cfg(target_arch = "wasm32")]
pub fn remember_counts(bytes: usize, seed: u64) {
    const SLOT_BYTES: usize = 17;
    // A table has a power of two of slots, and fills seven in eight.
    let slots = (bytes / 2 / SLOT_BYTES).checked_ilog2().map_or(0, |bits| 1 << bits);
    RECENT.set(RecentCounts { most_in_each: slots / 8 * 7, seed, ..RecentCounts::default() });
}

/// The same as `count`, for a text that is likely to come again.
pub fn count_recurring(text: &str) -> usize {
    if text.len() < SHORTEST_BYTES_BEYOND_ASCII || text.len() < SHORTEST_BYTES && text.is_ascii() {
        return super::count(text);
    }
    RECENT.with_borrow_mut(|recent| recent.count(text))
}

impl RecentCounts {
    fn count(&mut self, text: &str) -> usize {
        if self.most_in_each == 0 {
            return super::count(text);
        }
        let key = xxh3_64_with_seed(text.as_bytes(), self.seed);
        if let Some(&count) = self.newer.get(&key) {
            return count;
        }
        let count = self.older.get(&key).copied().unwrap_or_else(|| super::count(text));
        if self.newer.len() == self.most_in_each {
            self.older = take(&mut self.newer);
        }
        self.newer.insert(key, count);
        count
    }
}
