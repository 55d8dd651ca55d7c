//! What tools and hosts' texts mean. No format says so, and every guess at it is kept here.

pub mod arguments;
mod exec_script;
pub mod files;
pub mod host_texts;
mod lines;
mod meaning;
pub mod paths;
mod recall_tool;
pub mod refusals;
pub mod results;
pub mod shell;
pub mod todos;
pub mod tool_policies;
mod tools;
pub mod workspace;

pub use lines::Lines;
pub use meaning::Meaning;
pub use recall_tool::{RECALL_TOOL, RecallOffer, ToolName};
pub use shell::Effect;
pub use tool_policies::{Keep, OutcomeId, ToolPolicies, ToolPolicy};
pub use tools::ToolKind;
