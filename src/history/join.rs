//! Joins neighbouring messages of one role, for an API that refuses them. Every block stays as it is.

use super::Output;
use super::values::ByIndex;
use crate::value::{Patch, Value};

/// Joins each run of one role into one output, and gives each former output's new index.
pub fn join_neighbours(outputs: &mut Vec<Output>, history: &(impl ByIndex + ?Sized)) -> Vec<usize> {
    let apart = std::mem::take(outputs);
    let mut indexes = Vec::with_capacity(apart.len());
    let are_of_one_role =
        |a: &Output, b: &Output| role_of(a, history).is_some_and(|it| Some(it) == role_of(b, history));
    for run in apart.chunk_by(are_of_one_role) {
        indexes.extend(run.iter().map(|_| outputs.len()));
        outputs.push(match run {
            [alone] => alone.clone(),
            _ => Output::Joined { joined: run.to_vec(), patch: Patch::default() },
        });
    }
    indexes
}

/// The role of a turn whose blocks can be joined to another's.
fn role_of<'a>(output: &'a Output, history: &'a (impl ByIndex + ?Sized)) -> Option<&'a str> {
    let message = match output {
        Output::Original(index) | Output::Edited { index, .. } => &history[*index],
        Output::New { message, .. } => message,
        Output::Joined { joined, .. } => return role_of(joined.first()?, history),
    };
    Some(message.str("role")).filter(|role| matches!(*role, "user" | "assistant") && message.get("content").is_array())
}

/// The blocks of all these messages, with the other fields of the first that has each. `bridge/patch.ts` does the same.
pub(super) fn joined_message(outputs: &[Output], history: &(impl ByIndex + ?Sized)) -> Value {
    let (mut fields, mut blocks) = (Value::Object(Vec::new()), Vec::new());
    for output in outputs {
        let message = output.to_message(history);
        blocks.extend_from_slice(message.get("content").elements());
        for (key, field) in message.entries() {
            if &**key != "content" && !fields.has(key) {
                fields = fields.with(key, field.clone());
            }
        }
    }
    fields.with("content", blocks)
}
