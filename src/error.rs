//! The one error type. It reaches JS as a `SecateurError`.

use std::fmt;

use serde::Serialize;

/// The kinds of fault in what a function was given, or in Secateur itself.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub enum ErrorCode {
    InvalidOption,
    InvalidMessage,
    MixedFormats,
    AmbiguousFormat,
    UnsupportedFormat,
    UnreadableSession,
    Internal,
}

/// What went wrong. The message names the option or the message at fault, and what was expected.
#[derive(Debug, Clone, PartialEq)]
pub struct Error {
    pub code: ErrorCode,
    pub message: String,
    /// The index of the message at fault, if the fault lies in one.
    pub message_index: Option<usize>,
}

pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    pub(crate) fn new(code: ErrorCode, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), message_index: None }
    }

    pub(crate) fn in_message(self, index: usize) -> Self {
        Self { message_index: Some(index), ..self }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}
