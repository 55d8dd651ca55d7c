//! Compaction where roles must alternate. There a summary is stored inside the first user turn, so it is taken out
//! before the next compaction, and the neighbours are joined again after it.

use crate::digest::SUMMARY_OPENING;
use crate::history::{Output, join_neighbours};
use crate::value::{Patch, Path, Value};

/// The history with each summary in its first turn as a message of its own.
pub fn summaries_apart(history: &[Value]) -> Vec<Output> {
    let mut outputs: Vec<Output> = (0..history.len()).map(Output::Original).collect();
    let Some(index) = history.iter().position(|message| message.str("role") == "user") else { return outputs };
    let blocks = history[index].get("content").elements();
    let is_summary = |&block: &usize| blocks[block].str("text").starts_with(SUMMARY_OPENING);
    let positions: Vec<usize> = (0..blocks.len()).collect();
    let runs: Vec<&[usize]> = positions.chunk_by(|a, b| !is_summary(a) && !is_summary(b)).collect();
    if runs.len() > 1 {
        let only = |run: &[usize]| {
            let others = positions.iter().filter(|block| !run.contains(block));
            let removals = others.map(|&block| Path::to("content").index(block)).collect();
            Output::Edited { index, patch: Patch::new(Vec::new(), removals) }
        };
        outputs.splice(index..=index, runs.into_iter().map(only));
    }
    outputs
}

pub fn neighbours_joined(history: &[Value]) -> Vec<Output> {
    let mut outputs = (0..history.len()).map(Output::Original).collect();
    join_neighbours(&mut outputs, history);
    outputs
}
