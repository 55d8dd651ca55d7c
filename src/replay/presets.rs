//! Secateur as a policy: the same planner that `prune` runs, stepped one request at a time.

use std::any::Any;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::REPLY_TOKENS;
use super::fit::ProviderView;
use super::pieces::{Origin, PieceIndex, PieceStore};
use super::recording::{RecordedRequest, Recording};
use super::walk::{SimulatedRequest, Strategy};
use crate::cost::ReportedInput;
use crate::history::{self, PruneOptions, Warning};
use crate::models::{Family, Profile, Resolved};
use crate::plan::{Piece, Planner, Settings};
use crate::transcript::IndexRange;

/// The planner takes its usual margin off the window, so it is given a window that leaves `limit`.
pub fn window_for(limit: f64) -> usize {
    (limit + REPLY_TOKENS.min(limit / 3.0)).round() as usize
}

pub struct Pruner<'a> {
    recording: &'a Recording,
    planner: Planner,
    view: ProviderView<'a>,
    known: KnownTexts,
    /// What the provider would have reported for the request at the last boundary.
    usage: Option<ReportedInput>,
    /// The first warning of each kind.
    warnings: Vec<Warning>,
}

impl<'a> Pruner<'a> {
    pub fn new(recording: &'a Recording, profile: &Profile, options: &PruneOptions, limit: f64) -> Self {
        let context_window = window_for(limit);
        let token_ratio = profile.family.token_ratio();
        // The profile only prices the session. The messages themselves say which family wrote their reasoning.
        let profile = Profile { context_window, family: Family::default(), ..profile.clone() };
        // The planner learns the overhead from the usage, as it does in a host that does not state it.
        let settings = Settings {
            recall: options.recall.clone(),
            alternates_roles: options.alternate_roles.unwrap_or(false),
            token_ratio,
            ..Settings::new(profile, options.preset, &options.protect, options.limits)
        };
        Self {
            recording,
            planner: Planner::new(Rc::new(settings)),
            view: ProviderView::new(&recording.sizes),
            known: KnownTexts::default(),
            usage: None,
            warnings: Vec::new(),
        }
    }

    /// What `prune` would have warned of, once the walk is over.
    pub fn warnings(mut self) -> Vec<Warning> {
        self.collect_warnings();
        self.warnings
    }

    fn collect_warnings(&mut self) {
        // An unknown model has its own warning, since here it is the prices that matter.
        for warning in history::warnings(&self.planner, &self.recording.transcript, &Resolved::default()) {
            if self.warnings.iter().all(|known| known.code != warning.code) {
                self.warnings.push(warning);
            }
        }
    }
}

impl Strategy for Pruner<'_> {
    fn prepare(&mut self, request: &RecordedRequest, pieces: &mut PieceStore) -> SimulatedRequest {
        let Recording { transcript, is_sent, sizes, .. } = self.recording;
        let mut sending = SimulatedRequest::default();
        while self.planner.boundaries_passed() <= request.boundary {
            sending.is_batch |= self.planner.advance_with(transcript, self.usage.take());
        }
        // A request that is over the limit may be followed by ones that fit.
        if !self.planner.fits() && self.warnings.iter().all(|known| known.code != "over-limit") {
            self.collect_warnings();
        }
        let outgoing = self.planner.outgoing(transcript);
        sending.pieces.reserve(outgoing.pieces.len());
        for (place, piece) in outgoing.pieces.iter().enumerate() {
            let tokens = piece.size().tokens as f64 * sizes.scale;
            match *piece {
                Piece::Item { item, .. } if !is_sent[item] => {}
                Piece::Item { item, rewrite: None, .. } => sending.pieces.push(PieceIndex::of_whole(item)),
                Piece::Item { item, rewrite: Some(rewrite), .. } => {
                    let store = || pieces.stand_in(Origin::Stub(item), &rewrite.text, tokens);
                    sending.pieces.push(self.known.piece_for(rewrite.clone(), store));
                }
                Piece::Chapter(chapter) => {
                    let store = || pieces.stand_in(Origin::Chapter, &chapter.text, tokens);
                    sending.pieces.push(self.known.piece_for(chapter.clone(), store));
                }
            }
            if place + 1 == outgoing.anchored {
                sending.anchor = Some(sending.pieces.len());
            }
        }
        // The planner stops only before a run of replies, and this request may be a later one of the run.
        let earlier_replies = transcript.boundaries[request.boundary].item..request.reply.start;
        sending.pieces.extend(earlier_replies.each().filter(|&item| is_sent[item]).map(PieceIndex::of_whole));
        let sending = self.view.of(sending, request, pieces);
        let tokens = (sizes.overhead + pieces.tokens(&sending.pieces)) as usize;
        let usage = self.usage.get_or_insert(ReportedInput { model: 0, tokens, output: 0 });
        usage.output += request.usage.map_or(0, |usage| usage.output as usize);
        sending
    }
}

/// Remembers the piece for each of the planner's stubs and chapters, so that no text is hashed twice.
#[derive(Default)]
struct KnownTexts {
    /// Each entry holds on to the stub or chapter, which keeps its address from being used again.
    by_address: FxHashMap<usize, (Rc<dyn Any>, PieceIndex)>,
}

impl KnownTexts {
    fn piece_for(&mut self, owner: Rc<dyn Any>, store: impl FnOnce() -> PieceIndex) -> PieceIndex {
        let address = Rc::as_ptr(&owner).addr();
        let (_, piece) = self.by_address.entry(address).or_insert_with(|| (owner, store()));
        *piece
    }
}
