//! Tells the format from the messages.

use crate::error::{Error, ErrorCode, Result};
use crate::formats::{Format, ai_sdk, content};
use crate::value::{Value, object};

/// How strongly a message points to a format, weakest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Clue {
    /// A field or block that other formats would pass through.
    Hint,
    /// What the Responses API and the Agents SDK spell alike, and no other format has.
    OpenAi,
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
    /// The AI SDK's message for display, which must be converted before it is sent.
    UiMessage,
}

impl Evidence {
    pub fn of(message: &Value) -> Self {
        if ai_sdk::is_ui_message(message) {
            return Self::UiMessage;
        }
        let mut strongest: Option<(Format, Clue)> = None;
        for format in Format::ALL {
            let Some(clue) = format.dialect().clue(message) else { continue };
            // Of two clues that are equally strong, the later format's wins.
            if strongest.is_none_or(|(_, best)| clue >= best) {
                strongest = Some((format, clue));
            }
        }
        match strongest {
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
    refuse_ui_messages(evidence)?;
    if let Some(format) = named {
        if let Some((index, other)) = first_misfit(evidence, format) {
            let message =
                format!("message {index} is in {other} format, but the format given is \"{}\"", format.name());
            return Err(Error::new(ErrorCode::MixedFormats, message).in_message(index));
        }
        return Ok(Detected { format, is_plain: false, doubt: None });
    }

    let Some(strongest) = strongest_sighting(evidence) else {
        return Ok(Detected { format: Format::OpenAiChat, is_plain: true, doubt: None });
    };
    let FoundClue { index: first, format, .. } = strongest;
    if let Some((index, other)) = first_misfit(evidence, format) {
        let message = format!("mixed formats: message {first} is {}, but message {index} is {other}", format.name());
        return Err(Error::new(ErrorCode::MixedFormats, message).in_message(index));
    }
    Ok(Detected { format, is_plain: false, doubt: doubt_about(strongest, evidence) })
}

/// A clue, with the index of the message that gave it.
#[derive(Clone, Copy)]
struct FoundClue {
    index: usize,
    format: Format,
    clue: Clue,
}

fn sightings(evidence: &[Evidence]) -> impl Iterator<Item = FoundClue> {
    evidence.iter().enumerate().filter_map(|(index, evidence)| match *evidence {
        Evidence::Of(format, clue) => Some(FoundClue { index, format, clue }),
        _ => None,
    })
}

fn refuse_ui_messages(evidence: &[Evidence]) -> Result<()> {
    let Some(index) = evidence.iter().position(|&it| it == Evidence::UiMessage) else { return Ok(()) };
    let message =
        format!("message {index} is a UIMessage; pass the result of convertToModelMessages(messages) instead");
    Err(Error::new(ErrorCode::UnsupportedFormat, message).in_message(index))
}

/// Of several clues that are equally strong, the earliest message's wins.
fn strongest_sighting(evidence: &[Evidence]) -> Option<FoundClue> {
    let mut strongest: Option<FoundClue> = None;
    for sighting in sightings(evidence) {
        if strongest.is_none_or(|best| sighting.clue > best.clue) {
            strongest = Some(sighting);
        }
    }
    strongest
}

/// The index of a message that cannot be read as `format`, and what an error should call its own format.
fn first_misfit(evidence: &[Evidence], format: Format) -> Option<(usize, &'static str)> {
    for other in sightings(evidence) {
        // LangChain takes OpenAI's plain objects among its own.
        let fits = other.format == format
            || (format == Format::LangChain && other.format == Format::OpenAiChat)
            || (format == Format::OpenAiAgents && other.clue == Clue::OpenAi);
        if other.clue > Clue::Hint && !fits {
            return Some((other.index, other.format.name()));
        }
    }
    // Gemini is the one format in which a plain message has no place.
    if format == Format::Gemini {
        let index = evidence.iter().position(|&it| it == Evidence::Plain)?;
        return Some((index, "a role-and-content"));
    }
    None
}

/// A format is in doubt when it rests on hints alone, and another hint points elsewhere.
fn doubt_about(chosen: FoundClue, evidence: &[Evidence]) -> Option<Error> {
    if chosen.clue > Clue::Hint {
        return None;
    }
    let rival = sightings(evidence).find(|other| other.format != chosen.format)?;
    let message = format!(
        "message {} looks like {} and message {} like {}; pass `format`",
        chosen.index,
        chosen.format.name(),
        rival.index,
        rival.format.name()
    );
    Some(Error::new(ErrorCode::AmbiguousFormat, message).in_message(rival.index))
}

impl Detected {
    /// A user turn that holds `text`, in the form of its neighbour `like`.
    pub fn user_message(&self, text: &str, like: &Value) -> Value {
        if !self.is_plain {
            return self.format.dialect().user_message(text, like);
        }
        // The format is not known, so the neighbour is the only guide. pi needs a timestamp on every message.
        if like.get("timestamp").as_number().is_some() {
            Format::Pi.dialect().user_message(text, like)
        } else if like.get("content").is_array() {
            content::user_blocks(text)
        } else {
            object! { "role": "user", "content": text }
        }
    }

    /// A message from the program to the model.
    pub fn notice(&self, text: &str, like: &Value) -> Value {
        if self.is_plain { self.user_message(text, like) } else { self.format.dialect().notice(text, like) }
    }
}
