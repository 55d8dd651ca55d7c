//! Which steps a provider wants to find together. `docs/validity.md` has its rules.
//!
//! There are two kinds of tie. A *group* stays or goes whole: a call with its late results, a program with its calls.
//! And two steps that *clash* may meet in a request only if they met in the history, so one between them must stay.
//! Every change to the set of steps that are sent goes through `Ties::close`, and so leaves the request valid.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};
use typed_index_collections::TiVec;

use super::layout::Place;
use super::past::Past;
use super::situation::Situation;
use crate::transcript::{IndexRange, Item, ItemIndex, PartKind, Role, StepIndex};

/// The ties among the items that have been admitted.
#[derive(Debug, Clone, Default)]
pub struct Ties {
    /// An earlier step of the same group, for each step that has one.
    earlier: FxHashMap<StepIndex, StepIndex>,
    /// The calls from which more is yet to come.
    pub running: FxHashMap<ItemIndex, Running>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Running {
    /// An async tool, whose last result said that it has not ended.
    Tool,
    Program,
}

/// A step that a request could hold.
pub struct Candidate {
    pub step: StepIndex,
    pub is_sent: bool,
}

impl Ties {
    /// Records a new item's ties, and gives the earlier items that it is tied to.
    pub fn admit(&mut self, past: Past, item: ItemIndex) -> Vec<ItemIndex> {
        let Item { step, partner, .. } = past.item(item);
        let call = partner.filter(|&call| call < item);
        if let Some(call) = call {
            self.running.remove(&call);
            self.running.extend(past.part(item).tool.is_running.then_some((call, Running::Tool)));
        }
        let unanswered = past.programs_of(item).filter(|&program| past.item(program).partner.is_none());
        self.running.extend(unanswered.map(|program| (program, Running::Program)));

        let tied: Vec<_> = past.programs_of(item).chain(call).filter(|&it| past.item(it).step < step).collect();
        for &other in &tied {
            let (own, others) = (self.group(step), self.group(past.item(other).step));
            if own != others {
                self.earlier.insert(own.max(others), own.min(others));
            }
        }
        tied
    }

    /// The first step of the step's group.
    pub fn group(&self, mut step: StepIndex) -> StepIndex {
        while let Some(&earlier) = self.earlier.get(&step) {
            step = earlier;
        }
        step
    }

    /// Also sends all that those which are sent need. `steps` are in order, and would make a valid request together.
    pub fn close(&self, steps: &mut [Candidate], past: Past, alternates_roles: bool) {
        loop {
            if !self.earlier.is_empty() {
                let sent: FxHashSet<_> = steps.iter().filter(|it| it.is_sent).map(|it| self.group(it.step)).collect();
                steps.iter_mut().for_each(|it| it.is_sent = sent.contains(&self.group(it.step)));
            }
            let turns = |first: &Turn, second: &Turn| first.clash_with(second, alternates_roles);
            let mut separators = find_separators(steps, |step| Turn::of(past, step, false), turns);
            separators.extend(find_separators(steps, |step| Turn::of(past, step, true), Turn::clash_of_updates));
            if separators.is_empty() {
                return;
            }
            // A separator can have ties of its own.
            separators.into_iter().for_each(|index| steps[index].is_sent = true);
        }
    }
}

/// Which of two steps that clash keeps its neighbour.
enum Side {
    First,
    Second,
}

/// The steps that would keep apart each two neighbours that clash. A step with no `turn` is passed over.
fn find_separators(
    steps: &[Candidate],
    turn: impl Fn(StepIndex) -> Option<Turn>,
    clash: impl Fn(&Turn, &Turn) -> Option<Side>,
) -> Vec<usize> {
    let mut separators = Vec::new();
    let mut last_sent: Option<(usize, Turn)> = None;
    for (index, candidate) in steps.iter().enumerate().filter(|(_, it)| it.is_sent) {
        let Some(second) = turn(candidate.step) else { continue };
        if let Some((last, first)) = last_sent.replace((index, second)) {
            let mut between = (last + 1..index).filter(|&index| turn(steps[index].step).is_some());
            separators.extend(clash(&first, &second).and_then(|side| match side {
                Side::First => between.next(),
                Side::Second => between.next_back(),
            }));
        }
    }
    separators
}

/// What a step's neighbours meet: the first and the last of its items that take a turn.
#[derive(Clone, Copy)]
struct Turn {
    opens: Edge,
    ends: Edge,
    /// It is a reply that calls no tool.
    is_answer: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Edge {
    Input,
    Reply,
    Result,
    Update,
}

impl Turn {
    fn of(past: Past, step: StepIndex, sees_updates: bool) -> Option<Self> {
        let (mut turn, mut has_tools) = (None, false);
        for item @ Item { role, kind, update, .. } in past.step_items(step).each().map(|item| past.item(item)) {
            let own = match role {
                _ if !item.takes_turn() => None,
                Role::Model => Some(Edge::Reply),
                _ if role == Role::Tool || kind == PartKind::Result => Some(Edge::Result),
                _ => Some(Edge::Input),
            };
            let update = update.filter(|_| sees_updates);
            let Some(opens) = update.map(|_| Edge::Update).or(own) else { continue };
            let ends = own.filter(|_| update.is_none_or(|update| !update.is_alone)).unwrap_or(opens);
            has_tools |= matches!(kind, PartKind::Call | PartKind::Result);
            let opens = turn.map_or(opens, |turn: Self| turn.opens);
            turn = Some(Self { opens, ends, is_answer: ends == Edge::Reply && !has_tools });
        }
        turn
    }

    /// Two of the model's turns may not meet. Where roles must alternate, an input must follow an answer.
    fn clash_with(&self, next: &Self, alternates_roles: bool) -> Option<Side> {
        match next.opens {
            Edge::Reply if self.ends == Edge::Reply => Some(Side::First),
            Edge::Input if alternates_roles && !self.is_answer => Some(Side::Second),
            _ => None,
        }
    }

    /// Two updates may not meet. What stands before one is mostly an answer, which no model takes for an open order.
    fn clash_of_updates(&self, next: &Self) -> Option<Side> {
        (self.ends == Edge::Update && next.opens == Edge::Update).then_some(Side::Second)
    }
}

/// The entries that a batch folds. They are whole steps, and no step that stays needs any of them.
#[derive(Default)]
pub struct Folds(TiVec<Place, bool>);

impl Folds {
    /// As many as can go of the steps that are `wanted`. It is asked about each step of the layout, in order.
    pub fn among(situation: &Situation, mut wanted: impl FnMut(Range<Place>) -> bool) -> Self {
        let Situation { past, settings, layout, ties, .. } = *situation;
        let candidate =
            |step: Range<Place>| Candidate { step: layout.entries[step.start].step, is_sent: !wanted(step) };
        let mut steps: Vec<_> = layout.steps().map(candidate).collect();
        if steps.iter().all(|step| step.is_sent) {
            return Self::default();
        }
        ties.close(&mut steps, past, settings.alternates_roles);
        Self(layout.steps().zip(steps).flat_map(|(places, step)| places.each().map(move |_| !step.is_sent)).collect())
    }

    pub fn has(&self, place: Place) -> bool {
        self.0.get(place) == Some(&true)
    }

    pub fn last(&self) -> Option<Place> {
        self.0.rposition(|&is_folded| is_folded)
    }
}
