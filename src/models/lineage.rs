//! Finds the listed model that an unlisted id is a new version of.

use super::id::{self, Row};
use super::table::MODELS;

/// `gemini-3-5-flash` is of the family `gemini-`, in version (3, 5) and the variant `-flash`.
struct ModelName<'a> {
    family: &'a str,
    version: (u8, u8),
    variant: &'a str,
}

impl<'a> ModelName<'a> {
    fn parse(name: &'a str) -> Option<Self> {
        let (family, rest) = name.split_at(name.find(|c: char| c.is_ascii_digit())?);
        // A longer number is a size or a date, or has lost its point, as in Azure's `gpt-35-turbo`.
        let (major, rest) = number_before_dash(rest, 1)?;
        let (minor, variant) = rest.strip_prefix('-').and_then(|it| number_before_dash(it, 2)).unwrap_or((0, rest));
        Some(Self { family, version: (major, minor), variant: variant.trim_end_matches("-preview") })
    }
}

fn number_before_dash(text: &str, most_digits: usize) -> Option<(u8, &str)> {
    let (digits, rest) = text.split_at(text.find('-').unwrap_or(text.len()));
    digits.parse().ok().filter(|_| digits.len() <= most_digits).map(|number| (number, rest))
}

/// The newest earlier version of the same variant. Failing that, the family's newest, if the id is newer still.
pub fn predecessor(id: &str) -> Option<&'static (&'static str, Row)> {
    id::search(id, |name| {
        let new = ModelName::parse(id::without_endings(name).last()?)?;
        let listed = MODELS.iter().filter_map(|model| Some((ModelName::parse(model.0)?, model)));
        let family = listed.filter(|(old, _)| old.family == new.family);
        // The table is sorted, so from its end the plainest name of a version comes last, and wins.
        let newest = family.clone().rev().max_by_key(|(old, _)| old.version);
        let earlier = family.filter(|(old, _)| old.variant == new.variant && old.version < new.version);
        let found = earlier.rev().max_by_key(|(old, _)| old.version);
        found.or(newest.filter(|(old, _)| old.version < new.version)).map(|(_, model)| model)
    })
}
