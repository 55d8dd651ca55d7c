//! Which notes a plan lacks, and the request that asks for the next one.

use serde::Serialize;

use super::{Output, Values};
use crate::formats::{Detected, MessageEdit};
use crate::plan::Planner;
use crate::transcript::{Notes, Transcript};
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
        let (keys, asked) = (self.transcript.note_keys(), self.planner.notes_asked());
        let missing = |boundaries: &[usize]| -> Vec<String> {
            boundaries.iter().map(|&it| keys[it].clone()).filter(|key| given.get(key).is_none()).collect()
        };
        let open = missing(asked.open.as_slice()).pop().and_then(|key| self.request_for(key));
        MissingNotes { past: missing(asked.past), due: missing(asked.due), open }
    }

    fn request_for(&self, key: String) -> Option<NoteRequest> {
        let text = self.planner.asking_message(self.transcript)?;
        let like = self.transcript.first_user_message().map(usize::from);
        let message = self.detected.user_message(&text, like.map_or(&Value::Null, |like| &self.values[like]));
        let alternates_roles = self.planner.settings().alternates_roles;
        if !alternates_roles && !self.detected.format.joins_neighbours() {
            return Some(NoteRequest { key, last: Output::New { message, like }, replaces_last: false });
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
        Some(NoteRequest { key, last, replaces_last: true })
    }
}
