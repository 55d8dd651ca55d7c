//! The name of our own tool.

use serde::{Deserialize, Deserializer};

use crate::value::Value;
use crate::value::options::expect;

/// The recall tool's name, unless the caller chooses another.
pub const RECALL_TOOL: &str = "recall_history";

/// A name that every provider accepts for a tool.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ToolName(String);

impl ToolName {
    /// `None` unless the name is 1 to 64 letters, digits, `_`, `.` or `-`.
    pub fn new(name: &str) -> Option<Self> {
        let is_legal = |byte: u8| byte.is_ascii_alphanumeric() || b"_.-".contains(&byte);
        ((1..=64).contains(&name.len()) && name.bytes().all(is_legal)).then(|| Self(name.into()))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl<'de> Deserialize<'de> for ToolName {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        expect(deserializer, "1 to 64 letters, digits, `_`, `.` or `-`", |value| Self::new(value.as_str()?))
    }
}

/// Whether the model is offered the recall tool. Our texts mention the tool only if it is.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum RecallOffer {
    #[default]
    NotOffered,
    /// As `recall_history`.
    Offered,
    OfferedAs(ToolName),
}

impl RecallOffer {
    /// Whether this is the recall tool, under the caller's name or the usual one, to which a host may add a prefix.
    pub fn names(&self, name: &str) -> bool {
        name.ends_with(RECALL_TOOL) || self.tool_name() == Some(name)
    }

    pub fn tool_name(&self) -> Option<&str> {
        match self {
            Self::NotOffered => None,
            Self::Offered => Some(RECALL_TOOL),
            Self::OfferedAs(name) => Some(name.as_str()),
        }
    }
}

impl<'de> Deserialize<'de> for RecallOffer {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        expect(deserializer, "true, false or a tool's name", |value| match value {
            Value::Bool(false) => Some(Self::NotOffered),
            Value::Bool(true) => Some(Self::Offered),
            _ => ToolName::new(value.as_str()?).map(Self::OfferedAs),
        })
    }
}
