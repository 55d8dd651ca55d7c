//! Everything that any policy sends, stored once. A request is a list of indexes into the store.

use std::ops::Index;

use rustc_hash::FxHashMap;
use typed_index_collections::TiVec;
use xxhash_rust::xxh3::xxh3_64;

use super::fit::Sizes;
use crate::conventions::results;
use crate::transcript::{ItemIndex, Transcript, index_type};
use crate::value::Text;

const UNRECORDED: &str = "(The provider counted this much more than the file holds.)";

index_type! {
    /// A piece's position in the `PieceStore`.
    PieceIndex
}

impl PieceIndex {
    /// The piece that is this item, unedited. The store begins with the transcript's items, in order.
    pub fn of_whole(item: ItemIndex) -> Self {
        Self(item.into())
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Origin {
    /// An item of the transcript, whole.
    Item(ItemIndex),
    /// Text in the place of this item.
    Stub(ItemIndex),
    Chapter,
    /// A host's summary, made for the request at this boundary.
    Summary {
        boundary: usize,
    },
    /// What the provider counted and the file does not hold.
    Unrecorded {
        before: ItemIndex,
    },
}

pub struct StoredPiece {
    pub origin: Origin,
    /// Its size as the provider would count it.
    pub tokens: f64,
    /// This is empty for a whole item, whose text is in the transcript.
    pub text: Text,
}

pub struct PieceStore {
    pub all: TiVec<PieceIndex, StoredPiece>,
    /// The pieces that are not whole items, by their origin and the hash of their text.
    stand_ins: FxHashMap<(Origin, u64), PieceIndex>,
}

impl PieceStore {
    pub fn new(sizes: &Sizes) -> Self {
        let items = (0..sizes.weights.len() - sizes.unrecorded.len()).map(|item| Origin::Item(ItemIndex(item)));
        let origins = items.chain(sizes.unrecorded.iter().map(|&before| Origin::Unrecorded { before }));
        let mut all = TiVec::with_capacity(sizes.weights.len());
        for (origin, weight) in origins.zip(&sizes.weights) {
            let text = if matches!(origin, Origin::Item(_)) { Text::default() } else { UNRECORDED.into() };
            all.push(StoredPiece { origin, tokens: weight.tokens, text });
        }
        Self { all, stand_ins: FxHashMap::default() }
    }

    /// Finds or adds a piece. The same text in the same place is the same piece, as it is to a provider's cache.
    pub fn stand_in(&mut self, origin: Origin, text: &str, tokens: f64) -> PieceIndex {
        let key = (origin, xxh3_64(text.as_bytes()));
        let add = || self.all.push_and_get_key(StoredPiece { origin, tokens, text: text.into() });
        *self.stand_ins.entry(key).or_insert_with(add)
    }

    pub fn tokens(&self, sent: &[PieceIndex]) -> f64 {
        sent.iter().map(|&piece| self[piece].tokens).sum()
    }

    /// Calls `visit` on a piece's text, and on each string among a call's arguments.
    pub fn each_text(&self, piece: PieceIndex, transcript: &Transcript, visit: &mut dyn FnMut(&str)) {
        let Origin::Item(item) = self[piece].origin else { return visit(&self[piece].text) };
        let part = transcript.part(item);
        // Older Codex keeps a command's output inside JSON, where its lines do not show as lines.
        visit(&results::unwrap(&part.text).body);
        part.tool.plain_arguments().each_string(&mut |text| visit(text));
    }

    /// The item that a piece is, or stands for.
    pub fn item(&self, piece: PieceIndex) -> Option<ItemIndex> {
        match self[piece].origin {
            Origin::Item(item) | Origin::Stub(item) => Some(item),
            Origin::Chapter | Origin::Summary { .. } | Origin::Unrecorded { .. } => None,
        }
    }
}

impl Index<PieceIndex> for PieceStore {
    type Output = StoredPiece;

    fn index(&self, piece: PieceIndex) -> &StoredPiece {
        &self.all[piece]
    }
}
