//! The messages of a request, for marking. Only a few are looked at, so only those are fetched or patched.

use std::borrow::Cow;
use std::cell::OnceCell;

use crate::history::{History, Output};
use crate::value::Value;

/// Where a breakpoint can stand: at the end of a message, or of one block in it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Place {
    pub message: usize,
    pub block: Option<usize>,
}

impl Place {
    pub fn after(message: usize) -> Self {
        Self { message, block: None }
    }
}

/// What a request sends.
pub struct Sent<'a> {
    outputs: &'a [Output],
    history: &'a History,
    messages: Vec<OnceCell<Cow<'a, Value>>>,
}

impl<'a> Sent<'a> {
    pub fn new(outputs: &'a [Output], history: &'a History) -> Self {
        Self { outputs, history, messages: vec![OnceCell::new(); outputs.len()] }
    }

    pub fn count(&self) -> usize {
        self.outputs.len()
    }

    pub fn at(&self, index: usize) -> &Value {
        self.messages[index].get_or_init(|| self.outputs[index].to_message(self.history.values()))
    }

    /// Says so without fetching the message.
    pub fn may_hold_marker(&self, index: usize) -> bool {
        match self.outputs[index] {
            // Pruning adds no marker to a message.
            Output::Original(index) | Output::Edited { index, .. } => self.history.holds_marker(index),
            Output::New { .. } | Output::Joined { .. } => true,
        }
    }
}
