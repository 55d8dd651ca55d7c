//! Cutting and quoting text, for everything that we write for the model to read.

mod abridge;
mod excerpt;
mod quote;

pub use abridge::{ending, opening};
pub use excerpt::{cut_before, head_and_tail, one_line};
pub use quote::{defuse, escape_tags, fence, harmless};
