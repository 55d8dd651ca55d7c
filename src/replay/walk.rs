//! Sends a recording's requests under one policy, and keeps the bill.

use typed_index_collections::TiVec;

use super::bill::{BillParts, InputTokens};
use super::cache::{Lookup, PromptCache};
use super::misses::{Miss, MissFinder};
use super::pieces::{Origin, PieceIndex, PieceStore};
use super::recording::{RecordedRequest, Recording};
use super::tariff::Tariff;
use crate::cost::SUMMARY_TOKENS;
use crate::models::{CacheKind, Profile};
use crate::transcript::{ItemIndex, PartKind};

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
    pub bill: BillParts,
    /// The share of the bill's rewrites that a batch caused, while the cache was warm.
    pub rewrites_after_edits: f64,
    pub peak: f64,
    /// The requests before which the host summarised the history.
    pub summaries: Vec<usize>,
    pub misses: Vec<Miss>,
    /// The input of the requests that have recorded usage, in dollars.
    pub checked_input: f64,
    /// The requests for which the policy edited the history.
    pub batches: Vec<usize>,
    /// The tokens that each request read from the cache.
    pub cached: Vec<f64>,
    /// The other tokens of each request.
    pub written: Vec<f64>,
    /// The share of those that was not new.
    pub rewritten: Vec<f64>,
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

pub struct Walker<'a> {
    pub pieces: PieceStore,
    pub miss_finder: MissFinder<'a>,
    recording: &'a Recording,
    profile: &'a Profile,
    warmed_at: &'a [f64],
}

impl<'a> Walker<'a> {
    pub fn new(recording: &'a Recording, profile: &'a Profile, warmed_at: &'a [f64]) -> Self {
        let pieces = PieceStore::new(&recording.sizes);
        Self { pieces, miss_finder: MissFinder::new(&recording.transcript), recording, profile, warmed_at }
    }

    /// The first policy walked is the one that the others' missed quotes are counted against.
    pub fn walk(&mut self, policy: &mut dyn Strategy, keeps_views: bool, on_request: &mut dyn FnMut()) -> Run {
        let tariff = Tariff { profile: self.profile };
        let mut cache = PromptCache::new(self.profile.cache.kind, self.profile.cache.ttl_seconds);
        let mut warmings = self.warmed_at.iter().copied().peekable();
        let mut run = Run::default();
        let mut previous = SimulatedRequest::default();
        let mut previous_size = 0.0;
        let mut first_unsent = None;
        for (index, request) in self.recording.requests.iter().enumerate() {
            let before = (run.bill, run.rewrites_after_edits, run.checked_input);
            let now = request.time.unwrap_or(0.0);
            // A host keeps the cache warm by sending its last request again.
            while let Some(time) = warmings.next_if(|&time| time <= now) {
                let warming = self.send(&mut cache, &previous, previous.pieces.len(), time);
                run.bill.add_input(&tariff, &warming, warming.written);
            }
            if request.changes_model {
                cache.clear();
            }

            let side_usage = request.usage.filter(|_| request.is_side);
            let sending = match side_usage {
                Some(_) => {
                    SimulatedRequest { pieces: previous.pieces.clone(), anchor: previous.anchor, ..Default::default() }
                }
                None => policy.prepare(request, &mut self.pieces),
            };
            let shared = shared_prefix_len(&sending.pieces, &previous.pieces);
            let was_warm = cache.is_warm(now);
            let input = match side_usage {
                Some(usage) => InputTokens { cached: usage.cache_read, written: usage.input + usage.cache_write },
                None if index == 0 => self.with_warm_start(self.send(&mut cache, &sending, shared, now), request),
                None => self.send(&mut cache, &sending, shared, now),
            };
            let InputTokens { cached, written } = input;
            let size = cached + written;
            let mut rewritten = 0.0;
            if !request.is_side
                && let Some(item) = first_unsent.replace(request.reply.start)
            {
                rewritten = (written - self.tokens_from(item, &sending)).max(0.0);
            }
            run.bill.add_input(&tariff, &input, rewritten);
            run.bill.output += tariff.output(size, self.recording.output_tokens(request));
            if sending.is_batch && was_warm {
                run.rewrites_after_edits += rewritten * tariff.rates_at(size).write;
            }
            if request.usage.is_some() {
                run.checked_input += tariff.input(cached, written);
            }
            if sending.is_summarised {
                run.summaries.push(index);
                run.bill.summaries += tariff.input(previous_size, 0.0) + tariff.output(previous_size, SUMMARY_TOKENS);
            }
            if let Some(miss) = self.miss_finder.check(index, request.reply.clone(), &sending.pieces, &self.pieces) {
                run.bill.refetches +=
                    tariff.input(size, miss.refetched_tokens()) + tariff.output(size, REFETCH_OUTPUT_TOKENS);
                run.misses.push(miss);
            }

            if request.is_shared {
                (run.bill, run.rewrites_after_edits, run.checked_input) = before;
                run.summaries.pop_if(|request| *request == index);
                run.misses.pop_if(|miss| miss.request == index);
            } else {
                run.peak = run.peak.max(size);
                run.batches.extend(sending.is_batch.then_some(index));
            }
            run.cached.push(cached);
            run.written.push(written);
            run.rewritten.push(rewritten);
            run.running_bill.push(run.bill.total());
            if keeps_views {
                run.add_view(&sending.pieces, shared, &self.pieces);
            }
            previous = sending;
            if !request.is_side {
                previous_size = size;
            }
            on_request();
        }
        run
    }

    fn send(&self, cache: &mut PromptCache, sending: &SimulatedRequest, shared: usize, now: f64) -> InputTokens {
        let sent = &sending.pieces;
        let overhead = self.recording.sizes.overhead;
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

    /// Other sessions may have cached the system prompt and the tools. Only the first request's usage can tell.
    fn with_warm_start(&self, input: InputTokens, first: &RecordedRequest) -> InputTokens {
        let Some(usage) = first.usage.filter(|_| self.profile.cache.kind != CacheKind::None) else { return input };
        let cached = usage.cache_read.min(self.recording.sizes.overhead).max(input.cached);
        InputTokens { cached, written: input.cached + input.written - cached }
    }

    /// When a breakpoint looks back, a run of calls counts as one position, and so does a run of results.
    fn are_one_position(&self, first: PieceIndex, second: PieceIndex) -> bool {
        let kind = |piece| self.pieces.item(piece).map(|item| self.recording.transcript.part(item).kind);
        matches!(kind(second), Some(PartKind::Call | PartKind::Result)) && kind(first) == kind(second)
    }

    /// The tokens that a request spends on this item and those after it.
    fn tokens_from(&self, first: ItemIndex, sending: &SimulatedRequest) -> f64 {
        let is_among = |piece: &&PieceIndex| match self.pieces[**piece].origin {
            Origin::Unrecorded { before } => before > first,
            _ => self.pieces.item(**piece).is_some_and(|item| item >= first),
        };
        sending.pieces.iter().rev().take_while(is_among).map(|&piece| self.pieces[piece].tokens).sum()
    }
}

fn shared_prefix_len(one: &[PieceIndex], other: &[PieceIndex]) -> usize {
    one.iter().zip(other).take_while(|(left, right)| left == right).count()
}
