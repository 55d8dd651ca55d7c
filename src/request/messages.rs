//! The messages of a request, for marking. Only a few are looked at, so only those are fetched or patched.

use std::borrow::Cow;
use std::cell::OnceCell;

use crate::history::{History, Output};
use crate::value::Value;

pub trait Messages {
    fn count(&self) -> usize;

    fn at(&self, index: usize) -> &Value;

    /// Says so without fetching the message.
    fn may_hold_marker(&self, _index: usize) -> bool {
        true
    }
}

impl Messages for Vec<&Value> {
    fn count(&self) -> usize {
        self.len()
    }

    fn at(&self, index: usize) -> &Value {
        self[index]
    }
}

impl Messages for History {
    fn count(&self) -> usize {
        self.len()
    }

    fn at(&self, index: usize) -> &Value {
        &self.values()[index]
    }

    fn may_hold_marker(&self, index: usize) -> bool {
        self.holds_marker(index)
    }
}

/// What a pruning sends.
pub struct Sent<'a> {
    outputs: &'a [Output],
    history: &'a History,
    messages: Vec<OnceCell<Cow<'a, Value>>>,
}

impl<'a> Sent<'a> {
    pub fn new(outputs: &'a [Output], history: &'a History) -> Self {
        Self { outputs, history, messages: vec![OnceCell::new(); outputs.len()] }
    }
}

impl Messages for Sent<'_> {
    fn count(&self) -> usize {
        self.outputs.len()
    }

    fn at(&self, index: usize) -> &Value {
        self.messages[index].get_or_init(|| self.outputs[index].to_message(self.history.values()))
    }

    fn may_hold_marker(&self, index: usize) -> bool {
        match self.outputs[index] {
            // Pruning adds no marker to a message.
            Output::Original(index) | Output::Edited { index, .. } => self.history.holds_marker(index),
            Output::New { .. } | Output::Joined { .. } => true,
        }
    }
}
