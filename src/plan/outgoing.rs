//! The request that a plan stands for, in the order in which it is sent.

use std::rc::Rc;

use super::Planner;
use super::anchor::Anchor;
use super::entry::{Entry, Rewrite};
use crate::digest::Chapter;
use crate::transcript::{Delivery, ItemIndex, Role, Size, StepIndex, Transcript};

/// One thing that is sent.
#[derive(Clone, Copy)]
pub enum Piece<'a> {
    Chapter(&'a Rc<Chapter>),
    Item { item: ItemIndex, size: Size, rewrite: Option<&'a Rc<Rewrite>> },
}

impl<'a> Piece<'a> {
    fn of(entry: &'a Entry) -> Self {
        Self::Item { item: entry.item, size: entry.size, rewrite: entry.rewrite.as_ref() }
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
        let is_among_folded = |entry: &&Entry| entry.item < layout.folded_until && entry.role == Role::System;
        let moved_system: Vec<&Entry> = rest.iter().filter(is_among_folded).collect();
        let others: Vec<&Entry> = rest.iter().filter(|entry| !is_among_folded(entry) && !leads(entry)).collect();
        let (before_system, after_system) = others.split_at(place_for(&moved_system, &others, transcript));

        let mut pieces = Vec::with_capacity(layout.entries.len() + layout.digest.chapters.len());
        pieces.extend(head.iter().chain(rest.iter().filter(leads)).map(Piece::of));
        let head_end = pieces.len();
        pieces.extend(layout.digest.chapters.iter().map(Piece::Chapter));
        let digest_end = pieces.len();
        pieces.extend([before_system, &moved_system, after_system].into_iter().flatten().map(|entry| Piece::of(entry)));

        let anchored = match self.anchor {
            Anchor::AfterHead => head_end,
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

    /// The steps with a compaction block that a fold has passed. The provider ignores all that stands before such a
    /// block, so they lead the digest.
    pub(super) fn compaction_steps(&self, transcript: &Transcript) -> Vec<StepIndex> {
        if !transcript.has_compaction {
            return Vec::new();
        }
        let passed = self.layout.entries.iter().take_while(|entry| entry.item < self.layout.folded_until);
        passed.filter(|entry| transcript.message_of(entry.item).links.compaction.is_some()).map(|it| it.step).collect()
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
        Role::Model => transcript.message_of(entry.item).delivery == Delivery::Sent,
        role => role == Role::System,
    };
    others.iter().position(ends_opening).unwrap_or(others.len())
}
