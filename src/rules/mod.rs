//! The four founding rules. Each works on its own.
//!
//! They stand on top of the rest of the crate. What the planner shares with them is in `cost` and `formats`.

pub mod append;
pub mod compactor;
pub mod failed_turns;
pub mod governor;
pub mod stale;
pub mod turns;
