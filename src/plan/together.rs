//! What a provider wants to find together or in place, beyond a call and its result. `docs/validity.md` has the rules.

use std::ops::Range;

use rustc_hash::FxHashSet;
use typed_index_collections::TiVec;

use super::Planner;
use super::draft::{Action, Draft};
use super::edits::EditKind;
use super::layout::Place;
use super::priority::Priority;
use super::situation::Situation;
use crate::transcript::{IndexRange, ItemIndex, MessageIndex, Role, Sources, Transcript};

/// The newest compaction block stays, since it is all that the model has of what came before. Older ones are spent.
pub fn rank_compactions(situation: &Situation, priorities: &mut TiVec<Place, Priority>) {
    let Situation { transcript, layout, .. } = *situation;
    if !transcript.has_compaction {
        return;
    }
    let mut newest = None;
    for (place, entry) in layout.entries.iter_enumerated().rev() {
        let message = transcript.items[entry.item].message;
        if transcript.messages[message].links.compaction.is_none() {
            continue;
        }
        if *newest.get_or_insert(message) == message {
            priorities[place] = Priority::Essential;
        } else if entry.role == Role::Model && !transcript.messages[message].is_pinned {
            priorities[place] = Priority::Ordinary;
        }
    }
}

/// A program that is still running may be replayed from its calls' results, so only a limit takes those.
pub fn rank_running_programs(situation: &Situation, priorities: &mut TiVec<Place, Priority>) {
    let Situation { transcript, boundary, .. } = *situation;
    for (step, program) in steps_of_programs(situation) {
        let has_ended = transcript.items[program].partner.is_some_and(|result| result < boundary.item);
        if !has_ended && program >= boundary.ask.start {
            priorities[step].iter_mut().for_each(|priority| *priority = Priority::Protected.max(*priority));
        }
    }
}

/// Each step that holds a program or one of its calls, with that program.
fn steps_of_programs(&Situation { transcript, layout, .. }: &Situation) -> Vec<(Range<Place>, ItemIndex)> {
    let mut steps = Vec::new();
    if transcript.program_calls.is_empty() {
        return steps;
    }
    let mut programs = FxHashSet::default();
    for step in layout.steps() {
        for program in layout.entries[step.clone()].iter().flat_map(|entry| transcript.programs_of(entry.item)) {
            steps.push((step.clone(), program));
            if programs.insert(program) {
                steps.push((layout.places_of(transcript.step_items(transcript.items[program].step)), program));
            }
        }
    }
    steps
}

impl Draft<'_> {
    /// A program and its calls stay or go as one. Says whether any fold was taken back for that.
    pub(super) fn keep_programs_whole(&mut self) -> bool {
        let (folded, kept): (Vec<_>, Vec<_>) = steps_of_programs(&self.situation)
            .into_iter()
            .filter(|(step, _)| !step.is_empty())
            .partition(|(step, _)| self.actions[step.start].is_fold());
        let kept: FxHashSet<_> = kept.into_iter().map(|(_, program)| program).collect();
        let mut has_changed = false;
        for (step, _) in folded.into_iter().filter(|(_, program)| kept.contains(program)) {
            self.actions[step].fill(Action::Keep);
            has_changed = true;
        }
        has_changed
    }

    /// Where roles must alternate, an input that follows other kept steps keeps the answer that stood before it.
    /// The first input needs none, since the digest is joined to it.
    pub(super) fn keep_answers_before_inputs(&mut self) {
        let Situation { settings, layout, .. } = self.situation;
        if !settings.alternates_roles {
            return;
        }
        let ends_with_model = |step: &Range<Place>| layout.entries[Place(step.end.0 - 1)].role == Role::Model;
        let mut awaits_answer = false;
        let mut folded_answer = None;
        for step in layout.steps().filter(|step| layout.entries[step.start].role != Role::System) {
            if self.actions[step.start].is_fold() {
                folded_answer = ends_with_model(&step).then_some(step);
                continue;
            }
            let is_input = matches!(layout.entries[step.start].role, Role::User | Role::Notice);
            if let Some(answer) = folded_answer.take().filter(|_| is_input && awaits_answer) {
                self.actions[answer].fill(Action::Keep);
            }
            awaits_answer = !ends_with_model(&step);
        }
    }
}

impl Planner {
    /// The messages whose sources are no longer sent as and where they were, in order, with those sources.
    pub fn moved_sources(&self, transcript: &Transcript) -> Vec<(MessageIndex, Sources)> {
        let compaction = self.compaction_steps(transcript).last().map(|&step| transcript.step_items(step).start);
        let is_moved = |item: ItemIndex| {
            self.causes.get(item).is_some_and(|cause| {
                cause.is_some_and(|cause| cause.kind != EditKind::Strip)
                    || compaction.is_some_and(|compaction| item < compaction)
            })
        };
        let mut moved = Vec::new();
        for &(first, sources) in &transcript.sources {
            if transcript.items_of_message(first).each().any(is_moved) {
                moved.push((transcript.items[first].message, sources));
            }
        }
        moved
    }
}
