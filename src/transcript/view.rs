//! A message of a transcript, which may be read only when something looks at it.

use std::cell::OnceCell;
use std::ops::Deref;
use std::rc::Rc;

use super::Message;

/// Reads the message at an index.
pub type ReadMessage = Rc<dyn Fn(usize) -> Rc<Message>>;

/// Used as a `Message`. Looking at a deferred one brings its text in, so code that runs over a whole history on every
/// request uses `Transcript::items` and the transcript's totals instead.
#[derive(Clone)]
pub enum View {
    Held(Rc<Message>),
    Deferred { read: OnceCell<Rc<Message>>, reader: ReadMessage, index: usize },
}

impl Deref for View {
    type Target = Message;

    #[inline]
    fn deref(&self) -> &Message {
        match self {
            Self::Held(message) => message,
            Self::Deferred { read, reader, index } => read.get_or_init(|| reader(*index)),
        }
    }
}
