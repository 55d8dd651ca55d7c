//! Secateur as a policy: the same planner that `prune` runs, stepped one request at a time.

use std::any::Any;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::REPLY_TOKENS;
use super::pieces::{Origin, Pieces};
use super::recording::{RecordedRequest, Recording};
use super::walk::{Sending, Strategy};
use crate::conventions::RecallOffer;
use crate::models::{Family, Profile};
use crate::plan::{Piece, Planner, Preset, Settings};
use crate::transcript::{ItemIndex, Size};

pub struct Pruner<'a> {
    recording: &'a Recording,
    planner: Planner,
    /// The piece for each of the planner's texts, by address, so that no text is hashed twice.
    /// Holding the text keeps its address from being used again.
    known: FxHashMap<usize, (Rc<dyn Any>, usize)>,
}

impl<'a> Pruner<'a> {
    pub fn new(recording: &'a Recording, profile: &Profile, preset: Preset, limit: f64) -> Self {
        // The window that leaves `limit`, so that the planner keeps its usual margin.
        let context_window = (limit + REPLY_TOKENS.min(limit / 3.0)).round() as usize;
        // The profile only prices the session. Whose thinking it holds is for its own messages to say.
        let profile = Profile { context_window, family: Family::default(), ..profile.clone() };
        let settings = Settings {
            recall: RecallOffer::Offered,
            overhead: Size { tokens: (recording.overhead / recording.scale.max(1.0)) as usize, ..Size::default() },
            ..Settings::new(profile, preset, &Default::default(), Default::default())
        };
        Self { recording, planner: Planner::new(Rc::new(settings)), known: FxHashMap::default() }
    }
}

impl Strategy for Pruner<'_> {
    fn next(&mut self, request: &RecordedRequest, pieces: &mut Pieces) -> Sending {
        let Recording { transcript, is_sent, scale, .. } = self.recording;
        let mut sending = Sending::default();
        while self.planner.boundaries_passed() <= request.boundary {
            sending.is_batch |= self.planner.advance(transcript);
        }
        let sent = self.planner.outgoing(transcript);
        sending.pieces.reserve(sent.pieces.len());
        for (place, piece) in sent.pieces.iter().enumerate() {
            let mut stand_in = |owner: Rc<dyn Any>, origin, text| {
                let made = self.known.entry(Rc::as_ptr(&owner).addr());
                made.or_insert_with(|| (owner, pieces.stand_in(origin, text, piece.size().tokens as f64 * scale))).1
            };
            sending.pieces.extend(match *piece {
                Piece::Item { item: ItemIndex(item), .. } if !is_sent[item] => None,
                Piece::Item { item: ItemIndex(item), rewrite: None, .. } => Some(item),
                Piece::Item { item: ItemIndex(item), rewrite: Some(it), .. } => {
                    Some(stand_in(it.clone(), Origin::Stub(item), &it.text))
                }
                Piece::Chapter(it) => Some(stand_in(it.clone(), Origin::Chapter, &it.text)),
            });
            if place + 1 == sent.anchored {
                sending.anchor = Some(sending.pieces.len());
            }
        }
        sending
    }
}
