//! What tools and hosts' texts mean. No format says so, and every guess at it is kept here.

pub mod host_texts;
mod recall_tool;
pub mod tools;

pub use recall_tool::{RECALL_TOOL, RecallOffer, ToolName};
pub use tools::ToolKind;
