//! OpenAI's newer models bind reasoning to all that stood before it, and drop what an edit has voided. It is not sent.
//!
//! A reply that is sent without its reasoning must also go without its ids, or the API asks for that reasoning. So this
//! is done only here, where the body shows that the provider stores nothing and so needs no id.

use super::Body;
use crate::history::Output;
use crate::models::Vendor;
use crate::plan::{Edit, EditKind};
use crate::request::Prepared;
use crate::value::{Patch, Path, Value};

pub fn strip_reasoning(prepared: &mut Prepared, body: &Body) {
    let Prepared { outputs, report, profile, .. } = prepared;
    let is_bound = profile.bound_reasoning && profile.family.vendor == Vendor::OpenAi;
    if !is_bound || body.fields.get("store") != &Value::Bool(false) {
        return;
    }
    let kinds = Vec::from_iter(outputs.iter().map(|output| Kind::of(output, body)));
    let mut is_stripped = vec![false; outputs.len()];
    let mut start = 0;
    for reply in kinds.chunk_by(|a, b| *a != Kind::Input && *b != Kind::Input) {
        let places = start..start + reply.len();
        start = places.end;
        let is_voided = index_of(&outputs[places.start]).is_some_and(|index| is_voided(index, &report.edits));
        if !is_voided || !reply.contains(&Kind::Reasoning) || reply.contains(&Kind::NeedsId) {
            continue;
        }
        for place in places {
            is_stripped[place] = kinds[place] == Kind::Reasoning;
            outputs[place].amend(Patch::new(Vec::new(), vec![Path::to("id")]));
        }
    }
    let kept_before = |place: usize| is_stripped[..place].iter().filter(|&&is_stripped| !is_stripped).count();
    report.cache_anchor = report.cache_anchor.and_then(|anchor| kept_before(anchor + 1).checked_sub(1));
    let mut is_stripped = is_stripped.into_iter();
    outputs.retain(|_| is_stripped.next() != Some(true));
}

/// Whether something before the message has been edited since it was written. A fold changes the digest, which leads.
fn is_voided(index: usize, edits: &[Edit]) -> bool {
    edits.iter().any(|edit| index < edit.made_at && (edit.kind == EditKind::Fold || edit.start < index))
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    /// Not a part of a reply.
    Input,
    Reasoning,
    /// An answer or a call that is valid without its id.
    Plain,
    /// The call of a tool that the provider ran, or any other.
    NeedsId,
}

impl Kind {
    fn of(output: &Output, body: &Body) -> Self {
        let Some(index) = index_of(output) else { return Self::Input };
        match body.field_of(index, "type").as_str().unwrap_or("message") {
            "reasoning" => Self::Reasoning,
            "function_call" | "custom_tool_call" => Self::Plain,
            "message" if body.field_of(index, "role").as_str() == Some("assistant") => Self::Plain,
            kind if kind.ends_with("_call") || kind.starts_with("program") || kind.starts_with("mcp_") => Self::NeedsId,
            _ => Self::Input,
        }
    }
}

fn index_of(output: &Output) -> Option<usize> {
    match *output {
        Output::Original(index) | Output::Edited { index, .. } => Some(index),
        Output::New { .. } | Output::Joined { .. } => None,
    }
}
