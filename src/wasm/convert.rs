//! Carries values between JS and Rust.

use serde::Serialize;
use serde::de::DeserializeOwned;
use wasm_bindgen::prelude::*;

use crate::error::{Error, ErrorCode, Result};
use crate::value::Value;

pub type JsResult = Result<JsValue>;

/// `options` must be plain data, as `bridge/options.ts` makes it: a getter or a cycle here would abort the wasm.
pub fn read_options<T: DeserializeOwned>(options: JsValue) -> Result<T> {
    read_option(options, "")
}

pub fn read_option<T: DeserializeOwned>(option: JsValue, name: &str) -> Result<T> {
    read_value(option)?.to_option(name)
}

pub fn read_value(value: JsValue) -> Result<Value> {
    serde_wasm_bindgen::from_value(value).map_err(|error| Error::new(ErrorCode::InvalidOption, error.to_string()))
}

pub fn to_js<T: Serialize + ?Sized>(value: &T) -> JsResult {
    let serializer = serde_wasm_bindgen::Serializer::new().serialize_maps_as_objects(true);
    value.serialize(&serializer).map_err(|error| Error::new(ErrorCode::Internal, error.to_string()))
}

/// The first `N` values of a tape.
pub fn from_tape<const N: usize>(tape: &[u8]) -> Result<[Value; N]> {
    let mut values = Value::from_tape(tape)?.into_iter();
    Ok(std::array::from_fn(|_| values.next().unwrap_or_default()))
}

impl From<Error> for JsValue {
    fn from(error: Error) -> Self {
        let thrown = js_sys::Error::new(&error.message);
        thrown.set_name("SecateurError");
        let _ = js_sys::Reflect::set(&thrown, &"code".into(), &to_js(&error.code).unwrap_or_default());
        thrown.into()
    }
}
