//! A host without Secateur: it may mask old results, and it has a model summarise the history when that is too long.

use super::pieces::{Origin, Pieces};
use super::recording::{RecordedRequest, Recording, SUMMARY_TOKENS};
use super::walk::{Sending, Strategy};
use crate::transcript::ItemIndex;
use crate::transcript::PartKind;

/// What pi keeps after its summary.
const KEPT_TOKENS: f64 = 20_000.0;
const MASK: &str = "[cleared]";
const MASK_TOKENS: f64 = 6.0;

/// Once a request is above `above` tokens, all results but the newest `keep` are masked for good.
#[derive(Clone, Copy)]
pub struct Masking {
    pub above: f64,
    pub keep: usize,
}

pub struct Baseline<'a> {
    recording: &'a Recording,
    /// With none, the host also summarises wherever the file says that it did.
    masking: Option<Masking>,
    limit: f64,
    sent: Vec<usize>,
    /// How many items it has taken in.
    taken: usize,
    /// The places in `sent` of the results that are still whole.
    whole_results: Vec<usize>,
}

impl<'a> Baseline<'a> {
    pub fn new(recording: &'a Recording, masking: Option<Masking>, limit: f64) -> Self {
        Self { recording, masking, limit, sent: Vec::new(), taken: 0, whole_results: Vec::new() }
    }

    fn size(&self, pieces: &Pieces) -> f64 {
        self.recording.overhead + pieces.tokens(&self.sent)
    }

    fn mask(&mut self, keep: usize, pieces: &mut Pieces) -> bool {
        let old = self.whole_results.len().saturating_sub(keep);
        for place in self.whole_results.drain(..old) {
            self.sent[place] = pieces.stand_in(Origin::Stub(self.sent[place]), MASK, MASK_TOKENS);
        }
        old > 0
    }

    /// The first item of the newest steps that a summary leaves, unless that leaves nothing to summarise.
    fn cut(&self, pieces: &Pieces) -> Option<usize> {
        let transcript = &self.recording.transcript;
        let mut room = KEPT_TOKENS.min(self.limit / 4.0);
        let oldest_kept = self.sent.iter().rfind(|&&piece| {
            room -= pieces.all[piece].tokens;
            room < 0.0
        });
        let step = transcript.items.raw[pieces.item(*oldest_kept?)?].step;
        let cut = transcript.step_items(step).start.0;
        let goes = |&piece: &usize| pieces.item(piece).is_some_and(|item| (transcript.head_end.0..cut).contains(&item));
        self.sent.iter().any(goes).then_some(cut)
    }

    fn summarise(&mut self, kept_from: usize, summary: usize, pieces: &Pieces) {
        let head = self.recording.transcript.head_end.0;
        let stays = |piece: usize| pieces.item(piece).is_some_and(|item| item < head || item >= kept_from);
        self.sent.retain(|&piece| stays(piece));
        self.sent.insert(head.min(self.sent.len()), summary);
        self.whole_results = (0..self.sent.len()).filter(|&place| self.is_whole_result(self.sent[place])).collect();
    }

    fn is_whole_result(&self, piece: usize) -> bool {
        let transcript = &self.recording.transcript;
        piece < transcript.items.len() && transcript.part(ItemIndex(piece)).kind == PartKind::Result
    }
}

impl Strategy for Baseline<'_> {
    fn next(&mut self, request: &RecordedRequest, pieces: &mut Pieces) -> Sending {
        for item in (self.taken..request.reply.start).filter(|&item| self.recording.is_sent[item]) {
            if self.is_whole_result(item) {
                self.whole_results.push(self.sent.len());
            }
            self.sent.push(item);
        }
        self.taken = request.reply.start;

        let mut sending = Sending::default();
        let origin = Origin::Summary(request.boundary);
        match (self.masking, &request.summary) {
            (Some(Masking { above, keep }), _) => {
                sending.is_batch = self.size(pieces) > above && self.mask(keep, pieces)
            }
            (None, Some(summary)) => {
                self.summarise(summary.kept_from, pieces.stand_in(origin, &summary.text, summary.tokens), pieces);
                sending.is_summarised = true;
            }
            (None, None) => {}
        }
        if self.size(pieces) > self.limit
            && let Some(cut) = self.cut(pieces)
        {
            let summary = pieces.stand_in(origin, "(The host would have a model write this.)", SUMMARY_TOKENS);
            self.summarise(cut, summary, pieces);
            sending.is_summarised = true;
        }
        Sending { pieces: self.sent.clone(), ..sending }
    }
}
