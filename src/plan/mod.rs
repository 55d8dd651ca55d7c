//! What to set aside, and when. The planner knows no format and no JS.
//!
//! It walks the boundaries in order and decides at each from what stood before it alone. So the same history always
//! gives the same request, and a longer history extends that request until the next batch.
//!
//! | Stage | File | Job |
//! |---|---|---|
//! | 1 | `admit` | Adds the items that came since the last boundary to the layout. `weigh` adds what we cannot count, and `restore` the folded steps that they need. |
//! | 2 | `propose` | Drafts a batch: all that could go. `priority` and `ties` say what may not, and `back_off` when more must stay. |
//! | 3 | `decide` | Says whether to make the batch now. `timing` weighs its price, and `tally` the session so far. |
//! | 4 | `fit` | Deepens the draft if a limit forced it. `clip` shortens new results. |
//! | 5 | `batch` | Writes the stubs and the chapter, which gives the next layout. |
//! | 6 | `anchor` | Says how much of the request the next batch will leave alone. |
//!
//! Stages 2 to 5 are one pure function, from a `Situation` to a `Decision`. It sees the history only as a `Past`.
//!
//! `policy` holds the figures that the stages are tuned by, and `limits` the bounds on a request. `notes` says when to
//! ask a model for a note. `outgoing`, `edits` and `effect` read a finished plan.

mod admit;
mod anchor;
mod back_off;
mod batch;
mod clip;
mod decide;
mod digest_budget;
mod draft;
mod edits;
mod effect;
mod entry;
mod fit;
mod layout;
mod limits;
mod notes;
mod outgoing;
mod pace;
mod past;
mod policy;
mod priority;
mod propose;
mod restore;
mod settings;
mod situation;
mod tally;
mod ties;
mod timing;
mod weigh;

use std::rc::Rc;

use anchor::Anchor;
use back_off::BackOff;
use batch::Batch;
use decide::{Decision, LastTry};
use edits::Cause;
pub use edits::{Edit, EditKind, Reason};
use effect::Break;
use layout::Layout;
use limits::Room;
pub use limits::{LimitOptions, REPLY_TOKENS};
use notes::NoteSchedule;
pub use outgoing::Piece;
use pace::Pace;
use past::Past;
pub use policy::{Preset, REREAD_TOKENS};
pub use settings::{OverheadOptions, ProtectOptions, Settings};
use situation::Situation;
use tally::Tally;
use ties::Ties;
use typed_index_collections::TiVec;

use crate::cost::{Calibration, ReportedInput};
use crate::digest::Originals;
use crate::transcript::{IndexRange, ItemIndex, Size, Transcript};

/// The plan for one history, as of the last boundary that it has passed.
#[derive(Clone)]
pub struct Planner {
    settings: Rc<Settings>,
    boundaries_passed: usize,
    /// What the request holds.
    layout: Layout,
    /// For each item seen so far, why it is not sent as it is.
    causes: TiVec<ItemIndex, Option<Cause>>,
    ties: Ties,
    /// How many of the history's own items are chapters, because the caller stored what `prune` returned.
    stored_chapters: usize,
    /// Also true of a digest that shares one text with the user's words, and so is no chapter of its own.
    opens_with_digest: bool,
    calibration: Calibration,
    /// The first item that the last reported request did not hold.
    reported_until: ItemIndex,
    room: Room,
    tally: Tally,
    back_off: BackOff,
    anchor: Anchor,
    pace: Pace,
    last_try: LastTry,
    last_break: Option<Break>,
    note_schedule: NoteSchedule,
}

impl Planner {
    pub fn new(settings: Rc<Settings>) -> Self {
        Self {
            anchor: Anchor::at_start(settings.policy),
            calibration: Calibration::assuming(settings.token_ratio),
            settings,
            boundaries_passed: 0,
            layout: Layout::default(),
            causes: TiVec::new(),
            ties: Ties::default(),
            stored_chapters: 0,
            opens_with_digest: false,
            reported_until: ItemIndex(0),
            tally: Tally::default(),
            back_off: BackOff::default(),
            room: Room::default(),
            pace: Pace::default(),
            last_try: LastTry::default(),
            last_break: None,
            note_schedule: NoteSchedule::default(),
        }
    }

    /// Decides at the next of `transcript.boundaries`, and says whether a batch was made there.
    ///
    /// On average the work is bounded by what is new since the last boundary: see `pace`.
    pub fn advance(&mut self, transcript: &Transcript) -> bool {
        let (past, first_new) = (Past::at(transcript, self.boundaries_passed), self.causes.next_key());
        // A reply can be several messages, and its usage may stand on any of them.
        let usage = (first_new..past.boundary.item).each().find_map(|item| past.message_of(item).reported_input);
        self.advance_with(transcript, usage)
    }

    /// Like `advance`, with `usage` for the last request in place of what its reply carries.
    pub fn advance_with(&mut self, transcript: &Transcript, mut usage: Option<ReportedInput>) -> bool {
        let (mut has_batch, mut was_cold) = (false, false);
        for (transients, past) in Past::at(transcript, self.boundaries_passed).stages().enumerate() {
            let first_new = self.causes.next_key();
            let new_tokens = self.admit(past, usage.take());
            if transients == 0 {
                self.pace.pass_boundary(new_tokens);
                self.tally = self.tally.with_request(&self.situation(past), new_tokens);
            }
            // The next request may not hold a transient, and would then undo a batch that was made for its sake. So
            // one brings a batch about only where it must, or where a long pause shows that a person wrote it.
            let situation = self.situation(past);
            let has_gone_cold = situation.is_cold() && !was_cold;
            was_cold = situation.is_cold();
            let is_due = transients == 0 || has_gone_cold || situation.size().exceeds(self.room.exact);
            let is_requested = situation.requested_fold(first_new).is_some();
            if is_requested || (is_due && self.pace.allows_draft(&situation)) {
                let decision = decide::decide(situation, first_new, transients == 0);
                let is_made = self.carry_out(decision, past);
                // A fold that the caller asked for must not hold back a later one that pays.
                self.tally.batches += usize::from(is_made && !is_requested);
                has_batch |= is_made;
            }
        }
        self.boundaries_passed += 1;
        has_batch
    }

    /// Says whether it made a batch.
    fn carry_out(&mut self, decision: Decision, past: Past) -> bool {
        let batch = match decision {
            Decision::Wait { rents, asks_for_note } => {
                self.layout.entries.add_rents(rents.into_iter());
                if asks_for_note {
                    self.note_schedule.ask_at(past.request);
                }
                None
            }
            Decision::Try { batch, outcome } => {
                self.last_try = outcome;
                batch
            }
        };
        let has_batch = batch.is_some();
        // The request that makes a batch must still reach the breakpoint that the last request left.
        let keeps_anchor = batch.as_ref().is_some_and(|batch| self.anchor.survives(batch, &self.layout));
        if let Some(batch) = batch {
            self.back_off = self.back_off.after_batch(self.situation(past).usual_reread_tokens());
            self.commit(batch, past);
        }
        if !keeps_anchor {
            self.anchor = Anchor::next(&self.situation(past));
        }
        self.pace = self.pace.after_draft(&self.situation(past));
        has_batch
    }

    fn commit(&mut self, batch: Batch, past: Past) {
        self.record_break(batch.unchanged_tokens(&self.layout, past), past);
        if batch.layout.folded_until > self.layout.folded_until {
            self.note_schedule.fold_at(past.request);
        }
        for (item, cause) in batch.changes {
            self.causes[item] = Some(cause);
        }
        self.layout = batch.layout;
    }

    fn record_break(&mut self, unchanged_tokens: usize, Past { request, .. }: Past) {
        // Of several changes to one request, the one nearest its start decides how much the cache still holds.
        let earlier = self.break_at(request).map_or(usize::MAX, |it| it.unchanged_tokens);
        self.last_break = Some(Break { request, unchanged_tokens: unchanged_tokens.min(earlier) });
        self.calibration.record_edit();
    }

    fn break_at(&self, request: usize) -> Option<Break> {
        self.last_break.filter(|it| it.request == request)
    }

    fn situation<'a>(&'a self, past: Past<'a>) -> Situation<'a> {
        Situation {
            past,
            settings: &self.settings,
            policy: self.settings.policy,
            layout: &self.layout,
            ties: &self.ties,
            room: &self.room,
            pace: &self.pace,
            tally: &self.tally,
            back_off: self.back_off,
            last_try: &self.last_try,
            note_schedule: &self.note_schedule,
            anchor: self.anchor,
            originals: match self.settings.recall.tool_name() {
                Some(_) if self.stored_chapters > 0 => Originals::Lost,
                Some(tool) => Originals::Recalled(tool),
                None => Originals::NotOffered,
            },
        }
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    pub fn boundaries_passed(&self) -> usize {
        self.boundaries_passed
    }

    pub fn user_messages_left_out(&self) -> usize {
        self.layout.digest.user_messages_left_out()
    }

    pub fn was_already_pruned(&self) -> bool {
        self.opens_with_digest
    }

    /// What the limits leave for the messages, beside the system text and the overhead.
    pub fn room(&self) -> Size {
        self.room.exact
    }

    /// Whether the request is within its limits.
    pub fn fits(&self) -> bool {
        let Room { system_text, whole, exact, .. } = self.room;
        !(system_text + self.settings.overhead).exceeds(whole) && !(self.layout.size() - system_text).exceeds(exact)
    }

    /// How many parts that a fold would have taken are still sent because we do not understand them.
    pub fn unknown_parts_kept(&self, transcript: &Transcript) -> usize {
        if transcript.unread_tokens == 0 {
            return 0;
        }
        let old_tokens = transcript.tokens_before(self.causes.next_key()).saturating_sub(self.settings.ask_work_tokens);
        let old = self.layout.entries.iter().take_while(|entry| transcript.tokens_before(entry.item) < old_tokens);
        old.filter(|entry| transcript.part(entry.item).unread_tokens > 0).count()
    }
}
