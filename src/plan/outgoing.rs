//! The request that a plan stands for, in the order in which it is sent.

use std::rc::Rc;

use super::Planner;
use super::anchor::Anchor;
use super::edits::EditKind;
use super::entry::{Entry, Rewrite};
use crate::digest::Chapter;
use crate::models::Vendor;
use crate::transcript::{Delivery, IndexRange, ItemIndex, MessageIndex, Role, Size, Sources, StepIndex, Transcript};

/// One thing that is sent.
#[derive(Clone, Copy)]
pub enum Piece<'a> {
    Chapter(&'a Rc<Chapter>),
    Item { item: ItemIndex, size: Size, rewrite: Option<&'a Rc<Rewrite>> },
}

impl<'a> Piece<'a> {
    fn of(entry: &'a Entry) -> Self {
        Self::Item { item: entry.item, size: entry.counted_size(), rewrite: entry.rewrite.as_ref() }
    }

    pub fn size(&self) -> Size {
        match self {
            Self::Chapter(chapter) => chapter.size,
            Self::Item { size, .. } => *size,
        }
    }
}

pub struct Outgoing<'a> {
    pub pieces: Vec<Piece<'a>>,
    /// How many pieces the next batch will leave alone. They end at the end of a message.
    pub anchored: usize,
}

impl Planner {
    /// The head, a compaction block that a fold has passed, the chapters, and then the rest.
    pub fn outgoing<'a>(&'a self, transcript: &Transcript) -> Outgoing<'a> {
        let layout = &self.layout;
        let (head, rest) = layout.entries.split_at(layout.place_of(transcript.head_end));
        let compaction_steps = self.compaction_steps(transcript);
        let leads = |entry: &&Entry| compaction_steps.binary_search(&entry.step).is_ok();
        let mut others: Vec<&Entry> = rest.iter().filter(|entry| !leads(entry)).collect();
        let mut pieces = Vec::with_capacity(layout.entries.len() + layout.digest.chapters.len());
        pieces.extend(head.iter().chain(rest.iter().filter(leads)).map(Piece::of));
        let head_end = pieces.len();

        // System text that a fold has passed stands before the chapter that tells of what came after it, which may have
        // lifted it. Claude takes it only further on. For another model it stays among updates, which it may keep apart.
        let passed = others.partition_point(|entry| entry.item < layout.folded_until);
        let has_updates = others[..passed].iter().any(|entry| transcript.items[entry.item].update.is_some());
        let mut system = Vec::new();
        if !has_updates || self.settings.profile.family.vendor == Vendor::Anthropic {
            system.extend(others.extract_if(..passed, |entry| entry.role == Role::System));
        }
        if self.settings.system_precedes_reply || self.settings.alternates_roles || has_updates {
            let place = place_for(&system, &others, transcript);
            others.splice(place..place, system.drain(..));
        }
        let (before_digest, after_digest) = others.split_at(self.place_of_digest(&others, transcript));
        pieces.extend(before_digest.iter().map(|entry| Piece::of(entry)));
        let mut system = system.into_iter().peekable();
        for chapter in &layout.digest.chapters {
            pieces.extend(std::iter::from_fn(|| system.next_if(|entry| entry.item < chapter.until)).map(Piece::of));
            pieces.push(Piece::Chapter(chapter));
        }
        let digest_end = pieces.len();
        pieces.extend(system.chain(after_digest.iter().copied()).map(Piece::of));

        let anchored = match self.anchor {
            Anchor::AfterHead => head_end,
            // The chapters are then one text, which the next fold rewrites.
            Anchor::AfterDigest if self.settings.alternates_roles => head_end,
            Anchor::AfterDigest => digest_end,
            // Nothing that has happened so far will be edited.
            Anchor::Before(item) if item >= self.causes.next_key() => pieces.len(),
            Anchor::Before(item) => {
                let first_edited = transcript.items[item].message;
                let stays = |piece: &&Piece| match piece {
                    Piece::Item { item, .. } => transcript.items[*item].message < first_edited,
                    Piece::Chapter(_) => true,
                };
                pieces.iter().take_while(stays).count()
            }
        };
        Outgoing { pieces, anchored }
    }

    /// How many of `entries` come before the digest. Where roles must alternate it joins the input that opens them,
    /// and so passes whatever takes no turn before that.
    fn place_of_digest(&self, entries: &[&Entry], transcript: &Transcript) -> usize {
        let first_turn = entries.iter().position(|entry| transcript.items[entry.item].takes_turn());
        let is_input = |&place: &usize| matches!(entries[place].role, Role::User | Role::Notice);
        first_turn.filter(|place| self.settings.alternates_roles && is_input(place)).unwrap_or(0)
    }

    /// The messages whose sources are no longer sent as and where they were, in order, with those sources.
    pub fn moved_sources(&self, transcript: &Transcript) -> Vec<(MessageIndex, Sources)> {
        let compaction = self.compaction_steps(transcript).last().map(|&step| transcript.step_items(step).start);
        let is_moved = |item: ItemIndex| {
            self.causes.get(item).is_some_and(|cause| {
                cause.is_some_and(|cause| cause.kind != EditKind::Strip)
                    || compaction.is_some_and(|compaction| item < compaction)
            })
        };
        let moved =
            transcript.sources.iter().filter(|(first, _)| transcript.items_of_message(*first).each().any(is_moved));
        moved.map(|&(first, sources)| (transcript.items[first].message, sources)).collect()
    }

    /// The steps with a compaction block that a fold has passed. The provider ignores all that stands before such a
    /// block, so they lead the digest, unless they need an earlier step.
    fn compaction_steps(&self, transcript: &Transcript) -> Vec<StepIndex> {
        let passed = self.layout.entries.iter().take_while(|entry| entry.item < self.layout.folded_until);
        let stands_alone = |&step: &_| transcript.step_items(step).each().all(|it| transcript.ties_of(it).count() == 0);
        passed.filter(|entry| entry.is_compaction).map(|entry| entry.step).filter(stands_alone).collect()
    }
}

/// How many of `others` come before the system text from among the folded steps. Claude takes such text only just
/// before a reply, so text that stood before a reply stands before the first one that is left.
fn place_for(system: &[&Entry], others: &[&Entry], transcript: &Transcript) -> usize {
    let stood_before_reply = |entry: &&Entry| {
        let next = transcript.items.get(entry.item.next());
        entry.size.tokens == 0 || next.is_none_or(|next| matches!(next.role, Role::System | Role::Model))
    };
    if !system.iter().all(stood_before_reply) {
        return 0;
    }
    // Later system text must remain the later, and it too stands before a reply.
    let ends_opening = |entry: &&Entry| match entry.role {
        Role::Model => transcript.items[entry.item].delivery == Delivery::Sent,
        role => role == Role::System,
    };
    others.iter().position(ends_opening).unwrap_or(others.len())
}
