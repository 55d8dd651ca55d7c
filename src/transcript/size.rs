//! The three measures that a request is limited in.

use std::iter::Sum;
use std::ops::{Add, AddAssign, Sub, SubAssign};

use crate::tokens::BYTES_PER_TOKEN;

/// What something weighs against each of a request's limits.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, Hash)]
pub struct Size {
    pub tokens: usize,
    pub bytes: usize,
    pub images: usize,
}

impl Size {
    pub fn of_text(text: &str) -> Self {
        Self { tokens: crate::tokens::count_recurring(text), bytes: crate::value::Value::quoted_len(text), images: 0 }
    }

    /// About the size of a text of ours that is yet to be written.
    pub fn of_text_with(tokens: usize) -> Self {
        Self { tokens, bytes: BYTES_PER_TOKEN * tokens, images: 0 }
    }

    /// The same, with the JSON that wraps it as a part of a message.
    pub fn of_part_with(tokens: usize) -> Self {
        Self::of_text_with(tokens) + Self { bytes: super::FRAME.bytes, ..Self::default() }
    }

    pub fn exceeds(self, limit: Self) -> bool {
        self.exceeds_in_volume(limit) || self.images > limit.images
    }

    /// Whether it is over the limit in tokens or bytes, so that less text would help.
    pub fn exceeds_in_volume(self, limit: Self) -> bool {
        self.tokens > limit.tokens || self.bytes > limit.bytes
    }

    pub fn scaled(self, factor: f64) -> Self {
        self.zip(self, |amount, _| (amount as f64 * factor) as usize)
    }

    /// Combines the two sizes measure by measure.
    pub fn zip(self, other: Self, combine: impl Fn(usize, usize) -> usize) -> Self {
        Self {
            tokens: combine(self.tokens, other.tokens),
            bytes: combine(self.bytes, other.bytes),
            images: combine(self.images, other.images),
        }
    }
}

impl Add for Size {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        self.zip(other, usize::saturating_add)
    }
}

/// No measure goes below 0.
impl Sub for Size {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self.zip(other, usize::saturating_sub)
    }
}

impl AddAssign for Size {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl SubAssign for Size {
    fn sub_assign(&mut self, other: Self) {
        *self = *self - other;
    }
}

impl Sum for Size {
    fn sum<I: Iterator<Item = Self>>(sizes: I) -> Self {
        sizes.fold(Self::default(), Add::add)
    }
}
