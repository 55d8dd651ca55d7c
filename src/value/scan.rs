//! Classifies sixteen bytes at a time, for the loops that run over all of a history's text.

use std::ops::RangeInclusive;

pub const WIDTH: usize = 16;

/// Sixteen bytes of a text. Each question about them is answered by a mask, in which bit `i` stands for byte `i`.
#[derive(Clone, Copy)]
pub struct Window([u8; WIDTH]);

impl Window {
    /// Past the end, bytes read as spaces.
    #[inline(always)]
    pub fn at(bytes: &[u8], at: usize) -> Self {
        let rest = bytes.get(at..).unwrap_or(&[]);
        Self(rest.first_chunk().copied().unwrap_or_else(|| padded(rest)))
    }

    /// Capitals become small letters. Other bytes change too, so only letters are to be asked about.
    #[inline(always)]
    pub fn lowercased(self) -> Self {
        Self((u128::from_le_bytes(self.0) | u128::from_le_bytes([b' '; WIDTH])).to_le_bytes())
    }

    #[inline(always)]
    pub fn equal_to(self, byte: u8) -> u16 {
        self.within(byte..=byte)
    }

    #[cfg(target_feature = "simd128")]
    #[inline(always)]
    pub fn within(self, range: RangeInclusive<u8>) -> u16 {
        use std::arch::wasm32::{u8x16_bitmask, u8x16_le, u8x16_splat, u8x16_sub, u64x2};

        let bits = u128::from_le_bytes(self.0);
        let offsets = u8x16_sub(u64x2(bits as u64, (bits >> 64) as u64), u8x16_splat(*range.start()));
        u8x16_bitmask(u8x16_le(offsets, u8x16_splat(range.end() - range.start())))
    }

    #[cfg(not(target_feature = "simd128"))]
    pub fn within(self, range: RangeInclusive<u8>) -> u16 {
        self.0.iter().rev().fold(0, |mask, byte| mask << 1 | u16::from(range.contains(byte)))
    }
}

#[cold]
fn padded(rest: &[u8]) -> [u8; WIDTH] {
    std::array::from_fn(|index| rest.get(index).copied().unwrap_or(b' '))
}
