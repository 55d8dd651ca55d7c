//! The open items of a to-do list that is built one call at a time. No single call shows them all.

use std::rc::Rc;

use crate::conventions::todos::TodoChange;
use crate::digest::chapter::Chapter;
use crate::digest::line::{Line, Topic};
use crate::digest::quote::{Quote, QuoteKind, Source};
use crate::text::one_line;
use crate::tokens;

const SOURCE: &str = "the items still open at this point";
const NONE_OPEN: &str = "none";
const SUBJECT_BYTES: usize = 200;
/// The oldest give way to more than this.
const MOST_ITEMS: usize = 200;

#[derive(Default)]
pub struct OpenItems {
    /// Each as `#3 Move the stock`.
    items: Vec<String>,
    /// As the earlier chapters left them.
    before: Vec<String>,
}

impl OpenItems {
    pub fn after(earlier: &[Rc<Chapter>]) -> Self {
        let quotes = earlier.iter().flat_map(|chapter| &chapter.content.lines).filter_map(Line::as_quote);
        let list = quotes.rev().find(|quote| quote.kind == QuoteKind::Todo && &*quote.source.name == SOURCE);
        let items: Vec<String> =
            list.iter().flat_map(|it| it.body.lines()).filter(|it| *it != NONE_OPEN).map(String::from).collect();
        Self { before: items.clone(), items }
    }

    pub fn apply(&mut self, change: TodoChange) {
        match change {
            TodoChange::Add { id, subject } => {
                self.apply(TodoChange::Close { id: id.clone() });
                self.items.push(format!("#{id} {}", one_line(subject, SUBJECT_BYTES)));
                self.items.drain(..self.items.len().saturating_sub(MOST_ITEMS));
            }
            TodoChange::Close { id } => self.items.retain(|item| !item.starts_with(&format!("#{id} "))),
            TodoChange::Clear => self.items.clear(),
            TodoChange::None => {}
        }
    }

    /// `None` if they are as they were.
    pub fn line(&self) -> Option<Line> {
        let list = if self.items.is_empty() { NONE_OPEN.into() } else { self.items.join("\n") };
        let quote = Quote::new(QuoteKind::Todo, Source::named(SOURCE), list.as_str().into());
        (self.items != self.before).then(|| Line::quote(Topic::Governing, quote, tokens::count(&list), None))
    }
}
