//! Everything that any policy sends, stored once. A request is a list of indexes into it.

use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64;

use crate::transcript::ItemIndex;
use crate::transcript::Transcript;
use crate::value::Text;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Origin {
    /// An item of the transcript, whole.
    Item(usize),
    /// Text in the place of this item.
    Stub(usize),
    Chapter,
    /// A host's summary, made for this request.
    Summary(usize),
}

pub struct Piece {
    pub origin: Origin,
    /// As the provider would count them.
    pub tokens: f64,
    /// Empty for a whole item, whose text is in the transcript.
    pub text: Text,
}

/// The first pieces are the transcript's items, in order.
pub struct Pieces {
    pub all: Vec<Piece>,
    stand_ins: FxHashMap<(Origin, u64), usize>,
}

impl Pieces {
    pub fn new(transcript: &Transcript, scale: f64) -> Self {
        let whole = |item| Piece {
            origin: Origin::Item(item),
            tokens: transcript.part(ItemIndex(item)).size.tokens as f64 * scale,
            text: Text::default(),
        };
        Self { all: (0..transcript.items.len()).map(whole).collect(), stand_ins: FxHashMap::default() }
    }

    /// The same text in the same place is the same piece, as it is to a provider's cache.
    pub fn stand_in(&mut self, origin: Origin, text: &str, tokens: f64) -> usize {
        *self.stand_ins.entry((origin, xxh3_64(text.as_bytes()))).or_insert_with(|| {
            self.all.push(Piece { origin, tokens, text: text.into() });
            self.all.len() - 1
        })
    }

    pub fn tokens(&self, sent: &[usize]) -> f64 {
        sent.iter().map(|&piece| self.all[piece].tokens).sum()
    }

    /// The item that a piece is, or stands for.
    pub fn item(&self, piece: usize) -> Option<usize> {
        match self.all[piece].origin {
            Origin::Item(item) | Origin::Stub(item) => Some(item),
            Origin::Chapter | Origin::Summary(_) => None,
        }
    }
}
