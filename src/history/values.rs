//! The messages of a history, each fetched from the caller and read only when it is needed.

use std::cell::OnceCell;
use std::ops::Index;
use std::rc::Rc;

use crate::conventions::ToolPolicies;
use crate::error::Result;
use crate::formats::Format;
use crate::transcript::Message;
use crate::value::Value;

/// Gives the caller's message at an index, cut down to the fields that are read.
pub type Fetch = Rc<dyn Fn(usize) -> Value>;

/// A history's messages: a slice of them, or `Values`.
pub trait ByIndex: Index<usize, Output = Value> {}

impl<T: Index<usize, Output = Value> + ?Sized> ByIndex for T {}

#[derive(Clone, Default)]
pub struct Values {
    slots: Vec<CachedMessage>,
    /// Without it, every message has been set.
    pub(super) fetch: Option<Fetch>,
}

#[derive(Clone, Default)]
struct CachedMessage {
    value: OnceCell<Value>,
    view: OnceCell<Rc<Message>>,
}

impl Values {
    pub fn len(&self) -> usize {
        self.slots.len()
    }

    /// Fetches each message that it reaches.
    pub fn iter(&self) -> impl Iterator<Item = &Value> {
        (0..self.len()).map(|index| &self[index])
    }

    /// All the messages. The copies share their text.
    pub fn to_vec(&self) -> Vec<Value> {
        self.iter().cloned().collect()
    }

    pub(super) fn resize(&mut self, length: usize) {
        self.slots.resize_with(length, CachedMessage::default);
    }

    pub(super) fn set(&mut self, index: usize, value: Value) {
        self.slots[index] = CachedMessage { value: value.into(), view: OnceCell::new() };
    }

    /// The message in the neutral view. The format and the tools must stay the same until `forget_views`.
    pub(super) fn view(&self, index: usize, format: Format, tools: &ToolPolicies) -> Result<Rc<Message>> {
        let view = &self.slots[index].view;
        if let Some(message) = view.get() {
            return Ok(message.clone());
        }
        let message = Rc::new(format.read(&self[index], index)?.with_tool_kinds(tools));
        Ok(view.get_or_init(|| message).clone())
    }

    pub(super) fn forget_views(&mut self) {
        for slot in &mut self.slots {
            slot.view.take();
        }
    }
}

impl Index<usize> for Values {
    type Output = Value;

    fn index(&self, index: usize) -> &Value {
        self.slots[index].value.get_or_init(|| self.fetch.as_ref().map_or(Value::Null, |fetch| fetch(index)))
    }
}
