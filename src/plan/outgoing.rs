//! The request that a plan stands for, in the order in which it is sent.

use std::rc::Rc;

use super::Planner;
use super::anchor::Anchor;
use super::entry::{Entry, Rewrite};
use crate::digest::Chapter;
use crate::transcript::{ItemIndex, Role, Size, Transcript};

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
    /// The head, the chapters, the system text from among the folded steps, and then the rest.
    pub fn outgoing<'a>(&'a self, transcript: &Transcript) -> Outgoing<'a> {
        let layout = &self.layout;
        let (head, rest) = layout.entries.split_at(layout.place_of(transcript.head_end));
        let is_among_folded = |entry: &&Entry| entry.item < layout.folded_until && entry.role == Role::System;

        let mut pieces = Vec::with_capacity(layout.entries.len() + layout.digest.chapters.len());
        pieces.extend(head.iter().map(Piece::of));
        pieces.extend(layout.digest.chapters.iter().map(Piece::Chapter));
        let digest_end = pieces.len();
        pieces.extend(rest.iter().filter(is_among_folded).map(Piece::of));
        pieces.extend(rest.iter().filter(|entry| !is_among_folded(entry)).map(Piece::of));

        let anchored = match self.anchor {
            Anchor::AfterHead => head.len(),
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
}
