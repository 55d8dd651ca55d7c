//! A query, as terms with their weights.

use super::escapes::unescape;
use super::letters::fold;
use super::terms::{COUNT_MASK, Kind, Splitter, Term};

/// A longer query is a quotation, which its first terms are enough to find.
const MOST_TERMS: usize = 96;
/// A piece of an identifier says less than the whole.
const PIECE_WEIGHT: f32 = 0.5;
const FILTER_BITS: usize = 1024;

pub struct Query {
    pub terms: Vec<Term>,
    pub words: Vec<Word>,
    /// The query's whole words, in order.
    phrase: Vec<Term>,
    /// The query as it stands, but for case and accents.
    pub folded: String,
    /// Tells at a glance that most terms are not among `terms`.
    filter: [bool; FILTER_BITS],
}

/// One thing to look for. The indexes are into `terms`.
pub struct Word {
    pub term: usize,
    /// What stands in for the term where a passage has only another form of the word.
    pub prefix: Option<usize>,
    pub is_whole: bool,
    pub weight: f32,
}

/// How often a passage holds each of the query's terms.
pub type Counts = Vec<u8>;

impl Query {
    pub fn new(text: &str) -> Self {
        let mut splitter = Splitter::default();
        let found = splitter.split(&unescape(text, false));
        let mut query = Self {
            terms: Vec::new(),
            words: Vec::new(),
            phrase: whole_words(found),
            folded: fold(text),
            filter: [false; FILTER_BITS],
        };
        for (at, &(term, kind)) in found.iter().enumerate().take(MOST_TERMS) {
            if kind == Kind::Prefix {
                continue;
            }
            let term = query.add_term(term);
            let prefix = found.get(at + 1).filter(|next| next.1 == Kind::Prefix).map(|next| query.add_term(next.0));
            if query.words.iter().all(|word| word.term != term) {
                let is_whole = kind == Kind::Word;
                query.words.push(Word { term, prefix, is_whole, weight: if is_whole { 1.0 } else { PIECE_WEIGHT } });
            }
        }
        query
    }

    fn add_term(&mut self, term: Term) -> usize {
        self.filter[slot(term)] = true;
        self.terms.iter().position(|&known| known == term).unwrap_or_else(|| {
            self.terms.push(term);
            self.terms.len() - 1
        })
    }

    /// `None` if the passage has none of the terms.
    pub fn count_in(&self, passage_terms: &[u32]) -> Option<Counts> {
        let mut counts = None;
        for &entry in passage_terms {
            if self.filter[slot(entry)]
                && let Some(at) = self.terms.iter().position(|&term| term == entry & !COUNT_MASK)
            {
                let count: &mut u8 = &mut counts.get_or_insert_with(|| vec![0; self.terms.len()])[at];
                *count = count.saturating_add((entry & COUNT_MASK) as u8);
            }
        }
        counts
    }

    /// Whether a passage with these counts is worth reading for the phrase.
    pub fn may_be_phrase(&self, counts: &Counts) -> bool {
        self.phrase.len() > 1 && self.words.iter().all(|word| !word.is_whole || counts[word.term] > 0)
    }

    pub fn is_phrase_in(&self, text: &str) -> bool {
        whole_words(Splitter::default().split(text)).windows(self.phrase.len()).any(|words| words == self.phrase)
    }

    /// How many of the query's terms the text has.
    pub fn terms_in(&self, text: &str) -> usize {
        let mut splitter = Splitter::default();
        let found = splitter.split(text);
        self.terms.iter().filter(|&&term| found.iter().any(|it| it.0 == term)).count()
    }
}

fn slot(term: Term) -> usize {
    (term >> 16) as usize % FILTER_BITS
}

fn whole_words(terms: &[(Term, Kind)]) -> Vec<Term> {
    terms.iter().filter(|(_, kind)| *kind == Kind::Word).map(|&(term, _)| term).collect()
}
