//! The functions that take a request as the bytes of its body.

use std::rc::Rc;

use js_sys::Uint8Array;
use serde::Serialize;
use tsify::Tsify;
use wasm_bindgen::prelude::*;

use super::cache;
use super::convert::{JsResult, from_tape, read_options, to_js};
use crate::body::{Body, HISTORY_FIELDS};
use crate::error::{Error, ErrorCode, Result};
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
    let body = read(bytes)?;
    let (mut history, key) = cache::open_bodies(std::slice::from_ref(&body));
    let result = body.prepare(&mut history, &options, &observed);
    cache::close(history, key);
    let (json, prepared) = result?;
    to_js(&PreparedBody { bytes: json.as_bytes().into(), prepared: Prepared { outputs: Vec::new(), ..prepared } })
}

/// The tape holds the call's arguments.
#[wasm_bindgen(js_name = recallFromBodies, unchecked_return_type = "RecallResult")]
pub fn recall_from_bodies(
    bodies: Vec<Uint8Array>,
    tape: &[u8],
    #[wasm_bindgen(unchecked_param_type = "RecallOptions | undefined")] options: JsValue,
) -> JsResult {
    let ([arguments], options) = (from_tape(tape)?, read_options(options)?);
    let bodies = bodies.iter().map(|bytes| read(bytes.to_vec())).collect::<Result<Vec<_>>>()?;
    let (mut history, key) = cache::open_bodies(&bodies);
    let result = history.recall(&arguments, &options);
    cache::close(history, key);
    to_js(&result?)
}

fn read(bytes: Vec<u8>) -> Result<Rc<Body>> {
    let body = String::from_utf8(bytes).ok().and_then(|json| Body::read(json, &HISTORY_FIELDS));
    body.map(Rc::new).ok_or_else(|| {
        let expected = "the body is not JSON in UTF-8 with its history in `messages`, `input` or `contents`";
        Error::new(ErrorCode::UnsupportedFormat, expected)
    })
}
