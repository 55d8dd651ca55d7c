//! What a provider reports with a reply.

use serde::Deserialize;

/// The tokens of one request and its reply, as the provider counted them.
#[derive(Debug, Clone, Copy, Default, PartialEq, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct ReportedUsage {
    /// The whole request, cached or not. With 0, the reply counts as having no usage.
    pub input: f64,
    /// The whole reply, its reasoning included.
    pub output: f64,
}
