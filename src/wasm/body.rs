//! The function that takes a request as the bytes of its body.

use std::rc::Rc;

use js_sys::Uint8Array;
use serde::Serialize;
use tsify::Tsify;
use wasm_bindgen::prelude::*;

use super::cache;
use super::convert::{JsResult, read_options, to_js};
use crate::body::{Body, HISTORY_FIELDS};
use crate::error::{Error, ErrorCode};
use crate::request::Prepared;

#[derive(Serialize, Tsify)]
pub struct PreparedBody {
    /// What to send.
    #[serde(with = "serde_wasm_bindgen::preserve")]
    #[tsify(type = "Uint8Array")]
    bytes: Uint8Array,
    /// Its `outputs` are empty.
    prepared: Prepared,
}

#[wasm_bindgen(js_name = prepareBody, unchecked_return_type = "PreparedBody")]
pub fn prepare_body(
    bytes: Vec<u8>,
    #[wasm_bindgen(unchecked_param_type = "PruneOptions")] options: JsValue,
    #[wasm_bindgen(unchecked_param_type = "Observed")] observed: JsValue,
) -> JsResult {
    let (options, observed) = (read_options(options)?, read_options(observed)?);
    let body = String::from_utf8(bytes).ok().and_then(|json| Body::read(json, &HISTORY_FIELDS)).ok_or_else(|| {
        let expected = "the body is not JSON in UTF-8 with its history in `messages`, `input` or `contents`";
        Error::new(ErrorCode::UnsupportedFormat, expected)
    })?;
    let body = Rc::new(body);
    let (mut history, key) = cache::open_body(body.clone());
    let result = body.prepare(&mut history, &options, &observed);
    cache::close(history, key);
    let (json, prepared) = result?;
    to_js(&PreparedBody { bytes: json.as_bytes().into(), prepared: Prepared { outputs: Vec::new(), ..prepared } })
}
