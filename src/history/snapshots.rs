//! Saved planners, so that a call on a longer history need not walk all its boundaries again.

use std::rc::Rc;

use crate::plan::{Planner, Settings};
use crate::transcript::Transcript;

/// Two are kept. One stands at the end of the last call, which the next history usually passes through.
/// The other stands one boundary earlier, for when the last messages have been replaced or added to.
const MOST_SNAPSHOTS: usize = 2;

struct Snapshot {
    planner: Planner,
    /// The fingerprint of the last boundary that the planner passed.
    fingerprint: u64,
}

/// Oldest first.
#[derive(Default)]
pub struct Snapshots(Vec<Snapshot>);

impl Snapshots {
    /// A planner that has passed all the transcript's boundaries.
    pub fn plan(&mut self, transcript: &Transcript, settings: Settings) -> &Planner {
        self.0.retain(|snapshot| *snapshot.planner.settings() == settings && snapshot.is_on_the_way_of(transcript));
        let mut planner = self.0.pop().map_or_else(|| Planner::new(Rc::new(settings)), |snapshot| snapshot.planner);
        let boundaries = transcript.boundaries.len();
        for boundary in planner.boundaries_passed()..boundaries {
            if boundary > 0 && boundary + 1 == boundaries {
                self.save(planner.clone(), transcript);
            }
            planner.advance(transcript);
        }
        self.save(planner, transcript)
    }

    pub fn newest(&self) -> Option<&Planner> {
        self.0.last().map(|snapshot| &snapshot.planner)
    }

    fn save(&mut self, planner: Planner, transcript: &Transcript) -> &Planner {
        let fingerprint = transcript.boundaries[planner.boundaries_passed() - 1].fingerprint;
        if self.0.len() == MOST_SNAPSHOTS {
            self.0.remove(0);
        }
        self.0.push(Snapshot { planner, fingerprint });
        &self.0[self.0.len() - 1].planner
    }
}

impl Snapshot {
    /// Whether a new planner would come to the same state on its way through this transcript.
    fn is_on_the_way_of(&self, transcript: &Transcript) -> bool {
        let boundary = transcript.boundaries.get(self.planner.boundaries_passed() - 1);
        boundary.is_some_and(|boundary| boundary.fingerprint == self.fingerprint)
    }
}
