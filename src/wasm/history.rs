//! The functions that take a whole history.

use std::rc::Rc;

use wasm_bindgen::prelude::*;

use super::cache;
use super::convert::{JsResult, from_tape, read_options, to_js};
use crate::error::Result;
use crate::history::{Key, ToolResult};
use crate::request::{self, Landmark, MarkCacheOptions, Request};
use crate::rules::compactor::Compactor;
use crate::transcript::NoteScope;

/// A history for the length of one call.
#[wasm_bindgen(js_name = History)]
pub struct JsHistory(pub(super) crate::History, Key);

#[wasm_bindgen(js_class = History)]
impl JsHistory {
    /// The history whose fingerprints were just added, with what is remembered of it.
    #[wasm_bindgen(constructor)]
    pub fn open(
        purpose: u32,
        #[wasm_bindgen(unchecked_param_type = "(index: number) => Uint8Array")] tape_of: js_sys::Function,
    ) -> Self {
        let (history, key) = cache::open(purpose, tape_of);
        Self(history, key)
    }

    /// Until it is closed, `ask` gives the caller's line for a result. It must not throw.
    #[wasm_bindgen(js_name = askOutcomesOf)]
    pub fn ask_outcomes_of(
        &mut self,
        #[wasm_bindgen(
            unchecked_param_type = "(tool: string, json: string, text: string, isError: boolean, index: number) => string | undefined"
        )]
        ask: js_sys::Function,
    ) {
        self.0.outcomes = Some(Rc::new(move |ToolResult { tool, arguments, text, is_error, index }| {
            let arguments =
                js_sys::Array::of5(&tool.into(), &arguments.into(), &text.into(), &is_error.into(), &index.into());
            ask.apply(&JsValue::NULL, &arguments).ok()?.as_string()
        }));
    }

    pub fn close(mut self) {
        self.0.outcomes = None;
        cache::close(self.0, self.1);
    }

    #[wasm_bindgen(unchecked_return_type = "Pruning")]
    pub fn prune(
        &mut self,
        #[wasm_bindgen(unchecked_param_type = "PruneOptions | undefined")] options: JsValue,
    ) -> JsResult {
        to_js(&request::prune(&mut self.0, &read_options(options)?)?)
    }

    /// The tape holds the request's system prompt and its tools.
    #[wasm_bindgen(unchecked_return_type = "Prepared")]
    pub fn prepare(
        &mut self,
        tape: &[u8],
        #[wasm_bindgen(unchecked_param_type = "PruneOptions | undefined")] options: JsValue,
        #[wasm_bindgen(unchecked_param_type = "Observed")] host: JsValue,
    ) -> JsResult {
        let [system, tools] = &from_tape(tape)?;
        to_js(&Request { system, tools, messages: &mut self.0 }.prepare(&read_options(options)?, &read_options(host)?)?)
    }

    /// The tape holds the scope: a conversation's id, or else what is sent beside the messages, or nothing.
    #[wasm_bindgen(js_name = noteKeys, unchecked_return_type = "NoteKeys")]
    pub fn note_keys(
        &mut self,
        tape: &[u8],
        #[wasm_bindgen(unchecked_param_type = "PruneOptions | undefined")] options: JsValue,
    ) -> JsResult {
        let [given] = from_tape(tape)?;
        let scope = given.as_str().map_or(NoteScope::Request(&given), NoteScope::Conversation);
        to_js(&self.0.note_keys(&read_options(options)?, (!given.is_null()).then_some(&scope))?)
    }

    #[wasm_bindgen(js_name = markCache, unchecked_return_type = "Output[]")]
    pub fn mark_cache(
        &self,
        #[wasm_bindgen(unchecked_param_type = "unknown")] anchor: JsValue,
        #[wasm_bindgen(unchecked_param_type = "unknown")] reported_format: JsValue,
        #[wasm_bindgen(unchecked_param_type = "unknown")] reported_transient: JsValue,
        #[wasm_bindgen(unchecked_param_type = "MarkCacheOptions | undefined")] options: JsValue,
    ) -> JsResult {
        let anchor = super::read_option(anchor, "report.cacheAnchor")?;
        let reported_format = super::read_option(reported_format, "report.format")?;
        let mut options: MarkCacheOptions = read_options(options)?;
        options.format = options.format.or(reported_format);
        options.transient = options.transient.or(super::read_option(reported_transient, "report.transient")?);
        to_js(&request::mark_cache(&self.0, anchor, &options)?)
    }

    #[wasm_bindgen(js_name = landmarkAtEnd, unchecked_return_type = "Landmark | undefined")]
    pub fn landmark_at_end(&self) -> JsResult {
        to_js(&Landmark::at_end_of(&self.0.values().to_vec()))
    }

    /// The tape holds the payload's system prompt and its tools.
    #[wasm_bindgen(js_name = markPayload, unchecked_return_type = "Output[]")]
    pub fn mark_payload(
        &mut self,
        tape: &[u8],
        #[wasm_bindgen(unchecked_param_type = "PayloadOptions")] options: JsValue,
    ) -> JsResult {
        let [system, tools] = &from_tape(tape)?;
        to_js(&request::mark_payload(&Request { system, tools, messages: &mut self.0 }, &read_options(options)?))
    }

    /// The spellings of the file's path are one to a line.
    #[wasm_bindgen(js_name = fileCopies)]
    pub fn file_copies(
        &mut self,
        spellings: &str,
        #[wasm_bindgen(unchecked_param_type = "DigestOptions | undefined")] options: JsValue,
    ) -> Result<Vec<usize>> {
        request::file_copies(&mut self.0, &spellings.split('\n').collect::<Vec<_>>(), &read_options(options)?)
    }

    /// The tape holds the call's arguments.
    #[wasm_bindgen(unchecked_return_type = "RecallResult")]
    pub fn recall(
        &mut self,
        tape: &[u8],
        #[wasm_bindgen(unchecked_param_type = "RecallOptions | undefined")] options: JsValue,
    ) -> JsResult {
        let [arguments] = from_tape(tape)?;
        to_js(&self.0.recall(&arguments, &read_options(options)?)?)
    }

    pub fn digest(
        &mut self,
        #[wasm_bindgen(unchecked_param_type = "DigestOptions | undefined")] options: JsValue,
    ) -> Result<String> {
        self.0.digest(&read_options(options)?)
    }

    #[wasm_bindgen(unchecked_return_type = "Violation[]")]
    pub fn validate(
        &mut self,
        #[wasm_bindgen(unchecked_param_type = "ValidateOptions | undefined")] options: JsValue,
    ) -> JsResult {
        to_js(&self.0.validate(&read_options(options)?)?)
    }

    #[wasm_bindgen(js_name = compactionCut, unchecked_return_type = "CompactionCut")]
    pub fn compaction_cut(
        &mut self,
        #[wasm_bindgen(unchecked_param_type = "CompactorOptions | undefined")] options: JsValue,
    ) -> JsResult {
        to_js(&Compactor::new(&mut self.0, read_options(options)?)?.cut())
    }

    #[wasm_bindgen(js_name = compactionSummary, unchecked_return_type = "string")]
    pub fn compaction_summary(
        &mut self,
        #[wasm_bindgen(unchecked_param_type = "CompactorOptions")] options: JsValue,
        kept_tokens: usize,
    ) -> JsResult {
        to_js(&Compactor::new(&mut self.0, read_options(options)?)?.summary(kept_tokens))
    }

    /// The tape holds the summary. `start` and `end` are those of the middle, if a model wrote the summary.
    #[wasm_bindgen(js_name = compactionMessage, unchecked_return_type = "Output")]
    pub fn compaction_message(
        &mut self,
        tape: &[u8],
        #[wasm_bindgen(unchecked_param_type = "CompactorOptions")] options: JsValue,
        start: Option<usize>,
        end: Option<usize>,
    ) -> JsResult {
        let [summary] = from_tape(tape)?;
        let summary = summary.as_text().cloned().unwrap_or_default();
        let middle = start.zip(end).map(|(start, end)| start..end);
        to_js(&Compactor::new(&mut self.0, read_options(options)?)?.message(&summary, middle))
    }
}
