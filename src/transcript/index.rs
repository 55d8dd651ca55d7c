//! One type for each kind of index, so that one kind cannot be used in place of another.

use std::ops::Range;

/// Defines an index type for a `TiVec`.
macro_rules! index_type {
    ($(#[$attribute:meta])* $name:ident) => {
        $(#[$attribute])*
        #[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub usize);

        #[allow(dead_code, reason = "not every kind of index is stepped both ways")]
        impl $name {
            pub fn next(self) -> Self {
                Self(self.0 + 1)
            }

            pub fn previous(self) -> Option<Self> {
                self.0.checked_sub(1).map(Self)
            }
        }

        impl From<usize> for $name {
            fn from(index: usize) -> Self {
                Self(index)
            }
        }

        impl From<$name> for usize {
            fn from(index: $name) -> Self {
                index.0
            }
        }
    };
}
pub(crate) use index_type;

index_type! {
    /// A message's position in the caller's history.
    MessageIndex
}

index_type! {
    /// An item's position among the parts of all messages.
    ItemIndex
}

index_type! {
    /// A step's position in the transcript.
    StepIndex
}

/// Stable Rust can loop only over ranges of plain numbers, so `(start..end).each()` does it for ours.
pub trait IndexRange<I> {
    fn each(&self) -> impl DoubleEndedIterator<Item = I> + ExactSizeIterator + use<Self, I>;
}

impl<I: Copy + From<usize> + Into<usize>> IndexRange<I> for Range<I> {
    fn each(&self) -> impl DoubleEndedIterator<Item = I> + ExactSizeIterator + use<I> {
        (self.start.into()..self.end.into()).map(I::from)
    }
}
