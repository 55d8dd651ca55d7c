//! Who made a model, and which version it is.

use serde::{Deserialize, Deserializer, Serialize};

use crate::value::Value;
use crate::value::options::expect;

/// The makers whose models need something of their own.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub enum Vendor {
    Anthropic,
    OpenAi,
    Google,
    DeepSeek,
    /// Kimi.
    Moonshot,
    /// GLM.
    Zhipu,
    #[default]
    Unknown,
}

/// The word in an id that shows each vendor.
const ID_WORDS: [(&str, Vendor); 6] = [
    ("claude", Vendor::Anthropic),
    ("gpt-", Vendor::OpenAi),
    ("gemini", Vendor::Google),
    ("deepseek", Vendor::DeepSeek),
    ("kimi", Vendor::Moonshot),
    ("glm", Vendor::Zhipu),
];

/// The first two are in the names of all Mistral's models, such as Devstral and Pixtral. The last is Llama on Bedrock,
/// which takes no text in a turn of results.
const ALTERNATING_WORDS: [&str; 6] = ["stral", "xtral", "gemma", "llama-2", "llama2", "meta.llama"];

/// What an id says of its model, whether or not a catalogue lists it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify), tsify(rename = "ModelFamily"))]
pub struct Family {
    /// The model's maker.
    pub vendor: Vendor,
    /// The major and the minor number: `[4, 5]` for both `claude-opus-4-5-20251101` and `claude-4.5-opus`.
    #[serde(deserialize_with = "version", skip_serializing_if = "Option::is_none")]
    pub version: Option<(u8, u8)>,
    /// Whether it is Bedrock's id for a Claude model. Bedrock has cache markers of its own.
    pub is_on_bedrock: bool,
    /// Whether its chat template refuses two user turns in a row, or one after a result.
    pub alternates_roles: bool,
}

impl Family {
    pub fn of(id: &str) -> Self {
        let id = id.to_ascii_lowercase();
        let alternates_roles = ALTERNATING_WORDS.iter().any(|word| id.contains(word));
        for (word, vendor) in ID_WORDS {
            if let Some((_, rest)) = id.split_once(word) {
                return Self {
                    vendor,
                    version: version_in(rest),
                    is_on_bedrock: id.contains("anthropic.claude"),
                    alternates_roles,
                };
            }
        }
        Self { alternates_roles, ..Self::default() }
    }

    /// How many tokens its tokenizer gives for each of o200k's, until the usage shows better. Claude's figures are from
    /// its `count_tokens` on source code. It has had a denser tokenizer since version 4.7.
    pub(crate) fn token_ratio(&self) -> f64 {
        match self.vendor {
            Vendor::Anthropic if self.version.is_some_and(|version| version < (4, 7)) => 1.18,
            Vendor::Anthropic => 1.53,
            _ => 1.0,
        }
    }

    pub(super) fn is_unknown(&self) -> bool {
        *self == Self::default()
    }
}

fn version<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<(u8, u8)>, D::Error> {
    let small = |value: &Value| value.as_number().filter(|it| f64::from(*it as u8) == *it).map(|it| it as u8);
    let pair = |value: &Value| match value.elements() {
        [major, minor] => small(major).zip(small(minor)),
        _ => None,
    };
    expect(deserializer, "two whole numbers, such as [4, 5]", pair).map(Some)
}

/// The first two small numbers. A date is too large to be taken for one.
fn version_in(name: &str) -> Option<(u8, u8)> {
    // A suffix such as `[1m]` or `:thinking` would hide the number before it.
    let name = name.split(['[', ':']).next()?;
    let mut numbers = name.split(['-', '.', '@']).filter_map(|field| field.parse().ok());
    Some((numbers.next()?, numbers.next().unwrap_or(0)))
}
