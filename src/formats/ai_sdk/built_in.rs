//! The JSON results of providers' built-in tools. A provider's package parses these, and sends one that has lost its
//! shape as another kind of item. A caller can give such a tool any name, so they are told by their shape.

use crate::formats::content;
use crate::transcript::{Media, Part, Slot, provider_output};
use crate::value::{Path, Value};

/// The blocks of a result that the provider itself produced.
pub fn hosted(value: &Value, tool_name: &str) -> Vec<Part> {
    let image = value.get("result");
    if tool_name == "image_generation" && image.as_text().is_some() {
        return vec![Part::attachment(Media::new(image, "", true), Slot::Fixed).once_read_as_text(value)];
    }
    provider_output(value)
}

/// The block of a result that the caller produced for a built-in tool, or `None` if `value` has no such shape.
pub fn local(value: &Value, path: &Path) -> Option<Part> {
    let (output, path) = (value.get("output"), path.key("output"));
    if output.str("type") == "computer_screenshot" {
        return Some(content::screenshot(output.get("imageUrl"), output.str("fileId")).once_read_as_text(value));
    }
    // Any other field would stay beside a stub, however large it is.
    if !value.entries().iter().all(|(key, _)| matches!(&**key, "output" | "status" | "maxOutputLength")) {
        return None;
    }
    // A local shell and `apply_patch` give one string.
    if output.as_text().is_some() && matches!(value.str("status"), "" | "completed" | "failed") {
        return Some(Part::text(value, Slot::String(path)));
    }
    let text_slots = streams(output.elements(), &path)?;
    let mut part = Part::text(value, Slot::Fixed);
    part.text_slots = text_slots;
    Some(part)
}

/// A shell gives two streams for each command. New text goes into the last slot, which is a standard output.
fn streams(runs: &[Value], path: &Path) -> Option<Vec<Slot>> {
    let is_run = |run: &Value| run.has("outcome") && run.has("stdout") && run.has("stderr");
    if runs.is_empty() || !runs.iter().all(is_run) {
        return None;
    }
    let slots = (0..runs.len()).flat_map(|run| ["stderr", "stdout"].map(|key| Slot::String(path.index(run).key(key))));
    Some(slots.collect())
}

/// Whether a result makes deferred tools callable, by any of the ways that providers' packages have.
pub fn loads_tools(result: &Value) -> bool {
    let value = result.get("output").get("value");
    let is_reference = |block: &Value| block.get("providerOptions").get("anthropic").str("type") == "tool-reference";
    content::lists_tools(value)
        || value.elements().iter().any(is_reference)
        || result.get("providerOptions").first_of(&["openai", "azure"]).has("additionalTools")
}
