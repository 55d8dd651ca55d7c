//! Writes the token counter's tables: o200k's merges, from tiktoken-rs, and Unicode's classes, from regex-syntax.
//! Also writes the table with which a search takes accents off, from unicode-normalization.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::error::Error;
use std::path::PathBuf;
use std::{env, fs};

use regex_syntax::hir::{self, HirKind};
use unicode_normalization::UnicodeNormalization;

// The tables are written by the code that reads them, so the two cannot drift apart.
#[path = "src/tokens/class.rs"]
mod class;
#[path = "src/tokens/merge_short.rs"]
mod merge_short;
#[path = "src/tokens/merges.rs"]
#[allow(dead_code)]
mod merges;

use merges::{BUCKETS, MERGE_COUNT, Merges, NO_TOKEN, SLOTS};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let pairs = find_merges()?;
    fs::write(out.join("planes.bin"), planes(&pairs))?;
    fs::write(out.join("pilots.bin"), find_pilots(&pairs)?)?;
    let (index, blocks) = class_tables()?;
    fs::write(out.join("class_index.bin"), index)?;
    fs::write(out.join("class_blocks.bin"), blocks)?;
    fs::write(out.join("base_letters.bin"), base_letters())?;
    Ok(())
}

/// Each accented letter and its base, in order, as two big-endian `u16`. The library's own tables hold much else.
fn base_letters() -> Vec<u8> {
    let mut table = Vec::new();
    // Latin to Arabic, the further Latin and Greek letters, and kana.
    for letter in ('\u{c0}'..='\u{6ff}').chain('\u{1e00}'..='\u{1fff}').chain('\u{3040}'..='\u{30ff}') {
        if let Some(base) = letter.nfd().next().filter(|&base| base != letter && !letter.is_uppercase()) {
            table.extend([letter, base].iter().flat_map(|&c| (c as u16).to_be_bytes()));
        }
    }
    table
}

/// The two earlier tokens that each token is made of.
///
/// tiktoken joins any neighbours whose bytes spell a token, but the merges inside a token's span run in the same order
/// whatever surrounds it, so only one pair ever makes it. That each token has such a pair is checked here.
fn find_merges() -> Result<Vec<(u32, u32)>> {
    let vocabulary = tiktoken_rs::o200k_base()?;
    let mut merges = Found(vec![Vec::new(); BUCKETS]);
    let mut parts = merge_short::Parts::new();
    let mut pairs = Vec::with_capacity(MERGE_COUNT);
    for token in (256..).take(MERGE_COUNT) {
        let bytes = vocabulary.decode_bytes(&[token])?;
        if parts.merge(&bytes, &merges) != 2 {
            return Err(format!("token {token} is not made of two earlier tokens").into());
        }
        let (left, right) = (parts.token[0], parts.token[usize::from(parts.next[0])]);
        let key = merges::key(left, right);
        merges.0[merges::bucket(key)].push((key, token));
        pairs.push((left, right));
    }
    Ok(pairs)
}

/// The merges found so far, as keys and tokens by bucket. Unoptimised, this is far quicker than a `HashMap`.
struct Found(Vec<Vec<(u64, u32)>>);

impl Merges for Found {
    fn of_bytes(&self, left: u8, right: u8) -> u32 {
        self.of_tokens(left.into(), right.into())
    }

    fn of_tokens(&self, left: u32, right: u32) -> u32 {
        let key = merges::key(left, right);
        self.0[merges::bucket(key)].iter().find(|entry| entry.0 == key).map_or(NO_TOKEN, |entry| entry.1)
    }
}

fn planes(pairs: &[(u32, u32)]) -> Vec<u8> {
    let planes: [fn(u32, u32) -> u32; 4] =
        [|left, _| left, |left, _| left >> 8, |_, right| right, |_, right| right >> 8];
    let bytes = planes.iter().flat_map(|plane| pairs.iter().map(|&(left, right)| plane(left, right) as u8));
    let tops = |(left, right): (u32, u32)| (left >> 16 | (right >> 16) << 2) as u8;
    bytes.chain(pairs.as_chunks().0.iter().map(|&[first, second]| tops(first) | tops(second) << 4)).collect()
}

/// For each bucket, the first pilot that gives its pairs free slots. The fullest go first, while most slots are free.
fn find_pilots(pairs: &[(u32, u32)]) -> Result<Vec<u8>> {
    let mut buckets = vec![Vec::new(); BUCKETS];
    for &(left, right) in pairs {
        let key = merges::key(left, right);
        buckets[merges::bucket(key)].push(key);
    }
    buckets.retain(|keys| !keys.is_empty());
    buckets.sort_by_key(|keys| Reverse(keys.len()));
    let (mut pilots, mut taken) = (vec![0; BUCKETS], vec![false; SLOTS]);
    for keys in buckets {
        let pilot = (0..=u8::MAX).find(|&pilot| claim(&keys, pilot, &mut taken));
        pilots[merges::bucket(keys[0])] = pilot.ok_or("a bucket has no pilot: change the hash's constants")?;
    }
    Ok(pilots)
}

/// Takes a slot for every key, or for none.
fn claim(keys: &[u64], pilot: u8, taken: &mut [bool]) -> bool {
    let Some((&key, rest)) = keys.split_first() else { return true };
    let slot = merges::slot(key, pilot);
    if taken[slot] {
        return false;
    }
    taken[slot] = true;
    taken[slot] = claim(rest, pilot, taken);
    taken[slot]
}

/// Each code point's class, in blocks that are stored once and found through an index.
fn class_tables() -> Result<(Vec<u8>, Vec<u8>)> {
    let mut classes = vec![class::SYMBOL; char::MAX as usize + 1];
    for (pattern, class) in [
        (r"[\p{Lu}\p{Lt}]", class::UPPER),
        (r"\p{Ll}", class::LOWER),
        (r"[\p{Lm}\p{Lo}]", class::UPPER | class::LOWER),
        (r"\p{M}", class::UPPER | class::LOWER | class::SYMBOL),
        (r"\p{N}", class::NUMBER),
        (r"\s", class::SPACE),
        (r"[\r\n]", class::NEWLINE),
    ] {
        let HirKind::Class(hir::Class::Unicode(set)) = regex_syntax::parse(pattern)?.into_kind() else {
            return Err(format!("{pattern} is not a class").into());
        };
        for range in set.ranges() {
            classes[range.start() as usize..=range.end() as usize].fill(class);
        }
    }
    let (mut index, mut blocks, mut numbers) = (Vec::new(), Vec::new(), HashMap::new());
    for block in classes.chunks(class::BLOCK) {
        let number = *numbers.entry(block).or_insert_with(|| {
            blocks.extend_from_slice(block);
            blocks.len() / class::BLOCK - 1
        });
        index.push(u8::try_from(number)?);
    }
    Ok((index, blocks))
}
