//! What the model reads in place of what went. No model writes it, but for the notes that a caller may add.
//!
//! The conversation is kept in its own words, and the work is folded to what came of it:
//!
//! - `role` says what each item is to the digest, and `record` turns items into lines (`line`).
//! - `quote` is a line of somebody's own words, with its origin.
//! - `call`, `outcome`, `log` and `page` word a call's line.
//! - `shrink` gives up detail, cheapest first, until the lines are within an `Allowance`.
//! - `chapter` writes the text, and `parse` reads it back.
//! - `stub` is for a result that is evicted rather than folded, and `standalone` for a host's own compaction.
//! - `notes` asks a model for a note, and makes a line of the answer.
//! - `sections` makes lines of the caller's own texts.
//! - `standing` keeps what governs the task beside a summary that a model wrote.
//! - `outline` gives recall the lines behind a gap.

mod call;
mod chapter;
mod echoes;
mod line;
mod log;
mod names;
mod notes;
mod outcome;
mod outline;
mod page;
mod parse;
mod quote;
mod record;
mod role;
mod secrets;
mod sections;
mod settings;
mod shrink;
mod standalone;
mod standing;
mod stub;

use std::rc::Rc;

pub use call::{describe_attachment, describe_call};
use chapter::ChapterContent;
pub use chapter::{Chapter, Originals};
use line::Topic;
use names::Ranking;
pub use names::Shown;
pub use notes::{ASKING_SIZE, Asking, MOST_NOTE_TOKENS, is_blank_note};
pub use outline::outline;
pub use record::{ChapterItems, Coverage};
pub use role::DigestRole;
pub use sections::Sections;
pub use settings::DigestSettings;
pub use shrink::Allowance;
pub use standalone::{SUMMARY_OPENING, digest_of, embedded_chapter};
pub use standing::standing_after;
pub use stub::{clip, stub, stub_estimate};

use crate::transcript::Size;

/// What a chapter's names count, against those of the chapter after it.
const CHAPTER_FADE: f32 = 0.6;
/// About what a later chapter's tags, opening line and first date take.
const FRAME_TOKENS: usize = 30;

/// The chapters, oldest first. They are only appended to between rewrites, so that the older ones stay cached.
#[derive(Debug, Clone, Default)]
pub struct Digest {
    pub chapters: Vec<Rc<Chapter>>,
}

impl Digest {
    pub fn size(&self) -> Size {
        self.chapters.iter().map(|chapter| chapter.size).sum()
    }

    /// About how many tokens `condense` would remove with this allowance.
    pub fn excess_tokens(&self, allowance: &Allowance) -> usize {
        let mut totals = shrink::Totals::default();
        for chapter in &self.chapters {
            totals.add(&chapter.totals);
        }
        // Joined into one, the chapters need only one frame, and one copy of what each repeats.
        let shared = self.chapters.iter().skip(1).map(|chapter| chapter.totals.repeated + FRAME_TOKENS);
        totals.excess(allowance) + shared.sum::<usize>()
    }

    pub fn talk_tokens(&self) -> usize {
        self.chapters.iter().map(|chapter| chapter.totals.of_topics(&shrink::TALK)).sum()
    }

    /// The tokens of what gives way only to a limit.
    pub fn lasting_tokens(&self) -> usize {
        let lasting = [Topic::User, Topic::Notice, Topic::Deed, Topic::Governing];
        self.chapters.iter().map(|chapter| chapter.totals.of_topics(&lasting)).sum()
    }

    /// How many of the user's messages it has had to leave out, but for those that are said again.
    pub fn user_messages_left_out(&self) -> usize {
        self.chapters.iter().fold(0, |sum, chapter| sum.saturating_add(chapter.totals.user_messages_left_out))
    }

    /// Adds a chapter on a passage of the history.
    pub fn append(
        &mut self,
        passage: &ChapterItems,
        note: Option<&str>,
        sections: &Sections,
        allowance: Allowance,
        originals: Originals,
    ) {
        let mut content = record::record(passage, &self.chapters);
        content.lines.extend(note.map(|note| notes::note_line(note, allowance.one_note)));
        content.lines.extend(sections.lines());
        let until = passage.items.last().map(|&(last, _)| last.next()).unwrap_or_default();
        self.chapters.push(Rc::new(Chapter { until, ..Chapter::write(content, allowance, &self.chapters, originals) }));
    }

    /// Makes one shorter chapter of all that there are.
    pub fn condense(&mut self, allowance: Allowance, originals: Originals) {
        if !self.chapters.is_empty() {
            let content = merged(&self.chapters.iter().map(|chapter| &chapter.content).collect::<Vec<_>>());
            let until = self.chapters.iter().map(|chapter| chapter.until).max().unwrap_or_default();
            self.chapters = vec![Rc::new(Chapter { until, ..Chapter::write(content, allowance, &[], originals) })];
        }
    }
}

/// The content of several chapters, oldest first, as that of one.
fn merged(contents: &[&ChapterContent]) -> ChapterContent {
    let mut all = ChapterContent::default();
    for content in contents {
        all.lines.extend_from_slice(&content.lines);
        all.secrets = content.secrets.clone();
        for file in &content.changed_files {
            all.add_changed(file);
        }
    }
    all.lines = echoes::settled(all.lines, contents.last().map_or(0, |content| content.lines.len()));
    let (mut ranking, mut freshness) = (Ranking::default(), 1.0);
    for content in contents.iter().rev() {
        ranking.add_ranked(&content.names, freshness);
        freshness *= CHAPTER_FADE;
    }
    all.names = ranking.finish();
    all
}
