//! What the report draws. Requests and pieces are named by their index.

use serde::Serialize;

use crate::replay::outcome::pairs_as_object;

/// For `reportHtml` alone. Its shape, and that of its parts, may change in any release.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Detail {
    pub times: Vec<Option<f64>>,
    /// The pieces of the reply to each request, as a start and an end.
    pub replies: Vec<(usize, usize)>,
    /// The small requests that did not hold the history. Each has the view of the request before it.
    pub side_requests: Vec<usize>,
    /// The requests before which the file records a compaction.
    pub recorded_summaries: Vec<usize>,
    pub pieces: Vec<ShownPiece>,
    #[serde(serialize_with = "pairs_as_object")]
    #[cfg_attr(target_arch = "wasm32", tsify(type = r#"Record<keyof SessionReplay["outcomes"], PolicyRun>"#))]
    pub runs: Vec<(&'static str, PolicyRun)>,
}

/// A part of a message, or a text that stands in for some. The history's own parts come first, in their order.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct ShownPiece {
    pub label: String,
    pub tokens: f64,
    pub text: String,
    /// How many characters the page had no room for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cut: Option<usize>,
    /// What the model would ask for to get it back. Only the history's own parts have one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    /// For a result, its call.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub call: Option<usize>,
    /// For a stub, the piece in whose place it stands.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stands_for: Option<usize>,
}

/// One policy's requests. Only the presets and "none" have `views`, and what is worked out from them.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct PolicyRun {
    /// Tokens, for each request.
    pub cached: Vec<f64>,
    pub written: Vec<f64>,
    /// The share of `written` that was not new.
    pub rewritten: Vec<f64>,
    /// Dollars so far, for each request.
    pub bill: Vec<f64>,
    /// The requests that were batches.
    pub batches: Vec<usize>,
    /// The requests before which the history was compacted.
    pub summaries: Vec<usize>,
    /// Mean tokens in a request, by label.
    pub contents: Vec<(String, f64)>,
    /// How many pieces a request shares with the one before, then the pieces after those.
    pub views: Vec<Vec<usize>>,
    pub chapters: Vec<ShownChapter>,
    pub misses: Vec<MissedQuote>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct ShownChapter {
    pub piece: usize,
    /// The first request that held it.
    pub request: usize,
    /// Whether older chapters shrank into it.
    pub merges_chapters: bool,
    /// Runs of pieces, each as a start and an end.
    pub replaces: Vec<(usize, usize)>,
}

/// A reply that quoted lines which had been set aside.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct MissedQuote {
    pub request: usize,
    /// How many lines it missed. `lines` may hold only the first of them.
    pub count: usize,
    pub lines: Vec<MissedLine>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct MissedLine {
    pub text: String,
    /// The piece that quotes it.
    pub call: usize,
    /// The last piece that showed it.
    pub source: usize,
    /// The line and its neighbours, as they stood there.
    pub around: String,
    /// The first request that no longer held it.
    pub set_aside_at: usize,
}
