//! A host without Secateur: it may follow a simple rule, and it has a model summarise the history when that is too long.

use super::fit::ProviderView;
use super::pieces::{Origin, PieceIndex, PieceStore};
use super::recording::{RecordedRequest, Recording};
use super::walk::{SimulatedRequest, Strategy};
use crate::cost::{KEPT_TOKENS, SUMMARY_TOKENS};
use crate::transcript::{IndexRange, ItemIndex, PartKind};

const MASK: &str = "[cleared]";
const MASK_TOKENS: f64 = 6.0;

/// A simple way to prune. It acts on each request of more than `above` tokens, and what it takes is gone for good.
#[derive(Clone, Copy)]
pub enum Rule {
    /// All results but the newest `keep` are masked.
    MaskResults { above: f64, keep: usize },
    /// All reasoning is deleted, and each call with its result, unless one of the newest `keep` messages holds either.
    /// The AI SDK's docs advise this use of its `pruneMessages`.
    DropWork { above: f64, keep: usize },
}

pub struct Baseline<'a> {
    recording: &'a Recording,
    /// A host with no rule also summarises wherever the file says that it did.
    rule: Option<Rule>,
    limit: f64,
    view: ProviderView<'a>,
    sent: Vec<PieceIndex>,
    /// The first item that it has not yet taken in.
    next_item: ItemIndex,
    /// The rule has nothing left to take before this place in `sent`, and so need not look there again.
    settled: usize,
}

impl<'a> Baseline<'a> {
    pub fn new(recording: &'a Recording, rule: Option<Rule>, limit: f64) -> Self {
        let view = ProviderView::new(&recording.sizes);
        Self { recording, rule, limit, view, sent: Vec::new(), next_item: ItemIndex(0), settled: 0 }
    }

    /// The request as the provider would count it if it were sent now, and its size.
    fn as_counted(
        &mut self,
        sending: SimulatedRequest,
        request: &RecordedRequest,
        pieces: &PieceStore,
    ) -> (SimulatedRequest, f64) {
        let sending = self.view.of(SimulatedRequest { pieces: self.sent.clone(), ..sending }, request, pieces);
        let size = self.recording.sizes.overhead + pieces.tokens(&sending.pieces);
        (sending, size)
    }

    /// Adds the items that came since the last request.
    fn take_in(&mut self, end: ItemIndex) {
        for item in (self.next_item..end).each() {
            if self.recording.is_sent[item] {
                self.sent.push(PieceIndex::of_whole(item));
            }
        }
        self.next_item = end;
    }

    /// Masks all results but the newest `keep`, and says whether that changed anything.
    fn mask(&mut self, keep: usize, pieces: &mut PieceStore) -> bool {
        let unsettled = self.settled..self.sent.len();
        self.settled = self.sent.len();
        let mut whole_results = 0;
        for place in unsettled.rev() {
            let Origin::Item(item) = pieces[self.sent[place]].origin else { continue };
            if !self.is_result(item) {
                continue;
            }
            whole_results += 1;
            if whole_results <= keep {
                self.settled = place;
            } else {
                self.sent[place] = pieces.stand_in(Origin::Stub(item), MASK, MASK_TOKENS);
            }
        }
        whole_results > keep
    }

    /// Deletes reasoning and old calls, and says whether that changed anything.
    fn drop_work(&mut self, keep: usize, pieces: &PieceStore) -> bool {
        let transcript = &self.recording.transcript;
        let newest = self.start_of_newest_messages(keep, pieces);
        let is_among_newest = |item: ItemIndex| (newest..self.next_item).contains(&item);
        let before = self.sent.len();
        let mut first_kept_call = None;
        for piece in self.sent.split_off(self.settled) {
            if let Some(item) = pieces.item(piece) {
                match transcript.part(item).kind {
                    PartKind::Reasoning(_) => continue,
                    PartKind::Call | PartKind::Result | PartKind::Approval => {
                        if !is_among_newest(item) && !transcript.items[item].partner.is_some_and(is_among_newest) {
                            continue;
                        }
                        first_kept_call.get_or_insert(self.sent.len());
                    }
                    _ => {}
                }
            }
            self.sent.push(piece);
        }
        self.settled = first_kept_call.unwrap_or(self.sent.len());
        self.sent.len() < before
    }

    /// Counts messages as the AI SDK has them, whatever the format: one for a reply, and one for all its results.
    fn start_of_newest_messages(&self, count: usize, pieces: &PieceStore) -> ItemIndex {
        let message_of = |item: ItemIndex| (self.recording.transcript.items[item].step, self.is_result(item));
        let mut start = self.next_item;
        let mut messages = 0;
        for item in self.sent.iter().rev().filter_map(|&piece| pieces.item(piece)) {
            if messages == 0 || message_of(item) != message_of(start) {
                messages += 1;
            }
            if messages > count {
                break;
            }
            start = item;
        }
        start
    }

    /// The first item of the newest steps that a summary leaves, unless that leaves nothing to summarise.
    fn find_cut(&self, pieces: &PieceStore) -> Option<ItemIndex> {
        let transcript = &self.recording.transcript;
        let oldest_kept = pieces.item(self.oldest_kept_piece(pieces)?)?;
        let cut = transcript.step_items(transcript.items[oldest_kept].step).start;
        let summarised = transcript.head_end..cut;
        let mut sent_items = self.sent.iter().filter_map(|&piece| pieces.item(piece));
        if sent_items.any(|item| summarised.contains(&item)) { Some(cut) } else { None }
    }

    /// Counts back from the newest piece to the one that uses up the tokens kept after a summary.
    fn oldest_kept_piece(&self, pieces: &PieceStore) -> Option<PieceIndex> {
        let mut tokens_left = KEPT_TOKENS.min(self.limit / 4.0);
        for &piece in self.sent.iter().rev() {
            tokens_left -= pieces[piece].tokens;
            if tokens_left < 0.0 {
                return Some(piece);
            }
        }
        None
    }

    /// Puts `summary` in the place of everything between the head and `kept_from`.
    fn summarise(&mut self, kept_from: ItemIndex, summary: PieceIndex, pieces: &PieceStore) {
        let head_end = self.recording.transcript.head_end;
        self.sent.retain(|&piece| pieces.item(piece).is_some_and(|item| item < head_end || item >= kept_from));
        let after_head = usize::from(head_end).min(self.sent.len());
        self.sent.insert(after_head, summary);
        self.settled = 0;
    }

    fn is_result(&self, item: ItemIndex) -> bool {
        self.recording.transcript.part(item).kind == PartKind::Result
    }
}

impl Strategy for Baseline<'_> {
    fn prepare(&mut self, request: &RecordedRequest, pieces: &mut PieceStore) -> SimulatedRequest {
        self.take_in(request.reply.start);

        let (mut sending, mut size) = self.as_counted(SimulatedRequest::default(), request, pieces);
        let origin = Origin::Summary { boundary: request.boundary };
        if let Some(rule) = self.rule {
            sending.is_batch = match rule {
                Rule::MaskResults { above, keep } => size > above && self.mask(keep, pieces),
                Rule::DropWork { above, keep } => size > above && self.drop_work(keep, pieces),
            };
        } else if let Some(recorded) = &request.summary {
            let summary = pieces.stand_in(origin, &recorded.text, recorded.tokens);
            self.summarise(recorded.kept_from, summary, pieces);
            sending.is_summarised = true;
        }
        if sending.is_batch || sending.is_summarised {
            (sending, size) = self.as_counted(sending, request, pieces);
        }
        if size > self.limit
            && let Some(cut) = self.find_cut(pieces)
        {
            let summary = pieces.stand_in(origin, "(The host would have a model write this.)", SUMMARY_TOKENS);
            self.summarise(cut, summary, pieces);
            self.view.summarised_until = cut;
            (sending, _) = self.as_counted(SimulatedRequest { is_summarised: true, ..sending }, request, pieces);
        }
        sending
    }
}
