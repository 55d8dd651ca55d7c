//! The functions that take a file: those behind `secateur replay`, `secateur prune` and `secateur recall`.

use wasm_bindgen::prelude::*;

use super::convert::{JsResult, read_option, read_options, read_value, to_js};
use crate::command;
use crate::replay::{Counted, Session, SessionFigures, SessionReader, overview, replay};

/// The caller keeps the keys from one file to the next.
impl Counted for js_sys::Set {
    fn has(&self, key: u64) -> bool {
        js_sys::Set::has(self, &format!("{key:x}").into())
    }

    fn add(&mut self, key: u64) {
        js_sys::Set::add(self, &format!("{key:x}").into());
    }
}

#[wasm_bindgen(js_name = SessionReader)]
#[derive(Default)]
pub struct JsSessionReader {
    reader: SessionReader,
    /// The sessions of a file that has ended, less those that have been replayed.
    sessions: std::vec::IntoIter<Session>,
}

#[wasm_bindgen(js_class = SessionReader)]
impl JsSessionReader {
    #[wasm_bindgen(constructor)]
    pub fn new() -> Self {
        Self::default()
    }

    pub fn push(&mut self, bytes: &[u8]) {
        self.reader.push(bytes);
    }

    /// Ends the file, and says how many sessions it holds.
    pub fn end(&mut self) -> Result<usize, JsValue> {
        self.sessions = std::mem::take(&mut self.reader).finish_all()?.into_iter();
        Ok(self.sessions.len())
    }

    /// Replays the next session. Gives `undefined` if it has no reply to replay.
    #[wasm_bindgen(unchecked_return_type = "SessionReplay | undefined")]
    pub fn replay(
        &mut self,
        #[wasm_bindgen(unchecked_param_type = "ReplaySettings")] options: JsValue,
        #[wasm_bindgen(unchecked_param_type = "Set<string>")] mut counted: js_sys::Set,
        #[wasm_bindgen(unchecked_param_type = "(share: number) => void")] on_progress: &js_sys::Function,
    ) -> JsResult {
        let session = self.sessions.next().unwrap_or_default();
        let mut on_progress = |share: f64| {
            // A callback that throws must not stop the replay.
            let _ = on_progress.call1(&JsValue::NULL, &share.into());
        };
        to_js(&replay(session, &read_options(options)?, &mut counted, &mut on_progress)?)
    }
}

#[wasm_bindgen(js_name = overviewOf, unchecked_return_type = "Overview")]
pub fn overview_of(#[wasm_bindgen(unchecked_param_type = "SessionReplay[]")] sessions: JsValue) -> JsResult {
    to_js(&overview(&read_option::<Vec<SessionFigures>>(sessions, "sessions")?))
}

#[wasm_bindgen(js_name = pruneFile, unchecked_return_type = "PrunedFile")]
pub fn prune_file(
    bytes: &[u8],
    #[wasm_bindgen(unchecked_param_type = "PruneOptions")] options: JsValue,
    marks_cache: bool,
) -> JsResult {
    to_js(&command::prune_file(bytes, read_options(options)?, marks_cache)?)
}

#[wasm_bindgen(js_name = recallFromFile, unchecked_return_type = "RecalledFromFile")]
pub fn recall_from_file(
    bytes: &[u8],
    #[wasm_bindgen(unchecked_param_type = "unknown")] call: JsValue,
    #[wasm_bindgen(unchecked_param_type = "RecallOptions")] options: JsValue,
) -> JsResult {
    to_js(&command::recall_from_file(bytes, &read_value(call)?, read_options(options)?)?)
}
