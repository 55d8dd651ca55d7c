//! Which lines of a file a call shows.

use std::fmt;

/// The line number that stands for the end of a file.
const END: u32 = u32::MAX;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Lines {
    /// From 1, with both ends included.
    Span { first: u32, last: u32 },
    /// Some of them, such as the last twenty.
    Unknown,
}

impl Default for Lines {
    fn default() -> Self {
        Self::ALL
    }
}

impl Lines {
    pub const ALL: Self = Self::Span { first: 1, last: END };

    /// With no `last`, up to the end.
    pub fn between(first: u32, last: Option<u32>) -> Self {
        Self::Span { first: first.max(1), last: last.unwrap_or(END) }
    }

    /// What is left of these lines when `choice` is taken of them, as `head` does after `cat`.
    pub fn narrowed(self, choice: Self) -> Self {
        match (self, choice) {
            (lines, Self::ALL) | (Self::ALL, lines) => lines,
            (Self::Span { first, last }, Self::Span { first: from, last: to }) => {
                Self::Span { first: from.saturating_add(first - 1), last: to.saturating_add(first - 1).min(last) }
            }
            _ => Self::Unknown,
        }
    }

    /// Whether these are sure to include all of `other`.
    pub fn covers(self, other: Self) -> bool {
        match (self, other) {
            (Self::Span { first, last }, Self::Span { first: from, last: to }) => first <= from && to <= last,
            _ => self == Self::ALL,
        }
    }

    /// Reads what `Display` writes.
    pub fn parse(text: &str) -> Self {
        let span = text.split_once('-').and_then(|(first, last)| Some((first.parse().ok()?, last.parse().ok())));
        span.map_or(Self::Unknown, |(first, last)| Self::between(first, last))
    }
}

impl fmt::Display for Lines {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self::Span { first, last: END } => write!(formatter, "{first}-end"),
            Self::Span { first, last } => write!(formatter, "{first}-{last}"),
            Self::Unknown => formatter.write_str("some"),
        }
    }
}
