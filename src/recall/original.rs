//! What an id leads to, given back exactly and by pages.

use std::ops::{Range, RangeInclusive};

use super::{MaxTokens, RecallResult, RecalledImage};
use crate::text::cut_before;
use crate::tokens;
use crate::transcript::{IndexRange, ItemIndex, Part, PartKind, RecallId, Transcript};
use crate::value::Text;

/// One call for most results, and small enough for a 16k window.
const PAGE_BYTES: usize = 16_000;
const PAGE_TOKENS: usize = 5000;
const MEDIA_PER_PAGE: usize = 4;
/// After a result's id, it asks for the call's arguments, so that a call needs only one id in the digest.
const ARGUMENTS_SUFFIX: &str = ".args";

#[derive(Clone, Copy)]
pub struct Original<'a> {
    pub transcript: &'a Transcript,
    pub item: ItemIndex,
    /// A former id can stand for several results that differ in their unread text, so it gives none of that.
    is_by_former_id: bool,
}

#[derive(Default)]
struct Page {
    text: Text,
    images: Vec<RecalledImage>,
}

impl<'a> Original<'a> {
    pub fn new(transcript: &'a Transcript, item: ItemIndex) -> Self {
        Self { transcript, item, is_by_former_id: false }
    }

    pub fn find(transcript: &'a Transcript, id: &str) -> Option<Self> {
        let wanted = RecallId::parse(id)?;
        let items = || (ItemIndex(0)..transcript.end()).each();
        let item = items().rfind(|&item| RecallId::of(transcript, item) == wanted);
        let item = item.or_else(|| items().rfind(|&item| wanted.was_ever_of(transcript, item)))?;
        let found = Self { transcript, item, is_by_former_id: RecallId::of(transcript, item) != wanted };
        Some(found.call().filter(|_| id.contains(ARGUMENTS_SUFFIX)).unwrap_or(found))
    }

    pub fn part(self) -> &'a Part {
        self.transcript.part(self.item)
    }

    /// If this is a result, its call.
    pub fn call(self) -> Option<Self> {
        self.partner().filter(|_| self.part().kind == PartKind::Result)
    }

    /// If this is a call, its result.
    pub fn result(self) -> Option<Self> {
        self.partner().filter(|_| self.part().kind == PartKind::Call)
    }

    fn partner(self) -> Option<Self> {
        Some(Self { item: self.transcript.items[self.item].partner?, ..self })
    }

    /// What the model must ask for to get this.
    pub fn id(self) -> String {
        match self.result() {
            Some(result) => format!("{}{ARGUMENTS_SUFFIX}", RecallId::of(self.transcript, result.item)),
            None => RecallId::of(self.transcript, self.item).to_string(),
        }
    }

    pub fn text(self) -> Text {
        let part = self.part();
        match part.kind {
            PartKind::Call => part.tool.arguments_text(),
            _ if self.is_by_former_id => part.text.clone(),
            _ => part.text_with_unread(),
        }
    }

    /// Differs wherever `text` does.
    pub fn text_hash(self) -> u64 {
        let part = self.part();
        // A call's hash is the same however its arguments are spelt, but its text is not.
        part.tool.spelling ^ if self.is_by_former_id { part.hash } else { part.hash_with_unread() }
    }

    pub fn page(self, number: usize, bound: MaxTokens) -> RecallResult {
        let mut pages = text_pages(&self.text(), bound);
        self.add_media(&mut pages, bound);
        answer(pages, number, self.copies())
    }

    pub fn page_of_lines(self, lines: RangeInclusive<usize>, number: usize, bound: MaxTokens) -> RecallResult {
        let text = self.text();
        let bytes_of = |count: usize| text.split_inclusive('\n').take(count).map(str::len).sum::<usize>();
        let range = bytes_of(lines.start() - 1)..bytes_of(*lines.end());
        if range.is_empty() {
            let count = text.lines().count();
            return RecallResult::not_found(&format!("There is no such line. The text of that id has {count} lines."));
        }
        answer(text_pages(&text.slice(range), bound), number, self.copies())
    }

    /// This, and each earlier item that has its id.
    fn copies(self) -> impl Iterator<Item = Self> {
        let id_of = |original: Self| RecallId::of(original.transcript, original.item);
        let earlier = (ItemIndex(0)..self.item.next()).each().rev().map(move |item| Self { item, ..self });
        earlier.filter(move |&other| id_of(other) == id_of(self))
    }

    /// Puts the images and files, in order, on the first pages that have room for them.
    fn add_media(self, pages: &mut Vec<Page>, bound: MaxTokens) {
        let Some(first) = pages.first().filter(|_| !self.part().media.is_empty()) else { return };
        let (mut at, mut taken) = (0, tokens::count(&first.text));
        let mut too_large = 0;
        for (media, _) in &self.part().media {
            let size = media.size().tokens;
            if size > bound.beside_note() {
                too_large += 1;
                continue;
            }
            while pages[at].images.len() == MEDIA_PER_PAGE || taken + size > bound.beside_note() {
                at += 1;
                if at == pages.len() {
                    pages.push(Page::default());
                }
                taken = tokens::count(&pages[at].text);
            }
            pages[at].images.push(RecalledImage::of(media));
            taken += size;
        }
        if too_large > 0 {
            pages.retain(|page| !page.text.is_empty() || !page.images.is_empty());
            let text = format!("[{too_large} attached cannot be shown: too large for the room that is left.]");
            pages.push(Page { text: text.as_str().into(), images: Vec::new() });
        }
    }
}

fn answer<'a>(mut pages: Vec<Page>, number: usize, originals: impl Iterator<Item = Original<'a>>) -> RecallResult {
    let count = pages.len();
    if number > count {
        return RecallResult::past_the_end(count);
    }
    let Page { text, images } = pages.swap_remove(number - 1);
    RecallResult::page(text, images, number, count).taken_from(originals)
}

/// Never none: an empty text has one page.
fn text_pages(text: &Text, bound: MaxTokens) -> Vec<Page> {
    let (mut pages, mut start) = (Vec::new(), 0);
    while start < text.len() || pages.is_empty() {
        let range = page_from(text, start, bound);
        start = range.end;
        pages.push(Page { text: text.slice(range), images: Vec::new() });
    }
    pages
}

/// The number of the page that holds the byte at `offset`.
pub fn page_holding(text: &str, offset: usize, bound: MaxTokens) -> usize {
    let (mut number, mut page) = (1, page_from(text, 0, bound));
    while page.end <= offset && page.end < text.len() {
        (number, page) = (number + 1, page_from(text, page.end, bound));
    }
    number
}

/// A page ends at a line break where one is near, and never inside a character.
fn page_from(text: &str, start: usize, bound: MaxTokens) -> Range<usize> {
    let most_tokens = bound.beside_note().min(PAGE_TOKENS);
    let mut bytes = PAGE_BYTES.min(most_tokens * tokens::BYTES_PER_TOKEN).min(text.len() - start);
    loop {
        // Only the rest is looked at: in a row of flags, finding a boundary means counting back to the row's start.
        let mut end = start + cut_before(&text[start..], bytes);
        if end == start {
            // A pile of combining marks can be larger than a small page.
            end = (start..=start + bytes).rfind(|&at| text.is_char_boundary(at)).unwrap_or(start);
        }
        let line_end = text[start..end].rfind('\n').filter(|&at| end < text.len() && at > (end - start) * 7 / 8);
        end = line_end.map_or(end, |at| start + at + 1);
        if tokens::count(&text[start..end]) <= most_tokens {
            return start..end;
        }
        bytes = bytes / 4 * 3;
    }
}

/// One page of a text that is not itself an original.
pub fn paged<'a>(
    text: &Text,
    number: usize,
    bound: MaxTokens,
    originals: impl Iterator<Item = Original<'a>>,
) -> RecallResult {
    answer(text_pages(text, bound), number, originals)
}
