//! How much of the history a policy keeps in the model's view.

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::pieces::{Origin, PieceIndex, PieceStore};
use super::recording::{RecordedRequest, Recording};
use super::walk::{SimulatedRequest, Strategy};
use crate::sessions::Source;
use crate::transcript::{IndexRange, ItemIndex, PartKind, RecallId, Role};

/// Measuring a request goes through the whole history, so at most this many are measured, evenly spaced.
const MOST_MEASURED: usize = 20;
/// So many words in a row are taken for a quotation.
const PHRASE_WORDS: usize = 4;

/// The shares of the history so far that a request holds, from 0 to 1. Where there was nothing of a kind, it is 1.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct KeptShares {
    /// The user's texts, word for word. One that is quoted in part counts by that part.
    pub prompts: f64,
    /// The model's texts, word for word. One that is quoted in part counts by that part.
    pub replies: f64,
    /// The tool calls that are sent, or that the digest lists with an id.
    pub calls: f64,
    /// The tool results that are sent whole.
    pub results: f64,
}

/// Passes on what a policy sends, and measures it on the way.
pub struct KeptMeter<'a> {
    policy: &'a mut dyn Strategy,
    recording: &'a Recording,
    /// Codex sends the user's messages again beside a summary.
    summary_keeps_prompts: bool,
    requests_left: usize,
    spacing: usize,
    prompts: Mean,
    replies: Mean,
    calls: Mean,
    results: Mean,
}

impl<'a> KeptMeter<'a> {
    pub fn new(policy: &'a mut dyn Strategy, recording: &'a Recording, source: Source) -> Self {
        let requests_left = recording.requests.iter().filter(|request| !request.is_side && !request.is_shared).count();
        let spacing = requests_left.div_ceil(MOST_MEASURED);
        let [prompts, replies, calls, results] = [Mean::default(); 4];
        let summary_keeps_prompts = source == Source::Codex;
        Self { policy, recording, summary_keeps_prompts, requests_left, spacing, prompts, replies, calls, results }
    }

    pub fn shares(&self) -> KeptShares {
        let [prompts, replies, calls, results] = [self.prompts, self.replies, self.calls, self.results].map(Mean::get);
        KeptShares { prompts, replies, calls, results }
    }

    fn measure(&mut self, history_end: ItemIndex, sent: &[PieceIndex], pieces: &PieceStore) {
        let Recording { transcript, is_sent, .. } = self.recording;
        let held: FxHashSet<PieceIndex> = sent.iter().copied().collect();
        // Only what stands in for items has a text of its own: stubs, chapters and summaries.
        let quoted = Phrases::of(sent.iter().map(|&piece| &*pieces[piece].text));
        let is_listed = |item| quoted.share_of(&RecallId::of(transcript, item).to_string()) > 0.0;
        let has_summary = sent.iter().any(|&piece| matches!(pieces[piece].origin, Origin::Summary { .. }));

        for item in (ItemIndex(0)..history_end).each().filter(|&item| is_sent[item]) {
            let (part, is_whole) = (transcript.part(item), held.contains(&PieceIndex::of_whole(item)));
            let text_share = || if is_whole { 1.0 } else { quoted.share_of(&part.text) };
            match (part.kind, transcript.items[item].role) {
                (PartKind::Text, _) if part.text.trim().is_empty() => {}
                (PartKind::Text, Role::User) if has_summary && self.summary_keeps_prompts => self.prompts.add(1.0),
                (PartKind::Text, Role::User) => self.prompts.add(text_share()),
                (PartKind::Text, Role::Model) => self.replies.add(text_share()),
                (PartKind::Call, _) => {
                    let is_kept = is_whole || is_listed(item) || transcript.items[item].partner.is_some_and(is_listed);
                    self.calls.add(is_kept.into());
                }
                (PartKind::Result, _) => self.results.add(is_whole.into()),
                _ => {}
            }
        }
    }
}

impl Strategy for KeptMeter<'_> {
    fn prepare(&mut self, request: &RecordedRequest, pieces: &mut PieceStore) -> SimulatedRequest {
        let sending = self.policy.prepare(request, pieces);
        if !request.is_side && !request.is_shared {
            self.requests_left -= 1;
            if self.requests_left.is_multiple_of(self.spacing) {
                self.measure(request.reply.start, &sending.pieces, pieces);
            }
        }
        sending
    }
}

#[derive(Clone, Copy, Default)]
struct Mean {
    sum: f64,
    count: usize,
}

impl Mean {
    fn add(&mut self, share: f64) {
        self.sum += share;
        self.count += 1;
    }

    fn get(self) -> f64 {
        if self.count == 0 { 1.0 } else { self.sum / self.count as f64 }
    }
}

/// The hashes of every run of up to `PHRASE_WORDS` words in some texts. Indents and punctuation do not count.
struct Phrases(FxHashSet<u64>);

impl Phrases {
    fn of<'a>(texts: impl Iterator<Item = &'a str>) -> Self {
        let mut phrases = FxHashSet::default();
        for words in texts.map(words_of) {
            for length in 1..=PHRASE_WORDS {
                phrases.extend(words.windows(length).map(hash_of));
            }
        }
        Self(phrases)
    }

    /// The share of a text's phrases that are among these.
    fn share_of(&self, text: &str) -> f64 {
        let words = words_of(text);
        let mut found = Mean::default();
        for phrase in words.windows(words.len().clamp(1, PHRASE_WORDS)) {
            found.add(self.0.contains(&hash_of(phrase)).into());
        }
        found.get()
    }
}

fn words_of(text: &str) -> Vec<u64> {
    let words = text.split(|character: char| character.is_ascii() && !character.is_ascii_alphanumeric());
    words.filter(|word| !word.is_empty()).map(|word| xxh3_64(word.as_bytes())).collect()
}

fn hash_of(phrase: &[u64]) -> u64 {
    phrase.iter().fold(0, |hash, word| hash.rotate_left(7) ^ word)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_text_counts_by_the_part_that_is_quoted_in_order() {
        let digest = Phrases::of(["User:\n  > one two,\n  > three four five […]", "Go on."].into_iter());
        assert_eq!(digest.share_of("one two, three four five"), 1.0);
        assert_eq!(digest.share_of("one two three four five six seven"), 0.5);
        assert_eq!(digest.share_of("five four three two one"), 0.0);
        assert_eq!([digest.share_of("Go on."), digest.share_of("Go two")], [1.0, 0.0]);
    }
}
