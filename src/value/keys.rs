//! Which fields of a caller's objects are read at all.
//!
//! Only these fields cross from JS, so a large private field costs nothing and its getter is never run.
//! A history from Rust is cut down to the same fields, so that both give the same result.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::Value;

/// The fields that one reader asks for.
#[derive(Debug, Clone, Copy, Default)]
pub struct KeyList {
    /// Inside these, again only listed fields are read.
    pub structure: &'static [&'static str],
    /// These are read whole, whatever they hold.
    pub data: &'static [&'static str],
}

/// The fields of several lists together, each with whether it is read whole.
#[derive(Debug, Serialize)]
pub struct Keys(FxHashMap<&'static str, bool>);

impl Keys {
    pub fn union(lists: impl IntoIterator<Item = KeyList>) -> Self {
        let mut is_data = FxHashMap::default();
        for list in lists {
            for &key in list.structure {
                is_data.entry(key).or_insert(false);
            }
            for &key in list.data {
                is_data.insert(key, true);
            }
        }
        Self(is_data)
    }

    /// What would arrive of `value` if it came from JS.
    pub fn select(&self, value: &Value) -> Value {
        select(value, Some(self))
    }
}

/// With no `keys`, every field is taken.
fn select(value: &Value, keys: Option<&Keys>) -> Value {
    match value {
        Value::Array(elements) => Value::Array(elements.iter().map(|element| select(element, keys)).collect()),
        Value::Object(entries) => Value::Object(select_fields(entries, keys)),
        other => other.clone(),
    }
}

fn select_fields(entries: &[(Rc<str>, Value)], keys: Option<&Keys>) -> Vec<(Rc<str>, Value)> {
    let mut selected = Vec::new();
    for (key, field) in entries {
        let mut keys_inside = None;
        if let Some(keys) = keys {
            let Some(&is_data) = keys.0.get(&**key) else { continue };
            if !is_data {
                keys_inside = Some(keys);
            }
        }
        selected.insert(position_in_js(&selected, key), (key.clone(), select(field, keys_inside)));
    }
    selected
}

/// Where JS would put a new key: whole numbers come first, in order. The order enters the recall id of a JSON result.
fn position_in_js(entries: &[(Rc<str>, Value)], key: &str) -> usize {
    let Some(index) = as_array_index(key) else { return entries.len() };
    entries.partition_point(|(other, _)| as_array_index(other).is_some_and(|other| other < index))
}

fn as_array_index(key: &str) -> Option<u32> {
    key.parse::<u32>().ok().filter(|index| index.to_string() == key)
}
