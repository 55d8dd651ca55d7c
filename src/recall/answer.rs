//! What a call of the recall tool gives back.

use rustc_hash::FxHashSet;
use serde::Serialize;

use super::original::Original;
use crate::transcript::Media;
use crate::value::Text;

pub const NO_SUCH_PAGE: &str = "There is no such page.";

/// An image or a file: base64 `data`, or the `url` or `fileId` where the original had only that.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct RecalledImage {
    /// Its media type, such as `"image/png"`.
    pub mime_type: Text,
    /// Its bytes in base64, if the original held them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub data: Option<Text>,
    /// Its address, if the original had only that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<Text>,
    /// The provider's id for it, if the original had only that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file_id: Option<Text>,
}

impl RecalledImage {
    pub(super) fn of(media: &Media) -> Self {
        let image = Self { mime_type: media.mime_type.clone(), ..Self::default() };
        let source = Some(media.source.clone());
        if media.is_inline {
            Self { data: source, ..image }
        } else if media.source.contains("://") {
            Self { url: source, ..image }
        } else {
            Self { file_id: source, ..image }
        }
    }
}

/// A place in the history that an answer of `recall` came from.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct RecallHit {
    /// The id under which `recall` gives that part of the message.
    pub id: String,
    /// The message's index in the history.
    pub index: usize,
}

/// The answer to one call of the recall tool. Give the model `text`, then any `note`, and the `images`.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct RecallResult {
    /// False if nothing matched or the arguments were bad. `text` then says what to do.
    pub found: bool,
    /// One page of the original, exactly; or the passages that match a query; or what to do instead.
    pub text: Text,
    /// The original's images and files on this page, 4 at the most.
    pub images: Vec<RecalledImage>,
    /// Where in the history this page came from, each place once and the best match first. A text that stands several
    /// times is shown once, but each of its places is listed. The first page of a search also lists the earlier calls
    /// and answers of recall that hold the query. It is for your app, and not for the model.
    pub hits: Vec<RecallHit>,
    /// Which page this is, from 1.
    pub page: usize,
    /// How many pages the answer has.
    pub pages: usize,
    /// Where there are several pages, a line that says how to get the next. Show it to the model after `text`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
}

impl RecallResult {
    pub(super) fn page(text: Text, images: Vec<RecalledImage>, page: usize, pages: usize) -> Self {
        let note = if page < pages {
            Some(format!("[Page {page} of {pages}. Ask for page {} to read on.]", page + 1))
        } else {
            (pages > 1).then(|| format!("[Page {page} of {pages}.]"))
        };
        Self { found: true, text, images, hits: Vec::new(), page, pages, note }
    }

    /// Adds places that the page came from.
    pub(super) fn taken_from<'a>(mut self, originals: impl Iterator<Item = Original<'a>>) -> Self {
        let mut listed = FxHashSet::default();
        for original in originals.filter(|it| listed.insert(it.item)) {
            self.hits.push(RecallHit { id: original.id(), index: original.transcript.items[original.item].message.0 });
        }
        self
    }

    pub(super) fn not_found(advice: &str) -> Self {
        Self { found: false, ..Self::page(advice.into(), Vec::new(), 1, 1) }
    }

    pub(super) fn past_the_end(pages: usize) -> Self {
        Self { pages, ..Self::not_found(&format!("{NO_SUCH_PAGE} Ask for a page from 1 to {pages}.")) }
    }
}
