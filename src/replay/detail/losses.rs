//! What the model lost under a policy: the steps that each chapter replaced, and the story of each missed quote.
//!
//! Both are read from the run's views, request by request, so they tell of what was really sent.

use typed_index_collections::TiVec;

use super::shape::{MissedLine, MissedQuote, ShownChapter};
use crate::replay::misses::{Miss, NeededLine};
use crate::replay::pieces::{Origin, PieceIndex};
use crate::replay::recording::Recording;
use crate::replay::walk::{Run, Walker};
use crate::text::cut_before;
use crate::transcript::{IndexRange, ItemIndex, StepIndex};

/// Of one reply's missed lines, the report tells of this many.
const MOST_LINES: usize = 12;
const LONGEST_LINE: usize = 500;
/// How many lines on either side show where a missed line stood.
const LINES_AROUND: usize = 2;

#[derive(Default)]
pub struct Losses {
    pub chapters: Vec<ShownChapter>,
    pub misses: Vec<MissedQuote>,
}

/// A chapter that is being sent, with the steps that it stands for.
struct SentChapter {
    piece: PieceIndex,
    steps: Vec<StepIndex>,
}

struct Tracker<'a> {
    recording: &'a Recording,
    walker: &'a Walker<'a>,
    /// The last request so far that held each piece.
    last_sent: TiVec<PieceIndex, Option<usize>>,
    chapters: Vec<SentChapter>,
    /// The steps that have begun, and that no chapter stands for.
    open_steps: Vec<StepIndex>,
    next_step: StepIndex,
}

pub fn find(run: &Run, recording: &Recording, walker: &Walker) -> Losses {
    let last_sent = vec![None; walker.pieces.all.len()].into();
    let (chapters, open_steps) = (Vec::new(), Vec::new());
    let mut tracker = Tracker { recording, walker, last_sent, chapters, open_steps, next_step: StepIndex(0) };
    let mut losses = Losses::default();
    let mut misses = run.misses.iter().peekable();
    let mut sent = Vec::new();
    for (request, view) in run.views.iter().enumerate() {
        let [shared, added @ ..] = view.as_slice() else { continue };
        sent.truncate(*shared);
        sent.extend(added.iter().copied().map(PieceIndex));
        for &piece in &sent {
            tracker.last_sent[piece] = Some(request);
        }
        tracker.follow_chapters(request, &sent, &mut losses.chapters);
        if let Some(miss) = misses.next_if(|miss| miss.request == request) {
            losses.misses.push(tracker.describe_miss(miss));
        }
    }
    losses
}

impl Tracker<'_> {
    /// Describes each chapter that is sent for the first time with this request.
    fn follow_chapters(&mut self, request: usize, sent: &[PieceIndex], described: &mut Vec<ShownChapter>) {
        let is_chapter = |piece: &PieceIndex| self.walker.pieces[*piece].origin == Origin::Chapter;
        let now: Vec<PieceIndex> = sent.iter().copied().filter(is_chapter).collect();
        let kept = now.iter().zip(&self.chapters).take_while(|(piece, chapter)| **piece == chapter.piece).count();
        if kept == now.len() {
            return;
        }
        // Old chapters shrink into the first new one, and the steps that have just gone are in the last.
        let mut inherited: Vec<StepIndex> = self.chapters.drain(kept..).flat_map(|chapter| chapter.steps).collect();
        for (place, &piece) in now.iter().enumerate().skip(kept) {
            let mut steps = std::mem::take(&mut inherited);
            let merges_chapters = !steps.is_empty();
            if place + 1 == now.len() {
                steps.extend(self.take_folded_steps(request, sent));
            }
            // An ask is folded later than its work. Out of order, the ranges would not join.
            steps.sort_unstable();
            let replaces = self.item_ranges(&steps);
            described.push(ShownChapter { piece: piece.into(), request, merges_chapters, replaces });
            self.chapters.push(SentChapter { piece, steps });
        }
    }

    /// The steps that are in no chapter yet, and of which this request holds nothing.
    fn take_folded_steps(&mut self, request: usize, sent: &[PieceIndex]) -> Vec<StepIndex> {
        let transcript = &self.recording.transcript;
        let history_end = self.recording.requests[request].reply.start;
        let Some(last_item) = history_end.previous() else { return Vec::new() };
        let step_end = transcript.items[last_item].step.next();
        self.open_steps.extend((self.next_step..step_end).each());
        self.next_step = step_end;

        let mut is_held: TiVec<StepIndex, bool> = vec![false; step_end.into()].into();
        for item in sent.iter().filter_map(|&piece| self.walker.pieces.item(piece)) {
            is_held[transcript.items[item].step] = true;
        }
        self.open_steps.extract_if(.., |step| !is_held[*step]).collect()
    }

    /// The items of these steps, as pairs of a start and an end.
    fn item_ranges(&self, steps: &[StepIndex]) -> Vec<(usize, usize)> {
        let mut ranges = Vec::new();
        for &step in steps {
            let items = self.recording.transcript.step_items(step);
            match ranges.last_mut() {
                Some((_, end)) if *end == usize::from(items.start) => *end = items.end.into(),
                _ => ranges.push((items.start.into(), items.end.into())),
            }
        }
        ranges
    }

    fn describe_miss(&self, miss: &Miss) -> MissedQuote {
        let lines = miss.lines.iter().take(MOST_LINES).map(|line| self.describe_line(line)).collect();
        MissedQuote { request: miss.request, count: miss.lines.len(), lines }
    }

    fn describe_line(&self, line: &NeededLine) -> MissedLine {
        let finder = &self.walker.miss_finder;
        // Several pieces may have shown the line. It was lost with the one that stayed the longest.
        let holders = finder.shown.iter_enumerated().filter(|(_, shown)| shown.contains(&line.quote));
        let last_seen = holders.filter_map(|(piece, _)| Some((self.last_sent[piece]?, piece))).max();
        let (set_aside_at, source) = match last_seen {
            Some((request, piece)) => (request + 1, piece),
            None => (self.first_request_after(line.source), line.source),
        };
        let text = finder.quotes.lines[line.quote];
        let around = self.lines_around(text, source);
        MissedLine { text: shortened(text).into(), call: line.call.into(), source: source.into(), around, set_aside_at }
    }

    /// The request with which a piece would first have been sent, had it not been clipped.
    fn first_request_after(&self, piece: PieceIndex) -> usize {
        let item = self.walker.pieces.item(piece).unwrap_or(ItemIndex(0));
        self.recording.requests.partition_point(|request| request.reply.start <= item)
    }

    /// The line where it stood. The piece's own text may be cut before that.
    fn lines_around(&self, line: &str, source: PieceIndex) -> String {
        let mut found = String::new();
        let mut look_in = |text: &str| {
            let lines: Vec<&str> = text.lines().collect();
            if let Some(at) = lines.iter().position(|other| other.trim_ascii_end().ends_with(line)) {
                let around = &lines[at.saturating_sub(LINES_AROUND)..lines.len().min(at + LINES_AROUND + 1)];
                found = around.iter().map(|line| shortened(line)).collect::<Vec<_>>().join("\n");
            }
        };
        self.walker.pieces.each_text(source, &self.recording.transcript, &mut look_in);
        found
    }
}

fn shortened(line: &str) -> &str {
    &line[..cut_before(line, LONGEST_LINE)]
}
