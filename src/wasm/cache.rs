//! What this instance remembers between calls, and how a history is found in it.

use std::cell::RefCell;
use std::mem::take;
use std::rc::Rc;

use js_sys::{Function, Math, Uint8Array};
use wasm_bindgen::prelude::*;

use super::allocator::bytes_in_use;
use crate::history::{Fingerprints, History, Key, Pool};
use crate::tokens;
use crate::value::TapeReader;

/// The stack and the tables that are compiled in, which the allocator does not count.
const STATIC_BYTES: usize = 5 << 19;
/// The rest is for a call's own work, and for the gaps between blocks.
const SHARE_IN_USE: f64 = 0.8;
const SHARE_FOR_COUNTS: f64 = 1.0 / 32.0;
/// Half of what wasm can address.
const MOST_BYTES: f64 = (1u32 << 31) as f64;

thread_local! {
    static POOL: RefCell<Pool> = const { RefCell::new(Pool::new(bytes_in_use)) };
    static FINGERPRINTS: RefCell<Fingerprints> = RefCell::default();
}

/// Says how large the memory may grow. Until this is called, nothing is remembered.
#[wasm_bindgen(js_name = startCache)]
pub fn start_cache(bytes: f64) {
    let share = |share: f64| (bytes.min(MOST_BYTES) * share) as usize;
    let seed = Math::random().to_bits();
    POOL.with_borrow_mut(|pool| pool.most_bytes = share(SHARE_IN_USE).saturating_sub(STATIC_BYTES));
    FINGERPRINTS.set(Fingerprints::new(seed));
    tokens::remember_counts(share(SHARE_FOR_COUNTS), seed);
}

/// Takes the next segments of the history that is about to be opened.
#[wasm_bindgen(js_name = addFingerprints)]
pub fn add_fingerprints(segments: &[u8], is_first: bool) {
    FINGERPRINTS.with_borrow_mut(|fingerprints| {
        if is_first {
            fingerprints.restart();
        }
        fingerprints.add(segments);
    });
}

/// The history whose fingerprints were just added. `tape_of` gives the tape of the message at an index.
pub fn open(purpose: u32, tape_of: Function) -> (History, Key) {
    let mut fingerprints = FINGERPRINTS.with_borrow_mut(|it| take(&mut it.of_messages));
    fingerprints.shrink_to_fit();
    let key = Key { purpose, fingerprints };
    let reader = RefCell::new(TapeReader::default());
    let fetch = move |index: usize| {
        let tape = tape_of.call1(&JsValue::NULL, &index.into()).map(|tape| Uint8Array::from(tape).to_vec());
        let value = tape.ok().and_then(|tape| reader.borrow_mut().read(&mut &*tape));
        POOL.with_borrow_mut(Pool::make_room);
        // Writing a tape runs none of the caller's code, so it fails only when JS is out of memory.
        value.unwrap_or_else(|| unreachable!("message {index} could not be fetched"))
    };
    let taken = POOL.with_borrow_mut(|pool| pool.take(&key));
    (taken.updated(&key, Rc::new(fetch)), key)
}

pub fn close(history: History, key: Key) {
    POOL.with_borrow_mut(|pool| pool.put(key, history));
}
