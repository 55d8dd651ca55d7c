//! The vocabulary, as "these two tokens make that one". Tokens below 256 are bytes, and a token's number is its rank.
//! Counting never needs a token's spelling, so none is stored.
//!
//! Pairs are found by a perfect hash: each falls in a bucket, and the bucket's pilot, which build.rs searched for,
//! sends its pairs to slots of their own. A lookup has no branch to mispredict, so the two after each merge overlap.

/// o200k's ordinary tokens, less the single bytes.
pub const MERGE_COUNT: usize = 199_998 - 256;
const TOKEN_BITS: u32 = 18;
/// What two tokens that do not merge give. It ranks after every token.
pub const NO_TOKEN: u32 = (1 << TOKEN_BITS) - 1;
pub const BUCKETS: usize = 1 << 16;
pub const SLOTS: usize = 1 << 18;

/// The pairs in rank order, with like bytes side by side, which gzip packs best: the low and middle bytes of the
/// left token, the same of the right, and last the top two bits of both, with two pairs in a byte.
pub type Planes = [u8; 4 * MERGE_COUNT + MERGE_COUNT / 2];

pub trait Merges {
    fn of_bytes(&self, left: u8, right: u8) -> u32;
    /// What two tokens make, where at least one is itself merged.
    fn of_tokens(&self, left: u32, right: u32) -> u32;
}

pub struct Table {
    pilots: &'static [u8; BUCKETS],
    /// Left, right and merged token in one word.
    slots: Box<[u64; SLOTS]>,
    /// Every piece starts as bytes, so pairs of bytes have a table of their own.
    /// It holds the token XOR `NO_TOKEN`, so that an entry left at zero means no merge.
    of_bytes: Box<[u32; 1 << 16]>,
}

impl Table {
    pub fn open(planes: &Planes, pilots: &'static [u8; BUCKETS]) -> Self {
        let (mut slots, mut of_bytes) = (zeroed::<_, SLOTS>(), zeroed::<_, { 1 << 16 }>());
        for at in 0..MERGE_COUNT {
            let ((left, right), token) = (halves(planes, at), at as u32 + 256);
            let key = key(left, right);
            slots[slot(key, pilots[bucket(key)])] = key << TOKEN_BITS | u64::from(token);
            if left | right < 256 {
                of_bytes[(left << 8 | right) as usize] = token ^ NO_TOKEN;
            }
        }
        Self { pilots, slots, of_bytes }
    }
}

impl Merges for Table {
    #[inline(always)]
    fn of_bytes(&self, left: u8, right: u8) -> u32 {
        self.of_bytes[usize::from(left) << 8 | usize::from(right)] ^ NO_TOKEN
    }

    #[inline(always)]
    fn of_tokens(&self, left: u32, right: u32) -> u32 {
        let key = key(left, right);
        let entry = self.slots[slot(key, self.pilots[bucket(key)])];
        if entry >> TOKEN_BITS == key { entry as u32 & NO_TOKEN } else { NO_TOKEN }
    }
}

/// The two tokens that the merge at `at` joins.
#[inline(always)]
fn halves(planes: &Planes, at: usize) -> (u32, u32) {
    let plane = |number: usize| u32::from(planes[number * MERGE_COUNT + at]);
    let tops = u32::from(planes[4 * MERGE_COUNT + at / 2]) >> (at % 2 * 4);
    (plane(0) | plane(1) << 8 | (tops & 3) << 16, plane(2) | plane(3) << 8 | (tops >> 2 & 3) << 16)
}

#[inline(always)]
pub fn key(left: u32, right: u32) -> u64 {
    u64::from(left) << TOKEN_BITS | u64::from(right)
}

#[inline(always)]
pub fn bucket(key: u64) -> usize {
    (key.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (64 - BUCKETS.ilog2())) as usize
}

#[inline(always)]
pub fn slot(key: u64, pilot: u8) -> usize {
    ((key ^ (u64::from(pilot) * 0x1234_5677)).wrapping_mul(0xD6E8_FEB8_6659_FD93) >> (64 - SLOTS.ilog2())) as usize
}

/// A table on the heap whose length is in its type, so that masked indexes need no bounds check.
pub fn zeroed<T: Clone + Default, const N: usize>() -> Box<[T; N]> {
    vec![T::default(); N].try_into().unwrap_or_else(|_| unreachable!("the vector has N elements"))
}
