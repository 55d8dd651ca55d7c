//! Carries values between JS and Rust.

use std::rc::Rc;

use serde::Serialize;
use serde::de::DeserializeOwned;
use wasm_bindgen::prelude::*;

use crate::error::{Error, ErrorCode, Result};
use crate::formats;
use crate::value::Value;

pub type JsResult = Result<JsValue>;

thread_local! {
    static NUMBERED_KEYS: Vec<Rc<str>> = formats::message_keys().names().map(Rc::from).collect();
}

/// The keys that a tape can give by their place in this list, which is the same in every instance.
#[wasm_bindgen(js_name = numberedKeys, unchecked_return_type = "string[]")]
pub fn numbered_keys() -> JsValue {
    NUMBERED_KEYS.with(|keys| keys.iter().map(|key| JsValue::from_str(key)).collect::<js_sys::Array>().into())
}

/// `options` must be plain data, as `bridge/options.ts` makes it: a getter or a cycle here would abort the wasm.
pub fn read_options<T: DeserializeOwned>(options: JsValue) -> Result<T> {
    read_option(options, "")
}

pub fn read_option<T: DeserializeOwned>(option: JsValue, name: &str) -> Result<T> {
    with_tapes_read(read_value(option)?)?.to_option(name)
}

fn with_tapes_read(mut option: Value) -> Result<Value> {
    if let Value::Object(fields) = &mut option {
        for (_, field) in fields {
            // A plain copy holds no bytes of the caller's. These are the answers of a function, on a tape.
            if let Value::Bytes(tape) = field {
                [*field] = from_tape(tape)?;
            }
        }
    }
    Ok(option)
}

pub fn read_value(value: JsValue) -> Result<Value> {
    serde_wasm_bindgen::from_value(value).map_err(|error| Error::new(ErrorCode::InvalidOption, error.to_string()))
}

pub fn to_js<T: Serialize + ?Sized>(value: &T) -> JsResult {
    let serializer = serde_wasm_bindgen::Serializer::new().serialize_maps_as_objects(true);
    value.serialize(&serializer).map_err(|error| Error::new(ErrorCode::Internal, error.to_string()))
}

pub fn all_from_tape(tape: &[u8]) -> Result<Vec<Value>> {
    NUMBERED_KEYS.with(|keys| Value::from_tape(tape, keys))
}

/// The first `N` values of a tape.
pub fn from_tape<const N: usize>(tape: &[u8]) -> Result<[Value; N]> {
    let mut values = all_from_tape(tape)?.into_iter();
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
