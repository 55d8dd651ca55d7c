//! Cutting and quoting text, for everything that we write for the model to read.

mod abridge;
mod excerpt;
mod fences;
mod pattern;
mod quote;
pub mod secrets;

pub use abridge::{ending, opening};
pub use excerpt::{cut_before, head_and_tail, masked_start, one_line};
pub use fences::{Fence, fenced_line};
pub use pattern::{Pattern, is_clock_time};
pub use quote::{defuse, enclose, escape_tags, harmless};
