//! What to set aside, and when. The planner knows no format and no JS.
//!
//! It walks the boundaries in order and decides at each from what stood before it alone. So the same history always
//! gives the same request, and a longer history extends that request until the next batch.
//!
//! | Stage | File | Job |
//! |---|---|---|
//! | 1 | `admit` | Adds the items that came since the last boundary to the layout. |
//! | 2 | `propose` | Drafts a batch: all that could go. `priority` says what may not. |
//! | 3 | `decide` | Says whether to make the batch now. `timing` weighs its price. |
//! | 4 | `fit` | Deepens the draft if a limit forced it. `clip` shortens new results. |
//! | 5 | `batch` | Writes the stubs and the chapter, which gives the next layout. |
//! | 6 | `anchor` | Says how much of the request the next batch will leave alone. |
//!
//! `policy` holds the figures that these stages are tuned by. `together` says what a provider wants kept together.
//! `notes` says when to ask a model for a note. `outgoing`, `edits` and `effect` read a finished plan.

mod admit;
mod anchor;
mod batch;
mod capacity;
mod clip;
mod decide;
mod digest_budget;
mod draft;
mod edits;
mod effect;
mod entry;
mod fit;
mod layout;
mod notes;
mod outgoing;
mod pace;
mod policy;
mod priority;
mod propose;
mod settings;
mod situation;
mod timing;
mod together;

use std::rc::Rc;

pub use admit::FAILED_TURNS_KEPT;
use anchor::Anchor;
use batch::Batch;
use capacity::Capacity;
use decide::Decision;
use draft::Draft;
use edits::Cause;
pub use edits::{Edit, EditKind, Reason};
use effect::Break;
use layout::Layout;
use notes::NoteSchedule;
pub use outgoing::Piece;
use pace::Pace;
pub use policy::Preset;
pub use settings::{LimitOptions, OverheadOptions, ProtectOptions, REPLY_TOKENS, Settings};
use situation::Situation;
use typed_index_collections::TiVec;

use crate::cost::{Calibration, REGROWTH_FACTOR, Rates, RegrowthFloor, SMALLEST_GAIN_TOKENS};
use crate::digest::Originals;
use crate::transcript::{Boundary, ItemIndex, MessageIndex, Size, Transcript};

/// The plan for one history, as of the last boundary that it has passed.
#[derive(Clone)]
pub struct Planner {
    settings: Rc<Settings>,
    boundaries_passed: usize,
    /// How many of the transients at the end of the current request have been reached.
    transients_reached: usize,
    /// What the request holds.
    layout: Layout,
    /// For each item seen so far, why it is not sent as it is.
    causes: TiVec<ItemIndex, Option<Cause>>,
    /// The failed turns that have not been dropped yet.
    failed_turns: Vec<MessageIndex>,
    /// How many of the history's own items are chapters, because the caller stored what `prune` returned.
    carried_chapters: usize,
    /// Also true of a digest that shares one text with the user's words, and so is no chapter of its own.
    opens_with_digest: bool,
    calibration: Calibration,
    capacity: Capacity,
    anchor: Anchor,
    pace: Pace,
    /// Holds the next batch back after a poor one.
    floor: RegrowthFloor,
    /// Whether the last batch that was tried left the request near its limit.
    is_crowded: bool,
    last_break: Option<Break>,
    note_schedule: NoteSchedule,
}

impl Planner {
    pub fn new(settings: Rc<Settings>) -> Self {
        Self {
            anchor: Anchor::at_start(settings.policy),
            settings,
            boundaries_passed: 0,
            transients_reached: 0,
            layout: Layout::default(),
            causes: TiVec::new(),
            failed_turns: Vec::new(),
            carried_chapters: 0,
            opens_with_digest: false,
            calibration: Calibration::default(),
            capacity: Capacity::default(),
            pace: Pace::default(),
            floor: RegrowthFloor::default(),
            is_crowded: false,
            last_break: None,
            note_schedule: NoteSchedule::default(),
        }
    }

    /// Decides at the next of `transcript.boundaries`, and says whether a batch was made there.
    ///
    /// On average the work is bounded by what is new since the last boundary: see `pace`.
    pub fn advance(&mut self, transcript: &Transcript) -> bool {
        let mut has_batch = self.take_in(transcript);
        // The next request may not hold a transient, and would then undo a batch that was made for its sake.
        // So the request is planned without its transients, and they bring a batch about only where they must.
        for _ in &transcript.boundaries[self.boundaries_passed].before_transients {
            let was_cold = self.situation(transcript).is_cold();
            self.transients_reached += 1;
            has_batch |= self.take_in_transient(transcript, was_cold);
        }
        self.transients_reached = 0;
        self.boundaries_passed += 1;
        has_batch
    }

    fn take_in(&mut self, transcript: &Transcript) -> bool {
        let first_new = self.causes.next_key();
        self.admit(transcript);
        self.pace.pass_boundary(transcript.tokens_in(first_new..self.causes.next_key()));
        self.pace.allows_draft(&self.situation(transcript)) && self.decide_on_batch(transcript, first_new)
    }

    fn take_in_transient(&mut self, transcript: &Transcript, was_cold: bool) -> bool {
        let first_new = self.causes.next_key();
        self.admit(transcript);
        let situation = self.situation(transcript);
        // A long pause before it shows that a person wrote it.
        let is_due = situation.size().exceeds(self.capacity.exact_limit) || (situation.is_cold() && !was_cold);
        is_due && self.pace.allows_draft(&situation) && self.decide_on_batch(transcript, first_new)
    }

    fn decide_on_batch(&mut self, transcript: &Transcript, first_new: ItemIndex) -> bool {
        let batch = self.consider_batch(transcript, first_new);
        let has_batch = batch.is_some();
        // The request that makes a batch must still reach the breakpoint that the last request left.
        let keeps_anchor = batch.as_ref().is_some_and(|batch| self.anchor.survives(batch, &self.layout));
        if let Some(batch) = batch {
            self.commit(batch, transcript);
        }
        if !keeps_anchor {
            self.anchor = Anchor::next(&self.situation(transcript), self.is_crowded);
        }
        self.pace = self.pace.after_draft(&self.situation(transcript));
        has_batch
    }

    /// The batch to make at this boundary, if there is one. The items before `first_new` were in the last request.
    ///
    /// It also keeps what a later boundary needs: the rent, the regrowth floor, and whether the request is crowded.
    fn consider_batch(&mut self, transcript: &Transcript, first_new: ItemIndex) -> Option<Batch> {
        let situation = self.situation(transcript);
        let (size, request_tokens) = (situation.size(), situation.request_tokens());

        let boundary = self.boundaries_passed;
        let mut draft = propose::propose(situation);
        let Some(decision) = decide::decide(&draft, first_new) else {
            let wants_note = self.transients_reached == 0 && self.note_schedule.wants_note(&draft, first_new, boundary);
            self.charge_rent(&savings_of(&draft), request_tokens);
            if wants_note {
                self.note_schedule.ask_at(boundary);
            }
            return None;
        };
        match decision {
            Decision::Limit => fit::fit_within_limits(&mut draft),
            Decision::RentPaid { from } => draft.keep_before(from),
            Decision::ColdCache | Decision::PriceTier => {}
        }
        let mut batch = batch::write(&draft, decision.reason(), None);

        let size_after = batch.layout.size() - self.capacity.system_text;
        let freed = size - size_after;
        let helps = self.relieves_pressure(size, freed);
        // The batch is judged without its note, so that a note neither brings a batch about nor holds one back.
        let is_fold = helps && batch.adds_chapter(&self.layout);
        if let Some(note) = is_fold.then(|| self.note_schedule.note_for(transcript, boundary)).flatten() {
            batch = batch::write(&draft, decision.reason(), Some(note));
        }
        self.floor = self.floor_after(request_tokens, freed);
        let crowded_from = self.capacity.soft_limit.scaled(self.settings.policy.crowded_share).tokens;
        self.is_crowded = size_after.tokens > crowded_from && (helps || self.is_crowded);
        helps.then_some(batch)
    }

    /// What could have gone is sent once more. The cost of that is kept as an argument for the next batch.
    fn charge_rent(&mut self, savings: &[f64], request_tokens: usize) {
        let read_price = Rates::for_timing(&self.settings.profile, request_tokens).read;
        let requests = self.pace.requests_unbilled() as f64;
        self.layout.entries.add_rents(savings.iter().map(|saving| saving * read_price * requests));
    }

    /// Whether a batch frees tokens, or frees something else of which the request has too much.
    fn relieves_pressure(&self, size: Size, freed: Size) -> bool {
        let soft_limit = self.capacity.soft_limit;
        freed.tokens > 0
            || (freed.images > 0 && size.images > soft_limit.images)
            || (freed.bytes > 0 && size.bytes > soft_limit.bytes)
    }

    /// After a batch that freed little, another would free as little. So the request must first grow.
    fn floor_after(&self, request_tokens: usize, freed: Size) -> RegrowthFloor {
        let (before, gain) = (request_tokens as f64, freed.tokens as f64);
        let was_poor = gain < before * self.settings.policy.poor_batch_share && freed.images == 0;
        if was_poor {
            RegrowthFloor::after(before, gain.max(SMALLEST_GAIN_TOKENS), REGROWTH_FACTOR)
        } else {
            RegrowthFloor::default()
        }
    }

    fn commit(&mut self, batch: Batch, transcript: &Transcript) {
        let boundary = self.boundaries_passed;
        self.record_break(batch.unchanged_tokens(&self.layout, transcript));
        if batch.adds_chapter(&self.layout) {
            self.note_schedule.fold_at(boundary);
        }
        for change in batch.changes {
            self.causes[change.item] = Some(Cause { kind: change.kind, reason: change.reason, boundary });
        }
        self.layout = batch.layout;
    }

    /// Of several changes to one request, the one nearest its start decides how much the cache still holds.
    fn record_break(&mut self, unchanged_tokens: usize) {
        let boundary = self.boundaries_passed;
        let earlier = self.break_at(boundary).map_or(usize::MAX, |it| it.unchanged_tokens);
        self.last_break = Some(Break { boundary, unchanged_tokens: unchanged_tokens.min(earlier) });
        self.calibration.record_edit();
    }

    fn break_at(&self, boundary: usize) -> Option<Break> {
        self.last_break.filter(|it| it.boundary == boundary)
    }

    /// The end of the current request, or of as much of it as has been reached.
    fn boundary<'a>(&self, transcript: &'a Transcript) -> &'a Boundary {
        let whole = &transcript.boundaries[self.boundaries_passed];
        whole.before_transients.get(self.transients_reached).unwrap_or(whole)
    }

    fn situation<'a>(&'a self, transcript: &'a Transcript) -> Situation<'a> {
        self.situation_at(transcript, self.boundary(transcript))
    }

    fn situation_at<'a>(&'a self, transcript: &'a Transcript, boundary: &'a Boundary) -> Situation<'a> {
        Situation {
            transcript,
            boundary,
            settings: &self.settings,
            policy: self.settings.policy,
            layout: &self.layout,
            capacity: &self.capacity,
            floor: self.floor,
            anchor: self.anchor,
            originals: match self.settings.recall.tool_name() {
                Some(_) if self.carried_chapters > 0 => Originals::Lost,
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

    pub fn was_already_pruned(&self) -> bool {
        self.opens_with_digest
    }

    /// What the limits leave for the messages, beside the system text and the overhead.
    pub fn room(&self) -> Size {
        self.capacity.exact_limit
    }

    /// Whether the request is within its limits.
    pub fn fits(&self) -> bool {
        self.capacity.holds(self.layout.size(), &self.settings)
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

/// The tokens that the draft would save on each entry.
fn savings_of(draft: &Draft) -> Vec<f64> {
    draft.places().map(|place| draft.saving(place)).collect()
}
