//! `secateur prune` and `secateur recall`: from a file's bytes to what the command prints.

use serde::Serialize;

use crate::body::{Body, HISTORY_FIELDS};
use crate::error::{Error, ErrorCode, Result};
use crate::history::{PruneOptions, PruneReport, RecallOptions};
use crate::recall::RecallResult;
use crate::request::{MarkerOptions, Observed};
use crate::sessions::{Session, SessionReader, Source, without_fields};
use crate::value::{Value, object};

#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct PrunedFile {
    /// The request body with its messages pruned or, for any other file, an array of the messages to send.
    pub json: String,
    pub report: PruneReport,
    /// What was skipped in reading the file.
    pub file_warnings: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct RecalledFromFile {
    pub result: RecallResult,
    /// What was skipped in reading the file.
    pub file_warnings: Vec<String>,
}

/// Prunes the history in a file. The file supplies the times, and the format and model that `options` leave out.
pub fn prune_file(bytes: &[u8], options: PruneOptions, marks_cache: bool) -> Result<PrunedFile> {
    let (mut body, session) = read(bytes)?;
    if options.model.is_some() {
        // The option replaces the file's model, even where it gives only some figures.
        body.fields = without_fields(body.fields, &["model", "modelId"]);
    }
    let observed = Observed {
        model_id: session.model().filter(|_| options.model.is_none()).as_deref().map(String::from),
        markers: marks_cache.then(MarkerOptions::default),
        ..Observed::default()
    };
    let options = PruneOptions {
        format: options.format.or(session.source.format()),
        time_of: session.entries.iter().map(|entry| entry.time).collect(),
        warmed_at: session.warmed_at,
        ..options
    };
    let (json, prepared) = body.prepare(&mut body.to_history(), &options, &observed)?;
    Ok(PrunedFile { json, report: prepared.report, file_warnings: session.warnings })
}

/// Answers a call of the recall tool from the history in a file.
pub fn recall_from_file(bytes: &[u8], arguments: &Value, options: RecallOptions) -> Result<RecalledFromFile> {
    let (body, session) = read(bytes)?;
    let options = RecallOptions { format: options.format.or(session.source.format()), ..options };
    Ok(RecalledFromFile { result: body.to_history().recall(arguments, &options)?, file_warnings: session.warnings })
}

/// The file as a body: its own text if it is one array or one body, or else an array of its messages.
fn read(bytes: &[u8]) -> Result<(Body, Session)> {
    let text = as_text(bytes)?.trim_start_matches('\u{feff}').trim_ascii();
    let mut reader = SessionReader::default();
    reader.push(bytes);
    let mut session = reader.finish()?;
    let messages: Vec<Value> = session.entries.iter_mut().map(|entry| std::mem::take(&mut entry.message)).collect();

    // A host's file is no request, and the text of any file still holds what its host hid.
    if session.source == Source::Messages && session.hidden == 0 {
        let fields = session.history_field.as_deref().map_or(HISTORY_FIELDS.to_vec(), |name| vec![name]);
        if let Some(body) = Body::read(text.into(), &fields).filter(|body| body.messages().len() == messages.len()) {
            // The session reader mends text that is broken. A body keeps every code unit, and skips nothing.
            session.warnings.clear();
            return Ok((body, session));
        }
        // Only a host's log is expected to have damage in it. A broken body must not come back as a part of itself.
        if !messages.is_empty() && !session.warnings.is_empty() {
            let faults = session.warnings.join("; ");
            return Err(unreadable(format!("not one array, one body or one message to a line ({faults})")));
        }
    }
    let body = Body::read(Value::Array(messages).to_json(), &[]).filter(|body| body.messages().len() > 0);
    let expected = "holds no messages; expected a JSON array of them, a request body or a session file";
    let mut body = body.ok_or_else(|| unreadable(expected))?;
    body.fields = object! { "system": session.system.clone() };
    Ok((body, session))
}

/// What is printed goes to a model, so a replaced character would be a silent loss.
fn as_text(bytes: &[u8]) -> Result<&str> {
    match str::from_utf8(bytes) {
        Ok(text) => Ok(text),
        // The file was cut off inside its last character. It is no whole body then, but may still be a log.
        Err(error) if error.error_len().is_none() => Ok(""),
        Err(error) => Err(unreadable(format!("byte {} is not UTF-8; save the file as UTF-8", error.valid_up_to() + 1))),
    }
}

fn unreadable(message: impl Into<String>) -> Error {
    Error::new(ErrorCode::UnreadableSession, message)
}
