//! Writes hits out for the model, a page at a time.

use super::hits::Hit;
use super::passages::break_before;
use super::query::Query;
use crate::recall::original::page_holding;
use crate::recall::{MaxTokens, RecallResult};
use crate::text::{defuse, one_line};
use crate::tokens;

pub const HEADING: &str = "Quoted from earlier, best match first. Ask by id for more.";
/// The blank line before a hit, and the number of the original's page, which is worked out only if the hit is shown.
const GAP_TOKENS: usize = 6;
/// A hit is not narrowed to less.
const LEAST_BYTES: usize = 16;
/// An original that is shorter is nearly always one page.
const SHORT_ORIGINAL_BYTES: usize = 3000;

/// `bound` is the caller's, which also decides how an original is paged.
pub fn page(hits: Vec<Hit>, query: &Query, number: usize, bound: MaxTokens, page_tokens: usize) -> RecallResult {
    let room = bound.at_most(page_tokens).beside_note() - tokens::count(HEADING);
    let mut pages = vec![Vec::new()];
    for hit in hits {
        let entry = ListedHit::fitting(hit, query, room);
        if let Some(left_over) = pages.last_mut().and_then(|page| place(entry, page, room)) {
            pages.push(vec![left_over]);
        }
    }
    let Some(entries) = pages.get(number - 1) else { return RecallResult::past_the_end(pages.len()) };
    let mut text = HEADING.to_owned();
    for entry in entries {
        text += &format!("\n\n{}{}:{}", entry.label, entry.page_hint(bound), entry.quotation);
    }
    let originals = entries
        .iter()
        .flat_map(|entry| [entry.hit.source.original].into_iter().chain(entry.hit.stands_for.iter().copied()));
    RecallResult::page(text.as_str().into(), Vec::new(), number, pages.len()).taken_from(originals)
}

/// Puts the entry on the page, as one with its neighbour in the original if that is there. Gives it back if it does not fit.
fn place<'a>(entry: ListedHit<'a>, page: &mut Vec<ListedHit<'a>>, room: usize) -> Option<ListedHit<'a>> {
    let free = room.saturating_sub(page.iter().map(|entry| entry.tokens).sum());
    for placed in page.iter_mut() {
        let Some(hit) = placed.hit.joined(&entry.hit) else { continue };
        let joined = ListedHit::new(hit, &entry.hit.source.describe());
        if joined.tokens <= placed.tokens + free {
            *placed = joined;
            return None;
        }
    }
    if entry.tokens > free && !page.is_empty() {
        return Some(entry);
    }
    page.push(entry);
    None
}

struct ListedHit<'a> {
    hit: Hit<'a>,
    /// Its id, whose words it is, and its lines.
    label: String,
    quotation: String,
    tokens: usize,
}

impl<'a> ListedHit<'a> {
    /// On a small page the hit is narrowed to the side with more of the query, and at last its description is cut too.
    fn fitting(mut hit: Hit<'a>, query: &Query, room: usize) -> Self {
        let mut description = hit.source.describe();
        loop {
            let entry = Self::new(hit.clone(), &description);
            if entry.tokens <= room {
                return entry;
            }
            if description.len() > hit.bytes.len().max(LEAST_BYTES) {
                description = one_line(&description, description.len() / 2);
            } else if hit.bytes.len() > LEAST_BYTES {
                hit = better_side(&hit, query);
            } else {
                return entry;
            }
        }
    }

    fn new(hit: Hit<'a>, description: &str) -> Self {
        let label = format!("{} ({description}){}", hit.source.original.id(), lines_of(&hit));
        let quotation = quote(&hit);
        let tokens = tokens::count(&format!("{label}:{quotation}")) + GAP_TOKENS;
        Self { hit, label, quotation, tokens }
    }

    /// Line numbers do not lead to a spot inside one long line, such as a JSON result. A page number does.
    fn page_hint(&self, bound: MaxTokens) -> String {
        let (hit, text) = (&self.hit, self.hit.source.text());
        if hit.source.lists_attachments || text.len() < SHORT_ORIGINAL_BYTES || hit.raw_text().contains('\n') {
            return String::new();
        }
        match page_holding(text, hit.bytes.start, bound) {
            1 => String::new(),
            page => format!(", page {page}"),
        }
    }
}

fn better_side<'a>(hit: &Hit<'a>, query: &Query) -> Hit<'a> {
    let text = hit.raw_text();
    let cut = match break_before(text, text.len() / 3 * 2) {
        // One character as a reader sees it can be longer than the whole hit.
        0 => (1..text.len()).find(|&at| at >= text.len() / 3 && text.is_char_boundary(at)).unwrap_or(0),
        cut => cut,
    };
    let (head, tail) = hit.split(cut);
    if query.terms_in(&tail.searched_text()) > query.terms_in(&head.searched_text()) { tail } else { head }
}

/// Nothing if the hit is the whole text, or the text is one line.
fn lines_of(hit: &Hit) -> String {
    let (text, whole) = (hit.raw_text(), hit.source.text());
    if hit.source.lists_attachments || text.len() == whole.len() || !whole.trim_end().contains('\n') {
        return String::new();
    }
    let first = hit.line + text.len() - text.trim_start_matches('\n').len();
    match text.trim_start_matches('\n').trim_end().matches('\n').count() {
        0 => format!(", line {first}"),
        more => format!(", lines {first}-{}", first + more),
    }
}

/// Every line of a passage starts with `>`, so none can pass for a label, a marker of ours or a turn of the user's.
fn quote(hit: &Hit) -> String {
    // Outside JSON an escape is what the text says, and the model may need to copy it.
    let text = if hit.source.indexed.is_json { hit.searched_text() } else { hit.raw_text().into() };
    let mut quotation = String::new();
    let is_break = |c| matches!(c, '\r' | '\u{b}' | '\u{c}' | '\u{85}' | '\u{2028}' | '\u{2029}');
    for line in defuse(text.trim_start_matches('\n').trim_end()).lines() {
        quotation += if line.is_empty() { "\n>" } else { "\n> " };
        quotation.extend(line.chars().map(|c| if is_break(c) { ' ' } else { c }));
    }
    if quotation.is_empty() { " empty".into() } else { quotation }
}
