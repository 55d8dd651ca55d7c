//! Which notes a plan lacks, and the request that asks for the next one.

use serde::Serialize;

use super::{History, Output, PruneOptions, Values};
use crate::error::Result;
use crate::formats::{Detected, MessageEdit};
use crate::plan::Planner;
use crate::transcript::{Boundary, NoteScope, Notes, Transcript};
use crate::value::Value;

/// The notes that were asked for and are not among those given.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct MissingNotes {
    /// The keys of those for the folds of earlier requests.
    pub past: Vec<String>,
    /// The keys of those for a fold that this request makes.
    pub due: Vec<String>,
    /// The one for the next fold, if this request can ask for it.
    #[cfg_attr(target_arch = "wasm32", tsify(type = "PlannedNoteRequest | undefined"))]
    pub open: Option<NoteRequest>,
}

/// The request to send, with a message at its end that asks for a note.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify), tsify(rename = "PlannedNoteRequest"))]
pub struct NoteRequest {
    pub key: String,
    /// It follows the request's own messages, or takes the place of the last of them.
    pub last: Output,
    #[serde(rename = "replacesLast")]
    pub replaces_last: bool,
    /// How many of the request's last messages the key does not cover. There is no number if they cannot be left out.
    pub unkeyed: Option<usize>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct NoteKeys {
    /// Where a store has the note of each request, if one was written.
    pub all: Vec<String>,
    /// Those that the last plan asked for. A host that fetches them first can go on from that plan.
    pub likely: Vec<String>,
}

impl History {
    /// With no `scope`, the store holds the notes of this conversation alone.
    pub fn note_keys(&mut self, options: &PruneOptions, scope: Option<&NoteScope>) -> Result<NoteKeys> {
        let (_, transcript) = self.read(self.len(), options.reading())?;
        let all = match scope {
            Some(scope) => transcript.store_keys(scope),
            None => transcript.boundaries.iter().map(Boundary::note_key).collect(),
        };
        let asked = self.snapshots.newest().map(Planner::notes_asked);
        let boundaries = asked.iter().flat_map(|asked| asked.past.iter().chain(asked.due).chain(&asked.open));
        let likely = boundaries.filter_map(|&boundary| all.get(boundary).cloned()).collect();
        Ok(NoteKeys { all, likely })
    }
}

/// A pruned request, as far as asking for a note needs it.
pub struct PrunedRequest<'a> {
    pub planner: &'a Planner,
    pub transcript: &'a Transcript,
    pub values: &'a Values,
    pub detected: &'a Detected,
    pub last_output: Option<&'a Output>,
}

impl PrunedRequest<'_> {
    pub fn missing_notes(&self, given: &Notes) -> MissingNotes {
        let asked = self.planner.notes_asked();
        let key_at = |&boundary: &usize| self.transcript.boundaries[boundary].note_key();
        let missing = |boundaries: &[usize]| -> Vec<String> {
            boundaries.iter().map(key_at).filter(|key| given.get(key).is_none()).collect()
        };
        let open = missing(asked.open.as_slice()).pop().and_then(|key| self.request_for(key));
        MissingNotes { past: missing(asked.past), due: missing(asked.due), open }
    }

    /// How many messages follow the end of the key, if it is this request's own key and ends between two messages.
    fn unkeyed(&self, key: &str) -> Option<usize> {
        let end = self.transcript.boundaries.last()?;
        let keyed = end.keyed();
        let is_between_messages = self.transcript.items.get(keyed.item).is_none_or(|it| it.message >= keyed.message);
        (end.note_key() == key && is_between_messages).then(|| end.message.0 - keyed.message.0)
    }

    fn request_for(&self, key: String) -> Option<NoteRequest> {
        let unkeyed = self.unkeyed(&key);
        let text = self.planner.asking_message(self.transcript)?;
        let like = self.transcript.first_user_message().map(usize::from);
        let message = self.detected.user_message(&text, like.map_or(&Value::Null, |like| &self.values[like]));
        let alternates_roles = self.planner.settings().alternates_roles;
        if !alternates_roles && !self.detected.format.joins_neighbours() {
            return Some(NoteRequest { key, last: Output::New { message, like }, replaces_last: false, unkeyed });
        }
        // This model takes no second user turn, so the asking must join the one that ends the request.
        let (mut last, mut edit) = (self.last_output?.clone(), MessageEdit::default());
        let last_message = last.to_message(self.values);
        // On Bedrock, such a model takes no text beside results either.
        let holds_results = last_message.get("content").elements().iter().any(|block| block.has("toolResult"));
        if (alternates_roles && holds_results)
            || last_message.str("role") != "user"
            || !edit.append(&last_message, &message)
        {
            return None;
        }
        last.amend(edit.into_patch());
        Some(NoteRequest { key, last, replaces_last: true, unkeyed: unkeyed.filter(|&count| count == 0) })
    }
}
