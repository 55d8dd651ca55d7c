//! Which steps a provider wants to find together.
//!
//! - No provider takes a call without its results, or a result without its call.
//! - Claude takes an async tool's result marked `running` first, and its outcome later.
//! - A call that a program made names that program.
//! - Gemini and Converse refuse one reply directly after another.
//! - OpenAI refuses one `configuration_update` directly after another.
//! - Mistral refuses a user turn after a result, and many chat templates refuse two user turns in a row.
//!
//! There are two kinds of tie. A *group* stays or goes whole: a call with its late results, a program with its calls.
//! And two steps that *clash* may meet in a request only if they met in the history, so one between them must stay.
//! Two replies clash, two updates, and where roles must alternate an input with anything but an answer before it.
//! Every change to the set of steps that are sent takes whole groups and adds the `separators`, and so leaves
//! the request valid.

use std::iter::successors;
use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};
use typed_index_collections::TiVec;

use super::entry::Entry;
use super::layout::{Layout, Place};
use super::past::Past;
use super::situation::Situation;
use crate::transcript::{IndexRange, Item, ItemIndex, PartKind, Role, StepIndex};

/// The ties among the items that have been admitted.
#[derive(Debug, Clone, Default)]
pub struct Ties {
    /// For each step of a group but the first, an earlier one.
    earlier: FxHashMap<StepIndex, StepIndex>,
    /// Each group as a ring: for each of its steps, the next.
    ring: FxHashMap<StepIndex, StepIndex>,
    /// The calls whose last result said that their async tool has not ended.
    pub running_tools: FxHashSet<ItemIndex>,
    /// The programs that have made a call, and have no result yet.
    pub running_programs: FxHashSet<ItemIndex>,
    pub has_updates: bool,
}

impl Ties {
    /// Records a new item's ties, and gives the items of earlier steps that it is tied to.
    pub fn admit(&mut self, past: Past, item: ItemIndex) -> Vec<ItemIndex> {
        let Item { step, partner, update, .. } = past.item(item);
        self.has_updates |= update.is_some();
        if let Some(call) = partner.filter(|&call| call < item) {
            self.running_programs.remove(&call);
            self.running_tools.remove(&call);
            self.running_tools.extend(past.part(item).tool.is_running.then_some(call));
        }
        self.running_programs.extend(past.programs_of(item).filter(|&it| past.item(it).partner.is_none()));

        let tied: Vec<_> = past.ties_of(item).collect();
        for &other in &tied {
            let [own, others] = [step, past.item(other).step].map(|step| self.group(step));
            if own != others {
                self.earlier.insert(own.max(others), own.min(others));
                // Two rings become one when two of their steps swap what comes next.
                self.ring.extend([(own, self.next(others)), (others, self.next(own))]);
            }
        }
        tied
    }

    /// The first step of the step's group.
    pub fn group(&self, step: StepIndex) -> StepIndex {
        successors(Some(step), |step| self.earlier.get(step).copied()).last().unwrap_or(step)
    }

    /// These steps and all the others of their groups, in order.
    pub fn with_groups(&self, mut steps: Vec<StepIndex>) -> Vec<StepIndex> {
        let groups: FxHashSet<_> =
            steps.iter().filter(|it| self.ring.contains_key(it)).map(|&it| self.group(it)).collect();
        for first in groups {
            steps.extend(successors(Some(first), |&step| Some(self.next(step)).filter(|&next| next != first)));
        }
        steps.sort();
        steps.dedup();
        steps
    }

    fn next(&self, step: StepIndex) -> StepIndex {
        self.ring.get(&step).copied().unwrap_or(step)
    }
}

/// The steps that are `needed`, and all that a request then needs. `among` gives those steps of a range that can be sent.
fn close<I: DoubleEndedIterator<Item = StepIndex>>(
    situation: &Situation,
    mut needed: Vec<StepIndex>,
    among: impl Fn(Range<StepIndex>) -> I,
) -> Vec<StepIndex> {
    let mut sent = Vec::new();
    while !needed.is_empty() {
        sent.append(&mut needed);
        sent = situation.ties.with_groups(sent);
        needed = separators(situation, &sent, &among);
    }
    sent
}

/// The steps that must come back to part this one from its neighbours in the layout.
pub fn separators_beside(situation: &Situation, step: StepIndex) -> Vec<StepIndex> {
    let Situation { past, layout: Layout { entries, .. }, .. } = *situation;
    let is_neighbour = |entry: &Entry| entry.step != step && ends_of(past, entry.step, Item::takes_turn).is_some();
    let (before, after) = entries.raw.split_at(entries.raw.partition_point(|entry| entry.step < step));
    let start = before.iter().rposition(is_neighbour).unwrap_or(0);
    let end = after.iter().position(is_neighbour).map_or(after.len(), |last| last + 1);
    let steps = |entries: &[Entry]| entries.iter().map(|entry| entry.step).collect::<Vec<_>>();
    let mut around = [steps(&before[start..]), vec![step], steps(&after[..end])].concat();
    around.dedup();
    separators(situation, &around, |steps| steps.each())
}

/// A step for each gap in `sent` across which two steps clash.
fn separators<I: DoubleEndedIterator<Item = StepIndex>>(
    &Situation { past, settings, ties, .. }: &Situation,
    sent: &[StepIndex],
    among: impl Fn(Range<StepIndex>) -> I,
) -> Vec<StepIndex> {
    let mut needed = Vec::new();
    let between = |last: Item, first: Item| {
        among(last.step.next()..first.step).filter(|&step| ends_of(past, step, Item::takes_turn).is_some())
    };
    for (last, first) in across_gaps(sent, |step| ends_of(past, step, Item::takes_turn)) {
        let is_input = first.role != Role::Model && first.role != Role::Tool && first.kind != PartKind::Result;
        if last.role == Role::Model && first.role == Role::Model {
            needed.extend(between(last, first).next());
        } else if settings.alternates_roles && is_input && !is_answer(past, last) {
            needed.extend(between(last, first).next_back());
        }
    }
    if ties.has_updates {
        // What stands before an update is mostly an answer, which no model takes for an open order.
        let clashes =
            |(last, first): &(Item, Item)| last.update.is_some_and(|it| it.is_alone) && first.update.is_some();
        let updates = across_gaps(sent, |step| ends_of(past, step, |it| it.takes_turn() || it.update.is_some()))
            .into_iter()
            .filter(clashes);
        needed.extend(updates.filter_map(|(last, first)| between(last, first).next_back()));
    }
    needed
}

/// The first and the last of the step's items that count.
fn ends_of(past: Past, step: StepIndex, counts: impl Fn(&Item) -> bool) -> Option<(Item, Item)> {
    let mut items = past.step_items(step).each().filter(|&item| counts(&past.item(item)));
    items.next().map(|first| (past.item(first), past.item(items.next_back().unwrap_or(first))))
}

/// The two items that meet wherever steps are left out. A step with no `ends` is passed over.
fn across_gaps(sent: &[StepIndex], ends: impl Fn(StepIndex) -> Option<(Item, Item)>) -> Vec<(Item, Item)> {
    let (mut pairs, mut from) = (Vec::new(), 0);
    while let Some(gap) = (from + 1..sent.len()).find(|&index| sent[index - 1].next() != sent[index])
        && let Some((after, (first, _))) = (gap..sent.len()).find_map(|index| Some((index, ends(sent[index])?)))
    {
        pairs.extend(sent[from..gap].iter().rev().find_map(|&step| ends(step)).map(|(_, last)| (last, first)));
        from = after;
    }
    pairs
}

/// Whether the step that ends with this item is a reply that calls no tool.
fn is_answer(past: Past, last: Item) -> bool {
    let is_tools = |item| matches!(past.item(item).kind, PartKind::Call | PartKind::Result);
    last.role == Role::Model && !past.step_items(last.step).each().any(is_tools)
}

/// The entries that a batch folds, up to the last. They are whole steps, and no step that stays needs any of them.
#[derive(Default, Clone)]
pub struct Folds(TiVec<Place, bool>);

impl Folds {
    /// As many as can go of the steps that are `wanted`. It is asked about each step of the layout, in order.
    pub fn among(situation: &Situation, mut wanted: impl FnMut(Range<Place>) -> bool) -> Self {
        let (layout, entries) = (situation.layout, &situation.layout.entries);
        let place_of = |step| entries.partition_point(|entry| entry.step < step);
        let in_layout = |steps: Range<_>| entries[place_of(steps.start)..place_of(steps.end)].iter().map(|it| it.step);
        let (mut going, mut staying) = (Vec::new(), Vec::new());
        for step in layout.steps() {
            if wanted(step.clone()) { going.push(step) } else { staying.push(entries[step.start].step) }
        }
        let mut folds = TiVec::new();
        if !going.is_empty() {
            let count = staying.len();
            let sent = close(situation, staying, in_layout);
            going.retain(|step| sent.len() == count || sent.binary_search(&entries[step.start].step).is_err());
        }
        for step in going {
            folds.resize(step.start.0, false);
            folds.resize(step.end.0, true);
        }
        Self(folds)
    }

    pub fn has(&self, place: Place) -> bool {
        self.0.get(place) == Some(&true)
    }

    pub fn last(&self) -> Option<Place> {
        self.0.last_key()
    }
}
