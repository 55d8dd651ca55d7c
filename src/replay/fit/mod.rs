//! Takes from the recorded usage the sizes that a file does not hold. How much of the conversation was cached is not
//! taken from it, so that the simulated cache can be checked against it.
//!
//! `side_requests` sets apart the usage that is not of this conversation, `scale` finds the provider's tokenizer, and
//! `sizes` follows the usage from request to request. `view` then applies what was found to a policy's requests.

mod scale;
mod side_requests;
mod sizes;
mod view;

pub use side_requests::mark_side_requests;
pub use sizes::Sizes;
pub use view::ProviderView;
