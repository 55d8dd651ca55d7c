//! The lines that the caller's `outcome` functions give for results.

use std::rc::Rc;

use super::{ItemIndex, PartKind, Transcript};
use crate::text::one_line;

/// As long as a result that stands whole in its line.
const MOST_BYTES: usize = 300;

/// Asks the caller about the result at an item. It gives `None` if the result's tool has no `outcome` function.
pub type AskOutcome<'a> = &'a dyn Fn(&Transcript, ItemIndex) -> Option<OwnOutcome>;

/// A function's answer. It has no line where ours is to stand.
#[derive(Debug, Clone, PartialEq)]
pub struct OwnOutcome(Option<Rc<str>>);

impl OwnOutcome {
    pub fn new(answer: Option<&str>) -> Self {
        Self(answer.map(|answer| one_line(answer, MOST_BYTES).into()))
    }
}

impl Transcript {
    /// On one line, and harmless.
    pub fn own_outcome(&self, item: ItemIndex) -> Option<&str> {
        let found = self.own_outcomes.binary_search_by_key(&item, |&(item, _)| item).ok()?;
        self.own_outcomes[found].1.0.as_deref()
    }

    /// Items must be asked about in order.
    pub(super) fn ask_for_outcome(&mut self, item: ItemIndex, ask: AskOutcome) -> Option<Rc<str>> {
        let outcome = (self.items[item].kind == PartKind::Result).then(|| ask(self, item))??;
        self.own_outcomes.push((item, outcome.clone()));
        outcome.0
    }

    /// Whether `ask` gives the answers that were given before.
    pub(super) fn has_outcomes_of(&self, ask: AskOutcome) -> bool {
        self.own_outcomes.iter().all(|(item, known)| ask(self, *item).as_ref() == Some(known))
    }
}
