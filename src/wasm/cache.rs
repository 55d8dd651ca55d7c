//! What this instance remembers between calls, and how a history is found in it.

use std::cell::RefCell;
use std::mem::take;
use std::rc::Rc;

use js_sys::{Function, Math, Uint8Array};
use wasm_bindgen::prelude::*;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::allocator::{bytes_in_use, set_bound};
use super::convert::all_from_tape;
use crate::body::Body;
use crate::history::{Fingerprints, History, Key, Pool};
use crate::value::Value;
use crate::{formats, tokens};

/// The stack and the tables that are compiled in, which the allocator does not count.
const STATIC_BYTES: usize = 5 << 19;
/// The rest is for a call's own work, and for the gaps between blocks.
const SHARE_IN_USE: f64 = 0.8;
/// What the work and the gaps come to for a history of a few MB. A small memory leaves two fifths.
const ROOM_BYTES: usize = 11 << 20;
const SHARE_FOR_COUNTS: f64 = 1.0 / 32.0;
/// Half of what wasm can address.
const MOST_BYTES: f64 = (1u32 << 31) as f64;
/// `bridge/histories.ts` counts its purposes up from 0.
const BODY_PURPOSE: u32 = u32::MAX;

thread_local! {
    static POOL: RefCell<Pool> = const { RefCell::new(Pool::new(bytes_in_use)) };
    static FINGERPRINTS: RefCell<Fingerprints> = RefCell::default();
}

/// Says how much to keep, and how large the memory may grow, which is more only if `bytes` is very low.
/// Until this is called, nothing is remembered.
#[wasm_bindgen(js_name = startCache)]
pub fn start_cache(bytes: f64, memory_bytes: f64) {
    let share = |share: f64| (bytes.min(MOST_BYTES) * share) as usize;
    let seed = Math::random().to_bits();
    let memory_bytes = memory_bytes.min(MOST_BYTES) as usize;
    set_bound(memory_bytes);
    let in_use = share(SHARE_IN_USE).min(memory_bytes - ROOM_BYTES.min(memory_bytes / 5 * 2));
    POOL.with_borrow_mut(|pool| pool.most_bytes = in_use.saturating_sub(STATIC_BYTES));
    FINGERPRINTS.with_borrow_mut(|fingerprints| fingerprints.seed = seed);
    tokens::remember_counts(share(SHARE_FOR_COUNTS), seed);
}

/// Begins on the fingerprints of the history that is about to be opened.
#[wasm_bindgen(js_name = startFingerprints)]
pub fn start_fingerprints(tape: &[u8], starts: &[usize]) {
    FINGERPRINTS.with_borrow_mut(|fingerprints| fingerprints.start(tape, starts));
}

#[wasm_bindgen(js_name = addToFingerprints)]
pub fn add_to_fingerprints(pieces: &[u8]) {
    FINGERPRINTS.with_borrow_mut(|fingerprints| fingerprints.add(pieces));
}

/// The history whose fingerprints were just added. `tape_of` gives the tape of the message at an index.
pub fn open(purpose: u32, tape_of: Function) -> (History, Key) {
    let key = Key { purpose, fingerprints: FINGERPRINTS.with_borrow_mut(|it| take(&mut it.of_messages)) };
    let fetch = move |index: usize| {
        let tape = tape_of.call1(&JsValue::NULL, &index.into()).map(|tape| Uint8Array::from(tape).to_vec());
        let value = tape.ok().and_then(|tape| all_from_tape(&tape).ok()?.pop());
        // Writing a tape runs none of the caller's code, so it fails only when JS is out of memory.
        value.unwrap_or_else(|| unreachable!("message {index} could not be fetched"))
    };
    open_with(key, fetch)
}

/// The messages of these bodies as one history, which is known by their bytes.
pub fn open_bodies(bodies: &[Rc<Body>]) -> (History, Key) {
    let seed = FINGERPRINTS.with_borrow(|fingerprints| fingerprints.seed);
    let texts = bodies.iter().flat_map(|body| body.messages());
    let fingerprints = texts.map(|json| xxh3_64_with_seed(json.as_bytes(), seed)).collect();
    let places = bodies.iter().flat_map(|body| (0..body.messages().len()).map(|index| (body.clone(), index)));
    let (places, keys) = (Vec::from_iter(places), formats::message_keys());
    open_with(Key { purpose: BODY_PURPOSE, fingerprints }, move |index| {
        let (body, index) = &places[index];
        keys.select(&body.message(*index))
    })
}

fn open_with(key: Key, fetch: impl Fn(usize) -> Value + 'static) -> (History, Key) {
    let fetch = move |index| {
        POOL.with_borrow_mut(Pool::make_room);
        fetch(index)
    };
    let taken = POOL.with_borrow_mut(|pool| pool.take(&key));
    (taken.updated(&key, Rc::new(fetch)), key)
}

pub fn close(history: History, key: Key) {
    POOL.with_borrow_mut(|pool| pool.put(key, history));
}
