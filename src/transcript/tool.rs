//! A tool call: its name, its arguments and what they weigh.

use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::Size;
use crate::conventions::Meaning;
use crate::value::{Text, Value};

/// On a result, only `id`, `name`, `failed`, `is_running` and `is_refused` are set.
#[derive(Debug, Clone, Default)]
pub struct Tool {
    pub id: Text,
    pub name: Text,
    pub arguments: Value,
    /// The arguments as the model wrote them, where the format keeps that. Decoding rounds a 64-bit id.
    written: Option<Text>,
    /// A hash of what decoding and sorting hide: that text, or else the order of the keys.
    pub spelling: u64,
    pub failed: bool,
    /// More results will follow for the same call.
    pub is_running: bool,
    /// The user refused the call, and the result is their reason.
    pub is_refused: bool,
    pub meaning: Meaning,
}

impl Tool {
    pub fn new(id: &Value, name: &Value) -> Self {
        let text = |value: &Value| match value {
            Value::Number(_) => value.to_json().as_str().into(),
            _ => value.as_text().cloned().unwrap_or_default(),
        };
        Self { id: text(id), name: text(name), ..Self::default() }
    }

    pub fn running_if(self, is_running: bool) -> Self {
        Self { is_running, ..self }
    }

    pub fn failed_if(self, failed: bool) -> Self {
        Self { failed, ..self }
    }

    pub fn refused_if(self, is_refused: bool) -> Self {
        Self { is_refused, ..self }
    }

    /// Arguments given as JSON text are decoded, so that a call is the same in every format.
    pub(super) fn with_arguments(mut self, arguments: &Value) -> Self {
        self.arguments = match arguments {
            Value::Null => Value::Object(Vec::new()),
            Value::String(json) if json.is_empty() => Value::Object(Vec::new()),
            Value::String(json) => Value::from_json(json).unwrap_or_else(|_| arguments.clone()),
            _ => arguments.clone(),
        };
        self.written = arguments.as_text().cloned();
        self.spelling = self.written.as_ref().map_or_else(|| key_order(arguments, 0), |text| xxh3_64(text.as_bytes()));
        self.meaning = Meaning::from_table(&self.name, &self.arguments);
        self
    }

    pub fn arguments_text(&self) -> Text {
        self.written.clone().unwrap_or_else(|| self.arguments.to_json().as_str().into())
    }

    pub(super) fn size(&self, json: &str) -> Size {
        let tokens = crate::tokens::count(&self.name) + argument_tokens(&self.arguments);
        // Some formats send the arguments as a string, which escapes them twice.
        Size { tokens, bytes: self.name.len() + Value::quoted_len(json), images: 0 }
    }
}

/// A hash of every key in the value, in the order in which they stand.
fn key_order(value: &Value, seed: u64) -> u64 {
    let seed = value.elements().iter().fold(seed, |seed, element| key_order(element, seed));
    value.entries().iter().fold(seed, |seed, (key, field)| key_order(field, xxh3_64_with_seed(key.as_bytes(), seed)))
}

/// Models read and write arguments without JSON's escapes.
fn argument_tokens(value: &Value) -> usize {
    match value {
        Value::String(text) => crate::tokens::count(text),
        Value::Array(elements) => elements.iter().map(|element| 1 + argument_tokens(element)).sum(),
        Value::Object(entries) => {
            entries.iter().map(|(key, it)| 1 + crate::tokens::count(key) + argument_tokens(it)).sum()
        }
        Value::Bytes(bytes) => bytes.len(),
        Value::Number(number) => {
            // Digits go three to a token, and a fraction takes about two more.
            let digits = (number.abs() as u64).max(1).ilog10() as usize + 1;
            digits.div_ceil(3) + if number.fract() == 0.0 { 0 } else { 2 }
        }
        _ => 1,
    }
}
