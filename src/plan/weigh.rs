//! Weighs what the provider counts and we cannot read: reasoning that is stored as a signature, and attachments.
//!
//! Such an entry starts with an estimate of its hidden tokens, and the usage of the next request corrects that.

use std::ops::Range;

use super::Planner;
use super::past::Past;
use crate::cost::ReportedInput;
use crate::transcript::{ENCRYPTED_BYTES_PER_TOKEN, FRAME, IndexRange, ItemIndex, Part, PartKind, Role};

/// A signature of this length holds only its envelope.
const EMPTY_SIGNATURE_BYTES: usize = 400;
/// A step with more than this share of estimates in it says nothing about the tokenizer.
const MOST_ESTIMATED_SHARE: f64 = 0.25;
/// The most that a step's estimates are raised, as a multiple of the step. More has another cause, such as new tools.
const MOST_RAISE: f64 = 2.0;

impl Planner {
    /// Learns from the usage of the last request, which is still what the layout holds.
    pub(super) fn follow_usage(&mut self, reported: ReportedInput, past: Past) {
        let first_new = std::mem::replace(&mut self.reported_until, self.causes.next_key());
        let counted = |planner: &Self| (planner.layout.size() - planner.room.system_text).tokens;
        let before = counted(self);
        if let Some(growth) = self.calibration.growth(reported, before) {
            let surprise = growth.theirs / self.calibration.ratio() - growth.ours;
            let mut estimated = 0;
            let mut newest_estimate = None;
            for place in (self.layout.place_of(first_new)..self.layout.entries.next_key()).each() {
                let entry = &self.layout.entries[place];
                let media = past.part(entry.item).media.iter().skip(entry.media_gone());
                let tokens = entry.hidden_tokens + media.map(|(media, _)| media.size().tokens).sum::<usize>();
                estimated += tokens;
                newest_estimate = (tokens > 0).then_some(place).or(newest_estimate);
            }
            let is_estimated = estimated as f64 > growth.ours * MOST_ESTIMATED_SHARE;
            // Some providers never read reasoning again, and others only until the next ask.
            if surprise < 0.0 && (is_estimated || -surprise > growth.ours / 2.0) {
                self.layout.entries.drop_newest_hidden(-surprise as usize);
            } else if let Some(place) = newest_estimate.filter(|_| is_estimated) {
                self.layout.entries.add_hidden(place, surprise.min(growth.ours * MOST_RAISE) as usize);
            }
            if is_estimated || counted(self) != before {
                self.calibration.record_edit();
            }
        }
        self.calibration.observe(reported, counted(self));
    }

    /// Gives the reasoning among the newly admitted `items` its hidden tokens, and returns their sum. The reply's
    /// `output` tokens say how many there are. Where that is 0, the length of the signature does.
    pub(super) fn weigh_reasoning(&mut self, items: Range<ItemIndex>, output: usize, past: Past) -> usize {
        let of_model = items.each().filter(|&item| past.item(item).role == Role::Model);
        let shown: usize = of_model.map(|item| past.tokens_of(item)).sum();
        let mut unshown = (output > 0).then(|| self.calibration.in_our_tokens(output).saturating_sub(shown));
        let mut sum = 0;
        for place in (self.layout.place_of(items.start)..self.layout.entries.next_key()).each() {
            let entry = &self.layout.entries[place];
            let Some(by_signature) = signed_tokens(past.part(entry.item)).filter(|_| entry.role == Role::Model) else {
                continue;
            };
            // A host may record the usage before the reply is complete, and then it shows less than we can see.
            let tokens = match &mut unshown {
                Some(unshown) if self.calibration.in_our_tokens(output) * 2 >= shown => std::mem::take(unshown),
                _ => by_signature,
            };
            self.layout.entries.add_hidden(place, tokens);
            sum += tokens;
        }
        sum
    }
}

/// About how many tokens the signature of some reasoning holds beyond its text. Other parts give `None`.
fn signed_tokens(part: &Part) -> Option<usize> {
    let signature_bytes = (part.size - part.text_size - FRAME).bytes;
    let held = signature_bytes.saturating_sub(EMPTY_SIGNATURE_BYTES) / ENCRYPTED_BYTES_PER_TOKEN;
    matches!(part.kind, PartKind::Reasoning(_)).then(|| held.saturating_sub(part.text_size.tokens))
}
