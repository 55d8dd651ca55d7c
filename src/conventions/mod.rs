//! What tools and hosts' texts mean. No format says so, and every guess at it is kept here.

pub mod arguments;
pub mod files;
pub mod host_texts;
mod recall_tool;
pub mod results;
pub mod shell;
pub mod tools;

pub use recall_tool::{RECALL_TOOL, RecallOffer, ToolName};
pub use tools::{Meaning, ToolKind, ToolKinds};
