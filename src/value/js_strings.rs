//! The last few long strings that were handed to JS. A digest is the same from one request to the next, and decoding
//! it anew would be a tenth of a repeat call.

use std::cell::RefCell;

use wasm_bindgen::JsValue;
use xxhash_rust::xxh3::xxh3_64_with_seed;

const SHORTEST_BYTES: usize = 1024;

thread_local! {
    static RECENT: RefCell<Recent> = RefCell::default();
}

#[derive(Default)]
struct Recent {
    /// Least recently used first, each with its hash and its length.
    strings: Vec<(u64, usize, JsValue)>,
    most_length: usize,
    seed: u64,
}

/// From now on, keeps strings that take up to this many bytes on the JS heap.
pub fn remember_strings(bytes: usize, seed: u64) {
    // At worst, each byte of UTF-8 takes two.
    RECENT.set(Recent { strings: Vec::new(), most_length: bytes / 2, seed });
}

/// `None` for a text that is not worth keeping, or too long to.
pub(super) fn js_string(text: &str) -> Option<JsValue> {
    if text.len() < SHORTEST_BYTES {
        return None;
    }
    RECENT.with_borrow_mut(|Recent { strings, most_length, seed }| {
        let room = most_length.checked_sub(text.len())?;
        let hash = xxh3_64_with_seed(text.as_bytes(), *seed);
        let known = strings.iter().position(|(other, ..)| *other == hash);
        let string = known.map_or_else(|| JsValue::from_str(text), |index| strings.remove(index).2);
        while strings.iter().map(|(_, length, _)| length).sum::<usize>() > room {
            strings.remove(0);
        }
        strings.push((hash, text.len(), string.clone()));
        Some(string)
    })
}
