//! Picks what to show from the ranked passages: whole phrases first, and nothing twice.

use std::borrow::Cow;
use std::hash::BuildHasher;
use std::ops::Range;

use rustc_hash::{FxBuildHasher, FxHashMap};
use xxhash_rust::xxh3::xxh3_64;

use super::escapes::unescape;
use super::query::Query;
use super::rank::{Ranked, rank};
use super::source::Searchable;
use crate::digest::describe_call;
use crate::recall::original::Original;
use crate::transcript::{PartKind, RecallId};

/// Several pages. What ranks lower is better found with other words.
const MOST_HITS: usize = 80;
/// How many passages that have all the words are read for the phrase.
const MOST_PHRASE_TRIES: usize = 300;

/// A stretch of a source's text.
#[derive(Clone)]
pub struct Hit<'a> {
    pub source: &'a Searchable<'a>,
    pub bytes: Range<usize>,
    /// The line that it starts on, from 1.
    pub line: usize,
    /// The originals that matched and that this is shown for: its own, its call, or others that say the same.
    pub stands_for: Vec<Original<'a>>,
    fingerprint: u64,
}

impl<'a> Hit<'a> {
    fn new(source: &'a Searchable, passage: usize) -> Self {
        let passage = &source.indexed.passages[passage];
        Self {
            source,
            bytes: passage.bytes.clone(),
            line: passage.line,
            stands_for: Vec::new(),
            fingerprint: passage.fingerprint,
        }
    }

    pub fn raw_text(&self) -> &'a str {
        &self.source.text()[self.bytes.clone()]
    }

    /// The text that its terms were taken from.
    pub fn searched_text(&self) -> Cow<'a, str> {
        unescape(self.raw_text(), self.source.indexed.is_json)
    }

    /// The two as one, if one goes on where the other ends.
    pub fn joined(&self, other: &Self) -> Option<Self> {
        let (first, second) = if self.bytes.start < other.bytes.start { (self, other) } else { (other, self) };
        let are_neighbours = std::ptr::eq(self.source, other.source) && first.bytes.end == second.bytes.start;
        are_neighbours.then(|| Self {
            bytes: first.bytes.start..second.bytes.end,
            stands_for: [&*first.stands_for, &second.stands_for].concat(),
            ..*first
        })
    }

    /// Its two sides of a cut, `at` bytes from its start.
    pub fn split(&self, at: usize) -> (Self, Self) {
        let (cut, line) = (self.bytes.start + at, self.line + self.raw_text()[..at].matches('\n').count());
        (
            Self { bytes: self.bytes.start..cut, ..self.clone() },
            Self { bytes: cut..self.bytes.end, line, ..self.clone() },
        )
    }
}

/// Best first.
pub fn best<'a>(sources: &'a [Searchable], query: &Query) -> Vec<Hit<'a>> {
    let ranked = phrases_first(rank(sources, query), sources, query);
    let (mut hits, mut shown) = (Vec::<Hit>::new(), SeenLines::default());
    for Ranked { source, passage, .. } in ranked {
        let hit = result_in_place_of(sources, source).unwrap_or_else(|| Hit::new(&sources[source], passage));
        let place = shown.place_for(&hit, hits.len());
        if place == hits.len() {
            hits.push(hit);
        }
        hits[place].stands_for.push(sources[source].original);
        if hits.len() == MOST_HITS {
            break;
        }
    }
    hits
}

fn phrases_first(ranked: Vec<Ranked>, sources: &[Searchable], query: &Query) -> Vec<Ranked> {
    let (mut phrases, mut others) = (Vec::new(), Vec::new());
    let mut tries = 0;
    for it in ranked {
        tries += usize::from(it.may_be_phrase);
        let is_phrase = it.may_be_phrase
            && tries <= MOST_PHRASE_TRIES
            && query.is_phrase_in(&Hit::new(&sources[it.source], it.passage).searched_text());
        if is_phrase { phrases.push(it) } else { others.push(it) }
    }
    phrases.append(&mut others);
    phrases
}

/// If the source is a call that the line above its result tells in full, the start of that result. It says more.
fn result_in_place_of<'a>(sources: &'a [Searchable], source: usize) -> Option<Hit<'a>> {
    let call = sources[source].original;
    let result = call.result().filter(|_| sources[source].indexed.passages.len() == 1)?;
    let (description, mut is_told) = (describe_call(call.part()), true);
    call.part().tool.arguments.each_string(&mut |text| is_told &= description.contains(&**text));
    let found = sources.get(sources.partition_point(|it| it.original.item < result.item))?;
    (is_told && found.original.item == result.item).then(|| Hit::new(found, 0))
}

/// Hashes of the passages that have been picked and of their lines, each with the place of the hit that shows it.
#[derive(Default)]
struct SeenLines(FxHashMap<u64, usize>);

impl SeenLines {
    /// `next` if the hit has a line that is new, and else the place of the last hit that shows one of its lines.
    /// Two reads of a file are cut at different places, so lines are compared.
    fn place_for(&mut self, hit: &Hit, next: usize) -> usize {
        let Searchable { original, indexed, lists_attachments, .. } = hit.source;
        // The same "ok" from two calls is two facts, and two images of one size are two images.
        let is_own_fact = *lists_attachments || original.part().kind == PartKind::Result && indexed.passages.len() == 1;
        let seed =
            if is_own_fact { FxBuildHasher.hash_one(RecallId::of(original.transcript, original.item)) } else { 0 };
        let passage = !hit.fingerprint ^ seed;
        if let Some(&place) = self.0.get(&passage) {
            return place;
        }
        let lines = hit.raw_text().lines().map(str::trim).filter(|line| !line.is_empty());
        let places = lines.map(|line| *self.0.entry(xxh3_64(line.as_bytes())).or_insert(next));
        let place = places.max().filter(|_| !is_own_fact).unwrap_or(next);
        self.0.insert(passage, place);
        place
    }
}
