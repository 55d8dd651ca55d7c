//! Stage 4: deepens a draft until the request is well within its limits, giving up the cheapest things first.

use rustc_hash::FxHashSet;

use super::clip::clip_fresh;
use super::digest_budget::DigestBudget;
use super::draft::{Action, Draft};
use super::priority::Priority;
use super::situation::Situation;
use super::ties::Folds;
use crate::transcript::{IndexRange, Role, Size};

pub fn fit_within_limits(draft: &mut Draft) {
    let Situation { room, policy, .. } = draft.situation;
    let digest = largest_digest(draft);
    // The entries must come under `limit`. What is protected comes before all but the digest's least share.
    let (least_digest_share, _) = policy.digest_limit_shares;
    let limit = room.hard - digest.zip(room.hard.scaled(least_digest_share), usize::min);
    // Coming under `target` keeps the next batch from being due at once.
    let target = room.soft.scaled(policy.forced_target_share) - digest;

    release_what_cannot_fit(draft);
    clip_fresh(draft, digest.zip(room.hard.scaled(policy.digest_reserve_share), usize::min));
    evict_oldest(draft, Evictable::Media, Priority::Plan, target);
    for highest in [Priority::Ordinary, Priority::Recalled] {
        if draft.size().exceeds(target) {
            draft.fold_old(highest);
        }
    }
    fold_oldest(draft, Priority::Recalled, target);
    evict_oldest(draft, Evictable::AnyResult, Priority::Recalled, target);

    // These go only when the limit itself demands it.
    for highest in [Priority::Plan, Priority::Protected] {
        if draft.size().exceeds(limit) {
            evict_oldest(draft, Evictable::Media, highest, target);
            fold_oldest(draft, highest, target);
            evict_oldest(draft, Evictable::AnyResult, highest, limit);
        }
    }
}

/// About how large the digest would be if everything were folded.
fn largest_digest(draft: &Draft) -> Size {
    let layout = draft.situation.layout;
    let tokens = layout.digest.size().tokens + layout.tokens_of_next_chapter();
    Size::of_text_with(tokens.min(DigestBudget::new(&draft.situation).most_tokens))
}

/// When what should stay cannot fit, only the last step and the last message of the ask still must.
fn release_what_cannot_fit(draft: &mut Draft) {
    let Situation { past, room, layout, .. } = draft.situation;
    let ask = &past.boundary.ask;
    if !draft.immovable_size().exceeds(room.exact) {
        return;
    }
    let last_step = layout.entries.iter().rfind(|entry| entry.role != Role::System).map(|entry| entry.step);
    let last_step_of_ask = ask.each().next_back().map(|item| past.item(item).step);
    for (place, entry) in layout.entries.iter_enumerated() {
        let is_fresh_or_ask = draft.priorities[place] == Priority::Fresh || ask.contains(&entry.item);
        if is_fresh_or_ask && ![last_step, last_step_of_ask].contains(&Some(entry.step)) {
            draft.priorities[place] = Priority::Ordinary;
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Evictable {
    /// Images and files, and only while there are too many images or bytes.
    Media,
    /// This reaches the results in a step that stays for the sake of another.
    AnyResult,
}

/// Evicts entries whose priority is `highest` or lower, oldest first, until the draft is within `target`.
fn evict_oldest(draft: &mut Draft, evictable: Evictable, highest: Priority, mut target: Size) {
    if evictable == Evictable::Media {
        target.tokens = usize::MAX;
    }
    let mut size = draft.size();
    for (place, entry) in draft.entries().iter_enumerated() {
        let is_evictable = evictable == Evictable::AnyResult || !draft.situation.part(place).media.is_empty();
        let may_go = is_evictable && draft.keeps(place) && draft.priorities[place] <= highest;
        let frees_images = size.images > target.images && entry.size.images > 0 && entry.is_rewritable;
        let frees_volume = size.exceeds_in_volume(target) && entry.is_worth_evicting();
        if may_go && (frees_images || frees_volume) {
            draft.actions[place] = Action::Evict;
            size = size - entry.size + draft.size_after(place);
        }
    }
}

/// Folds steps whose priority is `highest` or lower, oldest first and however recent, until the draft is within `target`.
fn fold_oldest(draft: &mut Draft, highest: Priority, target: Size) {
    let Situation { layout, ties, .. } = draft.situation;
    let may_go = Folds::among(&draft.situation, |step| draft.priority_of(step) <= highest);
    let mut size = draft.size();
    let mut chosen_groups = FxHashSet::default();
    draft.folds = Folds::among(&draft.situation, |step| {
        let freed: Size = step.each().map(|place| draft.size_after(place)).sum();
        let helps = size.exceeds_in_volume(target) || (size.images > target.images && freed.images > 0);
        let group = ties.group(layout.entries[step.start].step);
        let goes = may_go.has(step.start) && (helps || chosen_groups.contains(&group));
        if goes {
            size -= freed;
            chosen_groups.insert(group);
        }
        goes || draft.folds.has(step.start)
    });
}
