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
        Value::Object(entries) => {
            let mut selected: Vec<(Rc<str>, Value)> = Vec::new();
            for (key, field) in entries {
                let keys_inside = match keys.map(|keys| keys.0.get(&**key)) {
                    Some(None) => continue,
                    Some(Some(false)) => keys,
                    Some(Some(true)) | None => None,
                };
                // JS lists the keys that are whole numbers first. The order enters the recall id of a JSON result.
                let position = match as_array_index(key) {
                    Some(index) => {
                        selected.partition_point(|(other, _)| as_array_index(other).is_some_and(|it| it < index))
                    }
                    None => selected.len(),
                };
                selected.insert(position, (key.clone(), select(field, keys_inside)));
            }
            Value::Object(selected)
        }
        other => other.clone(),
    }
}

fn as_array_index(key: &str) -> Option<u32> {
    key.parse::<u32>().ok().filter(|index| index.to_string() == key)
}
