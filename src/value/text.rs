//! A string as JS holds it, which may not be valid Unicode.

use std::ops::{Deref, Range};
use std::rc::Rc;

const REPLACEMENT: char = char::REPLACEMENT_CHARACTER;

/// A JS string. It reads as UTF-8, with U+FFFD for each lone surrogate, so text made from it is never broken;
/// its JSON gives the original back.
#[derive(Debug, Clone, PartialEq, Default)]
pub struct Text {
    utf8: Rc<str>,
    /// The byte offset and the code unit of each lone surrogate.
    lone: Option<Rc<Vec<(usize, u16)>>>,
}

impl Text {
    fn new(utf8: &str, lone: Vec<(usize, u16)>) -> Self {
        let lone = if lone.is_empty() { None } else { Some(Rc::new(lone)) };
        Self { utf8: utf8.into(), lone }
    }

    pub fn from_code_units(units: impl IntoIterator<Item = u16>) -> Self {
        let (mut utf8, mut lone) = (String::new(), Vec::new());
        for decoded in char::decode_utf16(units) {
            if let Err(error) = &decoded {
                lone.push((utf8.len(), error.unpaired_surrogate()));
            }
            utf8.push(decoded.unwrap_or(REPLACEMENT));
        }
        Self::new(&utf8, lone)
    }

    /// A byte range, with its lone surrogates.
    pub fn slice(&self, range: Range<usize>) -> Self {
        let inside = self.lone_surrogates().iter().filter(|(offset, _)| range.contains(offset));
        let lone = inside.map(|&(offset, unit)| (offset - range.start, unit)).collect();
        Self::new(self.utf8.get(range).unwrap_or(""), lone)
    }

    pub fn join(texts: &[Text], separator: &str) -> Self {
        if let [only] = texts {
            return only.clone();
        }
        let (mut utf8, mut lone) = (String::new(), Vec::new());
        for (index, text) in texts.iter().enumerate() {
            if index > 0 {
                utf8.push_str(separator);
            }
            lone.extend(text.lone_surrogates().iter().map(|&(offset, unit)| (utf8.len() + offset, unit)));
            utf8.push_str(text);
        }
        Self::new(&utf8, lone)
    }

    pub fn is_well_formed(&self) -> bool {
        self.lone.is_none()
    }

    pub fn lone_surrogates(&self) -> &[(usize, u16)] {
        self.lone.as_deref().map_or(&[], Vec::as_slice)
    }

    #[cfg(target_arch = "wasm32")]
    pub(super) fn shared(&self) -> Rc<str> {
        self.utf8.clone()
    }
}

impl Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        &self.utf8
    }
}

impl From<&str> for Text {
    fn from(text: &str) -> Self {
        Self { utf8: text.into(), lone: None }
    }
}
