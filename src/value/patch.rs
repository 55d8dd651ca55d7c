//! Edits to a caller's object. They name only what changes, so fields that were never read stay as they are.

use serde::Serialize;

use super::Value;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(untagged)]
pub(super) enum Segment {
    Key(&'static str),
    Index(usize),
}

/// The way to a value inside a message.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Path(Vec<Segment>);

impl Path {
    pub(crate) fn to(key: &'static str) -> Self {
        Self(vec![Segment::Key(key)])
    }

    pub(crate) fn key(&self, key: &'static str) -> Self {
        Self([&self.0[..], &[Segment::Key(key)]].concat())
    }

    pub(crate) fn index(&self, index: usize) -> Self {
        Self([&self.0[..], &[Segment::Index(index)]].concat())
    }

    pub(super) fn segments(&self) -> &[Segment] {
        &self.0
    }

    /// The value at the end of the path, or `Null`.
    pub fn follow<'a>(&self, root: &'a Value) -> &'a Value {
        self.0.iter().fold(root, |value, segment| match *segment {
            Segment::Key(key) => value.get(key),
            Segment::Index(index) => value.elements().get(index).unwrap_or(super::NULL),
        })
    }
}

/// One change to a message.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(tag = "op", rename_all = "lowercase")]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub enum PatchStep {
    /// Objects that are missing on the way are created.
    Set {
        #[cfg_attr(target_arch = "wasm32", tsify(type = "Path"))]
        path: Path,
        value: Value,
    },
    /// Into an array, before the element that stood at the path.
    Insert {
        #[cfg_attr(target_arch = "wasm32", tsify(type = "Path"))]
        path: Path,
        value: Value,
    },
    /// In an array, the later elements move up.
    Remove {
        #[cfg_attr(target_arch = "wasm32", tsify(type = "Path"))]
        path: Path,
    },
}

/// Changes to one message, to be made in order.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Patch(Vec<PatchStep>);

impl Patch {
    pub(crate) fn setting(path: Path, value: impl Into<Value>) -> Self {
        Self(vec![PatchStep::Set { path, value: value.into() }])
    }

    pub(crate) fn inserting(path: Path, value: Value) -> Self {
        Self(vec![PatchStep::Insert { path, value }])
    }

    /// Every path is one into the message as it was before the patch.
    pub(crate) fn new(sets: Vec<(Path, Value)>, mut removals: Vec<Path>) -> Self {
        // Removing comes last and goes from back to front, so that no step moves what a later one names.
        removals.sort_unstable_by(|a, b| b.cmp(a));
        removals.dedup();
        let mut steps = Vec::new();
        for (path, value) in sets {
            steps.push(PatchStep::Set { path, value });
        }
        for path in removals {
            steps.push(PatchStep::Remove { path });
        }
        Self(steps)
    }

    /// Adds changes whose paths are into the message as this patch leaves it.
    pub(crate) fn append(&mut self, later: Self) {
        self.0.extend(later.0);
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn steps(&self) -> &[PatchStep] {
        &self.0
    }

    /// An edited copy of `message`.
    pub fn apply(&self, message: &Value) -> Value {
        let mut copy = message.clone();
        for step in &self.0 {
            match step {
                PatchStep::Set { path, value } => {
                    if let Some(target) = reach(&mut copy, &path.0) {
                        *target = value.clone();
                    }
                }
                PatchStep::Insert { path, value } => insert(&mut copy, &path.0, value),
                PatchStep::Remove { path } => remove(&mut copy, &path.0),
            }
        }
        copy
    }
}

/// The value at `path`. Missing fields are created on the way, but of missing elements only a new last one.
fn reach<'a>(value: &'a mut Value, path: &[Segment]) -> Option<&'a mut Value> {
    let Some((first, rest)) = path.split_first() else { return Some(value) };
    if matches!(first, Segment::Key(_)) && !value.is_object() {
        *value = Value::Object(Vec::new());
    }
    let inner = match (value, *first) {
        (Value::Array(elements), Segment::Index(index)) => {
            if index == elements.len() && rest.is_empty() {
                elements.push(Value::Null);
            }
            elements.get_mut(index)?
        }
        (Value::Object(entries), Segment::Key(key)) => {
            let position = entries.iter().position(|(name, _)| &**name == key).unwrap_or(entries.len());
            if position == entries.len() {
                entries.push((key.into(), Value::Null));
            }
            &mut entries[position].1
        }
        _ => return None,
    };
    reach(inner, rest)
}

fn insert(root: &mut Value, path: &[Segment], value: &Value) {
    if let Some((&Segment::Index(index), way)) = path.split_last()
        && let Some(Value::Array(elements)) = reach(root, way)
    {
        elements.insert(index.min(elements.len()), value.clone());
    }
}

fn remove(root: &mut Value, path: &[Segment]) {
    let Some((&last, way)) = path.split_last() else { return };
    match (reach(root, way), last) {
        (Some(Value::Array(elements)), Segment::Index(index)) if index < elements.len() => {
            elements.remove(index);
        }
        (Some(Value::Object(entries)), Segment::Key(key)) => entries.retain(|(name, _)| &**name != key),
        _ => {}
    }
}
