//! What a finished plan does to the last request, for the cost model to price.

use std::rc::Rc;

use super::Planner;
use super::batch::Batch;
use super::layout::Layout;
use super::past::Past;
use crate::conventions::RECALL_TOOL;
use crate::cost::Effect;
use crate::recall::recalls_in;
use crate::transcript::{ItemIndex, Transcript};

/// The last time that a request did not extend the one before.
#[derive(Debug, Clone, Copy)]
pub struct Break {
    pub request: usize,
    /// The tokens of the messages before the first change.
    pub unchanged_tokens: usize,
}

impl Planner {
    pub fn effect(&self, transcript: &Transcript) -> Effect {
        let Some((current, earlier)) = transcript.boundaries.split_last() else { return Effect::default() };
        let first_new = earlier.last().map_or(ItemIndex(0), |last| last.item);
        let new_entries = &self.layout.entries[self.layout.place_of(first_new)..];
        let (sent, overhead) = (self.layout.counted_tokens(), self.settings.overhead.tokens);
        let new_break = self.break_at(earlier.len());
        Effect {
            tokens: (sent + overhead) as f64,
            tokens_set_aside: transcript.tokens().saturating_sub(sent) as f64,
            new_tokens: new_entries.iter().map(|entry| entry.counted_size().tokens).sum::<usize>() as f64,
            unchanged_tokens: new_break.map(|it| (it.unchanged_tokens + overhead) as f64),
            is_cold: self.settings.outlasts_cache(current.idle_ms),
            recalls: recalls_in(transcript, self.settings.recall.tool_name().unwrap_or(RECALL_TOOL)),
            scale: Some(self.calibration.ratio()),
        }
    }
}

impl Batch {
    /// The tokens at the start of the request that this batch leaves as they were.
    pub fn unchanged_tokens(&self, before: &Layout, past: Past) -> usize {
        let first_change = self.first_change(before);
        let chapters = before.digest.chapters.iter().zip(&self.layout.digest.chapters);
        let same_chapters = chapters.take_while(|(old, new)| Rc::ptr_eq(old, new));
        same_chapters.map(|(old, _)| old.size.tokens).sum::<usize>()
            + before.entry_tokens_before(first_change.unwrap_or(past.head_end()))
    }
}
