//! Sends a recording's requests under one policy, and keeps the bill.

use typed_index_collections::TiVec;

use super::cache::{Lookup, PromptCache};
use super::pieces::{Origin, PieceIndex, PieceStore};
use super::quotes::{QuoteIndex, Quotes};
use super::recording::{RecordedRequest, Recording, SUMMARY_TOKENS};
use super::tariff::Tariff;
use crate::models::Profile;
use crate::transcript::PartKind;

/// The call with which a model fetches again what it can no longer see.
const REFETCH_OUTPUT_TOKENS: f64 = 100.0;

/// A policy as the walk sees it.
pub trait Strategy {
    /// Decides what to send in place of the recorded request. It is called for each request in turn.
    fn prepare(&mut self, request: &RecordedRequest, pieces: &mut PieceStore) -> SimulatedRequest;
}

/// What a policy sends for one recorded request.
#[derive(Default)]
pub struct SimulatedRequest {
    pub pieces: Vec<PieceIndex>,
    /// How many pieces stand before the policy's own breakpoint.
    pub anchor: Option<usize>,
    pub is_batch: bool,
    /// The host had a model summarise the history first.
    pub is_summarised: bool,
}

/// The figures of one policy over the whole session.
#[derive(Default)]
pub struct Run {
    pub bill: f64,
    pub peak: f64,
    pub summaries: usize,
    pub missed_quotes: usize,
    /// The input of the requests that have recorded usage, in dollars.
    pub checked_input: f64,
    /// The requests for which the policy edited the history.
    pub batches: Vec<usize>,
    /// The tokens that each request read from the cache.
    pub cached: Vec<f64>,
    /// The other tokens of each request.
    pub written: Vec<f64>,
    /// The bill after each request.
    pub running_bill: Vec<f64>,
    /// For each request, how many pieces it shares with the one before, and then the indexes of the rest.
    pub views: Vec<Vec<usize>>,
    pub times_sent: TiVec<PieceIndex, usize>,
}

impl Run {
    fn add_view(&mut self, sent: &[PieceIndex], shared: usize, pieces: &PieceStore) {
        let mut view = vec![shared];
        view.extend(sent[shared..].iter().copied().map(usize::from));
        self.views.push(view);
        self.times_sent.resize(pieces.all.len(), 0);
        for &piece in sent {
            self.times_sent[piece] += 1;
        }
    }
}

/// The tokens of one request, as the cache divides them.
struct InputTokens {
    cached: f64,
    written: f64,
}

/// A line that a reply quotes, and that the model could see without pruning.
struct NeededLine {
    quote: QuoteIndex,
    /// The size of the piece that held it.
    source_tokens: f64,
}

/// Where a quoted line was last seen.
#[derive(Clone, Copy, Default)]
struct Sighting {
    search: usize,
    piece: PieceIndex,
}

pub struct Walker<'a> {
    pub pieces: PieceStore,
    recording: &'a Recording,
    profile: &'a Profile,
    warmed_at: &'a [f64],
    quotes: Quotes,
    /// The lines that the reply to each request needs. The first walk fills this in.
    needed: Vec<Vec<NeededLine>>,
    last_seen: TiVec<QuoteIndex, Sighting>,
    /// Searches for quoted lines are numbered from 1, so that `last_seen` never has to be cleared.
    search: usize,
}

impl<'a> Walker<'a> {
    pub fn new(recording: &'a Recording, profile: &'a Profile, warmed_at: &'a [f64]) -> Self {
        let pieces = PieceStore::new(&recording.transcript, recording.scale);
        let quotes = Quotes::find(&recording.transcript);
        let last_seen = vec![Sighting::default(); quotes.count].into();
        Self { pieces, recording, profile, warmed_at, quotes, needed: Vec::new(), last_seen, search: 0 }
    }

    /// The first policy walked is the one that the others' missed quotes are counted against.
    pub fn walk(&mut self, policy: &mut dyn Strategy, keeps_views: bool, on_request: &mut dyn FnMut()) -> Run {
        let tariff = Tariff { profile: self.profile };
        let mut cache = PromptCache::new(self.profile.cache.kind, self.profile.cache.ttl_seconds);
        let mut warmings = self.warmed_at.iter().copied().peekable();
        let mut run = Run::default();
        let mut previous = SimulatedRequest::default();
        let mut previous_size = 0.0;
        for (index, request) in self.recording.requests.iter().enumerate() {
            let before = (run.bill, run.checked_input, run.summaries, run.missed_quotes);
            let now = request.time.unwrap_or(0.0);
            // A host keeps the cache warm by sending its last request again.
            while let Some(time) = warmings.next_if(|&time| time <= now) {
                let warming = self.send(&mut cache, &previous, previous.pieces.len(), time);
                run.bill += tariff.input(warming.cached, warming.written);
            }
            if request.changes_model {
                cache.clear();
            }

            let sending = policy.prepare(request, &mut self.pieces);
            let shared = shared_prefix_len(&sending.pieces, &previous.pieces);
            let InputTokens { cached, written } = self.send(&mut cache, &sending, shared, now);
            let size = cached + written;
            let input_cost = tariff.input(cached, written);
            run.bill += input_cost + tariff.output(size, self.recording.output_tokens(request));
            if request.usage.is_some() {
                run.checked_input += input_cost;
            }
            if sending.is_summarised {
                run.summaries += 1;
                run.bill += tariff.input(previous_size, 0.0) + tariff.output(previous_size, SUMMARY_TOKENS);
            }
            if let Some(refetched) = self.missed_quote(index, &sending.pieces) {
                run.missed_quotes += 1;
                run.bill += tariff.input(size, refetched) + tariff.output(size, REFETCH_OUTPUT_TOKENS);
            }

            if request.is_shared {
                (run.bill, run.checked_input, run.summaries, run.missed_quotes) = before;
            } else {
                run.peak = run.peak.max(size);
                run.batches.extend(sending.is_batch.then_some(index));
            }
            run.cached.push(cached);
            run.written.push(written);
            run.running_bill.push(run.bill);
            if keeps_views {
                run.add_view(&sending.pieces, shared, &self.pieces);
            }
            previous = sending;
            previous_size = size;
            on_request();
        }
        run
    }

    fn send(&self, cache: &mut PromptCache, sending: &SimulatedRequest, shared: usize, now: f64) -> InputTokens {
        let sent = &sending.pieces;
        let overhead = self.recording.overhead;
        let continues = |place: usize| place > 0 && self.are_one_position(sent[place - 1], sent[place]);
        let lookup = Lookup { now, len: sent.len(), shared, anchor: sending.anchor, continues: &continues };
        match cache.send(lookup) {
            Some(hit) => {
                let (read, rest) = sent.split_at(hit);
                InputTokens { cached: overhead + self.pieces.tokens(read), written: self.pieces.tokens(rest) }
            }
            None => InputTokens { cached: 0.0, written: overhead + self.pieces.tokens(sent) },
        }
    }

    /// When a breakpoint looks back, a run of calls counts as one position, and so does a run of results.
    fn are_one_position(&self, first: PieceIndex, second: PieceIndex) -> bool {
        let kind = |piece| self.pieces.item(piece).map(|item| self.recording.transcript.part(item).kind);
        matches!(kind(second), Some(PartKind::Call | PartKind::Result)) && kind(first) == kind(second)
    }

    /// If the reply quotes a line that is not in `sent`, the tokens it would take to fetch that again.
    fn missed_quote(&mut self, request: usize, sent: &[PieceIndex]) -> Option<f64> {
        let reply = self.recording.requests[request].reply.clone();
        let quoted: Vec<QuoteIndex> = self.quotes.made[reply].iter().flatten().copied().collect();
        if !quoted.is_empty() {
            self.search_for_quotes(sent);
        }

        let is_first_walk = request == self.needed.len();
        if is_first_walk {
            let mut needed = Vec::new();
            for quote in quoted {
                if let Some(piece) = self.piece_showing(quote) {
                    needed.push(NeededLine { quote, source_tokens: self.pieces[piece].tokens });
                }
            }
            self.needed.push(needed);
        }

        let missed = self.needed[request].iter().filter(|line| self.piece_showing(line.quote).is_none());
        missed.map(|line| line.source_tokens).reduce(f64::max)
    }

    fn search_for_quotes(&mut self, sent: &[PieceIndex]) {
        self.search += 1;
        for &piece in sent {
            let Origin::Item(item) = self.pieces[piece].origin else { continue };
            for &quote in &self.quotes.held[item] {
                self.last_seen[quote] = Sighting { search: self.search, piece };
            }
        }
    }

    /// The newest piece in which the latest search found this line.
    fn piece_showing(&self, quote: QuoteIndex) -> Option<PieceIndex> {
        let sighting = self.last_seen[quote];
        if sighting.search == self.search { Some(sighting.piece) } else { None }
    }
}

fn shared_prefix_len(one: &[PieceIndex], other: &[PieceIndex]) -> usize {
    one.iter().zip(other).take_while(|(left, right)| left == right).count()
}
