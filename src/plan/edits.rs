//! The edits that a plan has made, told as ranges of messages for the report.

use serde::Serialize;

use super::Planner;
use crate::transcript::{IndexRange, ItemIndex, MessageIndex, Transcript};

/// What an edit does to the messages.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub enum EditKind {
    /// A failed turn is left out.
    Drop,
    /// A result or an attachment gives way to a stub.
    Evict,
    /// Whole steps give way to a chapter of the digest.
    Fold,
    /// A new result that is too large to send goes as its head and tail.
    Clip,
    /// Signed reasoning is left out.
    Strip,
}

/// Why an edit was made.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub enum Reason {
    FailedTurn,
    RentPaid,
    ColdCache,
    Limit,
    PriceTier,
    Requested,
    Superseded,
    SpentReasoning,
    VoidedReasoning,
}

/// Why an item is not sent as it is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Cause {
    pub kind: EditKind,
    pub reason: Reason,
    /// The index of the boundary at which that was decided.
    pub request: usize,
}

/// One kind of change to a run of messages.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Edit {
    /// What was done.
    ///
    /// - `"fold"`: whole steps gave way to a message of the digest, which records them.
    /// - `"evict"`: a result or an attachment gave way to a short line with its id. The call stays.
    /// - `"clip"`: a new result that is too large to send goes as its head and tail, with its id.
    /// - `"drop"`: a failed turn is left out.
    /// - `"strip"`: signed reasoning is left out.
    pub kind: EditKind,
    /// The index in the history of the first message.
    pub start: usize,
    /// The index in the history after the last message.
    pub end: usize,
    /// How many tokens fewer are sent. The digest's own tokens are charged to the folds, so the savings add up, and one
    /// can be negative.
    pub tokens_saved: isize,
    /// Why it was done. Later releases may add reasons.
    ///
    /// - `"rent-paid"`: sending the old work again and again had come to cost more than one rewrite of the cache.
    /// - `"cold-cache"`: the cache had expired, so the rewrite was free.
    /// - `"price-tier"`: it brought the request into a cheaper tier.
    /// - `"limit"`: the request was near a limit, or over one.
    /// - `"requested"`: `foldBefore` asked for it.
    /// - `"superseded"`: a later read, write or repeat had made the result stale.
    /// - `"failed-turn"`: the turn ended in an error, and a newer one did too.
    /// - `"spent-reasoning"`: the reasoning was for an earlier prompt.
    /// - `"voided-reasoning"`: the provider would refuse the reasoning after an edit before it.
    #[cfg_attr(target_arch = "wasm32", tsify(type = "Reason | (string & {})"))]
    pub reason: Reason,
    /// Whether it was made for this request, which may then miss the cache from there on.
    pub is_new: bool,
    /// How many messages the history had at the request that made it.
    #[serde(skip)]
    pub(crate) made_at: usize,
}

/// The edits so far. Neighbouring messages with the same cause share one.
#[derive(Default)]
struct EditList(Vec<(Cause, Edit)>);

impl EditList {
    fn add(&mut self, cause: Cause, MessageIndex(message): MessageIndex, tokens_saved: isize, is_new: bool) {
        let mut adjoining = self.0.iter_mut().rev().take_while(|(_, edit)| edit.end >= message);
        if let Some((_, edit)) = adjoining.find(|(other, _)| *other == cause) {
            edit.end = message + 1;
            edit.tokens_saved += tokens_saved;
        } else {
            let Cause { kind, reason, .. } = cause;
            let edit = Edit { kind, start: message, end: message + 1, tokens_saved, reason, is_new, made_at: 0 };
            self.0.push((cause, edit));
        }
    }
}

impl Planner {
    /// In the order of the history. Their savings add up to the tokens before less the tokens after.
    pub fn edits(&self, transcript: &Transcript) -> Vec<Edit> {
        let now = self.boundaries_passed.saturating_sub(1);
        let mut list = EditList::default();
        let mut entries = self.layout.entries.iter().peekable();
        let mut new_digest_tokens = self.layout.digest.size().tokens as isize;

        let mut items = ItemIndex(0)..ItemIndex(0);
        for index in transcript.messages.keys() {
            items = transcript.items_of_message(items.end);
            let Some(causes) = self.causes.get(items.clone()) else { break };
            let fold = causes.iter().flatten().find(|cause| cause.kind == EditKind::Fold).copied();
            for item in items.each() {
                let tokens_before = transcript.tokens_in(item..item.next()) as isize;
                let entry = entries.next_if(|entry| entry.item == item);
                let cause = match (self.causes[item], entry) {
                    (None, Some(_)) => continue,
                    (Some(cause), Some(_)) => cause,
                    // Reasoning that was stripped earlier is reported with its message, once that is folded.
                    (Some(cause), None) => fold.unwrap_or(cause),
                    // This is a chapter that came with the history, and is still sent as it is.
                    (None, None) => {
                        new_digest_tokens -= tokens_before;
                        continue;
                    }
                };
                let tokens_after = entry.map_or(0, |entry| entry.counted_size().tokens as isize);
                list.add(cause, index, tokens_before - tokens_after, cause.request == now);
            }
        }

        let made_at = |cause: Cause| transcript.boundaries.get(cause.request).map_or(0, |it| it.message.0);
        let mut edits =
            Vec::from_iter(list.0.into_iter().map(|(cause, edit)| Edit { made_at: made_at(cause), ..edit }));
        charge_to_folds(&mut edits, new_digest_tokens);
        // A batch that only shrank the digest, or brought a step back, still changed what the folds send.
        if self.break_at(now).is_some()
            && !edits.iter().any(|edit| edit.is_new)
            && let Some(last_fold) = edits.iter_mut().rfind(|edit| edit.kind == EditKind::Fold)
        {
            last_fold.is_new = true;
        }
        edits
    }
}

/// Takes the digest's own tokens off the savings of the folds, in proportion to their size.
fn charge_to_folds(edits: &mut [Edit], mut digest_tokens: isize) {
    let is_fold = |edit: &Edit| edit.kind == EditKind::Fold;
    let mut folded: isize = edits.iter().filter(|edit| is_fold(edit)).map(|edit| edit.tokens_saved).sum();
    for edit in edits.iter_mut().filter(|edit| is_fold(edit)) {
        let share = (digest_tokens as i64 * edit.tokens_saved as i64 / folded.max(1) as i64) as isize;
        folded -= edit.tokens_saved;
        digest_tokens -= share;
        edit.tokens_saved -= share;
    }
}
