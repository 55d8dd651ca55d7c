//! What the caller wants of a text that stands in place of a whole history.

use super::sections::Sections;
use crate::conventions::RecallOffer;

#[derive(Default)]
pub struct DigestSettings {
    pub max_tokens: usize,
    pub recall: RecallOffer,
    /// Their results stand whole.
    pub protected_tools: Vec<String>,
    pub sections: Sections,
}
