//! The caller's own sections of a digest.

use rustc_hash::FxHashSet;
use serde::{Deserialize, Deserializer};

use super::line::{Line, Topic};
use super::quote::{Quote, QuoteKind, Source};
use crate::text::one_line;
use crate::tokens;
use crate::value::Text;

const NAME_BYTES: usize = 80;

/// Each section's name and text. One with no text stands for the removal of an earlier one.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Sections(pub Vec<(String, Text)>);

impl Sections {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn lines(&self) -> impl Iterator<Item = Line> {
        self.0.iter().map(|(name, text)| line(name, text))
    }

    /// Those that a host's summary does not hold already.
    pub fn missing_from(&self, summary: &str) -> Self {
        let is_missing = |(name, text): &&(String, Text)| !summary.contains(&line(name, text).written());
        Self(self.0.iter().filter(is_missing).cloned().collect())
    }
}

fn line(name: &str, text: &str) -> Line {
    let quote = Quote::new(QuoteKind::Section, source_of(name), text.trim().into());
    Line::quote(Topic::Governing, quote, tokens::count(text), None)
}

fn source_of(name: &str) -> Source {
    Source::named(&one_line(name, NAME_BYTES))
}

impl<'de> Deserialize<'de> for Sections {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let expected = "an object that gives each section's text";
        let given = crate::value::options::expect_object(deserializer, expected)?;
        let (mut list, mut written_names) = (Vec::new(), FxHashSet::default());
        for (name, text) in given.entries() {
            let text: String = text.to_option(&format!("sections.{name}")).map_err(serde::de::Error::custom)?;
            if !written_names.insert(source_of(name).name) {
                let fault = format!("option `sections.{name}` would be written with the same name as another section");
                return Err(serde::de::Error::custom(fault));
            }
            list.push((name.to_string(), text.as_str().into()));
        }
        Ok(Self(list))
    }
}
