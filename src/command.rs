//! `secateur prune` and `secateur recall`: from a file's bytes to what the command prints.

use serde::Serialize;

use crate::error::{Error, ErrorCode, Result};
use crate::history::{History, Output, PruneOptions, PruneReport, RecallOptions};
use crate::models::Model;
use crate::recall::RecallResult;
use crate::request::{Observed, Request};
use crate::sessions::{Session, SessionReader, Source, Verbatim};
use crate::value::Value;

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
pub fn prune_file(bytes: &[u8], options: PruneOptions) -> Result<PrunedFile> {
    let HistoryFile { session, verbatim, messages } = HistoryFile::read(bytes)?;
    let options = PruneOptions {
        format: options.format.or(session.source.format()),
        model: options.model.or_else(|| session.model().as_deref().map(Model::from)),
        time_of: session.entries.iter().map(|entry| entry.time).collect(),
        warmed_at: session.warmed_at,
        ..options
    };
    let mut request =
        Request { system: &session.system, tools: &session.tools, messages: &mut History::new(&messages) };
    let prepared = request.prepare(&options, &Observed::default())?;

    let json_of = |output: &Output| match (output, &verbatim) {
        (Output::Original(index), Some(verbatim)) => verbatim.messages[*index].to_owned(),
        _ => output.to_message(&messages).to_json(),
    };
    let array = format!("[{}]", prepared.outputs.iter().map(json_of).collect::<Vec<_>>().join(","));
    let json = match verbatim {
        Some(Verbatim { before, after: Some(after), .. }) => format!("{before}{array}{after}"),
        Some(Verbatim { before, after: None, .. }) => before.to_owned(),
        None => array,
    };
    Ok(PrunedFile { json, report: prepared.report, file_warnings: session.warnings })
}

/// Answers a call of the recall tool from the history in a file.
pub fn recall_from_file(bytes: &[u8], arguments: &Value, options: RecallOptions) -> Result<RecalledFromFile> {
    let HistoryFile { session, messages, .. } = HistoryFile::read(bytes)?;
    let options = RecallOptions { format: options.format.or(session.source.format()), ..options };
    Ok(RecalledFromFile {
        result: History::new(&messages).recall(arguments, &options)?,
        file_warnings: session.warnings,
    })
}

struct HistoryFile<'a> {
    /// Its entries have given up their messages to `messages`.
    session: Session,
    /// The file's own text, if it is one array or one request body.
    verbatim: Option<Verbatim<'a>>,
    messages: Vec<Value>,
}

impl<'a> HistoryFile<'a> {
    fn read(bytes: &'a [u8]) -> Result<Self> {
        let text = as_text(bytes)?;
        let mut reader = SessionReader::default();
        reader.push(bytes);
        let mut session = reader.finish()?;
        // The file's own text still holds what the host hid.
        let verbatim = Verbatim::cut(text).filter(|_| session.hidden == 0);
        let mut messages: Vec<_> = session.entries.iter_mut().map(|entry| std::mem::take(&mut entry.message)).collect();

        if let Some(verbatim) = &verbatim {
            // The session reader mends text that is broken. Here every code unit must be kept, and nothing is skipped.
            let exact = verbatim.messages.iter().map(|json| Value::from_js_json(json));
            messages = exact.collect::<serde_json::Result<_>>().map_err(|error| unreadable(error.to_string()))?;
            session.warnings.clear();
        } else if messages.is_empty() {
            return Err(unreadable(
                "holds no messages; expected a JSON array of them, a request body or a session file",
            ));
        } else if session.source == Source::Messages && session.hidden == 0 && !session.warnings.is_empty() {
            // Only a host's log is expected to have damage in it. A broken body must not come back as a part of itself.
            let faults = session.warnings.join("; ");
            return Err(unreadable(format!("not one array, one body or one message to a line ({faults})")));
        }
        Ok(Self { session, verbatim, messages })
    }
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
