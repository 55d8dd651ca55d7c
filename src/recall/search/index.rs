//! The terms of every passage, kept between searches. It holds hashes and offsets, and none of the text.

use std::ops::Range;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64;

use super::escapes::{is_json, unescape};
use super::passages;
use super::terms::{COUNT_MASK, Kind, Splitter, Term};
use crate::value::Text;

/// Several times the terms of a passage, so that few share a slot.
const SLOTS: usize = 512;

/// Texts are known by a hash of their content, so the index only saves time: it never changes an answer.
#[derive(Default)]
pub struct Index {
    texts: FxHashMap<u64, Rc<Indexed>>,
    splitter: Splitter,
}

pub struct Indexed {
    pub passages: Box<[Passage]>,
    pub is_json: bool,
}

pub struct Passage {
    pub bytes: Range<usize>,
    /// The line that it starts on, from 1.
    pub line: usize,
    /// A hash of its text.
    pub fingerprint: u64,
    /// Each term with its count. A term can stand twice, and then its counts add up.
    pub terms: Box<[u32]>,
}

impl Index {
    #[cfg(target_arch = "wasm32")]
    pub fn is_empty(&self) -> bool {
        self.texts.is_empty()
    }

    /// `text` is called only if nothing is known under `key`.
    pub(super) fn get(&mut self, key: u64, text: &dyn Fn() -> Text) -> Rc<Indexed> {
        self.texts.entry(key).or_insert_with(|| Rc::new(Indexed::new(&text(), &mut self.splitter))).clone()
    }

    /// For a short text that has no hash yet.
    pub(super) fn of_text(&mut self, text: &Text) -> Rc<Indexed> {
        self.get(xxh3_64(text.as_bytes()), &|| text.clone())
    }

    /// Forgets the texts that no source holds: those that have left the history.
    pub(super) fn forget_unused(&mut self) {
        self.texts.retain(|_, indexed| Rc::strong_count(indexed) > 1);
    }
}

impl Indexed {
    fn new(text: &str, splitter: &mut Splitter) -> Self {
        let (is_json, mut line) = (is_json(text), 1);
        let mut passages = Vec::new();
        for bytes in passages::cut(text) {
            let passage = &text[bytes.clone()];
            let terms = counted(splitter.split(&unescape(passage, is_json)));
            passages.push(Passage { bytes, line, fingerprint: xxh3_64(passage.as_bytes()), terms });
            line += memchr::memchr_iter(b'\n', passage.as_bytes()).count();
        }
        Self { passages: passages.into(), is_json }
    }
}

/// Each slot remembers where its last term was put. That is several times quicker than sorting, and nearly as compact.
fn counted(terms: &[(Term, Kind)]) -> Box<[u32]> {
    let mut counted: Vec<u32> = Vec::with_capacity(terms.len());
    let mut positions = [0u16; SLOTS];
    for &(term, _) in terms {
        let position = &mut positions[(term >> 16) as usize % SLOTS];
        match counted.get_mut(usize::from(*position)) {
            Some(entry) if *entry & !COUNT_MASK == term => *entry += u32::from(*entry & COUNT_MASK < COUNT_MASK),
            _ => {
                *position = counted.len() as u16;
                counted.push(term + 1);
            }
        }
    }
    counted.as_slice().into()
}
