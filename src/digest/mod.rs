//! What the model reads in place of what went. No model writes it.

mod chapter;
mod line;
mod names;
mod standalone;
mod stub;

use std::rc::Rc;

use chapter::Material;
pub use chapter::{Allowance, Chapter};
use line::Topic;
pub use line::{Line, describe_attachment, describe_call};
use names::Ranking;
pub use names::Shown;
pub use standalone::{SUMMARY_OPENING, digest_of, embedded_chapter};
pub use stub::{clip, stub, stub_estimate};

use crate::conventions::RecallOffer;
use crate::transcript::{ItemIndex, RecallId, Size, Transcript};

/// A text this long that the user sends again is recorded once.
const REPEAT_TOKENS: usize = 40;
/// A name met this long before the end of its chapter counts half.
const HALF_FRESH_TOKENS: f32 = 30_000.0;
/// What a chapter's names count, against those of the chapter after it.
const CHAPTER_FADE: f32 = 0.6;

#[derive(Debug, Clone, Default)]
pub struct Digest {
    pub chapters: Vec<Rc<Chapter>>,
}

impl Digest {
    pub fn size(&self) -> Size {
        self.chapters.iter().map(|chapter| chapter.size).sum()
    }

    /// The tokens of everything but the user's words.
    pub fn detail_tokens(&self) -> usize {
        self.chapters.iter().map(|chapter| chapter.detail_tokens()).sum()
    }

    /// Adds a chapter on `items`, which stand before `horizon`.
    #[inline(never)]
    pub fn append(
        &mut self,
        transcript: &Transcript,
        items: &[ItemIndex],
        horizon: ItemIndex,
        allowance: Allowance,
        recall: &RecallOffer,
    ) {
        let (mut lines, mut ranking) = (Vec::new(), Ranking::default());
        let end = items.last().map_or(0, |&last| transcript.tokens_before(last));
        for &item in items {
            let age = (end - transcript.tokens_before(item)) as f32;
            ranking.add_part(transcript.part(item), transcript.items[item].role, 1.0 / (1.0 + age / HALF_FRESH_TOKENS));
            let Some(line) = Line::of(transcript, item, horizon) else { continue };
            let earlier = || self.chapters.iter().flat_map(|chapter| &chapter.material.lines).chain(&lines);
            if line.topic == Topic::Ask && line.tokens > REPEAT_TOKENS && earlier().any(|it| it.text == line.text) {
                let id = RecallId::of(transcript, item);
                lines.push(Line::new(Topic::Answer, &format!("(the user repeats an earlier text) {id}")));
            } else {
                lines.push(line);
            }
        }
        let material = Material { lines, names: ranking.finish(), left_out: [0; 3] };
        self.chapters.push(Rc::new(Chapter::write(material, allowance, &self.chapters, recall)));
    }

    /// Makes one shorter chapter of all that there are.
    #[inline(never)]
    pub fn condense(&mut self, allowance: Allowance, recall: &RecallOffer) {
        let chapters = std::mem::take(&mut self.chapters);
        let (mut material, mut ranking) = (Material::default(), Ranking::default());
        let mut freshness = 1.0;
        for chapter in chapters.iter().rev() {
            ranking.add_ranked(&chapter.material.names, freshness);
            freshness *= CHAPTER_FADE;
        }
        for Material { lines, left_out, .. } in chapters.iter().map(|chapter| &chapter.material) {
            material.lines.extend_from_slice(lines);
            material.left_out.iter_mut().zip(left_out).for_each(|(total, count)| *total = total.saturating_add(*count));
        }
        material.names = ranking.finish();
        self.chapters.extend((!chapters.is_empty()).then(|| Rc::new(Chapter::write(material, allowance, &[], recall))));
    }
}
