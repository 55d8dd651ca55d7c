//! The last few long strings that were handed to JS. A digest is the same from one request to the next, and decoding
//! it anew would be a tenth of a repeat call.

use std::cell::RefCell;

use js_sys::JsString;
use wasm_bindgen::prelude::*;
use xxhash_rust::xxh3::xxh3_64_with_seed;

const SHORTEST_BYTES: usize = 1024;
/// Each code unit is an argument, and takes room on the stack.
const UNITS_PER_CALL: usize = 4096;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_namespace = ["String", "fromCharCode"], js_name = apply)]
    fn from_code_units(this: JsValue, units: &[u16]) -> JsString;
}

thread_local! {
    static RECENT: RefCell<RecentStrings> = RefCell::default();
}

#[derive(Default)]
struct RecentStrings {
    /// Least recently used first, each with its hash and its length.
    strings: Vec<(u64, usize, JsValue)>,
    most_length: usize,
    seed: u64,
}

/// From now on, keeps strings that take up to this many bytes on the JS heap.
pub fn remember_strings(bytes: usize, seed: u64) {
    // At worst, each byte of UTF-8 takes two.
    RECENT.set(RecentStrings { strings: Vec::new(), most_length: bytes / 2, seed });
}

/// `None` for a text that is not worth keeping, or too long to.
pub(super) fn js_string(text: &str) -> Option<JsValue> {
    if text.len() < SHORTEST_BYTES {
        return None;
    }
    RECENT.with_borrow_mut(|RecentStrings { strings, most_length, seed }| {
        let room = most_length.checked_sub(text.len())?;
        let hash = xxh3_64_with_seed(text.as_bytes(), *seed);
        let known = strings.iter().position(|(other, ..)| *other == hash);
        let string = known.map_or_else(|| new_string(text), |index| strings.remove(index).2);
        while strings.iter().map(|(_, length, _)| length).sum::<usize>() > room {
            strings.remove(0);
        }
        strings.push((hash, text.len(), string.clone()));
        Some(string)
    })
}

/// V8 is slow to decode UTF-8 that is mostly not ASCII, such as Chinese. That goes twice as fast as UTF-16.
fn new_string(text: &str) -> JsValue {
    if text.chars().count() > text.len() / 2 {
        return JsValue::from_str(text);
    }
    let units: Vec<u16> = text.encode_utf16().collect();
    let pieces = units.chunks(UNITS_PER_CALL).map(|piece| from_code_units(JsValue::NULL, piece));
    pieces.fold(JsString::from(""), |whole, piece| whole.concat(&piece)).into()
}
