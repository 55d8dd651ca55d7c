//! Finds a model by id. Only what is known not to change the model is taken off an id: there is no nearest match.

use super::table::{HOSTED_WINDOWS, MODELS};
use super::{CacheKind, CacheProfile, ModelCost, Prices, Profile, ProviderLimits, Tier};

/// Input, output, cache read and cache write.
type PriceList = [f64; 4];

/// A profile in a form that a static can hold: the window, the prices, the tiers, the kind of cache, its lifetime in
/// seconds, whether reasoning is bound, and the limits on bytes and on images.
pub struct Row(
    pub usize,
    pub PriceList,
    pub &'static [(usize, PriceList)],
    pub CacheKind,
    pub u16,
    pub bool,
    pub Option<usize>,
    pub Option<usize>,
);

/// Endings that name a snapshot or a route, in the order they come off. `#` stands for a digit.
const ENDINGS: &[&str] = &[
    // OpenRouter and other gateways
    ":batch",
    ":exacto",
    ":floor",
    ":free",
    ":nitro",
    ":online",
    ":tee",
    ":thinking",
    "-batch",
    // Bedrock
    ":###k",
    "-v1:#",
    "-1:#",
    // Vertex
    "@20######",
    "@default",
    "@latest",
    "-00#",
    // The makers' own
    "-latest",
    "-20######",
    "-20##-##-##",
];

/// Bedrock's limit on an ARN, the longest kind of id.
const MAX_LEN: usize = 2048;
/// Claude Code asks for the long window with this ending. It changes nothing: a model that has one is listed with it.
const LONG_WINDOW: &str = "[1m]";

pub fn look_up(id: &str) -> Option<Profile> {
    Some(search(id, find)?.to_profile())
}

/// The smaller window of a host whose spelling this id has. A gateway may have put more in front.
pub fn hosted_window(id: &str) -> Option<usize> {
    let id = spell(id.trim().to_ascii_lowercase().trim_end_matches(LONG_WINDOW));
    let names = without_endings(&id);
    let is_named = |hosted: &str| {
        let mut heads = names.iter().filter_map(|name| name.strip_suffix(hosted));
        heads.any(|head| !head.ends_with(|c: char| c.is_ascii_alphanumeric()))
    };
    HOSTED_WINDOWS.iter().filter(|(hosted, _)| is_named(hosted)).map(|&(_, window)| window).min()
}

/// Offers `find` each name that the id may stand for, from the longest, until it takes one.
pub fn search<T>(id: &str, find: fn(&str) -> Option<T>) -> Option<T> {
    if id.len() > MAX_LEN {
        return None;
    }
    let id = id.trim().to_ascii_lowercase();
    // What comes before a slash is a gateway, a maker, a resource path or the head of an ARN.
    let mut name = id.strip_suffix(LONG_WINDOW).unwrap_or(&id).rsplit('/').next()?;
    loop {
        if let Some(found) = without_endings(&spell(name)).into_iter().find_map(find) {
            return Some(found);
        }
        // Bedrock puts `region.maker.` in front, and LangChain `provider:`.
        name = name.trim_start_matches(|c| matches!(c, 'a'..='z' | '-' | '_')).strip_prefix(['.', ':'])?;
    }
}

/// `4.5`, `4p5` and `4-5` are one version.
fn spell(name: &str) -> String {
    let is_digit = |at: usize| name.as_bytes().get(at).is_some_and(u8::is_ascii_digit);
    let is_point = |at: usize, c| c == '.' || c == 'p' && is_digit(at.wrapping_sub(1)) && is_digit(at + 1);
    name.char_indices().map(|(at, c)| if is_point(at, c) { '-' } else { c }).collect()
}

/// The name, and what is left of it as each ending comes off.
pub fn without_endings(mut name: &str) -> Vec<&str> {
    let mut names = vec![name];
    // Bedrock has Claude ids that end in a bare -v1. Elsewhere that could be a model's own version.
    for ending in ENDINGS.iter().chain(name.starts_with("claude-").then_some(&"-v1")) {
        if let Some(shorter) = strip_ending(name, ending) {
            name = shorter;
            names.push(name);
        }
    }
    names
}

fn strip_ending<'a>(name: &'a str, ending: &str) -> Option<&'a str> {
    let (head, tail) = name.split_at_checked(name.len().checked_sub(ending.len())?)?;
    let fits = |(byte, wanted): (u8, u8)| if wanted == b'#' { byte.is_ascii_digit() } else { byte == wanted };
    tail.bytes().zip(ending.bytes()).all(fits).then_some(head)
}

fn find(name: &str) -> Option<&'static Row> {
    MODELS.binary_search_by_key(&name, |(name, _)| name).ok().map(|index| &MODELS[index].1)
}

impl Row {
    pub fn to_profile(&self) -> Profile {
        let prices =
            |[input, output, cache_read, cache_write]: PriceList| Prices { input, output, cache_read, cache_write };
        let &Self(context_window, base, tiers, kind, ttl_seconds, bound_reasoning, bytes, images) = self;
        let tiers = tiers.iter().map(|&(input_tokens_above, list)| Tier { prices: prices(list), input_tokens_above });
        Profile {
            context_window,
            cost: ModelCost { base: prices(base), tiers: tiers.collect() },
            cache: CacheProfile { kind, ttl_seconds: ttl_seconds.into() },
            bound_reasoning,
            limits: ProviderLimits { bytes, images },
            ..Profile::default()
        }
    }
}
