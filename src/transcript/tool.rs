//! A tool call: its name, its arguments and what they weigh.

use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::Size;
use crate::conventions::{Meaning, shell};
use crate::value::{MOST_DEPTH, Text, Value};

/// Recall ids were first made when JSON text was decoded only to this depth.
const MOST_DEPTH_IN_ID: usize = 127;

/// On a result, only `id`, `name`, `spelling`, `failed`, `is_running` and `is_refused` are set.
#[derive(Debug, Clone, Default)]
pub struct Tool {
    pub id: Text,
    pub name: Text,
    pub arguments: Value,
    /// The arguments as the model wrote them, where the format keeps that. Decoding rounds a long decimal.
    written: Option<Text>,
    /// A hash of what decoding and sorting hide: that text, or else the order of the keys and the long numbers.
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
            Value::Number(_) | Value::Raw(_) => value.to_json().as_str().into(),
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
            Value::String(json) => decode(json).unwrap_or_else(|| arguments.clone()),
            _ => arguments.clone(),
        };
        self.written = arguments.as_text().cloned();
        self.spelling = self.written.as_ref().map_or_else(|| key_order(arguments, 0), |text| xxh3_64(text.as_bytes()));
        self.meaning = Meaning::from_table(&self.name, &self.arguments);
        self
    }

    /// The arguments as they enter the call's hash, and so its recall id.
    pub(super) fn canonical_arguments(&self) -> String {
        match &self.written {
            Some(text) if self.arguments.depth() > MOST_DEPTH_IN_ID => Value::from(text.clone()).to_json(),
            _ => self.arguments.to_canonical_json(),
        }
    }

    /// What says what the call does. For a script, the arguments that it gives to the tools that it calls.
    pub fn plain_arguments(&self) -> &Value {
        self.meaning.inner_arguments.as_ref().unwrap_or(&self.arguments)
    }

    /// If the call only asks what a running command has printed since, what that process is known by.
    pub fn polled_process(&self) -> Option<String> {
        let id = self.plain_arguments().first_of(&["session_id", "cell_id"]);
        let is_poll = self.meaning.is_shell && !id.is_null() && shell::command_in(self.plain_arguments()).is_empty();
        is_poll.then(|| id.as_str().map_or_else(|| id.to_json(), String::from))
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

/// `None` for text that is no JSON or is nested too deep. A model wrote it and a provider takes it, so it is no error.
fn decode(json: &str) -> Option<Value> {
    Value::from_json(json).ok().filter(|arguments| arguments.depth() <= MOST_DEPTH)
}

/// A hash of every key and long number in the value, in the order in which they stand.
fn key_order(value: &Value, seed: u64) -> u64 {
    if let Value::Raw(json) = value {
        return xxh3_64_with_seed(json.as_bytes(), seed);
    }
    let seed = value.elements().iter().fold(seed, |seed, element| key_order(element, seed));
    value.entries().iter().fold(seed, |seed, (key, field)| key_order(field, xxh3_64_with_seed(key.as_bytes(), seed)))
}

/// Models read and write arguments without JSON's escapes.
fn argument_tokens(value: &Value) -> usize {
    match value {
        Value::String(text) => crate::tokens::count_recurring(text),
        Value::Array(elements) => elements.iter().map(|element| 1 + argument_tokens(element)).sum(),
        Value::Object(entries) => {
            entries.iter().map(|(key, it)| 1 + crate::tokens::count(key) + argument_tokens(it)).sum()
        }
        Value::Bytes(bytes) => bytes.len(),
        Value::Raw(digits) => digits.len().div_ceil(3),
        Value::Number(number) => {
            // Digits go three to a token, and a fraction takes about two more.
            let digits = (number.abs() as u64).max(1).ilog10() as usize + 1;
            digits.div_ceil(3) + if number.fract() == 0.0 { 0 } else { 2 }
        }
        _ => 1,
    }
}
