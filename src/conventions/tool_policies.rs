//! What the caller says of its own tools, in the `tools` option.

use serde::de::Error;
use serde::{Deserialize, Deserializer};

use super::ToolKind;

/// How long a tool's results stay whole.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub enum Keep {
    /// They go with the next batch, however recent they are.
    Briefly,
    /// They stay until a limit makes them go.
    Always,
}

/// Your own policy for one tool.
///
/// @example
/// import { prune } from "secateur";
///
/// prune(history, { tools: { screenshot: { keep: "briefly" }, load_spec: { keep: "always" } } });
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct ToolPolicy {
    /// What the tool does: `"read"`, `"write"` or `"edit"` a file, run a `"shell"` command, set the `"plan"`, give
    /// `"rules"` to follow, ask the user a `"question"`, give a subagent's `"report"`, or `"other"`. By default it is
    /// guessed from its name and its arguments.
    pub kind: Option<ToolKind>,
    /// With `"always"` its results stay whole, as with `protect.tools`. With `"briefly"` they go with the next batch,
    /// however recent, once the model has seen them. By default they go when they are old.
    pub keep: Option<Keep>,
    /// Your own line for a result that is set aside, or `undefined` for ours, which is the default. The line is cut to
    /// 300 bytes and escaped as a tool's text is, and the id beside it still opens the whole result.
    /// It must give the same answer each time. Define it once: a new function is asked about every result again.
    #[cfg_attr(target_arch = "wasm32", tsify(type = "((result: ToolResult) => string | undefined)"))]
    pub outcome: Option<OutcomeId>,
}

/// Stands for one `outcome` function of the caller's. While it is the same, so are the answers.
pub type OutcomeId = usize;

/// By the tools' exact names.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct ToolPolicies(pub Vec<(String, ToolPolicy)>);

impl ToolPolicies {
    pub fn of(&self, name: &str) -> ToolPolicy {
        self.0.iter().find(|(listed, _)| listed == name).map(|&(_, policy)| policy).unwrap_or_default()
    }

    pub fn have_same_kinds(&self, other: &Self) -> bool {
        self.kinds().eq(other.kinds())
    }

    fn kinds(&self) -> impl Iterator<Item = (&str, ToolKind)> {
        self.0.iter().filter_map(|(name, policy)| Some((name.as_str(), policy.kind?)))
    }

    /// The names of the tools whose results are kept in this way.
    pub fn kept(&self, keep: Keep) -> impl Iterator<Item = String> {
        self.0.iter().filter(move |(_, policy)| policy.keep == Some(keep)).map(|(name, _)| name.clone())
    }

    /// The tools that have an `outcome` function, each with its id.
    pub fn outcomes(&self) -> impl Iterator<Item = (&str, OutcomeId)> {
        self.0.iter().filter_map(|(name, policy)| Some((name.as_str(), policy.outcome?)))
    }
}

impl<'de> Deserialize<'de> for ToolPolicies {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let expected = "an object that gives each tool's kind or policy";
        let given = crate::value::options::expect_object(deserializer, expected)?;
        let mut list = Vec::new();
        for (name, entry) in given.entries() {
            let option = format!("tools.{name}");
            let policy = if entry.is_object() {
                entry.to_option(&option)
            } else {
                entry.to_option(&option).map(|kind| ToolPolicy { kind: Some(kind), ..ToolPolicy::default() })
            };
            list.push((name.to_string(), policy.map_err(Error::custom)?));
        }
        Ok(Self(list))
    }
}
