//! Scores passages by BM25: rare words count most, and a word counts less each time that it is repeated.

use super::index::Passage;
use super::letters::fold;
use super::query::{Counts, Query};
use super::source::Searchable;

/// BM25's `k1` and `b`. Passages are much of a size, and a short one is no better for it, so length counts little.
const SATURATION: f32 = 1.2;
const LENGTH_SHARE: f32 = 0.4;
const USUAL_BYTES: f32 = 500.0;
/// What a word of the call counts as in a passage of its result, in occurrences.
const CONTEXT_COUNT: f32 = 0.5;
/// Words that only start alike may be unrelated.
const PREFIX_WEIGHT: f32 = 0.7;

#[derive(Clone, Copy)]
pub struct Ranked {
    pub source: usize,
    pub passage: usize,
    pub score: f32,
    pub may_be_phrase: bool,
}

struct Match {
    source: usize,
    passage: usize,
    counts: Counts,
}

/// Best first, and of equals the newest source first.
pub fn rank(sources: &[Searchable], query: &Query) -> Vec<Ranked> {
    let contexts: Vec<_> = sources.iter().map(|source| context_counts(source, query)).collect();
    let matches = matches(sources, &contexts, query);
    if matches.is_empty() {
        return holding_as_written(sources, query);
    }
    let rarities = rarities(sources, &matches, query);
    let mut ranked = Vec::with_capacity(matches.len());
    for Match { source, passage, counts } in matches {
        let bytes = sources[source].indexed.passages[passage].bytes.len();
        let length = 1.0 - LENGTH_SHARE + LENGTH_SHARE * bytes as f32 / USUAL_BYTES;
        let score_of = |term: usize| {
            let is_in_context = contexts[source].as_ref().is_some_and(|context| context[term] > 0);
            let count = f32::from(counts[term]) / length + if is_in_context { CONTEXT_COUNT } else { 0.0 };
            rarities[term] * count / (count + SATURATION)
        };
        let mut score = 0.0;
        for word in &query.words {
            let as_prefix = word.prefix.map_or(0.0, |prefix| PREFIX_WEIGHT * score_of(prefix));
            score += word.weight * score_of(word.term).max(as_prefix);
        }
        let may_be_phrase = query.may_be_phrase(&counts);
        ranked.push(Ranked { source, passage, score: score * sources[source].weight(), may_be_phrase });
    }
    // The bits of a positive float are in the order of its value.
    ranked.sort_unstable_by_key(|it| (!it.score.to_bits(), !it.source, it.passage));
    ranked
}

/// Only the start of a long text is taken for context: that is where a call says what it is aimed at.
fn context_counts(source: &Searchable, query: &Query) -> Option<Counts> {
    let terms: Vec<_> = source.context.iter().map(|context| &*context.passages[0].terms).collect();
    query.count_in(&terms.concat())
}

fn matches(sources: &[Searchable], contexts: &[Option<Counts>], query: &Query) -> Vec<Match> {
    let mut matches = Vec::new();
    for (source, Searchable { indexed, .. }) in sources.iter().enumerate() {
        for (passage, it) in indexed.passages.iter().enumerate() {
            // A result that matches only by its call shows its start and its end, which is where an outcome stands.
            let is_at_an_end = passage == 0 || passage + 1 == indexed.passages.len();
            let by_context = || (is_at_an_end && contexts[source].is_some()).then(|| vec![0; query.terms.len()]);
            if let Some(counts) = query.count_in(&it.terms).or_else(by_context) {
                matches.push(Match { source, passage, counts });
            }
        }
    }
    matches
}

/// Each term's inverse document frequency.
fn rarities(sources: &[Searchable], matches: &[Match], query: &Query) -> Vec<f32> {
    let passages = sources.iter().map(|source| source.indexed.passages.len()).sum::<usize>() as f32;
    let rarity = |term: usize| {
        let holding = matches.iter().filter(|it| it.counts[term] > 0).count() as f32;
        (1.0 + (passages - holding + 0.5) / (holding + 0.5)).ln()
    };
    (0..query.terms.len()).map(rarity).collect()
}

/// The last resort, for a query that is a piece of a word, or has none: `TIMEDOUT`, `=>`, an emoji.
fn holding_as_written(sources: &[Searchable], query: &Query) -> Vec<Ranked> {
    let mut ranked = Vec::new();
    if query.folded.is_empty() || query.words.iter().filter(|word| word.is_whole).count() > 1 {
        return ranked;
    }
    for (source, it) in sources.iter().enumerate().rev() {
        for (passage, Passage { bytes, .. }) in it.indexed.passages.iter().enumerate() {
            if fold(&it.text()[bytes.clone()]).contains(&query.folded) {
                ranked.push(Ranked { source, passage, score: 0.0, may_be_phrase: false });
            }
        }
    }
    ranked
}
