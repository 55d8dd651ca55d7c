//! Sends a recording's requests under one policy, and keeps the bill.

use super::cache::{Cache, Lookup};
use super::pieces::Pieces;
use super::quotes::Quotes;
use super::recording::{RecordedRequest, Recording, SUMMARY_TOKENS};
use super::tariff::Tariff;
use crate::models::Profile;
use crate::transcript::ItemIndex;
use crate::transcript::PartKind;

/// The call with which a model fetches again what it can no longer see.
const REFETCH_OUTPUT_TOKENS: f64 = 100.0;

pub trait Strategy {
    fn next(&mut self, request: &RecordedRequest, pieces: &mut Pieces) -> Sending;
}

#[derive(Default)]
pub struct Sending {
    pub pieces: Vec<usize>,
    /// How many pieces stand before the policy's own breakpoint.
    pub anchor: Option<usize>,
    pub is_batch: bool,
    /// The host had a model summarise the history first.
    pub is_summarised: bool,
}

#[derive(Default)]
pub struct Run {
    pub bill: f64,
    pub peak: f64,
    pub summaries: usize,
    pub missed_quotes: usize,
    /// The input of the requests that have recorded usage, in dollars.
    pub checked_input: f64,
    pub batches: Vec<usize>,
    // By request.
    pub cached: Vec<f64>,
    pub written: Vec<f64>,
    pub running_bill: Vec<f64>,
    /// How many pieces it shares with the one before, then the rest.
    pub views: Vec<Vec<usize>>,
    /// By piece.
    pub times_sent: Vec<usize>,
}

pub struct Walker<'a> {
    pub pieces: Pieces,
    recording: &'a Recording,
    profile: &'a Profile,
    warmed_at: &'a [f64],
    quotes: Quotes,
    /// By request: the lines that its reply quotes and that the first policy showed, with the tokens of their source.
    needed: Vec<Vec<(usize, f64)>>,
    /// By quoted line: the lookup that last saw it, and in which piece.
    seen: Vec<(usize, usize)>,
    lookups: usize,
}

impl<'a> Walker<'a> {
    pub fn new(recording: &'a Recording, profile: &'a Profile, warmed_at: &'a [f64]) -> Self {
        let (pieces, quotes) =
            (Pieces::new(&recording.transcript, recording.scale), Quotes::find(&recording.transcript));
        let seen = vec![(0, 0); quotes.count];
        Self { pieces, recording, profile, warmed_at, quotes, needed: Vec::new(), seen, lookups: 0 }
    }

    /// The first policy walked is the one that the others' missed quotes are counted against.
    pub fn walk(&mut self, policy: &mut dyn Strategy, keeps_views: bool, on_request: &mut dyn FnMut()) -> Run {
        let tariff = Tariff(self.profile);
        let mut cache = Cache::new(self.profile.cache.kind, self.profile.cache.ttl_seconds);
        let mut warmings = self.warmed_at.iter().copied().peekable();
        let (mut run, mut last, mut last_size) = (Run::default(), Sending::default(), 0.0);
        for (index, request) in self.recording.requests.iter().enumerate() {
            let now = request.time.unwrap_or(0.0);
            while let Some(time) = warmings.next_if(|&time| time <= now) {
                let (cached, written) = self.send(&mut cache, &last, last.pieces.len(), time);
                run.bill += tariff.input(cached, written);
            }
            if request.changes_model {
                cache.clear();
            }
            let sending = policy.next(request, &mut self.pieces);
            let shared = sending.pieces.iter().zip(&last.pieces).take_while(|(now, before)| now == before).count();
            let (cached, written) = self.send(&mut cache, &sending, shared, now);
            let (size, input) = (cached + written, tariff.input(cached, written));
            run.bill += input + tariff.output(size, self.recording.output_tokens(request));
            run.checked_input += if request.usage.is_some() { input } else { 0.0 };
            if sending.is_summarised {
                run.summaries += 1;
                run.bill += tariff.input(last_size, 0.0) + tariff.output(last_size, SUMMARY_TOKENS);
            }
            if let Some(refetched) = self.missed_quote(index, &sending.pieces) {
                run.missed_quotes += 1;
                run.bill += tariff.input(size, refetched) + tariff.output(size, REFETCH_OUTPUT_TOKENS);
            }
            run.peak = run.peak.max(size);
            run.batches.extend(sending.is_batch.then_some(index));
            run.cached.push(cached);
            run.written.push(written);
            run.running_bill.push(run.bill);
            if keeps_views {
                run.views.push([&[shared], &sending.pieces[shared..]].concat());
                run.times_sent.resize(self.pieces.all.len(), 0);
                sending.pieces.iter().for_each(|&piece| run.times_sent[piece] += 1);
            }
            (last, last_size) = (sending, size);
            on_request();
        }
        run
    }

    /// The tokens read from the cache, and the rest.
    fn send(&self, cache: &mut Cache, sending: &Sending, shared: usize, now: f64) -> (f64, f64) {
        let (sent, Recording { transcript, overhead, .. }) = (&sending.pieces, self.recording);
        let kind = |at: usize| self.pieces.item(sent[at]).map(|item| transcript.part(ItemIndex(item)).kind);
        let continues = |at: usize| {
            at > 0 && matches!(kind(at), Some(PartKind::Call | PartKind::Result)) && kind(at) == kind(at - 1)
        };
        match cache.send(Lookup { now, len: sent.len(), shared, anchor: sending.anchor, continues: &continues }) {
            Some(hit) => (overhead + self.pieces.tokens(&sent[..hit]), self.pieces.tokens(&sent[hit..])),
            None => (0.0, overhead + self.pieces.tokens(sent)),
        }
    }

    /// If the reply quotes a line that is not in `sent`, the tokens it would take to fetch that again.
    fn missed_quote(&mut self, request: usize, sent: &[usize]) -> Option<f64> {
        let made = &self.quotes.made[self.recording.requests[request].reply.clone()];
        self.lookups += 1;
        if made.iter().any(|lines| !lines.is_empty()) {
            for &piece in sent {
                // Only whole items have an entry.
                for &line in self.quotes.held.get(piece).into_iter().flatten() {
                    self.seen[line] = (self.lookups, piece);
                }
            }
        }
        let is_visible = |line: usize| self.seen[line].0 == self.lookups;
        if request == self.needed.len() {
            let visible = made.iter().flatten().filter(|&&line| is_visible(line));
            self.needed.push(visible.map(|&line| (line, self.pieces.all[self.seen[line].1].tokens)).collect());
        }
        self.needed[request].iter().filter(|&&(line, _)| !is_visible(line)).map(|&(_, tokens)| tokens).reduce(f64::max)
    }
}
