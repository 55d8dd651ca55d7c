//! When to ask a model for a note, and which note enters with a fold.
//!
//! The asking is decided without a look at any note, and a note is first read by a fold that is due.
//! So a note that arrives before its fold changes nothing that has been sent.

use super::Planner;
use super::decide::{is_too_soon, least_saving};
use super::digest_budget::DigestBudget;
use super::draft::Draft;
use super::past::Past;
use super::situation::Situation;
use super::timing::{self, Terms};
use crate::digest::{self, ASKING_SIZE, Asking, Originals};
use crate::transcript::{ItemIndex, PartKind, Role, Transcript};
use crate::value::Text;

/// The growth of a request is judged by this many before it.
const REQUESTS_AVERAGED: usize = 6;
/// A shorter result mostly stands whole in its line of the digest.
const SMALLEST_LISTED_TOKENS: usize = 150;

/// Boundaries, by their index.
#[derive(Debug, Clone, Default)]
pub struct NoteSchedule {
    /// Where a note was asked for, oldest first.
    asked_at: Vec<usize>,
    last_fold_at: usize,
    fold_before_at: usize,
}

/// The notes that a plan has asked for, each by the index of its boundary.
pub struct Asked<'a> {
    /// Those for the folds of earlier requests.
    pub past: &'a [usize],
    /// Those for a fold that this request makes.
    pub due: &'a [usize],
    /// The one for the next fold.
    pub open: Option<usize>,
}

impl NoteSchedule {
    /// Whether to ask at this boundary, where `draft` has just been turned down.
    pub fn wants_note(&self, draft: &Draft, first_new: ItemIndex) -> bool {
        let situation = &draft.situation;
        let Situation { past, settings, policy, .. } = *situation;
        if !situation.anchor.allows_folding() || !can_ask(situation) {
            return false;
        }
        let seen_until = self.asked_at.last().map_or(past.head_end(), |&last| past.earlier_boundaries()[last].item);
        let unseen_tokens = past.tokens_since(seen_until);
        let least_unseen = settings.least_unnoted_tokens.min(most_kept_by_a_fold(situation));
        if unseen_tokens < least_unseen || unseen_tokens < situation.in_proportion(policy.least_cheap_saving_tokens) {
            return false;
        }
        // Nothing announces a pause, and the fold after one keeps little. So much work is never left without a note.
        if unseen_tokens >= policy.most_unnoted_tokens || is_losing_user_words(situation) {
            return true;
        }
        // A second note for one fold is worth its price only if the fold would take work that the first did not see.
        let first_recent = draft.entries().get(draft.recent_start).map_or(past.boundary.item, |entry| entry.item);
        let is_covered = self.open().is_some() && first_recent <= seen_until;
        !is_covered && is_fold_near(draft, first_new)
    }

    pub fn ask_at(&mut self, boundary: usize) {
        self.asked_at.push(boundary);
    }

    pub fn fold_at(&mut self, boundary: usize) {
        if boundary != self.last_fold_at {
            self.fold_before_at = std::mem::replace(&mut self.last_fold_at, boundary);
        }
    }

    /// The note for a fold at this boundary: the newest since the last fold. Its writer saw all that earlier ones did.
    pub fn note_for<'a>(&self, past: Past<'a>) -> Option<&'a Text> {
        let notes = past.earlier_boundaries()[self.last_fold_at..].iter().filter_map(|it| it.note.as_ref());
        notes.rev().find(|note| !digest::is_blank_note(note))
    }

    fn open(&self) -> Option<usize> {
        self.asked_at.last().copied().filter(|&last| last >= self.last_fold_at)
    }
}

/// Whether the asking can be added to this request. A fold waits for each note, so none is planned that cannot be had.
fn can_ask(situation: &Situation) -> bool {
    let Situation { past, settings, room, .. } = *situation;
    let has_room = !(situation.size() + ASKING_SIZE).exceeds_in_volume(room.hard);
    // Where roles must alternate, the asking can only join a user turn.
    let ends_with_user = past.last_message().is_some_and(|last| last.role == Role::User);
    has_room && can_be_repeated(situation) && (ends_with_user || !settings.alternates_roles)
}

/// Whether the request can be sent a second time, with no effect and from the cache. A slow chat is cold every time, so
/// the user's own words are worth a note at the full price.
fn can_be_repeated(situation: &Situation) -> bool {
    let is_affordable = !situation.is_cold() || is_losing_user_words(situation);
    situation.awaits_reply() && is_affordable && !situation.past.sets_provider_to_work()
}

fn is_losing_user_words(situation: &Situation) -> bool {
    DigestBudget::new(situation).is_losing_user_words(&situation.layout.digest)
}

/// Whether a limit or the rent will bring a fold about within the next few requests, if the work goes on as it has.
fn is_fold_near(draft: &Draft, first_new: ItemIndex) -> bool {
    let situation = &draft.situation;
    let Situation { past, settings, policy, room, .. } = *situation;
    let earlier = past.earlier_boundaries().get(past.request.saturating_sub(REQUESTS_AVERAGED));
    let growth = earlier.map_or(0, |it| past.tokens_since(it.item)) / past.request.clamp(1, REQUESTS_AVERAGED);
    // What comes between the note and its fold must be recent enough to stay.
    let kept_tokens = settings.ask_work_tokens.min(most_kept_by_a_fold(situation));
    let requests = (kept_tokens / growth.max(1)).clamp(1, policy.note_lead_requests);
    let tokens_ahead = growth * requests;

    let reach = tokens_ahead + growth + ASKING_SIZE.tokens;
    if situation.size().tokens + reach > room.soft.tokens || timing::nears_dearer_tier(situation, reach) {
        return true;
    }
    let terms = Terms::of(draft);
    terms.saving + tokens_ahead as f64 >= least_saving(situation, terms.leaves_tier)
        && !is_too_soon(situation, tokens_ahead)
        && timing::will_have_paid(draft, terms, first_new, requests as f64, growth as f64)
}

/// About the most recent work that a small limit lets stay.
fn most_kept_by_a_fold(situation: &Situation) -> usize {
    situation.room.soft.tokens / 4
}

impl Planner {
    pub fn notes_asked(&self) -> Asked<'_> {
        let NoteSchedule { asked_at, last_fold_at, fold_before_at } = &self.note_schedule;
        let before = |fold: usize| asked_at.partition_point(|&asked| asked < fold);
        let folds_now = last_fold_at + 1 == self.boundaries_passed;
        let first_due = before(if folds_now { *fold_before_at } else { *last_fold_at });
        Asked {
            past: &asked_at[..first_due],
            due: &asked_at[first_due..before(*last_fold_at)],
            open: self.note_schedule.open(),
        }
    }

    /// The message that asks for the open note, unless this request is a bad one to add it to.
    pub fn asking_message(&self, transcript: &Transcript) -> Option<String> {
        let current = self.boundaries_passed.checked_sub(1)?;
        let situation = self.situation(Past::at(transcript, current));
        // Beside a request that is not in the cache, the writer would pay for all of it a second time.
        if self.break_at(current).is_some() || !can_be_repeated(&situation) {
            return None;
        }
        let can_recall = matches!(situation.originals, Originals::Recalled(_));
        let results = self.layout.entries.iter().filter(|entry| {
            let is_result = transcript.part(entry.item).kind == PartKind::Result;
            can_recall && is_result && !entry.is_more_than_work && entry.size.tokens >= SMALLEST_LISTED_TOKENS
        });
        let room = self.room.exact - situation.size();
        let asking = Asking {
            transcript,
            results: results.map(|entry| entry.item).collect(),
            note_tokens: DigestBudget::new(&situation).note_tokens(),
            is_losing_user_words: is_losing_user_words(&situation),
            room,
        };
        (!ASKING_SIZE.exceeds_in_volume(room)).then(|| asking.message())
    }
}
