//! Tells the format from the messages.

use super::{Format, ai_sdk, content};
use crate::error::{Error, ErrorCode, Result};
use crate::value::Value;
use crate::value::object;

/// How strongly a message points to a format, weakest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Clue {
    /// A field or block that other formats would pass through.
    Hint,
    /// Read as another format, the message could be parted from its call or its result.
    Structure,
    /// The format can hold other formats' blocks, so their clues say nothing.
    Wrapper,
}

/// What one message shows of its format.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Evidence {
    None,
    /// A role and content, as in every format but Gemini's.
    Plain,
    Of(Format, Clue),
    UiMessage,
}

impl Evidence {
    pub fn of(message: &Value) -> Self {
        if ai_sdk::is_ui_message(message) {
            return Self::UiMessage;
        }
        let clues = Format::ALL.into_iter().filter_map(|format| Some((format, format.dialect().clue(message)?)));
        match clues.max_by_key(|&(_, clue)| clue) {
            Some((format, clue)) => Self::Of(format, clue),
            None if message.has("content") && content::role(message.str("role")).is_some() => Self::Plain,
            None => Self::None,
        }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Detected {
    pub format: Format,
    /// Nothing but text was seen, which most formats spell alike.
    pub is_plain: bool,
    /// Why an edit would rest on a guess.
    pub doubt: Option<Error>,
}

/// Like `settle`, for messages whose evidence has not been kept.
pub fn detect<'a>(messages: impl IntoIterator<Item = &'a Value>, named: Option<Format>) -> Result<Detected> {
    settle(&messages.into_iter().map(Evidence::of).collect::<Vec<_>>(), named)
}

/// The format of a history, checked against the one that the caller `named`.
pub fn settle(evidence: &[Evidence], named: Option<Format>) -> Result<Detected> {
    if let Some(index) = evidence.iter().position(|&it| it == Evidence::UiMessage) {
        let message =
            format!("message {index} is a UIMessage; pass the result of convertToModelMessages(messages) instead");
        return Err(Error::new(ErrorCode::UnsupportedFormat, message).in_message(index));
    }
    let clues = |weakest: Clue| {
        evidence.iter().enumerate().filter_map(move |(index, evidence)| match *evidence {
            Evidence::Of(format, clue) if clue >= weakest => Some((index, format)),
            _ => None,
        })
    };
    let strongest =
        [Clue::Wrapper, Clue::Structure, Clue::Hint].map(|clue| clues(clue).next()).into_iter().flatten().next();
    let Some(format) = named.or(strongest.map(|(_, format)| format)) else {
        return Ok(Detected { format: Format::OpenAiChat, is_plain: true, doubt: None });
    };
    let conflict = |code, index: usize, other: &str| {
        let (name, first) = (format.name(), strongest.map_or(0, |(index, _)| index));
        let message = match (named, code) {
            (Some(_), _) => format!("message {index} is in {other} format, but the format given is \"{name}\""),
            (None, ErrorCode::MixedFormats) => {
                format!("mixed formats: message {first} is {name}, but message {index} is {other}")
            }
            (None, _) => format!("message {first} looks like {name} and message {index} like {other}; pass `format`"),
        };
        Error::new(code, message).in_message(index)
    };
    // LangChain takes OpenAI's plain objects among its own.
    let fits = |other| other == format || (format, other) == (Format::LangChain, Format::OpenAiChat);
    if let Some((index, other)) = clues(Clue::Structure).find(|&(_, other)| !fits(other)) {
        return Err(conflict(ErrorCode::MixedFormats, index, other.name()));
    }
    if let Some(index) = evidence.iter().position(|&it| format == Format::Gemini && it == Evidence::Plain) {
        return Err(conflict(ErrorCode::MixedFormats, index, "a role-and-content"));
    }
    let is_guess = named.is_none() && clues(Clue::Structure).next().is_none();
    let rival = clues(Clue::Hint).find(|&(_, other)| is_guess && other != format);
    Ok(Detected {
        format,
        is_plain: false,
        doubt: rival.map(|(index, other)| conflict(ErrorCode::AmbiguousFormat, index, other.name())),
    })
}

impl Detected {
    /// A user turn that holds `text`, in the form of its neighbour `like`.
    pub fn user_message(&self, text: &str, like: &Value) -> Value {
        match (self.is_plain, like.get("content").is_array()) {
            (false, _) => self.format.dialect().user_message(text, like),
            (true, _) if like.get("timestamp").as_number().is_some() => Format::Pi.dialect().user_message(text, like),
            (true, true) => content::user_blocks(text),
            (true, false) => object! { "role": "user", "content": text },
        }
    }

    /// A message from the program to the model.
    pub fn note(&self, text: &str, like: &Value) -> Value {
        if self.is_plain { self.user_message(text, like) } else { self.format.dialect().note(text, like) }
    }
}
