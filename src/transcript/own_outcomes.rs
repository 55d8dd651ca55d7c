//! The lines that the caller's `outcome` functions give for results.

use std::rc::Rc;

use super::{ItemIndex, PartKind, Transcript};
use crate::text::one_line;

/// As long as a result that stands whole in its line.
const MOST_BYTES: usize = 300;

/// Gives the caller's line for the result at an item, if it has one.
pub type AskOutcome<'a> = &'a dyn Fn(&Transcript, ItemIndex) -> Option<String>;

impl Transcript {
    /// On one line, and harmless.
    pub fn own_outcome(&self, item: ItemIndex) -> Option<&str> {
        let found = self.own_outcomes.binary_search_by_key(&item, |&(item, _)| item).ok()?;
        Some(&self.own_outcomes[found].1)
    }

    /// Items must be asked about in order.
    pub(super) fn ask_for_outcome(&mut self, item: ItemIndex, ask: AskOutcome) -> Option<Rc<str>> {
        let answer = (self.items[item].kind == PartKind::Result).then(|| ask(self, item))??;
        let line = Rc::<str>::from(one_line(&answer, MOST_BYTES));
        self.own_outcomes.push((item, line.clone()));
        Some(line)
    }
}
