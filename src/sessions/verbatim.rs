//! Cuts an array or a request body around its messages and keeps every byte, so that `secateur prune` can write back
//! what it did not change: a 64-bit id would not survive a trip through a JS number.

use std::collections::HashMap;

use serde_json::value::RawValue;

use super::is_host_record;
use super::messages::{history_field, is_message};
use super::records::without_lone_surrogates;
use crate::value::Value;

pub struct Verbatim<'a> {
    pub before: &'a str,
    pub messages: Vec<&'a str>,
    /// `None` for a body whose input is one string. `before` is then all of it.
    pub after: Option<&'a str>,
}

impl<'a> Verbatim<'a> {
    /// `None` unless the text is one array of messages or one body.
    pub fn cut(json: &'a str) -> Option<Self> {
        let json = json.trim_start_matches('\u{feff}').trim_ascii();
        let value = Value::from_json(&without_lone_surrogates(json)).ok()?;
        let array = if let Some(name) = history_field(&value) {
            let mut fields: HashMap<String, &RawValue> = serde_json::from_str(json).ok()?;
            fields.remove(name)?.get()
        } else if value.get("input").as_str().is_some() || value.get("contents").as_str().is_some() {
            return Some(Self { before: json, messages: Vec::new(), after: None });
        } else if could_be_history(value.elements()) {
            json
        } else {
            return None;
        };
        // This also turns away any value that is not an array.
        let raw_messages: Vec<&RawValue> = serde_json::from_str(array).ok()?;
        let messages = raw_messages.into_iter().map(RawValue::get).collect();
        // `array` is a slice of `json`.
        let start = array.as_ptr().addr() - json.as_ptr().addr();
        Some(Self { before: &json[..start], messages, after: Some(&json[start + array.len()..]) })
    }
}

fn could_be_history(elements: &[Value]) -> bool {
    if elements.iter().any(is_host_record) {
        return false;
    }
    elements.is_empty() || elements.iter().any(is_message)
}
