//! Lets a test see which keys some code asks of which objects.

use std::cell::RefCell;

use super::Value;

/// One call of `Value::get`.
pub struct FieldRead {
    /// Only for telling objects apart. The object may be gone.
    pub object: *const Value,
    pub key: String,
}

thread_local! {
    /// `None` while no test is recording.
    static LOOKUPS: RefCell<Option<Vec<FieldRead>>> = const { RefCell::new(None) };
}

/// Every lookup that `run` makes, whether or not the object has the key.
pub fn lookups_during(run: impl FnOnce()) -> Vec<FieldRead> {
    LOOKUPS.set(Some(Vec::new()));
    run();
    LOOKUPS.take().unwrap_or_default()
}

pub(super) fn record(object: &Value, key: &str) {
    LOOKUPS.with_borrow_mut(|lookups| {
        if let Some(lookups) = lookups {
            lookups.push(FieldRead { object, key: key.to_owned() });
        }
    });
}
