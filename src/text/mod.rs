//! Cutting and quoting text, for everything that we write for the model to read.

mod excerpt;
mod quote;

pub use excerpt::{cut_before, head_and_tail, one_line};
pub use quote::{defuse, escape_tags, fence};
