//! What a tool's result says: the wrapping that hosts put around it, and the signs of success and of failure.

mod failure;
mod success;
mod wrapping;

pub use failure::{is_alert, is_error_line, is_failed_test, is_noise, is_test_summary, reports_failed_tests};
pub use success::confirms_success;
pub use wrapping::{Unwrapped, unwrap, without_line_numbers};
