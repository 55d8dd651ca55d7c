//! For a host that lets us replace its compactions.

use wasm_bindgen::prelude::*;

use super::convert::{JsResult, read_options, to_js};
use super::history::JsHistory;
use crate::compaction;
use crate::error::Result;

#[wasm_bindgen(js_name = isCommitDue)]
pub fn is_commit_due(#[wasm_bindgen(unchecked_param_type = "HostState")] host: JsValue, held: f64) -> Result<bool> {
    Ok(read_options::<compaction::HostState>(host)?.is_commit_due(held))
}

#[wasm_bindgen(js_name = rewriteRows, unchecked_return_type = "Rewrite")]
pub fn rewrite_rows(#[wasm_bindgen(unchecked_param_type = "HostRows")] host: JsValue) -> JsResult {
    to_js(&compaction::rewrite::rewrite(&read_options(host)?))
}

#[wasm_bindgen(js_class = History)]
impl JsHistory {
    #[wasm_bindgen(js_name = decideCompaction, unchecked_return_type = "CompactionDecision")]
    pub fn decide_compaction(
        &mut self,
        #[wasm_bindgen(unchecked_param_type = "DigestOptions | undefined")] options: JsValue,
        #[wasm_bindgen(unchecked_param_type = "HostState")] host: JsValue,
    ) -> JsResult {
        to_js(&compaction::decide(&mut self.0, &read_options(options)?, &read_options(host)?)?)
    }

    #[wasm_bindgen(js_name = standingAfter)]
    pub fn standing_after(
        &mut self,
        summary: &str,
        #[wasm_bindgen(unchecked_param_type = "DigestOptions | undefined")] options: JsValue,
        limit: f64,
    ) -> Result<String> {
        compaction::standing_after(&mut self.0, summary, &read_options(options)?, limit)
    }
}
