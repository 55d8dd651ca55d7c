//! Writes new text in the place of a part, by the slots that its reader left.

use crate::formats::content::text_block;
use crate::transcript::{MARKER_KEYS, Part, Slot};
use crate::value::{Patch, Path, Text, Value};

/// The changes to one message, gathered part by part.
#[derive(Default)]
pub struct MessageEdit {
    sets: Vec<(Path, Value)>,
    removals: Vec<Path>,
}

impl MessageEdit {
    /// Replaces all the part's text, and its first `media_gone` images or files, with `text`.
    pub fn rewrite(&mut self, message: &Value, part: &Part, text: &str, media_gone: usize) {
        // The text goes into the last text block, since a cache marker would stand there. The other blocks are emptied.
        let media_slots = part.media.iter().take(media_gone).map(|(_, slot)| slot);
        let mut slots = part.text_slots.iter().rev().chain(media_slots);
        if let Some(slot) = slots.next() {
            self.fill(message, slot, text);
        }
        for slot in slots {
            self.empty(slot);
        }
    }

    pub fn leave_out(&mut self, part: &Part) {
        if let Some(path) = &part.path {
            self.removals.push(path.clone());
        }
        self.removals.extend(part.copies.iter().cloned());
    }

    pub fn remove(&mut self, path: &Path) {
        self.removals.push(path.clone());
    }

    /// Puts `text` in the place of a plain text part, and says whether the part was one.
    pub fn set_text(&mut self, part: &Part, text: Text) -> bool {
        let path = match &part.text_slots[..] {
            [Slot::String(path)] => path.clone(),
            [Slot::Field(path, key)] => path.key(key),
            _ => return false,
        };
        self.sets.push((path, text.into()));
        true
    }

    /// Adds the content of `other`, a message that holds one text, after the message's own blocks.
    pub fn append(&mut self, message: &Value, other: &Value) -> bool {
        let Some(key) = ["content", "parts"].into_iter().find(|key| message.get(key).is_array()) else { return false };
        let block = match other.get(key) {
            Value::String(text) => text_block(text),
            blocks => blocks.elements().first().cloned().unwrap_or(Value::Null),
        };
        self.sets.push((Path::to(key).index(message.get(key).elements().len()), block));
        true
    }

    pub fn into_patch(self) -> Patch {
        Patch::new(self.sets, self.removals)
    }

    fn fill(&mut self, message: &Value, slot: &Slot, text: &str) {
        match slot {
            Slot::String(path) => self.sets.push((path.clone(), text.into())),
            Slot::Field(path, key) => self.sets.push((path.key(key), text.into())),
            Slot::Swap(path, build) => {
                let block = with_markers_of(path.follow(message), build(text));
                self.sets.push((path.clone(), block));
            }
            Slot::Removable(_) | Slot::Fixed => self.empty(slot),
        }
    }

    fn empty(&mut self, slot: &Slot) {
        match slot {
            Slot::String(path) => self.sets.push((path.clone(), "".into())),
            Slot::Field(path, _) | Slot::Swap(path, _) | Slot::Removable(path) => self.removals.push(path.clone()),
            Slot::Fixed => {}
        }
    }
}

/// A block that takes another's place keeps the caller's cache markers.
fn with_markers_of(old: &Value, mut new: Value) -> Value {
    // A value with no `type` may be a tool's own data, in which a marker's name means nothing.
    if !old.has("type") {
        return new;
    }
    // The AI SDK keeps its markers inside `providerOptions`.
    for key in MARKER_KEYS.into_iter().chain(["providerOptions"]) {
        if old.has(key) {
            new = new.with(key, old.get(key).clone());
        }
    }
    new
}
